/* Known failures: the file that --expect names has a line EXPERIMENT-GLOB [CHECK-GLOB] [# reason] for each. */
#pragma once

#include "host/log/run.h"

struct expectation {
	const char *experiment, *check; /* without a check, NULL */
	const char *reason;		/* the comment, or else where the entry is */
	const char *entry;		/* its globs and where it is */
};

/* Starts as {0}. */
struct expectations {
	struct arena arena;
	LIST(struct expectation) entries;
	enum status least_check;      /* the least status that can count against a run, and so be excused */
	enum status least_experiment; /* the least that does so without a baseline */
};

/* Complains and returns false on bad input. */
bool expectations_read(struct expectations *expectations, const char *path);
/*
 * Sets `known` in the run's checks and experiments, and lists in `unmet` each entry that excused nothing though the run
 * put it to the test. The text stays in the expectations.
 */
void expectations_apply(const struct expectations *expectations, struct run *run);

/* For an item of `unmet`. */
#define UNMET_NOTE "The known failure %s %s."
