/* The groups of experiments, one row each. An experiment's name is its group's, a dot and its own. */
#pragma once

#include "lib/types.h"

/* A figure that the short report shows, and the kernel's last screen too if the metric is named. */
struct suite_headline {
	const char *title, *experiment;
	const char *metric; /* NULL stands for the experiment's first */
};

#define HEADLINES_MAX 16

/* Some metrics of some experiments, by globs. */
struct suite_figures {
	const char *experiments;
	const char *but; /* the metrics that are left out, or NULL */
};

/* Each of the lists may be NULL, and ends with an empty entry. */
struct suite_group {
	const char *name, *title;
	bool describes;	   /* it describes the machine, so a run of this group alone has tested nothing */
	bool optional;	   /* most machines skip it, so a skip leaves no doubt about what was tested */
	bool apart;	   /* a facility that counters and their interrupts do without, and so replay does too */
	const char *flags; /* what `barepmu run` needs in order to run it, or NULL */
	const struct suite_headline *headlines;
	/*
	 * These figures time barepmu's own code, or rest on single time stamps. They follow the core's clock, the skid
	 * and the TSC's step, which change between boots, so a comparison judges them loosely.
	 */
	const struct suite_figures *loose;
	/* These figures are skids, which a comparison judges by their spread. */
	const struct suite_figures *skids;
	/* These figures are a long run less a short one. */
	const struct suite_figures *by_difference;
};

/* The groups run in this order, and a row without a name ends them. Experiments of no group run after them all. */
extern const struct suite_group suite_groups[];

/* Takes the name of a group or of an experiment. Returns the last, empty row if no group has it. */
const struct suite_group *suite_group_of(const char *name);
/* Returns the headlines of all groups by their place in the report, and NULL after the last. */
const struct suite_headline *suite_headline(unsigned place);
bool suite_lists(const struct suite_figures *list, const char *experiment, const char *metric);
