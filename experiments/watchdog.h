/* What watchdog.lockup shares with the experiments on a family's own watchdog event. */
#pragma once

#include "harness/experiment.h"

#define WATCHDOG_MEANING "An NMI watchdog misses a hard lock-up here, or cannot run beside a profiler."

enum {
	WATCHDOG,
	PROFILER,
	ROLES,
};

/* Returns a setting for cycles, or for the event that stands in for them on this PMU. */
struct pmu_setting watchdog_setting(const struct pmu *pmu);

struct placement {
	struct pmu_counter *counters[ROLES];
	char conflict[96]; /* why there are none */
};

/* Finds, among these, a counter that can interrupt for each of the two settings. */
bool watchdog_place(struct pmu *pmu, const struct pmu_setting settings[ROLES], counter_set among,
		    struct placement *placement);
/* Runs the lock-up and makes its checks. The profiler's counter may be NULL. */
void watchdog_check(struct trial *t, struct pmu_counter *const counters[ROLES],
		    const struct pmu_setting settings[ROLES]);
