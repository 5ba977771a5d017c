/* One self-contained page, with a column for each run. */
#pragma once

#include "host/report/markup.h"
#include "host/report/report.h"

/* What one run has of a row's experiment. */
struct cell {
	const struct experiment *experiment; /* or NULL */
	struct match *metrics;		     /* its own are the old ones, in the order of the row's */
};

struct page {
	FILE *out;
	const struct report *reports;
	size_t count;
	struct arena *arena;
	/* Every experiment and metric that any run has, in order: the rows of the tables. */
	struct run *rows;
	struct cell *cells; /* row by row, one for each run */
	bool several_cpus;
};

extern const char html_style[];

/* `kind` is the command, and `machine` may be empty. */
void html_open(FILE *out, const char *kind, const char *verdict, const char *machine);
void html_close(FILE *out);
void html_put_badge(FILE *out, enum status status, const char *text);
void html_put_term(FILE *out, const char *term, const char *text);
/* `where` may name the logs that have it. */
void html_put_finding(FILE *out, const struct report *report, const struct experiment *experiment, const char *where);

struct page html_page_new(FILE *out, const struct report *reports, size_t count);
void html_page_free(struct page *page);
/* Every figure, experiment and key of the machine. */
void html_put_tables(const struct page *page);

/* Opens a table whose first column has this title, and whose others are the runs. */
void html_open_run_table(const struct page *page, const char *title);
void html_close_table(FILE *out);
const char *html_run_name(const struct page *page, size_t column);
struct cell *html_cell(const struct page *page, size_t column, const struct experiment *row);

void html_put_snippets(FILE *out, const struct report *report);
void html_put_histograms(const struct page *page);
void html_put_figures(const struct page *page);
