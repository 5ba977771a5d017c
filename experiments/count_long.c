/*
 * count.long: over a run of 14 million instructions, no counter loses events or jumps.
 *
 * 1. Start every counter that has an exact event, and read them all after each of 24 equal slices of a loop.
 *    Then count branches over half as many slices of a tight loop.
 * 2. Expect every slice to have all of its events, and the best slice at most 1% more.
 * 3. Expect no slice to have a surplus that an SMI could not explain. An SMI takes time, and adds to every counter.
 *
 * Linux's x86_perf_event_update() sums the differences between such readings, so any loss or jump ends up in perf's
 * total.
 */
#include "harness/experiment.h"
#include "harness/measure.h"
#include "harness/patience.h"
#include "kernel/time.h"
#include "pmu/counter_math.h"

#define SLICES 24
#define SLICE_INSTRUCTIONS 600000

struct run {
	counter_set counters;
	const struct workload *workload;
	unsigned long passes; /* in a slice */
	unsigned slices;
	enum event_id events[PMU_COUNTERS_MAX];
	s64 surplus[SLICES][PMU_COUNTERS_MAX];
	s64 ticks[SLICES], least_ticks;
};

static s64 expected(const struct run *run, const struct pmu_counter *counter)
{
	return workload_events(run->workload, run->events[counter->index], run->passes);
}

/* What the reads add does not depend on the workload, so the tight loop stands for both. */
static s64 tolerance(const struct run *run, const struct pmu_counter *counter)
{
	return workload_events(&workload_loop, run->events[counter->index], SLICE_INSTRUCTIONS / 2) / SLICE_NOISE_PARTS;
}

static void run_slices(struct trial *t, struct run *run)
{
	u64 values[PMU_COUNTERS_MAX] = {0};

	run->least_ticks = INT64_MAX;
	pmu_run(run->counters);
	for_each_in_set(t->pmu, counter, run->counters)
		values[counter->index] = pmu_read(counter);
	for (unsigned slice = 0; slice < run->slices; slice++) {
		u64 start = ticks_now();

		workload_run(run->workload, run->passes);
		for_each_in_set(t->pmu, counter, run->counters) {
			u64 before = values[counter->index];

			values[counter->index] = pmu_read(counter);
			run->surplus[slice][counter->index] =
				(s64)counter_delta(before, values[counter->index], counter->width) -
				expected(run, counter);
		}
		run->ticks[slice] = (s64)(ticks_now() - start);
		run->least_ticks = MIN(run->least_ticks, run->ticks[slice]);
	}
	pmu_run(0);
}

/* Returns the largest innocent surplus: one that the slice's time allows, and that its event's other counters saw. */
static s64 explained_surplus(const struct trial *t, const struct run *run, const struct pmu_counter *counter,
			     unsigned slice)
{
	s64 most = (run->ticks[slice] - run->least_ticks) * (s64)most_events_in_a_tick();

	for_each_in_set(t->pmu, peer, run->counters)
		if (run->events[peer->index] == run->events[counter->index])
			most = MIN(most, MAX(run->surplus[slice][peer->index], 0));
	return most + tolerance(run, counter);
}

static s64 greatest_jump(const struct trial *t, const struct run *run, const struct pmu_counter *counter)
{
	s64 greatest = 0;

	for (unsigned slice = 0; slice < run->slices; slice++)
		if (run->surplus[slice][counter->index] > explained_surplus(t, run, counter, slice))
			greatest = MAX(greatest, run->surplus[slice][counter->index]);
	return greatest;
}

static bool any_jump(const struct trial *t, const struct run *run)
{
	for_each_in_set(t->pmu, counter, run->counters)
		if (greatest_jump(t, run, counter))
			return true;
	return false;
}

/* False if no counter has an exact event. */
static bool count_long(struct trial *t, enum event_id preferred, const struct workload *workload, unsigned slices)
{
	static struct run run;
	unsigned tries = 0;

	run.workload = workload;
	run.passes = SLICE_INSTRUCTIONS / workload->instructions;
	run.slices = slices;
	run.counters = configure_exact(t, pmu_counters_with(t->pmu, 0), preferred, RING_ALL, run.events);
	if (!run.counters)
		return false;
	/* An SMI between the reads of two counters looks like a jump in one, so a run with a jump is repeated. */
	do
		run_slices(t, &run);
	while (any_jump(t, &run) && try_again(t, &tries));
	for_each_in_set(t->pmu, counter, run.counters) {
		s64 least = INT64_MAX;

		for (unsigned slice = 0; slice < run.slices; slice++)
			least = MIN(least, run.surplus[slice][counter->index]);
		trial_case(t, .counter = counter, .event = event_name(run.events[counter->index]));
		check_between(t, "least-surplus", least, 0, tolerance(&run, counter));
		check_equal(t, "jump", greatest_jump(t, &run, counter), 0);
	}
	release_all(t, run.counters);
	return true;
}

static void without_jumps(struct trial *t)
{
	if (count_long(t, EVENT_INSTRUCTIONS, &workload_straight, SLICES))
		count_long(t, EVENT_BRANCHES, &workload_loop, SLICES / 2);
	else
		trial_skip(t, "this PMU has no exact event");
}

EXPERIMENT("count.long", without_jumps, "Long runs neither lose events nor jump", .needs = PMU_COUNTS,
	   .bears = BEARS_COUNTING,
	   .meaning = "Over a long run a counter loses events or jumps. perf stat's totals are wrong, though short "
		      "tests pass.");
