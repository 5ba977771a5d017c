/* What causes.c, which sorts the misses, and patterns.c, which says what they share, both ask of one. */
#pragma once

#include <string.h>

#include "host/log/cases.h"
#include "host/report/causes.h"
#include "host/report/evidence.h"
#include "lib/text.h"

static inline bool is_refusal(const struct check *check)
{
	return check && !strcmp(check->name, "no-fault");
}

static inline bool in_group(const struct miss *miss, const char *group)
{
	return text_span_equal(miss->experiment->name, text_until(miss->experiment->name, '.'), group);
}

static inline const char *missed(const struct miss *miss, enum case_key key)
{
	return miss->check ? miss->check->cases->of[key] : "";
}

/* How many items of a list of cases the other has too. */
static inline unsigned items_in(const char *list, const char *other)
{
	unsigned count = 0;

	for_each_case_item(item, list)
		count += case_list_has(other, item, text_until(item, ','));
	return count;
}

static inline bool is_within(const char *list, const char *other)
{
	return items_in(list, other) == items_in(list, list);
}

/* One case cannot tell a bug that is tied to it from one that comes and goes. */
static inline bool misses_once(const struct miss *miss)
{
	const struct cases tally = cases_tally(miss->check);

	return tally.missed == 1 && tally.total > 2;
}

/* A bug that hits the long series of count.toggles may hit any other count by chance. */
static inline bool hit_by_chance(const struct miss *lead, const struct miss *miss)
{
	return !strcmp(miss->experiment->name, "count.toggles") && miss->experiment != lead->experiment &&
	       in_group(lead, "count") && misses_once(lead);
}

/* The `pattern` of a cause whose first miss is a check. */
const char *cause_pattern(const struct report *report, const struct cause *cause);
