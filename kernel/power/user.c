/* Address translation for problem state: the image alone, at its real address, in 4 KiB pages of a hashed table. */
#include "kernel/power/firmware.h"
#include "kernel/power/memory.h"
#include "kernel/power/trap.h"

#define PAGE_BITS 12
#define SEGMENT_BITS 28
#define ABBREVIATED_BITS 23
/* Any VSID will do that the kernel before us is unlikely to have left in a TLB. */
#define FIRST_VSID 0xba5e00

#define HPTE_V_VALID_BOLTED 0x11
#define HPTE_R_R_C_M_WRITABLE 0x192
#define SLB_ESID_V 0x08000000
#define SPR_AMR 29
#define SPR_IAMR 61

static bool hashed, mapped;
static u64 next_page;

static u64 vsid_of(u64 address)
{
	return FIRST_VSID + (address >> SEGMENT_BITS);
}

static bool map_page(u64 address)
{
	u64 offset = address & low_bits(SEGMENT_BITS), vsid = vsid_of(address);
	u64 abbreviated = (vsid << SEGMENT_BITS | offset) >> ABBREVIATED_BITS;

	return platform->map(vsid ^ offset >> PAGE_BITS, abbreviated << 7 | HPTE_V_VALID_BOLTED,
			     address | HPTE_R_R_C_M_WRITABLE);
}

static bool segment_loaded(u64 slot)
{
	u64 entry;

	__asm__ volatile("slbmfee %0, %1" : "=r"(entry) : "r"(slot));
	return entry & SLB_ESID_V;
}

bool user_mode_load_segments(void)
{
	u64 slot = 1;

	if (!hashed || segment_loaded(slot))
		return false;
	for (u64 segment = (uintptr_t)image_start >> SEGMENT_BITS; segment <= (uintptr_t)image_end >> SEGMENT_BITS;
	     segment++) {
		u64 address = segment << SEGMENT_BITS;

		__asm__ volatile("slbmte %0, %1; isync"
				 :
				 : "r"(vsid_of(address) << 12), "r"(address | SLB_ESID_V | slot++)
				 : "memory");
	}
	return true;
}

static bool map_up_to(uintptr_t end)
{
	for (; next_page << PAGE_BITS < end; next_page++)
		if (!map_page(next_page << PAGE_BITS))
			return false;
	return true;
}

bool user_mode_map_up_to(uintptr_t end)
{
	return !hashed || map_up_to(end);
}

static bool hash_start(void)
{
	next_page = (uintptr_t)image_start >> PAGE_BITS;
	if (!map_up_to((uintptr_t)pool_start))
		return false;
	/* slbia spares slot 0. */
	__asm__ volatile("slbmte %0, %0; slbia; isync" : : "r"(0ULL) : "memory");
	return true;
}

/* After kexec, Linux's storage keys and segments are still there. */
void user_mode_start(void)
{
	register_try_write(SPR_AMR, 0);
	register_try_write(SPR_IAMR, 0);
	hashed = hash_start();
	mapped = hashed || radix_start();
	user_mode_load_segments();
}

const char *user_mode_obstacle(void)
{
	return mapped ? NULL : "problem state needs a page table, and the hypervisor takes neither kind";
}
