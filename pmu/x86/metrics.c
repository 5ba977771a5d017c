/* Source: Linux 6.12, intel_pmu_init() and icl_set_topdown_event_period() in arch/x86/events/intel/core.c. */
#include "pmu/x86/metrics.h"

#include "pmu/x86/intel.h"
#include "pmu/x86/intel_registers.h"

struct pmu_counter *metrics_slots_counter(struct pmu *pmu)
{
	return pmu_first(pmu, pmu->events[EVENT_SLOTS].counters & pmu_counters_with(pmu, PMU_FIXED));
}

/* A hybrid part's big cores have the register, and do not advertise it. */
static const char *probe(const struct pmu *pmu)
{
	(void)pmu;
	if (!metrics_slots_counter(pmu_here()))
		return "no free fixed counter counts slots";
	if ((intel_capabilities() & PERF_CAPABILITIES_METRICS) ||
	    (intel_is_hybrid() && !register_try_read(PERF_METRICS, &(u64){0})))
		return NULL;
	return "this CPU offers no top-down metrics";
}

/* The reset of the global control has cleared its bit. */
static void reset(const struct pmu *pmu)
{
	if (!probe(pmu))
		register_try_write(PERF_METRICS, 0);
}

const struct pmu_facility metrics_facility = {"only Intel's architectural PMU has top-down metrics", probe, reset};
