/* Firmware may put its tables, a frame buffer or a UART above 4 GiB. The MTRRs give each its memory type. */
#include "kernel/x86/paging.h"
#include "kernel/x86/cpu.h"
#include "kernel/x86/memory.h"

#define ENTRIES 512
#define LARGE_PAGE_SIZE BIT(LARGE_PAGE_BITS)
#define LAST_CANONICAL_BIT 47U

/* The loader's data is still in use when the first tables are needed, so they are static. */
static u64 spare_tables[8][ENTRIES] __attribute__((aligned(PAGE)));
static unsigned spares_used;

static u64 *table_under(u64 *entry)
{
	if (!*entry && spares_used < ARRAY_SIZE(spare_tables))
		*entry = (uintptr_t)spare_tables[spares_used++] | PTE_RW_P;
	return (u64 *)(uintptr_t)(*entry & ~0xfffULL);
}

bool memory_map_high(u64 address, u64 size)
{
	unsigned address_bits = (unsigned)bit_field(cpuid(0x80000008, 0).eax, 7, 0);
	u64 *top;

	if (address + size > BIT(MIN(address_bits, LAST_CANONICAL_BIT)))
		return false;
	__asm__("mov %%cr3, %0" : "=r"(top));
	for (u64 page = address & ~(LARGE_PAGE_SIZE - 1); page < address + size; page += LARGE_PAGE_SIZE) {
		u64 *pointers = table_under(&top[bit_field(page, 47, 39)]);
		u64 *directory = pointers ? table_under(&pointers[bit_field(page, 38, 30)]) : NULL;

		if (!directory)
			return false;
		if (!directory[bit_field(page, 29, 21)])
			directory[bit_field(page, 29, 21)] = page | PDE_PS | PTE_RW_P;
	}
	return true;
}

/* Long mode has paging on already. */
bool paging_enable(void)
{
	cr0_write(cr0_read() | CR0_WP);
	return true;
}
