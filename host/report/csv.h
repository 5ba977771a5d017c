/* What the two tables of CSV share. */
#pragma once

#include "host/report/formats.h"

/* The experiment may be NULL. */
void csv_start_row(FILE *out, const struct run *run, const char *kind, const struct experiment *experiment,
		   const char *name);
bool csv_has_only_snippets(const struct report *report);
void csv_put_snippets(FILE *out, const struct report *report);
