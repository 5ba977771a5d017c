/*
 * count.qualifiers: the selector's CMASK, INV and E (edge detect) fields have their effects. The workload retires one
 * branch in 32 instructions, so on any core a cycle has one branch or none, and most have none. Counting branches:
 *
 * 1. CMASK=1 counts about one cycle a pass, and CMASK=3 next to none.
 * 2. CMASK=3 with INV counts every cycle. CMASK=1 with INV counts fewer, or it warns.
 * 3. E with CMASK=1 counts about one edge a pass, and with a condition that always holds, next to none.
 *    On AMD, E alone counts those edges too.
 *
 * These are counts of cycles, so the bounds are wide. Step 3 only warns where the vendor does not say that E follows
 * CMASK.
 *
 * Sources: Intel SDM vol. 3 (2016), 18.2.1.1; check_gp_counter_cmask() in kvm-unit-tests' x86/pmu.c.
 */
#include "harness/bounds.h"
#include "harness/experiment.h"
#include "harness/setup.h"

#define PASSES 2000
/* No cycle of the workload has this many branches, and the oldest parts take no higher CMASK. */
#define NEVER_REACHED 3
#define EACH_PASS PASSES / 2, PASSES * 3 / 2
#define NEXT_TO_NONE INT64_MIN, PASSES / 10

static void qualify(struct pmu_counter *counter, enum event_id event, u8 threshold, bool invert, bool edge)
{
	struct pmu_setting setting = pmu_setting_for(event);

	setting.threshold = threshold;
	setting.invert = invert;
	setting.edge = edge;
	pmu_configure(counter, setting);
}

static void check_mask(struct trial *t, struct pmu_counter *counter, const struct job *job)
{
	qualify(counter, EVENT_BRANCHES, 1, false, false);
	check_within(t, "mask-reached", job, EACH_PASS);
	qualify(counter, EVENT_BRANCHES, NEVER_REACHED, false, false);
	check_within(t, "mask-not-reached", job, NEXT_TO_NONE);
	qualify(counter, EVENT_BRANCHES, NEVER_REACHED, true, false);
	s64 all_cycles = measure_single(t, job, MEASURE_RUNS);

	check_at_least(t, "invert", all_cycles, PASSES * 3 / 2);
	qualify(counter, EVENT_BRANCHES, 1, true, false);
	check_within(t, "invert-boundary", job, INT64_MIN, all_cycles - PASSES / 4);
}

static void check_edge(struct trial *t, struct pmu_counter *counter, const struct job *job)
{
	bool plain = t->pmu->features & PMU_PLAIN_EDGE;

	t->doubt = plain ? UNCONFIRMED : NULL;
	qualify(counter, EVENT_BRANCHES, 1, false, true);
	check_within(t, "edge-rises", job, EACH_PASS);
	qualify(counter, EVENT_BRANCHES, NEVER_REACHED, true, true);
	check_within(t, "edge-stays", job, NEXT_TO_NONE);
	if (!plain)
		return;
	qualify(counter, EVENT_BRANCHES, 0, false, true);
	check_within(t, "edge-rises", job, EACH_PASS);
	t->doubt = NULL;
	if (!pmu_can_count(counter, EVENT_CYCLES))
		return;
	/* The cycles event holds in every cycle, so without a CMASK it has an edge only when the core wakes. */
	qualify(counter, EVENT_CYCLES, 0, false, true);
	check_within(t, "edge-of-cycles", job, NEXT_TO_NONE);
}

static void qualifiers(struct trial *t)
{
	if (!counters_able(t->pmu, EVENT_BRANCHES, PMU_QUALIFIERS)) {
		trial_skip(t, "no counter with a mask can count branches");
		return;
	}
	check_advise(t, "invert-boundary",
		     "An inverted mask of n should count cycles with fewer than n events. Stall events built on it may "
		     "be wrong.");
	for_each_counter(t, counter, PMU_QUALIFIERS) {
		if (!pmu_can_count(counter, EVENT_BRANCHES))
			continue;
		const struct job job = {&workload_straight, PASSES, .counters = counter_bit(counter)};

		check_mask(t, counter, &job);
		check_edge(t, counter, &job);
		pmu_release(counter);
	}
}

EXPERIMENT("count.qualifiers", qualifiers, "Counter mask, invert and edge have their effects", .needs = PMU_QUALIFIERS,
	   .bears = BEARS_COUNTING,
	   .meaning = "The counter mask, invert or edge bit is ignored or misapplied. Stall and top-down events, which "
		      "rest on them, are wrong.");
