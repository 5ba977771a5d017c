/* What every format is given, and the wording that they share. */
#pragma once

#include <stdio.h>

#include "host/compare/compare.h"
#include "host/log/asked.h"
#include "lib/registry.h"
#include "lib/suite.h"

/* Several reports that make one file. */
struct batch {
	size_t place, count;
	unsigned tests; /* of TAP, so far */
};

struct report {
	const struct run *run;
	const struct comparison *comparison; /* NULL without a baseline */
	struct arena *arena;		     /* for text made on the way */
	struct batch *batch;		     /* NULL for a report that stands alone */
	bool all, strict, changes_only, several_cpus;
	int exit_status;
};

struct report_format {
	const char *name;
	void (*write)(FILE *out, const struct report *report);
	bool joins; /* it takes a report that is one of a batch; text and HTML make a table instead */
};

DECLARE_REGISTRY(report_formats, struct report_format);

#define REPORT_FORMAT(...) REGISTER(report_formats, (&(const struct report_format){.name = __VA_ARGS__}))

/* A report of scripts alone keeps to their results, unless --all asks for the machine and its trust too. */
static inline bool report_keeps_to_results(const struct report *report)
{
	return !report->all && run_is_of_scripts(report->run);
}

static inline bool report_opens(const struct report *report)
{
	return !report->batch || !report->batch->place;
}

static inline bool report_closes(const struct report *report)
{
	return !report->batch || report->batch->place + 1 == report->batch->count;
}

/* A report on one run, with the options of another report but no baseline. */
struct report report_alone(const struct report *like, const struct run *run);

/* outcome.c: what counts against a run. With a baseline, the verdict is the comparison's. */
enum status report_verdict(const struct report *report);
/* Whether this experiment makes the exit status other than 0. */
bool report_counts_against(const struct report *report, const struct experiment *experiment);
/* Why its failure does not, as --expect or the baseline has it. NULL if it has none, or that counts. */
const char *report_excuse(const struct report *report, const struct experiment *experiment);
/* All else that counts: problems with either log, and then the regressions that fail no experiment. */
struct texts report_objections(const struct report *report);
/* Where and why a script that had not failed skipped its rest, or NULL. */
const char *experiment_cut_short(const struct experiment *experiment);
bool report_lists_change(const struct report *report, const struct change *change);
/* The status whose colour an effect takes. */
enum status effect_status(enum effect effect);

/* wording.c. PASS, FAIL and so on. */
const char *report_verdict_word(const struct report *report);
/* "47 experiments passed, 3 skipped" */
const char *report_tally(const struct report *report);
const char *tally_text(struct arena *arena, const unsigned counts[STATUS_ERROR + 1], const char *noun);
/* One sentence on whether the figures are simulated. */
const char *report_provenance(const struct run *run);
/* "Linux 6.12.9; QEMU 9.1.0", or empty. */
const char *report_host(struct arena *arena, const struct run *run);
const char *report_pmu(struct arena *arena, const struct run *run);
/* What the machine is, under labels such as "CPU". A value may be empty. */
struct pairs report_identity(struct arena *arena, const struct run *run, const char *pmu);
/* "2 regressions against old.log" */
const char *report_comparison_line(const struct report *report);
const char *report_label(const struct report *report, const struct experiment *experiment);
/* A statistic as text, or `otherwise` where it would not mean what it says. */
const char *statistic_text(struct arena *arena, bool holds, s64 value, const char *otherwise);
/* "a, b and c", or after about `most` of them "and 9 more". */
const char *texts_in_words(struct arena *arena, struct texts texts, size_t most);

/* rerun.c. How to run this experiment alone, on the same machine. */
const char *report_rerun(const struct report *report, const struct experiment *experiment);
