/* The last step of run, capture and report: print a run, hold it against a baseline, and give the exit status. */
#pragma once

#include "host/log/reader.h"
#include "host/report/expect.h"
#include "host/support/arguments.h"

/* All zero is the default: the short text report. */
struct report_options {
	const char *format_name, *baseline_path, *threshold_text, *expect_path;
	u64 boot; /* of a log's boots, the one to take; or 0 for the one that gives the worst exit status */
	bool all, strict;
	bool pool;	   /* the boots of a log are one series, whether they say so or not */
	bool changes_only; /* for trend, and for compare, which also takes a baseline from another machine */

	/* Set by report_prepare(). */
	const struct report_format *format;
	struct run *baseline;
	struct expectations expectations;
	double threshold; /* per cent */
};

/* Rows for a table of struct argument, and their help. Those of changes are for compare and trend. */
/* clang-format off */
#define CHANGES_ARGUMENTS(options) \
	{"--format", .text = &(options)->format_name}, \
	{"--all", .flag = &(options)->all}, \
	{"--strict", .flag = &(options)->strict}, \
	{"--expect", .text = &(options)->expect_path, .once = true}, \
	{"--threshold", .text = &(options)->threshold_text}
#define REPORT_ARGUMENTS(options) \
	CHANGES_ARGUMENTS(options), {"--baseline", .text = &(options)->baseline_path, .once = true}
/* clang-format on */

#define JUDGING_HELP                                                                                                   \
	"  --threshold PCT  the rise in a cost that counts as worse (default 10)\n"                                    \
	"  --expect FILE    known failures, a line each: EXPERIMENT-GLOB [CHECK-GLOB] [# reason]\n"
#define CHANGES_HELP(all)                                                                                              \
	"  --format F       text (the default), json, tap, junit, csv or html\n"                                       \
	"  --all            " all "\n"                                                                                 \
	"  --strict         count any new warning as worse, even one that noise can raise\n" JUDGING_HELP              \
	"  --pool           pool the boots of each log, and do not take the worst\n"
#define REPORT_HELP                                                                                                    \
	"  --format F       text (the default), json, tap, junit, csv, html, or script to reproduce failures\n"        \
	"  --all            show every check, fact and metric in the text report\n"                                    \
	"  --strict         let warnings fail\n"                                                                       \
	"  --baseline LOG   fail only for what is worse than in LOG\n" JUDGING_HELP

/* Call before booting: checks the options and reads their files. Returns 0, or complains and returns the status. */
int report_prepare(struct report_options *options);
void report_release(struct report_options *options);
/* Adds the files that the options name. */
void report_add_inputs(const struct report_options *options, GPtrArray *inputs);
struct boot_choice report_boot_choice(const struct report_options *options);
/* Prints to standard output, frees the run, and returns the exit status. */
int report_present(struct run *run, const struct report_options *options);
/* For one of several logs, in which bad input is one more problem. The report lives in the run's memory. */
struct report *report_make(struct run *run, const struct report_options *options);
/* Makes it bad input if its PMU or environment is not that of this other run. */
void report_expect_like(struct report *report, const struct run *other, const char *what);
