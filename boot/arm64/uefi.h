/* What the UEFI application hands to the kernel, in x1. The memory that it points to is not among the usable. */
#pragma once

#include "kernel/boot_info.h"
#include "kernel/firmware/ranges.h"

struct uefi_handover {
	u64 system_table;
	struct ranges usable;
	struct boot_module modules[BOOT_MODULES_MAX];
	char names[BOOT_MODULES_MAX][256];
	char command_line[8192];
	unsigned module_count;
	u32 date[6];
};
