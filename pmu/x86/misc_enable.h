#pragma once

#include "kernel/register.h"

#define IA32_MISC_ENABLE 0x1a0
#define MISC_ENABLE_PERFMON_AVAILABLE BIT(7)
#define MISC_ENABLE_NO_BTS BIT(11)
#define MISC_ENABLE_NO_PEBS BIT(12)

/* Only the Pentium M, Netburst and later CPUs have the register, so only they may ask (as in Linux, p4_pmu_init). */
static inline bool misc_enable_offers_pmu(void)
{
	u64 value = 0;

	return register_try_read(IA32_MISC_ENABLE, &value) == NO_FAULT && (value & MISC_ENABLE_PERFMON_AVAILABLE);
}
