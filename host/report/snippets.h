/* The results of snippets: figures for one copy of the code, perhaps at each point of a sweep. */
#pragma once

#include "host/report/report.h"

/* Whether scripts, or --count and --time, are all that the run tested. Its report then keeps to their results. */
bool report_is_of_scripts(const struct report *report);

static inline bool metric_is_per_copy(const struct metric *metric)
{
	return metric->per_copy.runs.count;
}

bool experiment_has_per_copy(const struct experiment *experiment);

struct pairs {
	struct pair *items;
	size_t count;
};

/* Its name without its point: the event, or "time". */
const char *metric_subject(struct arena *arena, const struct metric *metric);
/* The names and values of its point. */
struct pairs metric_parameters(struct arena *arena, const struct metric *metric);
/* Empty if it has none of that name. */
const char *parameter_value(struct pairs parameters, const char *name);
/* Whether the value is a number, in decimal or, after 0x, in hexadecimal. */
bool parameter_number(const char *value, double *number);
/* Adds the names of the experiment's parameters that the list lacks. */
void add_parameter_names(struct arena *arena, const struct experiment *experiment, struct texts *names);

/* "median 3 ticks", or for a snippet "3.25 ticks per copy". */
const char *metric_result_text(struct arena *arena, const struct metric *metric);

struct range {
	double least, most;
};

struct range metric_range_of_runs(const struct metric *metric);
/* With two decimals, or as many as it takes to show one event in all the copies. */
const char *per_copy_text(struct arena *arena, const struct metric *metric, double value);
