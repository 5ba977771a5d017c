/* A metric is a distribution of raw samples. It is logged at once, so never report one inside a measurement. */
#pragma once

#include "harness/trial.h"

#define SAMPLES_MAX 4096

/* Returns how many samples a cost should have, by the option samples=. It is at most SAMPLES_MAX. */
unsigned metric_samples(void);

/* These sort the samples and return their median. A name is unique in its experiment; costs have the unit "ticks". */
s64 metric_report(struct trial *t, const char *name, const char *unit, s64 *samples, size_t count);

struct metric_notes {
	unsigned copies;       /* each sample is the mean of so many copies of what was timed */
	s64 fine;	       /* from metric_fine(), if the samples have been divided by the copies */
	const char *published; /* a figure from the literature, to be shown beside it */
	bool exact;	       /* the metric is a count that a healthy machine repeats to the last event */
};

/*
 * Where a tick lasts for many cycles, a median of whole ticks says little. This returns the mean cost of a copy in the
 * runs near the median, in millionths of a tick, or 0 if the clock is fine enough. It sorts the runs.
 */
s64 metric_fine(s64 *runs, size_t count, unsigned copies);

s64 metric_report_with(struct trial *t, const char *name, const char *unit, s64 *samples, size_t count,
		       struct metric_notes notes);

void metric_read_options(void);
