/*
 * count.rings: a counter counts all of the privilege level that it is set for, and none of the other.
 *
 * 1. Set each counter for kernel code, for user code and for both, and run a loop in the kernel or in user code.
 * 2. Of an exact event, expect the loop's whole count or 0.
 * 3. If the counter has no exact event, expect more or less than a quarter of a count in the right ring.
 *
 * Sources: Intel SDM vol. 3 (2016), 18.2.1.1, the USR and OS flags; MMCR0[FCS] and MMCR0[FCP] in Microwatt's pmu.vhdl.
 */
#include "harness/bounds.h"
#include "harness/experiment.h"
#include "harness/setup.h"

#define PASSES 5000

static const struct ring_case {
	const char *check;
	unsigned rings;
	bool user, counts;
} cases[] = {
	{"kernel-counts", RING_KERNEL, false, true},
	{"user-counts", RING_USER, true, true},
	{"both-count", RING_ALL, true, true},
	{"user-ignores-kernel", RING_USER, false, false},
	{"kernel-ignores-user", RING_KERNEL, true, false},
};

static void filter_exactly(struct trial *t, struct pmu_counter *counter, enum event_id event)
{
	trial_case(t, .counter = counter, .event = event_name(event));
	for (const struct ring_case *ring = cases; ring < cases + ARRAY_SIZE(cases); ring++) {
		const struct job job = {&workload_loop, PASSES, ring->user, .counters = counter_bit(counter)};
		s64 expected = ring->counts ? workload_events(&workload_loop, event, PASSES) : 0;

		configure_event(counter, event, ring->rings);
		check_exact(t, ring->check, &job, expected);
	}
}

/* A change of ring takes a varying number of cycles, so we run a loop that is much longer. */
static void filter_roughly(struct trial *t, struct pmu_counter *counter, enum event_id event)
{
	struct job job = {&workload_straight, 3 * PASSES, .counters = counter_bit(counter)};
	s64 counted = 0;

	trial_event(t, event);
	for (const struct ring_case *ring = cases; ring < cases + ARRAY_SIZE(cases); ring++) {
		configure_event(counter, event, ring->rings);
		job.user = ring->user;
		/* The first count is the measure of the others. */
		if (!counted && ring->counts)
			check_at_least(t, ring->check, counted = measure_single(t, &job, MEASURE_RUNS), 1);
		else if (ring->counts)
			check_within(t, ring->check, &job, MAX(counted / 4, 1), INT64_MAX);
		else
			check_within(t, ring->check, &job, INT64_MIN, counted / 4);
	}
}

static void rings(struct trial *t)
{
	for_each_counter(t, counter, PMU_FILTERS) {
		enum event_id steady;

		/* Netburst's non-sleep ticks are cycles with at most 15 events, so no ring bit filters them. */
		if (steady_event(counter, &steady) && steady != EVENT_WATCHDOG && !t->pmu->events[steady].exact)
			filter_roughly(t, counter, steady);
		for_each_exact_event(t, counter, event)
			filter_exactly(t, counter, event);
		pmu_release(counter);
	}
}

EXPERIMENT("count.rings", rings, "Privileged against user code, on every counter", .needs = PMU_FILTERS,
	   .bears = BEARS_COUNTING | BEARS_REPLAY,
	   .meaning = "The privilege filter does not work. perf's :u and :k figures are wrong, and rr, which counts "
		      "user code only, will diverge.");
