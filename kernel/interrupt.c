#include "kernel/interrupt.h"

static unsigned long stray_count;

unsigned long interrupts_stray(void)
{
	return __atomic_load_n(&stray_count, __ATOMIC_RELAXED);
}

void interrupts_add_stray(void)
{
	__atomic_fetch_add(&stray_count, 1, __ATOMIC_RELAXED);
}

/* These defaults serve an architecture where the PMU's interrupt has no mask. */

__attribute__((weak)) const bool pmi_has_mask = false;

__attribute__((weak)) bool pmi_masked(void)
{
	return false;
}

__attribute__((weak)) void pmi_unmask(void)
{
}

__attribute__((weak)) struct unmask_store pmi_unmask_store(void)
{
	return (struct unmask_store){0};
}
