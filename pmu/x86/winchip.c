/*
 * The driver of the Centaur WinChip C6 (version 1), 2 and 3 (version 2). They have the Pentium's registers, with 8-bit
 * events of their own, no ring filter, and no way to stop. Their TSC is made of the two counters, so RDTSC is wrong
 * after a CESR write and may hang the C6 (erratum I-13). The kernel keeps time by the PIT instead.
 *
 * Source: perfctr 2.6.41, x86.c and event_set_centaur.c.
 */
#include "kernel/machine.h"
#include "pmu/x86/cesr.h"
#include "pmu/x86/selector.h"

#define MODEL_C6 4
#define LAST_EVENT 0xff

static void constrain(const struct pmu *pmu, struct pmu_event *event)
{
	(void)pmu;
	if (event->code > LAST_EVENT)
		event->counters = 0;
}

static bool probe(struct pmu *pmu)
{
	static const struct cesr_layout layout = {
		.width = 40, .has_rdpmc = true, .writable = 0x00ff, .reserved = 0xff00};
	static const struct cesr_event c6_events[] = {
		{EVENT_INSTRUCTIONS, 0x02, CESR_BOTH_COUNTERS},
		{EVENT_CYCLES, 0x00, CESR_BOTH_COUNTERS},
		{EVENT_CACHE_MISSES, 0x47, CESR_BOTH_COUNTERS},
	};
	static const struct cesr_event later_events[] = {
		{EVENT_INSTRUCTIONS, 0x16, CESR_BOTH_COUNTERS},
		{EVENT_CYCLES, 0x3f, CESR_BOTH_COUNTERS},
		{EVENT_CACHE_REFERENCES, 0x28, CESR_BOTH_COUNTERS},
		{EVENT_CACHE_MISSES, 0x03, CESR_BOTH_COUNTERS},
	};

	if (!cpu_vendor_is("CentaurHauls") || machine.family != 5 ||
	    (machine.model != MODEL_C6 && machine.model != 8 && machine.model != 9))
		return false;
	pmu->version = machine.model == MODEL_C6 ? 1 : 2;
	cesr_describe(pmu, "winchip", &layout);
	if (machine.model == MODEL_C6)
		cesr_add_events(pmu, c6_events, ARRAY_SIZE(c6_events));
	else
		cesr_add_events(pmu, later_events, ARRAY_SIZE(later_events));
	return true;
}

PMU_DRIVER(.probe = probe, .constrain = constrain, .configure = cesr_configure, .transition = cesr_transition);
