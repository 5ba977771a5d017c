/* What a PC's boot loader tells beyond boot_info, and how to find the firmware's tables. */
#pragma once

#include "kernel/firmware/ranges.h"
#include "kernel/firmware/tables.h"

#define ACPI_POINTER_SIZE 36

struct frame_buffer {
	u64 address; /* 0 if there is none */
	u32 pitch, width, height, depth;
};

struct firmware {
	struct ranges usable, reserved; /* they may overlap, and then reserved counts */
	struct ranges acpi_memory;
	struct frame_buffer frame_buffer;
	const void *acpi_pointer; /* the loader's copy of the RSDP, gone once memory is given out */
	u64 efi_system_table;
	u64 efi_tables; /* the configuration table, if the system table's own pointer is no longer physical */
	bool is_uefi;	/* Multiboot 1 does not tell */
};

/* Filled by boot/. */
extern struct firmware firmware;

/* An entry of the EFI configuration table, or NULL. */
const u8 *firmware_efi_table(u64 guid);
/* The first 16-byte paragraph that `is_it` accepts, or NULL. */
const u8 *firmware_search(u64 start, u64 size, u32 first_four_bytes, bool (*is_it)(const u8 *));
/* The BIOS data area, or NULL under UEFI, where that memory holds anything. */
const u8 *firmware_bios_data(void);
/* The entry point of SMBIOS, or NULL. */
const u8 *firmware_smbios(void);
