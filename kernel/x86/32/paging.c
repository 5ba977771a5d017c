/* The 32-bit kernel maps 4 GiB in pages of 4 MiB. On a CPU that lacks those it runs without paging. */
#include "kernel/x86/paging.h"

#include "kernel/x86/cpu.h"
#include "kernel/x86/memory.h"

#define CPUID_1_EDX_PSE BIT(3)
#define CR4_PSE 0x10
#define PSE_PAGE_BITS 22

unsigned long page_directory[1024] __attribute__((aligned(PAGE)));

bool paging_enable(void)
{
	if (!(cpuid(1, 0).edx & CPUID_1_EDX_PSE))
		return false;
	for (unsigned long i = 0; i < ARRAY_SIZE(page_directory); i++)
		if (!page_directory[i])
			page_directory[i] = i << PSE_PAGE_BITS | PDE_PS | PTE_US_RW_P;
	/* This also clears whatever the loader left on, such as CR4.PAE. */
	cr4_write(CR4_PSE);
	__asm__ volatile("mov %0, %%cr3" : : "r"(page_directory) : "memory");
	cr0_write(cr0_read() | 1UL << CR0_PG_BIT | CR0_WP);
	return true;
}

bool memory_map_high(u64 address, u64 size)
{
	(void)address, (void)size;
	return false;
}
