/*
 * The driver of the Pentium (version 1) and Pentium MMX (version 2): two 40-bit counters that cannot interrupt.
 *
 * Sources: Intel SDM vol. 3 (325384-059US), 18.23. perfctr 2.6.41, x86.c and event_set_p5.c, for RDPMC and the events.
 */
#include "kernel/machine.h"
#include "kernel/x86/cpu.h"
#include "pmu/x86/cesr.h"
#include "pmu/x86/selector.h"

#define CPUID_1_EDX_MMX BIT(23)
#define LAYOUT .width = 40, .has_rings = true, .resets_to_0 = true, .writable = 0x03ff, .reserved = 0xfc00

static void constrain(const struct pmu *pmu, struct pmu_event *event)
{
	u64 number = event->code & ~(u64)CESR_CC_CLOCKS;

	if (number > (pmu->version == 2 ? CESR_LAST_MMX_EVENT : CESR_FIRST_MMX_EVENT - 1))
		event->counters = 0;
	else if (number >= CESR_FIRST_MMX_EVENT)
		event->caveat = CESR_MMX_CAVEAT;
}

static bool probe(struct pmu *pmu)
{
	static const struct cesr_layout layouts[] = {{LAYOUT}, {LAYOUT, .has_rdpmc = true}};
	/* Only CTR0 has these. On CTR1 the same numbers select other events. */
	static const struct cesr_event mmx_events[] = {{EVENT_CYCLES, 0x30, 1}, {EVENT_BRANCH_MISSES, 0x35, 1}};

	/* From model 9 it is a Quark, for which no manual gives these registers. */
	if (!cpu_vendor_is("GenuineIntel") || machine.family != 5 || machine.model >= 9)
		return false;
	bool mmx = cpuid(1, 0).edx & CPUID_1_EDX_MMX;

	pmu->version = mmx ? 2 : 1;
	cesr_describe(pmu, "p5", &layouts[mmx]);
	cesr_add_pentium_events(pmu);
	pmu->events[EVENT_BRANCHES].serializing = true; /* SDM table 19-38, event 0x12 */
	if (mmx)
		cesr_add_events(pmu, mmx_events, ARRAY_SIZE(mmx_events));
	return true;
}

PMU_DRIVER(.probe = probe, .find_held = cesr_find_held, .constrain = constrain, .configure = cesr_configure,
	   .transition = cesr_transition);
