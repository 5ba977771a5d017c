/* What a log says, parsed. Every string is printable ASCII, and one that the log leaves out is empty, not NULL. */
#pragma once

#include "host/log/arena.h"
#include "lib/cases.h"
#include "lib/stats.h"
#include "lib/status.h"

struct pair {
	const char *key, *value;
};

NAMED_LIST(pairs, struct pair);
NAMED_LIST(texts, const char *);

/* Empty where there is none. */
const char *pairs_value(struct pairs pairs, const char *key);
/* A log may name any number of keys, so those beyond the first thousand are dropped. */
void pairs_set(struct arena *arena, struct pairs *pairs, const char *key, const char *value);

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
	bool has_min, has_p99;		  /* the summary's mean what they say, and may be shown */
	bool exact;			  /* a count that a healthy machine repeats to the last event */
	bool first_method;		  /* timed before costs named their copies: see metric.c */
	unsigned copies;		  /* each sample is a mean of so many, or 0 if the log does not say */
	double fine;			  /* the usual sample in fractions of a coarse tick, or 0 */
	double fine_low, fine_high;	  /* its interval */
	double cycles, nanoseconds;	  /* what a time comes to, */
	bool has_cycles, has_nanoseconds; /* if the run knows that clock */
	struct span span;
	struct per_copy per_copy;
	LIST(struct bin) bins;
	LIST(const struct metric *) repeats; /* its likes in the runs that run_merge_experiments() added */
};

/* A script that shows why a check missed. */
struct reproducer {
	const char *check;
	enum status status;
	struct pairs statements; /* each with its comment */
};

struct experiment {
	const char *name, *reason, *bears;
	unsigned cpu;
	enum status status;
	const char *known;	/* why --expect excuses all that fails in it, or NULL */
	double cycles_per_tick; /* on its CPU, or 0 if the run did not count them */
	LIST(struct check) checks;
	struct pairs facts;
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
	struct pairs machine;
	LIST(struct experiment) experiments;
	LIST(struct crash) crashes;
	struct texts refusals; /* bad input */
	struct texts problems; /* lost records, crashes: each makes the verdict an error */
	struct texts notes;    /* the kernel's */
	struct texts notices;  /* the reader's: which boot this is, what was repaired */
	struct pairs unmet;    /* the entries of --expect that excused nothing, and why not */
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
/* Whether scripts, or --count and --time, are all that it tested. */
bool run_is_of_scripts(const struct run *run);
/* Raises the verdict to what the experiments and problems call for. */
void run_judge(struct run *run);
/* Whether anything that --expect does not excuse has this status or a worse one. */
bool run_fails(const struct run *run, enum status least);

/* These give NULL where there is none. */
struct experiment *run_find(const struct run *run, const char *name, unsigned cpu);
const struct check *experiment_check(const struct experiment *experiment, const char *name);
const struct metric *experiment_metric(const struct experiment *experiment, const char *name);
/* The first metric of this name in an experiment of this name, on any CPU. */
const struct metric *run_metric(const struct run *run, const char *experiment, const char *name);

/* The info group describes the machine, and tests no PMU. */
bool experiment_is_info(const struct experiment *experiment);
/* Empty where there is none. */
const char *experiment_fact(const struct experiment *experiment, const char *name);
bool check_is_of_script(const struct check *check);
bool experiment_has_check(const struct experiment *experiment, enum status status);
/* Its name, and if asked its CPU. */
const char *experiment_label(struct arena *arena, const struct experiment *experiment, bool with_cpu);
