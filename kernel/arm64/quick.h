/* Register accesses that change no other register: see kernel/x86/quick.h. A handle is the register's accessor. */
#pragma once

#include "kernel/arm64/trap.h"

static inline uintptr_t quick_reader(u32 number)
{
	return (uintptr_t)register_reader(number);
}

static inline uintptr_t quick_writer(u32 number)
{
	return (uintptr_t)register_writer(number);
}

static inline u64 quick_read(uintptr_t reader, bool direct)
{
	register u64 x0 __asm__("x0");

	(void)direct;
	__asm__ volatile("blr %1" : "=r"(x0) : "r"(reader) : "lr");
	return x0;
}

static inline void quick_write(uintptr_t writer, u64 value)
{
	register u64 x1 __asm__("x1") = value;

	__asm__ volatile("blr %0" : : "r"(writer), "r"(x1) : "lr");
}

/* The interrupt is a level, so clearing the status was enough. */
static inline void quick_rearm(enum pmi_delivery delivery)
{
	(void)delivery;
}
