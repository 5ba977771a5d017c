#include "kernel/firmware/ranges.h"

#include "lib/random.h"
#include "tests/unit/unit.h"

#define SPACE 200
#define PAGE 4096

/* Firmware's maps come in any order, and overlap. */
static void agrees_with_a_bitmap(void **state)
{
	static struct ranges set;
	bool in[2 * SPACE] = {0};
	u64 seed = 1;

	(void)state;
	for (unsigned step = 0; step < 3000; step++) {
		u64 start = random_next(&seed) % SPACE, size = random_next(&seed) % 20;
		bool adds = random_next(&seed) % 2;

		(adds ? ranges_add : ranges_remove)(&set, start, size);
		for (u64 at = start; at < start + size; at++)
			in[at] = adds;
		for (u64 at = 0; at < SPACE; at++) {
			assert_int_equal(ranges_contain(&set, at, 1), in[at]);
			assert_int_equal(ranges_contain(&set, at, 2), in[at] && in[at + 1]);
		}
	}
}

static void gives_only_whole_free_pages_within_the_limits(void **state)
{
	static struct ranges set;

	(void)state;
	ranges_add(&set, 0, 5 * PAGE + 100);
	ranges_remove(&set, 2 * PAGE + 1, 1);
	assert_int_equal(ranges_take_pages(&set, PAGE + 1, PAGE, 4 * PAGE), 0);
	assert_int_equal(ranges_take_pages(&set, PAGE + 1, PAGE, ~0ULL), 3 * PAGE);
	assert_int_equal(ranges_take_pages(&set, 1, PAGE, ~0ULL), PAGE);
	assert_int_equal(ranges_take_pages(&set, 1, PAGE, ~0ULL), 0);
}

static void a_range_past_the_end_of_memory_does_not_wrap(void **state)
{
	static struct ranges set;

	(void)state;
	ranges_add(&set, ~0ULL - 10, 1ULL << 40);
	assert_false(ranges_contain(&set, PAGE, 1));
	assert_int_equal(ranges_take_pages(&set, PAGE, PAGE, 1ULL << 32), 0);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(agrees_with_a_bitmap),
		cmocka_unit_test(gives_only_whole_free_pages_within_the_limits),
		cmocka_unit_test(a_range_past_the_end_of_memory_does_not_wrap),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
