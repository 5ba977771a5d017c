/* Five ways to turn readings of a 32-bit counter that may roll back into a total. */
#pragma once

#include "lib/types.h"

enum delta_rule {
	DELTA_MASKED,	       /* every fall is a wrap */
	DELTA_SKIP_IF_SMALLER, /* every fall is a roll-back */
	DELTA_SIGNED,	       /* a step of 2^31 or more is a roll-back */
	DELTA_LINUX,	       /* a fall of under 256 is a roll-back, unless it crosses 0 */
	DELTA_EXACT,	       /* a modular step back of up to ROLL_BACK_MAX is a roll-back */
	DELTA_RULES,
};

extern const char *const delta_rule_names[DELTA_RULES];

/* Start with the first reading as the baseline. */
struct delta_total {
	u32 baseline;
	u64 events;
};

void delta_add(struct delta_total *total, enum delta_rule rule, u32 reading);
