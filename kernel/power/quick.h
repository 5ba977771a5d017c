/* Register accesses that change only CTR and LR: see kernel/x86/quick.h. A handle is the register's accessor. */
#pragma once

#include "kernel/power/trap.h"

static inline uintptr_t quick_reader(u32 number)
{
	return (uintptr_t)spr_readers + number * ACCESSOR_SIZE;
}

static inline uintptr_t quick_writer(u32 number)
{
	return (uintptr_t)spr_writers + number * ACCESSOR_SIZE;
}

static inline u64 quick_read(uintptr_t reader, bool direct)
{
	register u64 r3 __asm__("r3");

	(void)direct;
	__asm__ volatile("mtctr %1; bctrl" : "=r"(r3) : "r"(reader) : "ctr", "lr");
	return r3;
}

static inline void quick_write(uintptr_t writer, u64 value)
{
	register u64 r3 __asm__("r3") = value;

	__asm__ volatile("mtctr %0; bctrl; isync" : : "r"(writer), "r"(r3) : "ctr", "lr");
}

/* An alert clears PMAE. MMCR0 also starts and stops the counters, so only the alert's two bits may change. */
static inline void quick_rearm(enum pmi_delivery delivery)
{
	(void)delivery;
	mtspr(SPR_MMCR0, (mfspr(SPR_MMCR0) & ~(u64)MMCR0_PMAO) | MMCR0_PMAE);
	__asm__ volatile("isync");
}
