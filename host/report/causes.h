/* Sorts all that went wrong by its likely cause. It reads the cases of each check, and none of its words. */
#pragma once

#include "host/report/report.h"

struct miss {
	const struct experiment *experiment;
	const struct check *check; /* NULL for an error, or for a verdict that no check explains */
	enum status status;
	unsigned rank; /* the more basic comes first */
	bool taken;
	bool opens; /* it is the first of its experiment in its cause */
};

/* In the order that a report shows them. */
enum concern {
	CONCERN_FAILURE,
	CONCERN_ERROR,
	CONCERN_WARNING,
	CONCERN_KNOWN,
	CONCERNS
};

struct cause {
	enum concern concern;
	LIST(struct miss) misses; /* the first is the most basic */
	struct texts experiments; /* their labels */
	const char *pattern;	  /* what the failing cases share, and the passing ones do not. It may be empty. */
};

NAMED_LIST(causes, struct cause);

struct causes report_causes(const struct report *report);
/* Where a check of this experiment comes among the basic ones. */
unsigned miss_rank(const struct experiment *experiment, const struct check *check);
