/* Memory and devices are mapped to their own addresses. The kernel writes only to its image and to usable memory. */
#pragma once

#include "kernel/firmware/tables.h"

struct cpu_block;

/* With the MMU still off. Returns the boot CPU's block. */
struct cpu_block *memory_map_image(void);
/* Maps the stacks, which are STACK_SIZE + TRAP_STACK_SIZE bytes, into a new slot. Returns its top, or 0. */
uintptr_t memory_map_stacks(void *stacks);
/* Returns the address, or 0 if it is 0 or out of reach. */
uintptr_t memory_map_device(u64 address, u64 size);
void memory_unmap_page(void *page);
/* Makes instructions that were just written safe to execute, at EL1 and EL0. EL0 can no longer read those pages. */
void memory_make_code(void *code, size_t size);

/* A hypervisor can emulate only a plain load or store: no pair, and no change to the base register. */
static inline u32 device_read(uintptr_t address)
{
	u32 value;

	__asm__ volatile("ldr %w0, [%1]" : "=r"(value) : "r"(address) : "memory");
	return value;
}

static inline void device_write(uintptr_t address, u32 value)
{
	__asm__ volatile("str %w0, [%1]" : : "r"(value), "r"(address) : "memory");
}

static inline void device_write_byte(uintptr_t address, u32 value)
{
	__asm__ volatile("strb %w0, [%1]" : : "r"(value), "r"(address) : "memory");
}
