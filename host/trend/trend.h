/* One machine's logs, oldest first: what has got worse, and since which log. */
#pragma once

#include "host/fleet/fleet.h"

enum course {
	COURSE_WORSE,
	COURSE_MENDED, /* it got worse, and has gone back */
	COURSE_BETTER,
};

/* Logs are named by their place among the fleet's members. */
struct finding {
	enum course course;
	enum change_kind kind;
	const char *subject, *before, *after, *detail;
	bool drifts;
	size_t began, latest;	    /* the log in which it first showed, and the last that had it or added to it */
	unsigned rank;		    /* of a verdict: see miss_rank() */
	unsigned times;		    /* how often a verdict got so */
	const struct report *since; /* while a verdict stays worse, the log that it is worse than */
};

struct point {
	size_t log;
	s64 median, low, high;
	bool first_method;
};

/* One figure through the logs. */
struct history {
	const char *subject, *unit;
	const char *title; /* of a headline, else NULL */
	bool is_cost, worse;
	struct margin margin;
	LIST(struct point) points;
	LIST(struct finding) findings; /* set by trend_finish() */
};

struct trend {
	struct fleet fleet;
	GPtrArray *references; /* the whole reports that later logs are held against; the last is the latest */
	GPtrArray *findings, *histories;
	GHashTable *finding_index, *history_index;
	struct texts notes;
	size_t worse, tested;
};

struct trend trend_new(const struct report_options *options);
/* A report_taker. */
bool trend_add(void *context, struct report *report);
/* Judges the figures, puts the findings in order, and sets the fleet's exit status. */
void trend_finish(struct trend *trend);
void trend_free(struct trend *trend);

/* The wording that the formats share. */
const char *course_name(enum course course);
enum status course_status(enum course course);
const char *trend_summary(struct trend *trend);
const char *trend_log_name(struct trend *trend, size_t log);
/* "86 -> 120 ticks (+39.5%), in a step at night-7.log" */
const char *trend_describe(struct trend *trend, const struct finding *finding);
/* What else changed in the log where a step began, or an empty text. */
const char *trend_coincidence(struct trend *trend, const struct finding *finding);
/* Why a log was left out, or NULL. */
const char *trend_trouble(const struct member *member);

void trend_write_text(FILE *out, struct trend *trend);
void trend_write_html(FILE *out, struct trend *trend);
void trend_write_json(FILE *out, struct trend *trend);
void trend_write_csv(FILE *out, struct trend *trend);
void trend_write_tap(FILE *out, struct trend *trend);
void trend_write_junit(FILE *out, struct trend *trend);
