/*
 * The same user code gives the same count every time.
 *
 * 1. Set every counter to an exact event, in user code only where the PMU can filter.
 * 2. Run one loop 8 times, and expect the lowest and the highest count both to be the loop's own.
 *
 * count.repeatable does so for instructions and branches, and count.replay for the branches that rr counts: the
 * conditional ones, or on Arm all. No vendor promises it, so both only warn.
 *
 * Source: rr's src/PerfCounters_x86.h. rr finds a point in a recording by the count of conditional branches.
 */
#include "harness/experiment.h"
#include "harness/measure.h"

#define RUNS 8
/* A pass takes at least four cycles, so the runs last for about as long as a host's tick. */
#define PASSES 100000
/* rr cannot bear one wrong branch in millions, so its event gets the tight loop, with as many cycles. */
#define REPLAY_PASSES (4 * PASSES)

/* False if no counter has a suitable exact event. */
static bool repeat(struct trial *t, enum event_id preferred, bool replayed, const char *meaning)
{
	unsigned filter = t->pmu->features & PMU_FILTERS;
	enum event_id events[PMU_COUNTERS_MAX] = {0};
	const struct job job = {
		.workload = replayed ? &workload_loop : &workload_straight,
		.passes = replayed ? REPLAY_PASSES : PASSES,
		.user = filter != 0,
		.counters = configure_exact(t, pmu_counters_with(t->pmu, filter), preferred,
					    filter ? RING_USER : RING_ALL, events),
	};
	struct measurement result;

	if (!job.counters || (replayed && !t->pmu->events[preferred].counters))
		return false;
	measure_runs(t, &job, RUNS, &result);
	for_each_in_set(t->pmu, counter,
			job.counters & (replayed ? t->pmu->events[preferred].counters : ALL_COUNTERS)) {
		const char *name = event_name(events[counter->index]);
		s64 expected = workload_events(job.workload, events[counter->index], job.passes);
		struct counted counted = result.of[counter->index];

		trial_case(t, .counter = counter);
		/* A host's interrupts add instructions and branches, so a surplus of those may be noise. */
		if (counted.count >= expected && !replayed)
			check_advise_noisy(t, name, meaning);
		else
			check_advise(t, name, meaning);
		check_equal(t, name, counted.count == expected ? counted.most : counted.count, expected);
	}
	release_all(t, job.counters);
	return true;
}

static void repeatable(struct trial *t)
{
	const char *meaning = "The same code gives slightly different counts from run to run. That is harmless to perf "
			      "stat, and rr does not count this event.";

	if (repeat(t, EVENT_INSTRUCTIONS, false, meaning))
		repeat(t, EVENT_BRANCHES, false, meaning);
	else
		trial_skip(t, "this PMU has no exact event");
}

static void replay(struct trial *t)
{
	if (!repeat(t, pmu_replay_event(t->pmu), true,
		    t->pmu->replays_by_branches
			    ? "The count of branches is not the same, and right, in every run. rr will diverge."
			    : "The count of conditional branches is not the same, and right, in every run. rr will "
			      "diverge."))
		trial_skip(t, "barepmu knows no event here for %sbranches, which rr replays by",
			   t->pmu->replays_by_branches ? "" : "conditional ");
}

EXPERIMENT("count.repeatable", repeatable, "The same user code gives the same count every time", .needs = PMU_COUNTS);
EXPERIMENT("count.replay", replay, "The same, of the conditional branches that rr replays by", .needs = PMU_COUNTS,
	   .bears = BEARS_REPLAY);
