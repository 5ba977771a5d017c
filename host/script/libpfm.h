/* libpfm4's names for events, as raw spellings. */
#pragma once

#include "host/script/processor.h"
#include "host/support/strings.h"

#define ENCODING_MAX 40

struct encoding {
	char raw[ENCODING_MAX]; /* such as "r1c4:u" */
	const char *common;	/* table_common(), if the event is the same on the whole family */
};

/* The core PMUs that both this build of libpfm4 and host/script/tables.c know, and Arm's common events. */
GPtrArray *libpfm_tables(void);

/* `name` has no table before it. Returns NULL, or why it cannot be counted; `known` tells if the table has it. */
const char *libpfm_encode(const char *table, const char *name, struct encoding *encoding, bool *known);

/* Calls back with each EVENT of a table that has no unit masks, and each EVENT:MASK. */
void libpfm_each_name(const char *table, void (*visit)(const char *name, const char *summary, void *), void *context);
