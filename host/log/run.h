/* What a log says, parsed. Every string is printable ASCII, and one that the log leaves out is empty, not NULL. */
#pragma once

#include "host/log/arena.h"
#include "lib/cases.h"
#include "lib/stats.h"
#include "lib/status.h"

struct pair {
	const char *key, *value;
};

/* Where a check missed. */
struct cases {
	bool logged; /* not for a check that passed, nor by the first release */
	bool noise;  /* a healthy machine may give this warning in one boot and not in the next */
	s64 missed, total;
	s64 off, roughly_off; /* the most by which an exact count, and any other number, was wrong */
	const char *of[CASE_KEYS];
};

struct check {
	const char *name, *expected, *observed, *meaning, *erratum, *bears;
	enum status status;
	const struct cases *cases;   /* never NULL, and shared by the checks that logged none */
	const char *known;	     /* why --expect excuses it, or NULL */
	const struct pair *evidence; /* the keys of that record, up to an empty pair; or NULL */
};

/* The reader keeps no more bins than this; the kernel writes at most HISTOGRAM_BINS. */
#define HISTOGRAM_BINS_MAX 32

struct bin {
	s64 lowest;
	u64 count;
};

/* What a histogram's equal bins span. */
struct span {
	s64 low, high;
};

/* What one copy of unrolled code counts or costs. */
struct per_copy {
	double value;
	double least, most; /* the value's range over pooled boots */
	const char *point;  /* its parameters, as in "n=4,m=2", with which the metric's name ends */
	LIST(double) runs;  /* in the order that they were made; none for any other metric */
};

struct metric {
	const char *name, *unit, *published;
	struct summary summary;
	bool has_min, has_p99;	    /* the summary's mean what they say, and may be shown */
	bool exact;		    /* a count that a healthy machine repeats to the last event */
	bool first_method;	    /* timed before costs named their copies: see metric_assess() */
	unsigned copies;	    /* each sample is a mean of so many, or 0 if the log does not say */
	double fine;		    /* the usual sample in fractions of a coarse tick, or 0 */
	double fine_low, fine_high; /* its interval */
	struct span span;
	struct per_copy per_copy;
	LIST(struct bin) bins;
	LIST(const struct metric *) repeats; /* its likes in the runs that run_merge_experiments() added */
};

/* A script that shows why a check missed. */
struct reproducer {
	const char *check;
	enum status status;
	LIST(struct pair) statements; /* each with its comment */
};

struct experiment {
	const char *name, *reason, *bears;
	unsigned cpu;
	enum status status;
	const char *known; /* why --expect excuses all that fails in it, or NULL */
	LIST(struct check) checks;
	LIST(struct pair) facts;
	LIST(struct metric) metrics;
	LIST(struct reproducer) reproducers;
};

/* Where the kernel met a fault, a hang or an interrupt storm. */
struct crash {
	const char *experiment; /* empty outside any */
	unsigned cpu;
	const char *image; /* its build ID */
	u64 address, base; /* as loaded */
};

struct texts {
	const char **items;
	size_t count;
};

struct run {
	struct arena arena;
	const char *source; /* the file that it was read from */
	const char *label;  /* as much of that name as a report may show */
	const char *boot_id;
	unsigned boot_number, boot_count; /* its place among the boots of the capture */
	unsigned pooled;		  /* how many boots its figures span */
	bool ended;			  /* the end record arrived */
	bool ended_well;		  /* and gave no failure, whatever became of the other records */
	enum status verdict;
	LIST(struct pair) machine;
	LIST(struct experiment) experiments;
	LIST(struct crash) crashes;
	struct texts refusals;	 /* bad input */
	struct texts problems;	 /* lost records, crashes: each makes the verdict an error */
	struct texts notes;	 /* the kernel's */
	struct texts notices;	 /* the reader's: which boot this is, what was repaired */
	LIST(struct pair) unmet; /* the entries of --expect that excused nothing, and why not */
	bool damaged, unreadable;
	bool asks_reboot; /* it stopped on purpose, between two experiments */

	unsigned resume, begun;		      /* how many experiments it left out, and n of the last that began */
	const char *stopped_in, *stop_reason; /* without an end record: the experiment, and what the host saw */
};

struct run *run_new(void);
void run_free(struct run *run);
/* Adds a formatted sentence to one of its lists of texts. */
#define run_say(run, texts, ...) (*list_add(&(run)->arena, texts) = arena_print(&(run)->arena, __VA_ARGS__))

/* Its label keeps a folder only if that is below the working one, since reports are mailed. */
void run_set_source(struct run *run, const char *path);
/* A key of the machine records. */
const char *run_machine(const struct run *run, const char *key);
void run_set_machine(struct run *run, const char *key, const char *value);
bool run_is_simulated(const struct run *run);
bool run_is_complete(const struct run *run);
bool run_has_several_cpus(const struct run *run);
/* Raises the verdict to what the experiments and problems call for. */
void run_judge(struct run *run);
/* Whether anything that --expect does not excuse has this status or a worse one. */
bool run_fails(const struct run *run, enum status least);

struct experiment *run_find(const struct run *run, const char *name, unsigned cpu);
/* It tries the place `hint` first, since two runs mostly hold the same metrics in the same order. */
struct metric *experiment_find_metric(const struct experiment *experiment, const char *name, size_t hint);

/* The info group describes the machine, and tests no PMU. */
bool experiment_is_info(const struct experiment *experiment);
/* Empty where there is none. */
const char *experiment_fact(const struct experiment *experiment, const char *name);
bool check_is_of_script(const struct check *check);
bool experiment_has_check(const struct experiment *experiment, enum status status);
/* Its name, and if asked its CPU. */
const char *experiment_label(struct arena *arena, const struct experiment *experiment, bool with_cpu);
bool metric_is_cost(const struct metric *metric);
/* Works out the rest of a metric from what its record gave. */
void metric_assess(struct metric *metric, const struct experiment *experiment);
/* Adds a metric's bins to equal bins over the span, and one for the tail. */
void metric_spread_bins(const struct metric *metric, struct span span, struct bin bins[HISTOGRAM_BINS]);
u64 span_bin_width(struct span span);
