#include "kernel/x86/paging.h"

#include "kernel/cpu.h"
#include "kernel/image.h"
#include "kernel/x86/layout.h"
#include "kernel/x86/memory.h"

#define ENTRIES (PAGE / sizeof(unsigned long))
#define LARGE_PAGE (ENTRIES * PAGE)
/* One of the bits that the processor ignores. */
#define PTE_NO_STACK 0x200UL

extern char boot_stack[];

static bool enabled;

static void flush_tlb(void)
{
	unsigned long table;

	__asm__ volatile("mov %%cr3, %0; mov %0, %%cr3" : "=r"(table) : : "memory");
}

/* Returns NULL for an address within a large page. */
static unsigned long *entry_of(uintptr_t address)
{
	unsigned long table = page_directory[address / LARGE_PAGE];

	return table & PDE_PS ? NULL : (unsigned long *)(table & ~(PAGE - 1UL)) + address / PAGE % ENTRIES;
}

/* The TLB may hold both page sizes for a while, so the rights must not change together with the size. */
static void split(uintptr_t address)
{
	unsigned long *table = memory_take(PAGE);

	if (!table)
		return;
	for (unsigned long i = 0; i < ENTRIES; i++)
		table[i] = ((address & ~(LARGE_PAGE - 1)) + i * PAGE) | PTE_US_RW_P;
	page_directory[address / LARGE_PAGE] = (uintptr_t)table | PTE_US_RW_P;
	flush_tlb();
}

static void withdraw(uintptr_t start, uintptr_t end, unsigned long right)
{
	if (!enabled)
		return;
	for (uintptr_t page = start; page < end; page += PAGE) {
		if (!entry_of(page))
			split(page);
		if (entry_of(page))
			*entry_of(page) &= ~right;
	}
	flush_tlb();
}

void paging_start(void)
{
	enabled = paging_enable();
	withdraw(0, memory_lowest_in_use() & ~(PAGE - 1UL), PTE_P);
	withdraw((uintptr_t)image_start, (uintptr_t)image_data, PTE_RW);
	paging_guard_stack(boot_stack);
}

void paging_forbid_stores(void *start, size_t size)
{
	withdraw((uintptr_t)start, (uintptr_t)start + size, PTE_RW);
	for (uintptr_t page = (uintptr_t)start; enabled && page < (uintptr_t)start + size; page += PAGE)
		if (entry_of(page))
			*entry_of(page) |= PTE_NO_STACK;
}

/* The workload that misses caches reads all over memory, so the guard is read-only and not absent. */
void paging_guard_stack(void *stack)
{
	withdraw((uintptr_t)stack, (uintptr_t)stack + STACK_GUARD_SIZE, PTE_RW);
}

bool paging_is_stack_guard(uintptr_t address)
{
	return enabled && address >= (uintptr_t)image_data && address == (u32)address && entry_of(address) &&
	       !(*entry_of(address) & (PTE_RW | PTE_NO_STACK));
}
