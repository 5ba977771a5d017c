/*
 * count.slots: the events that say how the pipeline's slots were spent make sense. For each that is advertised:
 *
 * 1. Count it over code with unpredictable branches, which must lose slots to the front end and to speculation. Expect
 *    some.
 * 2. Count it on a general and a fixed counter at once, over that code and over CPUIDs, which take many cycles and
 *    retire little. Expect the two to agree.
 *
 * None of them is exact, so a miss only warns. Source: Linux's intel_skt_event_constraints, which lets either kind of
 * counter take these events.
 */
#include "harness/bounds.h"
#include "harness/experiment.h"
#include "harness/patience.h"
#include "harness/setup.h"
#include "harness/x86/workloads.h"

#define PASSES 2000
#define TRAPPED_PASSES 40

static void compare(struct trial *t, const struct pmu_counter *general, const struct pmu_counter *fixed,
		    const struct workload *workload, unsigned long passes)
{
	const struct job job = {workload, passes, true, counter_bit(general) | counter_bit(fixed), NULL};
	struct measurement result;
	s64 count, expected, slack;
	unsigned tries = 0;

	do {
		measure_runs(t, &job, 1, &result);
		count = result.of[general->index].count;
		expected = result.of[fixed->index].count;
		slack = MAX(expected, 0) / CLOCKS_AGREE_PARTS + CLOCK_STEP_MOST;
	} while (MAX(count - expected, expected - count) > slack && try_again(t, &tries));
	check_between(t, "counters-agree", count, expected - slack, expected + slack);
}

static void slots(struct trial *t)
{
	check_advise(t, "advances",
		     "An event for top-down analysis stands still, so perf's breakdown of slots is wrong.");
	check_advise(t, "counters-agree",
		     "Two counters give different counts of one event. perf's figure depends on where it lands.");
	for (enum event_id event = EVENT_BAD_SPECULATION; event <= EVENT_RETIRING; event++) {
		struct pmu_counter *general = first_able(t->pmu, event, PMU_GENERAL);
		struct pmu_counter *fixed = first_able(t->pmu, event, PMU_FIXED);
		counter_set able = counters_able(t->pmu, event, 0);

		for_each_in_set(t->pmu, counter, able) {
			const struct job job = {&workload_unpredictable, PASSES, true,
						.counters = counter_bit(counter)};

			configure_event(counter, event, RING_USER);
			trial_case(t, .counter = counter, .event = event_name(event));
			check_within(t, "advances", &job, PASSES / 40, INT64_MAX);
		}
		if (general && fixed) {
			trial_case(t, .counter = general, .event = event_name(event));
			compare(t, general, fixed, &workload_unpredictable, PASSES);
			compare(t, general, fixed, &workload_cpuids, TRAPPED_PASSES);
		}
		release_all(t, able);
	}
	if (!t->test_case.counter)
		trial_skip(t, "this PMU has no event for how slots are spent");
}

EXPERIMENT("count.slots", slots, "The events for lost and retiring slots advance, alike on general and fixed counters",
	   .needs = PMU_COUNTS);
