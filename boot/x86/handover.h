/* What the boot protocols share in filling boot_info and firmware. */
#pragma once

/* Linux's protocol and PVH come to boot_entry as multiboot does, with these in EAX and their information at EBX. */
#define LINUX_MAGIC 0x53726448 /* "HdrS" */
#define PVH_MAGIC 0x336ec578

#ifndef __ASSEMBLER__
#include "lib/registry.h"

void handover_command_line(const char *line);
void handover_loader_name(const char *name);
void handover_add_module(u64 start, u64 size, const char *name);
/* An entry of the firmware's memory map, with its E820 type. */
void handover_add_memory(u64 start, u64 size, u32 type);
/* A table of such entries, `stride` bytes apart. In every protocol but Multiboot 1 they start with those fields. */
void handover_add_memory_map(const void *entries, size_t count, size_t stride);

struct boot_protocol {
	u32 magic;
	const char *route;
	void (*read)(const void *information);
};

DECLARE_REGISTRY(boot_protocols, struct boot_protocol);

#define BOOT_PROTOCOL(magic, route, read) REGISTER(boot_protocols, (&(const struct boot_protocol){magic, route, read}))

/* Where C starts on x86. */
_Noreturn void boot_main(u32 magic, const void *information);
#endif
