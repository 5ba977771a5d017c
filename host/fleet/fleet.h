/* Many logs as one table: what is kept of each, and which of them agree. */
#pragma once

#include "host/report/figures.h"
#include "host/report/several.h"
#include "host/report/terminal.h"
#include "host/report/trust.h"

/* Something that a log shows, and others may too: a failure, a skip, an odd cost. */
struct trait {
	const char *word, *subject, *detail;
	enum status status;
	unsigned rank; /* of a failure: see miss_rank() */
	bool noise;    /* a healthy machine may show it in one boot and not in the next */
	size_t whole;  /* how many complete logs have it */
	LIST(size_t) members;
	const struct report *report; /* for a page, the first log's failure or warning; else NULL */
	const struct experiment *experiment;
};

NAMED_LIST(traits, struct trait);

struct member_figure {
	bool measured, odd, first_method;
	s64 median;
	struct margin margin;
};

struct member {
	struct run *run;	     /* its names and its machine record, and no more */
	const struct report *report; /* NULL unless the logs are so few that they stand side by side */
	const char *word, *pmu, *problem;
	enum status verdict;
	int exit_status;
	bool whole;
	struct trust trust[TRUST_TOPICS]; /* without the reasons */
	struct member_figure figures[HEADLINES_MAX];
	GPtrArray *traits;
};

struct fleet_group {
	LIST(struct member *) members;
	struct pairs mixed; /* the keys of the machine on which they differ */
	enum status verdict;
	size_t place;
};

/* A column of the table. A figure has a unit. */
struct column {
	const char *title, *unit;
	const char *key; /* of the machine record, or NULL */
	enum {
		COLUMN_LOG,
		COLUMN_KEY,
		COLUMN_VERDICT,
		COLUMN_FIGURE
	} kind;
	unsigned headline;
};

struct fleet {
	const struct report_options *options;
	size_t page_logs; /* how many logs a page will show, or 0 for text */
	struct arena arena;
	LIST(struct member) members;
	GHashTable *trait_index;
	GPtrArray *traits, *kept;
	const char *units[HEADLINES_MAX];
	size_t whole;
	int exit_status;

	/* Set by fleet_survey(). */
	struct run *shared; /* the keys on which all logs agree */
	size_t folder;	    /* the length of what all labels start with */
	LIST(struct column) columns;
	/* Set by fleet_group(): the smallest first. */
	LIST(struct fleet_group) groups;
};

struct fleet fleet_new(const struct report_options *options, size_t page_logs);
/* A report_taker. */
bool fleet_add(void *context, struct report *report);
/* Returns the trait with this word and subject, which is made if it is new. */
struct trait *fleet_note(struct fleet *fleet, struct member *member, struct trait like);
void fleet_free(struct fleet *fleet);

/* Call one of these two after the last log. The second does the first. */
void fleet_survey(struct fleet *fleet);
void fleet_group(struct fleet *fleet);
bool fleet_shares(const struct fleet *fleet, const struct trait *trait);

/* The wording that text and HTML share. */
const char *fleet_label(const struct fleet *fleet, const struct member *member);
const char *fleet_cell(struct fleet *fleet, const struct member *member, const struct column *column);
const char *unit_in_short(const char *unit);
enum status fleet_verdict(const struct fleet *fleet);
const char *fleet_verdict_word(const struct fleet *fleet);
const char *fleet_tally(struct fleet *fleet);
const char *fleet_provenance(const struct fleet *fleet);
/* What report_identity() finds that all the machines share. */
struct pairs fleet_identity(struct fleet *fleet);
const char *fleet_group_title(struct fleet *fleet, const struct fleet_group *group);
/* What sets a group apart, worst first, or for NULL what all share. */
struct traits fleet_findings(struct fleet *fleet, const struct fleet_group *group);
/* The names of the logs that have a trait. */
const char *fleet_holders(struct fleet *fleet, const struct trait *trait);

void fleet_write_text(FILE *out, struct fleet *fleet);
/* The verdict, whether the figures are simulated, and what the machines are. */
void fleet_put_heading(const struct terminal *terminal, struct fleet *fleet, const char *summary);
void fleet_write_html(FILE *out, struct fleet *fleet);
/* The same for a page, and its table: in groups, if there are any. */
void fleet_html_heading(FILE *out, struct fleet *fleet, const char *title, const char *summary);
void fleet_html_table(FILE *out, struct fleet *fleet);
