/* Metrics in plain words, and the sentences that sum them up. */
#pragma once

#include "host/report/report.h"

/* Both are empty for a script's metric. */
struct metric_words {
	const char *title, *description;
};

struct metric_words metric_in_words(struct arena *arena, const char *experiment, const char *metric);
/* A line for each kind of metric that the experiment gives. */
struct texts figures_of_experiment(struct arena *arena, const char *experiment);

/* The metrics that a reader looks for first. */
struct headline {
	const char *title;
	const struct experiment *experiment;
	const struct metric *metric;
	unsigned place; /* for suite_headline() */
};

NAMED_LIST(headlines, struct headline);

struct headlines report_headlines(struct arena *arena, const struct run *run);

/* Says of how many copies each sample is a mean, or is empty. */
const char *metric_copies_text(struct arena *arena, const struct metric *metric);
/* The published figure and ours in its unit. Empty if there is none, or ours cannot be put in that unit. */
const char *metric_published_text(struct arena *arena, const struct metric *metric);
/* "rdpmc: median 3 ticks", or for a snippet "time: 3.25 ticks per copy"; and the published figure. */
const char *metric_in_a_line(struct arena *arena, const struct metric *metric);

/* Each of these is a sentence or two, or empty where the run has no such figures. */
const char *figures_conditions(struct arena *arena, const struct run *run);
const char *figures_read_ratio(struct arena *arena, const struct run *run);
const char *figures_shrinking(struct arena *arena, const struct run *run);
/* Those of the three that are not empty, each under a key. */
struct pairs figures_summaries(struct arena *arena, const struct run *run);

/* Those of the five questions of docs/questions.md that this run can answer, each with its answer. */
struct pairs run_answers(struct arena *arena, const struct run *run);
