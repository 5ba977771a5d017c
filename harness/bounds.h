/* Measures a count whose bounds are known. One run settles most cases, and only a miss is worth more. */
#pragma once

#include "harness/measure.h"

/* These four take a job of one counter. This one returns the least of so many runs. */
s64 measure_single(struct trial *t, const struct job *job, unsigned runs);
/* Returns the count of one run if that is within the bounds, and otherwise the least of STUBBORN_RUNS. */
s64 measure_within(struct trial *t, const struct job *job, s64 least, s64 most);
/* Checks that count against the same bounds. */
bool check_within(struct trial *t, const char *name, const struct job *job, s64 least, s64 most);
/* Checks that the job counts just so many of an exact event, as check_count() judges that. */
bool check_exact(struct trial *t, const char *name, const struct job *job, s64 expected);

/* An exact count, and the surplus that exits or interrupts may add to it in every run. */
struct near_count {
	s64 expected, allowed;
};

/*
 * Runs the job so many times, and more often unless each counter gives what `counts` has at its index, or a steady
 * surplus that is allowed.
 */
void measure_near(struct trial *t, const struct job *job, unsigned runs, const struct near_count *counts,
		  struct measurement *result);

/* Returns what this configured counter counts on the way into and out of a workload. */
s64 measure_overhead(struct trial *t, const struct pmu_counter *counter, bool user);
