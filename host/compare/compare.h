/* What changed between two runs, and whether for the worse. */
#pragma once

#include "host/log/metric.h"

enum change_kind {
	CHANGE_IDENTITY,
	CHANGE_SETTING,
	CHANGE_VERDICT,
	CHANGE_COST,
	CHANGE_FIGURE, /* a metric that is no cost */
	CHANGE_KINDS,
};

enum effect {
	EFFECT_NEUTRAL,
	EFFECT_WORSE, /* a regression */
	EFFECT_BETTER,
	EFFECT_KNOWN, /* a failure in both runs */
	EFFECT_NOISE, /* the two medians' intervals overlap */
};

struct change {
	enum change_kind kind;
	enum effect effect;
	const char *subject, *before, *after, *detail;
	const struct experiment *experiment; /* of the new run, if it is there */
	const struct check *check;	     /* likewise */
	const struct metric *old_metric, *new_metric;
	bool experiment_is_new;
};

struct comparison {
	const struct run *old, *new;
	double threshold; /* per cent */
	bool strict;	  /* any new warning is a regression, though noise may have raised it */
	struct arena *arena;
	const char *mismatch; /* see runs_mismatch() */
	LIST(struct change) changes;
	unsigned regressions;
	bool *worse; /* for each experiment of the new run: whether a verdict in it is a regression */
};

/* The comparison lives in the arena. */
struct comparison *compare_runs(struct arena *arena, const struct run *old, const struct run *new, double threshold,
				bool strict);
/* Says how the PMU or the environment differs, or returns NULL if they are alike. */
const char *runs_mismatch(struct arena *arena, const struct run *old, const struct run *new);
bool comparison_finds_worse(const struct comparison *comparison, const struct experiment *experiment);

/* Whether a key of the machine records tells two machines apart, and not merely two boots. */
bool machines_differ_in(const struct run *old, const struct run *new, const char *key);

/* The least change in a figure that counts: a share of its size and a fixed amount, or `least` if that is more. */
struct margin {
	double share, plus, least;
};

/* For a figure that is never worse, `least` is infinite. The threshold is in per cent. */
struct margin figure_margin(const struct run *run, const struct experiment *experiment, const struct metric *metric,
			    double threshold);
double margin_at(struct margin margin, double size);

/* Gives the summary of a metric that has a fraction in parts of a unit. */
#define PARTS_OF_A_COPY 1000
struct metric metric_in_parts(const struct metric *metric, double parts);

const char *change_kind_name(enum change_kind kind);
const char *effect_name(enum effect effect);
