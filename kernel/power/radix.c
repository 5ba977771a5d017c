/*
 * Radix translation for problem state: the image alone, at its real address, in 2 MiB pages. KVM starts a guest of a
 * radix host without a hashed table, and a nested KVM cannot give one at all (Linux 6.12, kvmhv_configure_mmu).
 *
 * Source: the same Linux's asm/book3s/64/radix.h and radix_init_pgtable().
 */
#include "kernel/power/firmware.h"
#include "kernel/power/memory.h"
#include "kernel/register.h"

#define SPR_PID 48
/* Linux gives this process no page table, so kexec leaves nothing of it in a TLB. */
#define GUARD_PID 1

#define TREE_OF_52_BITS 0x40000000000000a0ULL
#define ROOT_BITS 13
#define LEVEL_BITS 9
#define PAGE_BITS 21
#define VALID BIT(63)
#define LEAF_R_C_RWX (VALID | BIT(62) | 0x187)

/* Each table must be aligned to its size, so the largest comes first. */
struct tables {
	u64 root[BIT(ROOT_BITS)], upper[BIT(LEVEL_BITS)], middle[BIT(LEVEL_BITS)];
	u64 processes[256][2];
};

/* The image is far smaller than the lowest level's reach, so one table of each level serves wherever it lies. */
bool radix_start(void)
{
	struct tables *tables = memory_take_aligned(sizeof(*tables), sizeof(tables->root));

	for (u64 page = (uintptr_t)image_start >> PAGE_BITS; page <= (uintptr_t)image_end >> PAGE_BITS; page++) {
		tables->root[page >> 2 * LEVEL_BITS] = VALID | (uintptr_t)tables->upper | LEVEL_BITS;
		tables->upper[page >> LEVEL_BITS & low_bits(LEVEL_BITS)] =
			VALID | (uintptr_t)tables->middle | LEVEL_BITS;
		tables->middle[page & low_bits(LEVEL_BITS)] = LEAF_R_C_RWX | page << PAGE_BITS;
	}
	tables->processes[GUARD_PID][0] = TREE_OF_52_BITS | (uintptr_t)tables->root | ROOT_BITS;
	__asm__ volatile("ptesync" ::: "memory");
	if (platform != &platform_pseries || !pseries_register_processes(tables->processes))
		return false;
	register_write(SPR_PID, GUARD_PID);
	return true;
}
