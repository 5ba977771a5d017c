#include "harness/bounds.h"

#include "harness/check.h"

s64 measure_single(struct trial *t, const struct job *job, unsigned runs)
{
	struct measurement result;

	measure_runs(t, job, runs, &result);
	return result.of[pmu_first(t->pmu, job->counters)->index].count;
}

s64 measure_within(struct trial *t, const struct job *job, s64 least, s64 most)
{
	s64 count = measure_single(t, job, 1);

	return count >= least && count <= most ? count : measure_single(t, job, STUBBORN_RUNS);
}

bool check_within(struct trial *t, const char *name, const struct job *job, s64 least, s64 most)
{
	return check_between(t, name, measure_within(t, job, least, most), least, most);
}

bool check_exact(struct trial *t, const char *name, const struct job *job, s64 expected)
{
	return check_count(t, name, measure_one_against(t, job, expected), expected);
}

/* A surplus is believed only if it came up twice, since a host's interrupt makes one too. */
static bool is_settled(struct trial *t, const struct job *job, const struct near_count *counts,
		       const struct measurement *result)
{
	for_each_in_set(t->pmu, counter, job->counters) {
		const struct counted *counted = &result->of[counter->index];
		s64 surplus = counted->count - counts[counter->index].expected;

		if (surplus < 0 || surplus > (counted->times > 1 ? counts[counter->index].allowed : 0))
			return false;
	}
	return true;
}

static bool falls_short(struct trial *t, const struct job *job, const struct near_count *counts,
			const struct measurement *result)
{
	for_each_in_set(t->pmu, counter, job->counters)
		if (result->of[counter->index].count < counts[counter->index].expected)
			return true;
	return false;
}

/* A loss that comes only now and then would not show again in a few runs, so a shortfall goes straight to many. */
void measure_near(struct trial *t, const struct job *job, unsigned runs, const struct near_count *counts,
		  struct measurement *result)
{
	measure_runs(t, job, runs, result);
	if (runs < CALIBRATION_RUNS && !is_settled(t, job, counts, result) && !falls_short(t, job, counts, result))
		measure_runs(t, job, CALIBRATION_RUNS, result);
	if (!is_settled(t, job, counts, result))
		measure_runs(t, job, STUBBORN_RUNS, result);
}

s64 measure_overhead(struct trial *t, const struct pmu_counter *counter, bool user)
{
	const struct job job = {&workload_empty, .user = user, .counters = counter_bit(counter)};
	struct measurement result;

	measure_runs(t, &job, CALIBRATION_RUNS, &result);
	return result.of[counter->index].overhead;
}
