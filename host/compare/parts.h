/* What the parts of a comparison share. */
#pragma once

#include "host/compare/compare.h"

#define ABSENT "absent"

/* The pair of experiments under comparison. Either may be NULL. */
struct subject {
	struct comparison *comparison;
	const struct experiment *old, *new;
	const char *label;
};

void comparison_add(struct comparison *comparison, struct change change);

void compare_machines(struct comparison *comparison);
/* These take experiments that both ran. */
void compare_features(const struct subject *subject);
void compare_metrics(const struct subject *subject);
