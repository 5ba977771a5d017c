/* What the Pentium M has in common with the older P6 cores, and the event rules of both. */
#pragma once

#include "pmu/driver.h"

/* Returns whether this is an Intel family 6 CPU with no architectural PMU. A hypervisor may add one to any model. */
bool p6_family(void);
/* Fills in the PMU, for probe(). */
void p6_describe(struct pmu *pmu, const char *name);
void p6_find_held(struct pmu *pmu);
void p6_configure(const struct pmu *pmu, const struct pmu_counter *counter, struct register_list *out);
void p6_transition(const struct pmu *pmu, counter_set from, counter_set to, struct register_list *out);

/* Returns a counter's selector while these counters run. */
typedef u64 p6_selector(const struct pmu_counter *counter, counter_set running);
/* Writes those that change. The first has EN, so it comes last when starting and first when stopping. */
void p6_write_selectors(const struct pmu *pmu, p6_selector *selector, counter_set from, counter_set to,
			struct register_list *out);

void p6_constrain(const struct pmu *pmu, struct pmu_event *event);
void pentium_m_constrain(const struct pmu *pmu, struct pmu_event *event);

enum p6_version {
	P6_PENTIUM_PRO = 1,
	P6_PENTIUM_II,
	P6_PENTIUM_III,
};
