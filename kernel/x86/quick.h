/*
 * Register accesses that make no call, for a handler whose every instruction counts. Each architecture has a <quick.h>.
 * A handle is worked out beforehand from the number of a register that exists, and is never 0 for one of the PMU's.
 */
#pragma once

#include "kernel/interrupt.h"

#define IA32_X2APIC_LVT_PMI 0x834

/* LVTPC's address, or NULL in x2APIC mode; and its unmasked value for each delivery. */
extern volatile u32 *pmi_lvt;
extern const u32 pmi_lvt_values[];

static inline uintptr_t quick_reader(u32 number)
{
	return number;
}

static inline uintptr_t quick_writer(u32 number)
{
	return number;
}

/* This is direct_read() or register_read(). */
static inline u64 quick_read(uintptr_t reader, bool direct)
{
	unsigned long low, high;

	if (seldom(!direct))
		__asm__ volatile("rdmsr" : "=a"(low), "=d"(high) : "c"(reader));
	else
		__asm__ volatile("rdpmc" : "=a"(low), "=d"(high) : "c"(reader));
	return (u64)high << 32 | low;
}

static inline void quick_write(uintptr_t writer, u64 value)
{
	__asm__ volatile("wrmsr" : : "c"(writer), "a"((u32)value), "d"((u32)(value >> 32)));
}

/* Lets the next PMI come, once the PMU's status is cleared. */
static inline void quick_rearm(enum pmi_delivery delivery)
{
	if (seldom(!pmi_lvt))
		quick_write(IA32_X2APIC_LVT_PMI, pmi_lvt_values[delivery]);
	else
		*pmi_lvt = pmi_lvt_values[delivery];
}
