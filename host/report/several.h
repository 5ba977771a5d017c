/* Any number of logs, read one at a time, so that only what a caller keeps of each takes memory. */
#pragma once

#include "host/report/present.h"
#include "host/report/report.h"

/* The report lives in its run's memory. It is the callee's if that returns true. */
typedef bool report_taker(void *context, struct report *report);

/* A log that cannot be read becomes a run in error. Returns the exit status that wins. */
int reports_read(GPtrArray *paths, const struct report_options *options, report_taker *take, void *context);
void report_free(void *report);
/* The first of 2, 3, 1, 4 and 0. */
int worse_exit(int a, int b);
/* Parses the arguments of a command whose operands are logs, runs it, and releases the options that the table sets. */
int command_on_logs(int argc, char **argv, const struct argument *table, struct report_options *options,
		    int (*command)(GPtrArray *logs, struct report_options *options));
