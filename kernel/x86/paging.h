/* Paging maps each address to itself. It is there to turn a stray access into a fault before it does harm. */
#pragma once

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
