/*
 * The driver of the Core Duo, whose PMU is architectural but for its enable bits. As on a P6, EN in IA32_PERFEVTSEL0
 * gates both counters, and EN in IA32_PERFEVTSEL1 does nothing (erratum AE49). We set both, and stop a counter by
 * clearing its selector, which is right with or without the erratum.
 *
 * Sources: perfmon2's pfm_intel_arch_check_errata(), and probe_nmi_watchdog() in Linux 2.6's perfctr-watchdog.c.
 */
#include "pmu/x86/intel_cpuid.h"
#include "pmu/x86/p6.h"
#include "pmu/x86/selector.h"

static bool probe(struct pmu *pmu)
{
	if (!intel_is_core_duo() || !intel_describe(pmu))
		return false;
	for_each_in_set(pmu, counter, ALL_COUNTERS) {
		counter->gates[0] = counter->gates[1] = counter->gates[2] = (struct pmu_gate){0};
		pmu_add_gate(counter,
			     (struct pmu_gate){"enable", pmu->counters[0].selector, PERFEVTSEL_EN, .shared = true});
		selector_add_gates(counter, false);
		counter->gates[2].shared = counter->slot == 0;
	}
	return true;
}

static u64 selector_among(const struct pmu_counter *counter, counter_set running)
{
	if (running & counter_bit(counter))
		return selector_value(&counter->setting) | PERFEVTSEL_EN;
	return running && counter->slot == 0 ? PERFEVTSEL_EN : 0;
}

static void configure(const struct pmu *pmu, const struct pmu_counter *counter, struct register_list *out)
{
	register_list_add(out, counter->selector, selector_among(counter, pmu->running));
}

static void transition(const struct pmu *pmu, counter_set from, counter_set to, struct register_list *out)
{
	p6_write_selectors(pmu, selector_among, from, to, out);
}

PMU_DRIVER(.probe = probe, .find_held = p6_find_held, .constrain = intel_constrain, .configure = configure,
	   .transition = transition);
