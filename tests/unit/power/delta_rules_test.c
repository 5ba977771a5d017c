#include "pmu/power/delta_rules.h"

#include "lib/random.h"
#include "pmu/counter_math.h"
#include "tests/unit/unit.h"

static void each_rule_errs_where_it_is_known_to(void **state)
{
	static const struct {
		u32 before, after;
		u64 gains[DELTA_RULES];
	} cases[] = {
		{1000, 990, {0xfffffff6, 0, 0, 0, 0}},
		{0xfffffff0, 0x10, {32, 0, 32, 32, 32}},
		{0, 0x80000000, {0x80000000, 0x80000000, 0, 0x80000000, 0x80000000}},
		{1000, 744, {0xffffff00, 0, 0, 0xffffff00, 0}},
		{5, 0xfffffffb, {0xfffffff6, 0xfffffff6, 0, 0xfffffff6, 0}},
	};

	(void)state;
	for (unsigned i = 0; i < ARRAY_SIZE(cases); i++) {
		for (enum delta_rule rule = 0; rule < DELTA_RULES; rule++) {
			struct delta_total total = {.baseline = cases[i].before};

			delta_add(&total, rule, cases[i].after);
			assert_int_equal(total.events, cases[i].gains[rule]);
		}
	}
}

/* A step of any size that a rule could tell from a roll-back, or one that lands just past the wrap. */
static u64 random_gain(u64 *seed, u64 truth)
{
	switch (random_next(seed) % 4) {
	case 0:
		return random_between(seed, 0, BIT(32) - ROLL_BACK_MAX - 1);
	case 1:
		return MIN((u32)(0 - truth) + random_between(seed, 0, 20), BIT(32) - ROLL_BACK_MAX - 1);
	default:
		return random_between(seed, 0, 20);
	}
}

/* The counter climbs, and falls to at most ROLL_BACK_MAX under its highest value, which is then the true total. */
static void only_ours_is_exact_for_any_history(void **state)
{
	unsigned wrong[DELTA_RULES] = {0};

	(void)state;
	for (u64 history = 0; history < 500; history++) {
		u64 seed = history, start = random_next(&seed), highest = start;
		struct delta_total totals[DELTA_RULES] = {0};

		for (enum delta_rule rule = 0; rule < DELTA_RULES; rule++)
			totals[rule].baseline = (u32)start;
		for (unsigned read = 0; read < 200; read++) {
			u64 fall = random_next(&seed) % 3 ? 0 : random_between(&seed, 1, ROLL_BACK_MAX);

			highest += fall ? 0 : random_gain(&seed, highest);
			for (enum delta_rule rule = 0; rule < DELTA_RULES; rule++)
				delta_add(&totals[rule], rule, (u32)(highest - fall));
			assert_int_equal(totals[DELTA_EXACT].events, highest - start);
		}
		for (enum delta_rule rule = 0; rule < DELTA_RULES; rule++)
			wrong[rule] += totals[rule].events != highest - start;
	}
	for (enum delta_rule rule = 0; rule < DELTA_EXACT; rule++)
		assert_int_not_equal(wrong[rule], 0);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(each_rule_errs_where_it_is_known_to),
		cmocka_unit_test(only_ours_is_exact_for_any_history),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
