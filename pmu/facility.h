/* A facility is a part of the PMU that is no counter, such as PEBS, an LBR or IBS. Its driver lists it. */
#pragma once

#include "pmu/pmu.h"

struct pmu_facility {
	const char *foreign; /* why a PMU whose driver does not list it has none */
	/* Returns why the calling CPU has none to use, or NULL. It writes nothing. */
	const char *(*probe)(const struct pmu *pmu);
	/*
	 * Switches it off, once the counters have stopped, and ignores faults. An earlier kernel may have left it on,
	 * so each CPU's first reset calls this whatever the probe says.
	 */
	void (*reset)(const struct pmu *pmu);
};

/* Returns why the facility cannot be used. Otherwise it returns NULL, and the next pmu_reset() will reset it. */
const char *facility_open(const struct pmu *pmu, const struct pmu_facility *facility);
/* Has the next reset take in every facility, since a script may switch on any. */
void facilities_distrust(void);
/* pmu_reset() calls this. */
void facilities_reset(const struct pmu *pmu);
