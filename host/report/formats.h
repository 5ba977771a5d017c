/* The pieces of JSON, CSV, TAP and JUnit that a trend uses too. */
#pragma once

#include "host/report/report.h"

/* For a member that json_pack() is to leave out, or make null. */
static inline const char *unless_empty(const char *text)
{
	return *text ? text : NULL;
}

/* NULL is an empty cell. */
void csv_put_cell(FILE *out, const char *text);
/* A row ends with the log's name, its machine's and its date. */
void csv_end_row(FILE *out, const struct run *run);

/* It leaves the line open, for a directive. */
void tap_put_test(FILE *out, unsigned *count, bool ok, const char *description);

#define JUNIT_OPENING "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<testsuites>\n"
#define JUNIT_CLOSING "</testsuites>\n"

const char *junit_suite_name(const struct run *run);
/* `counts` has how many test cases there are of each status. A warning passes. */
void junit_open_suite(FILE *out, const char *suite, const size_t counts[STATUS_ERROR + 1]);
void junit_put_case(FILE *out, const char *suite, const char *group, const char *name, enum status status,
		    const char *message);
void junit_close_suite(FILE *out, const char *summary, struct texts notes);
