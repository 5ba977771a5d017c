/* The argument of --count: events between commas, or a file of them. */
#pragma once

#include "host/support/strings.h"

/* The file that the argument names, or NULL. */
const char *event_list_file(const char *argument);
/* Adds each event once. `pmu` may be NULL. Complains of a file's mistakes, and returns false. */
bool event_list_read(const char *argument, const char *pmu, GPtrArray *events);
