/* What lies under the kernel: a hypervisor and RTAS in a partition (pseries), or OPAL on bare metal (powernv). */
#pragma once

#include "kernel/power/hooks.h"

enum rtas_service {
	RTAS_POWER_OFF,
	RTAS_REBOOT,
	RTAS_TIME_OF_DAY,
	RTAS_OS_TERM,
	RTAS_SERVICES,
};

/* Filled by boot/ from the device tree. What is missing there is 0. */
struct firmware {
	char model[64], hypervisor[32];
	u64 timebase_hz;
	u32 logical_pvr; /* names the ISA that a compatibility mode keeps to */
	u32 boot_cpu;
	unsigned hash_table_bits;
	u64 terminal;
	u64 opal_base, opal_entry;
	u64 rtas_base, rtas_entry;
	u32 rtas_tokens[RTAS_SERVICES];
};

extern struct firmware firmware;

struct platform {
	const char *name;
	/* Makes interrupts big-endian and untranslated, and asks for the PMU. */
	void (*start)(void);
	/* Returns how much it took, perhaps nothing. */
	size_t (*write)(const char *text, size_t size);
	/* With interrupts off: rests until one is pending or has been taken, or for less. It loses no register. */
	void (*idle)(void);
	void (*read_date)(u32 date[7]); /* from the year to the second, and room for one more */
	/* Returns if it could not. */
	void (*end)(enum ending ending);
	/* Adds an entry to the hashed page table, in the group that the hash picks. */
	bool (*map)(u64 hash, u64 high, u64 low);
};

extern const struct platform platform_pseries, platform_powernv, *platform;

/* Both call with interrupts off, and trust the firmware with no register but r1. */
u64 firmware_call_32(uintptr_t entry, u64 r3, u64 r4);
s64 opal_call(u64 token, u64 r3, u64 r4, u64 r5);

/* Puts the partition under radix translation, with this process table of 4 KiB. Returns whether it could. */
bool pseries_register_processes(const void *table);
