#include "tests/unit/unit.h"

#include "lib/random.h"
#include "lib/stats.h"

static void summary_is_by_rank(void **state)
{
	s64 samples[1000];

	(void)state;
	for (unsigned i = 0; i < ARRAY_SIZE(samples); i++)
		samples[i] = i * 7 % 1000 + 1;
	struct summary summary = stats_summarise(samples, ARRAY_SIZE(samples));

	for (unsigned i = 0; i < ARRAY_SIZE(samples); i++)
		assert_int_equal(samples[i], i + 1);
	assert_int_equal(summary.min, 1);
	assert_int_equal(summary.median, 500);
	assert_int_equal(summary.p99, 990);
	assert_int_equal(summary.max, 1000);
	assert_int_equal(summary.median_low, 459);
	assert_int_equal(summary.median_high, 542);
}

static void middle_mean_ignores_outliers_and_sees_between_steps(void **state)
{
	s64 stepped[] = {36, 72, 9000, 36, 72, 36, -500, 72}, three[] = {9000, 5, 7};

	(void)state;
	assert_int_equal(stats_middle_mean(stepped, ARRAY_SIZE(stepped)), 54);
	assert_int_equal(stats_middle_mean(three, ARRAY_SIZE(three)), 7);
}

static void one_outlier_does_not_flatten_a_small_histogram(void **state)
{
	struct histogram histogram;
	s64 samples[51];

	(void)state;
	for (unsigned i = 0; i < ARRAY_SIZE(samples); i++)
		samples[i] = i < 50 ? 100 + i / 5 : 1000000;
	stats_histogram(samples, ARRAY_SIZE(samples), &histogram);
	assert_int_equal(histogram.bin_count, 11);
	assert_int_equal(histogram.bins[10].lowest, 1000000);
}

static void interval_holds_the_true_median_99_times_in_100(void **state)
{
	static const size_t counts[] = {9, 20, 51, 200};
	u64 seed = 4;

	(void)state;
	for (unsigned size = 0; size < ARRAY_SIZE(counts); size++) {
		unsigned misses = 0;

		for (unsigned run = 0; run < 2000; run++) {
			s64 samples[200];

			for (unsigned i = 0; i < counts[size]; i++)
				samples[i] = (s64)random_next(&seed);
			struct summary summary = stats_summarise(samples, counts[size]);

			misses += summary.median_low > 0 || summary.median_high < 0;
		}
		assert_in_range(misses, 1, 28);
	}
}

static void histogram_holds_every_sample_once(void **state)
{
	u64 seed = 5;

	(void)state;
	for (unsigned run = 0; run < 1000; run++) {
		size_t count = random_between(&seed, 1, 300), total = 0;
		struct histogram histogram;
		s64 samples[300];

		for (unsigned i = 0; i < count; i++)
			samples[i] = (s64)random_next(&seed) >> run % 64;
		stats_sort(samples, count);
		stats_histogram(samples, count, &histogram);
		assert_in_range(histogram.bin_count, 1, HISTOGRAM_BINS);
		for (unsigned bin = 0; bin < histogram.bin_count; bin++) {
			assert_int_equal(histogram.bins[bin].lowest, samples[total]);
			total += histogram.bins[bin].count;
		}
		assert_int_equal(total, count);
	}
}

static void division_rounds_to_nearest(void **state)
{
	(void)state;
	assert_int_equal(divide_rounded(149, 4), 37);
	assert_int_equal(divide_rounded(151, 4), 38);
	assert_int_equal(divide_rounded(-151, 4), -38);
}

static void least_and_most_evaluate_each_argument_once(void **state)
{
	u64 readings[] = {900, 0, 7, 900}, *next = readings;

	(void)state;
	assert_int_equal(MAX(200, *next++), 900);
	assert_int_equal(MIN(MAX(*next++, 3), 5), 3);
	assert_int_equal(MIN(*next++, 200), 7);
	assert_ptr_equal(next, readings + 3);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(summary_is_by_rank),
		cmocka_unit_test(interval_holds_the_true_median_99_times_in_100),
		cmocka_unit_test(middle_mean_ignores_outliers_and_sees_between_steps),
		cmocka_unit_test(one_outlier_does_not_flatten_a_small_histogram),
		cmocka_unit_test(histogram_holds_every_sample_once),
		cmocka_unit_test(division_rounds_to_nearest),
		cmocka_unit_test(least_and_most_evaluate_each_argument_once),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
