/* Colour, wrapped paragraphs and small histograms for the text report. */
#pragma once

#include "host/report/causes.h"

/* Of a column for status_name(). */
#define STATUS_WIDTH 6
/* Of the first column of the report's tables. */
#define NAME_WIDTH 20

struct terminal {
	FILE *out;
	struct arena *arena;
	const struct report *report; /* NULL where no one run is reported */
	int width;
	bool width_is_known; /* a command is broken only then, so that one in a file stays on its line */
	bool colour, unicode;
	bool p99; /* some metric has one, so the tables have its column */
};

struct terminal terminal_open(FILE *out, struct arena *arena);
/* Text in the colour of a status, padded to a width. */
void put_status(const struct terminal *terminal, enum status status, int width, const char *text);
void put_heading(const struct terminal *terminal, const char *text);
/* Goes on from `column` to the end of the paragraph, with further lines indented as far. */
void put_wrapped(const struct terminal *terminal, int column, const char *pattern, ...) PRINTF_LIKE(3, 4);
/* The same, with further lines at another indent. */
void put_hanging(const struct terminal *terminal, int column, int indent, const char *text);
/* The same after a word such as FAIL, with further lines indented a little. */
void put_after_status(const struct terminal *terminal, enum status status, const char *word, const char *text);
/* The same with a status in a column of this width, and the text under itself. */
void put_with_status(const struct terminal *terminal, int indent, int width, enum status status, const char *word,
		     const char *text);
/* The same for a command of the shell. */
void put_command(const struct terminal *terminal, int column, const char *command);
/* "LABEL  text", if there is any text. */
void put_field(const struct terminal *terminal, int indent, int label_width, const char *label, const char *text);
/* The same with a paragraph for each text. */
void put_list(const struct terminal *terminal, int indent, int label_width, const char *label, struct texts texts);
void put_metric_header(const struct terminal *terminal, const char *title);
void put_metric(const struct terminal *terminal, const char *name, const struct metric *metric);

/* How much of each kind the report shows. */
struct allowance {
	unsigned causes, with_steps; /* of the causes, in full; and with their experiment's steps */
	unsigned brief_causes;	     /* of the others */
	unsigned misses;	     /* of a cause, after its first */
	unsigned remarks;	     /* problems, notes, and changes of each kind */
	bool warnings;		     /* in full */
	bool groups, costs;	     /* the groups that passed, a line each; the table of costs */
};

/* The parts of the text report that have files of their own. */
void put_causes(const struct terminal *terminal, struct causes causes, enum concern first, enum concern last,
		const struct allowance *allowance);
void put_per_copy_table(const struct terminal *terminal, const struct experiment *experiment);
void put_everything(const struct terminal *terminal);
void put_changes(const struct terminal *terminal, unsigned most);
