/* The firmware's page tables may lie where the kernel goes, and may forbid writing or running there. */
#include "kernel/x86/paging.h"
#include "boot/efi/x86_64/handover.h"

#define ENTRIES 512
#define TABLES 16

struct tables {
	u64 (*all)[ENTRIES];
	unsigned used, levels;
};

static void map_large_page(struct tables *tables, u64 address)
{
	u64 *table = tables->all[0];

	for (unsigned shift = 3 + 9 * tables->levels; shift > LARGE_PAGE_BITS; shift -= 9) {
		u64 *entry = &table[(address >> shift) % ENTRIES];

		if (!*entry)
			*entry = (uintptr_t)tables->all[tables->used++] | PTE_RW_P;
		table = (u64 *)(*entry & ~0xfffULL);
	}
	table[(address >> LARGE_PAGE_BITS) % ENTRIES] = (address & ~low_bits(LARGE_PAGE_BITS)) | PDE_PS | PTE_RW_P;
}

void *paging_build(void)
{
	u64 cr4;

	__asm__("mov %%cr4, %0" : "=r"(cr4));
	struct tables tables = {take_pages(PAGE * TABLES), 1, cr4 & BIT(CR4_LA57_BIT) ? 5 : 4};

	if (!tables.all)
		return NULL;
	for (u64 address = 0; address < BIT(32); address += BIT(LARGE_PAGE_BITS))
		map_large_page(&tables, address);
	map_large_page(&tables, (uintptr_t)enter_kernel);
	map_large_page(&tables, (uintptr_t)enter_kernel_end);
	return tables.all;
}
