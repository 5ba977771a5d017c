/* The results of snippets: figures for one copy of the code, perhaps at each point of a sweep. */
#pragma once

#include "host/report/report.h"

bool experiment_has_per_copy(const struct experiment *experiment);

/* Its name without its point: the event, or "time". */
const char *metric_subject(struct arena *arena, const struct metric *metric);
/* The names and values of its point. */
struct pairs metric_parameters(struct arena *arena, const struct metric *metric);
/* Whether the value is a number, in decimal or, after 0x, in hexadecimal. */
bool parameter_number(const char *value, double *number);
/* Adds the names of the experiment's parameters to the keys of a list. */
void add_parameter_names(struct arena *arena, const struct experiment *experiment, struct pairs *names);

struct range {
	double least, most;
};

struct range metric_range_of_runs(const struct metric *metric);
/* With two decimals, or as many as it takes to show one event in all the copies. */
const char *per_copy_text(struct arena *arena, const struct metric *metric, double value);
