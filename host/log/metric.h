/* Reading a metric, and what follows from it: what can be believed, its histogram, and a time in other units. */
#pragma once

#include "host/log/fields.h"

/* These take the records `metric` and `runs`, and return false for one that is malformed. */
bool metric_read(struct arena *arena, struct metric *metric, const char *experiment, const struct fields *fields);
bool metric_read_runs(struct arena *arena, struct metric *metric, const struct fields *fields);

bool metric_is_cost(const struct metric *metric);
/* A cost, or a difference of two. */
bool metric_is_time(const struct metric *metric);
bool metric_is_per_copy(const struct metric *metric);
/* Whole numbers are too coarse for one copy of a snippet, or for a cost on a slow clock. */
bool metric_has_fraction(const struct metric *metric);
/* That fraction, or else the median. */
double metric_value(const struct metric *metric);

/* Adds a metric's bins to equal bins over the span, and one for the tail. Returns the count of the fullest. */
u64 metric_spread_bins(const struct metric *metric, struct span span, struct bin bins[HISTOGRAM_BINS]);
u64 span_bin_width(struct span span);

/* 0 if it is not known. */
double run_ticks_per_second(const struct run *run);
/* Gives every time its cycles and nanoseconds. Call it once the boots are joined and pooled. */
void run_convert_times(struct run *run);
