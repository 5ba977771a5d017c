/* Paging maps each address to itself. It is there to turn a stray access into a fault before it does harm. */
#pragma once

#define PAGE 4096
#define PTE_P 0x01
#define PTE_RW 0x02
#define PTE_RW_P 0x03
#define PTE_US_RW_P 0x07
#define PDE_PS 0x80
/* In long mode. */
#define LARGE_PAGE_BITS 21

#define CR0_PG_BIT 31
#define CR4_PAE 0x20
#define CR4_LA57_BIT 12
#define CR4_PCIDE_CET (1 << 17 | 1 << 23) /* with PCIDE or CET set, paging cannot be left or CR0 rewritten */

#ifdef __ASSEMBLER__
#define IA32_EFER 0xc0000080
#define EFER_LME_BIT 8

/* clang-format off */
/* These two are for 32-bit code of the 64-bit kernel. They change EAX, ECX and EDX. */

/* The EFI loader enters in compatibility mode, with its own page tables. */
.macro leave_paging
	mov %cr0, %eax
	btr $CR0_PG_BIT, %eax
	mov %eax, %cr0
.endm

/* A far jump to a 64-bit segment must follow. */
.macro enter_long_mode top_table
	mov \top_table, %eax
	mov %eax, %cr3
	mov $CR4_PAE, %eax	/* This clears whatever else firmware left on. */
	mov %eax, %cr4
	mov $IA32_EFER, %ecx
	rdmsr
	bts $EFER_LME_BIT, %eax
	wrmsr
	mov %cr0, %eax
	bts $CR0_PG_BIT, %eax
	mov %eax, %cr0
.endm
/* clang-format on */
#else
#include "lib/types.h"

/* Each mode's: the large pages of the first 4 GiB, in order. */
extern unsigned long page_directory[];
/* Each mode's: makes the calling CPU use them, with CR0.WP set. False if it cannot. */
bool paging_enable(void);

/* On the boot CPU, once the loader's data has been read: unmaps the lowest memory, and makes the code read-only. */
void paging_start(void);
/* Makes these whole pages read-only. */
void paging_forbid_stores(void *start, size_t size);
/* Makes the lowest STACK_GUARD_SIZE bytes of a page-aligned stack read-only. */
void paging_guard_stack(void *stack);
bool paging_is_stack_guard(uintptr_t address);
#endif
