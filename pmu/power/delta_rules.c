#include "pmu/power/delta_rules.h"

#include "pmu/counter_math.h"

#define LINUX_WINDOW 256

const char *const delta_rule_names[DELTA_RULES] = {"masked", "skip-if-smaller", "signed", "linux", "exact"};

static bool is_roll_back(enum delta_rule rule, u32 before, u32 after)
{
	switch (rule) {
	case DELTA_SKIP_IF_SMALLER:
		return after < before;
	case DELTA_SIGNED:
		return (s32)(after - before) < 0;
	case DELTA_LINUX:
		return after < before && before - after < LINUX_WINDOW;
	case DELTA_EXACT:
		return counter_step(before, after, 32, ~0ULL).kind == STEP_ROLL_BACK;
	default:
		return false;
	}
}

/* A roll-back keeps the baseline, or its events would be counted twice. */
void delta_add(struct delta_total *total, enum delta_rule rule, u32 reading)
{
	if (is_roll_back(rule, total->baseline, reading))
		return;
	total->events += (u32)(reading - total->baseline);
	total->baseline = reading;
}
