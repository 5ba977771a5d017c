/*
 * Instructions that leave the usual flow each count as one instruction. count.trapped takes those that a hypervisor
 * traps, such as CPUID, and count.far takes far transfers and software interrupts.
 *
 * 1. Run each such workload under all counters at once, counting instructions and then branches.
 * 2. Expect no event to be missing. Far transfers and interrupts should be branches too, or it warns.
 * 3. Warn of up to one event more for each VM entry or interrupt, and fail on any further surplus.
 * 4. Of a trapped workload, expect the conditional branches to be exact.
 *
 * Sources: Intel SDM vol. 3 (2016), 18.2.1.2; Linux's kvm_pmu_trigger_event(), by which KVM counts what it completes;
 * check_emulated_instr() in kvm-unit-tests' x86/pmu.c, which knows of the surplus at VM entries.
 */
#include "harness/bounds.h"
#include "harness/experiment.h"

#define PASSES 16
/* A race in a hypervisor may lose only one of many trapped instructions. */
#define TRAPPED_RUNS 3

/* A far transfer, an interrupt and on a Pentium a serializing instruction should be branches too. */
static s64 expected_count(const struct pmu *pmu, const struct workload *workload, enum event_id event)
{
	s64 expected = workload_events(workload, event, PASSES);

	if (event == EVENT_BRANCHES && workload->kind != WORKLOAD_TRAPPED)
		expected += (s64)workload->special * PASSES;
	if (pmu->events[event].serializing)
		expected += (s64)workload->serializing * PASSES;
	return expected;
}

static void check_event(struct trial *t, const struct workload *workload, enum event_id event, s64 count,
			struct near_count near)
{
	s64 without_far = workload_events(workload, event, PASSES);
	bool branches = event == EVENT_BRANCHES;

	trial_event(t, event);
	if (event == EVENT_CONDITIONAL_BRANCHES) {
		check_equal(t, event_name(event), count, near.expected);
		return;
	}
	if (check_at_least(t, branches ? "branches-at-least" : "instructions-at-least", count, without_far) &&
	    near.expected > without_far && !workload->need_not_branch)
		check_at_least(t, "are-branches", count, near.expected);
	if (check_at_most(t, branches ? "branches-at-most" : "instructions-at-most", count,
			  near.expected + near.allowed) &&
	    workload->kind != WORKLOAD_FAR)
		check_at_most(t, "no-surplus", count, near.expected);
}

/* Returns the greatest surplus. */
static s64 count_workload(struct trial *t, const struct workload *workload, enum event_id preferred, s64 allowed)
{
	enum event_id events[PMU_COUNTERS_MAX] = {0};
	counter_set counters = configure_exact(t, pmu_counters_with(t->pmu, 0), preferred, RING_ALL, events);
	unsigned runs = workload->kind == WORKLOAD_TRAPPED && preferred == EVENT_INSTRUCTIONS ? TRAPPED_RUNS : 1;
	struct near_count near[PMU_COUNTERS_MAX];
	struct measurement result;
	s64 greatest = 0;

	for_each_in_set(t->pmu, counter, counters)
		near[counter->index] =
			(struct near_count){expected_count(t->pmu, workload, events[counter->index]), allowed};
	measure_near(t, &(struct job){workload, PASSES, .counters = counters}, runs, near, &result);
	for_each_in_set(t->pmu, counter, counters) {
		s64 count = result.of[counter->index].count;

		trial_case(t, .counter = counter, .workload = workload->name);
		check_event(t, workload, events[counter->index], count, near[counter->index]);
		greatest = MAX(greatest, count - near[counter->index].expected);
	}
	release_all(t, counters);
	return greatest;
}

static void count_kinds(struct trial *t, enum workload_kind first, enum workload_kind last)
{
	check_advise_noisy(
		t, "no-surplus",
		"Each exit to the hypervisor, or each interrupt, adds an event. Counts run slightly high, by an "
		"amount that varies.");
	check_advise(t, "are-branches",
		     "Far transfers, or on a Pentium serializing instructions, are left out of the branch count.");
	for_each_registered(workloads, workload) {
		if (workload->kind < first || workload->kind > last || !workload_ready(workload))
			continue;
		/* Healthy cores add one for each VM entry and each interrupt. A far transfer is neither. */
		s64 allowed = workload->kind == WORKLOAD_FAR ? 0 : (s64)workload->special * PASSES;
		s64 surplus = count_workload(t, workload, EVENT_INSTRUCTIONS, allowed);

		/* A VM entry that counts as a branch counts as an instruction too, so that surplus is the limit. */
		count_workload(t, workload, EVENT_BRANCHES,
			       workload->kind == WORKLOAD_TRAPPED ? MIN(surplus, allowed) : allowed);
		if (workload->kind == WORKLOAD_TRAPPED && t->pmu->events[EVENT_CONDITIONAL_BRANCHES].counters)
			count_workload(t, workload, EVENT_CONDITIONAL_BRANCHES, 0);
	}
	if (!t->event)
		trial_skip(t, "this machine has no such workload, or no exact event");
}

static void trapped(struct trial *t)
{
	check_explain(
		t, "branches-at-most",
		"Exits add more branches than VM entries explain. Either a trapped instruction counts as a branch, "
		"or it is not counted at all, and the entry's own instruction hides that.");
	count_kinds(t, WORKLOAD_TRAPPED, WORKLOAD_TRAPPED);
}

static void far(struct trial *t)
{
	count_kinds(t, WORKLOAD_FAR, WORKLOAD_TRAPS);
}

EXPERIMENT("count.trapped", trapped, "Instructions that a hypervisor traps count as what they are", .needs = PMU_COUNTS,
	   .bears = BEARS_COUNTING | BEARS_REPLAY,
	   .meaning = "Instructions that the hypervisor completes are miscounted. Counts of code that exits often, as "
		      "kernels do, are wrong.");
EXPERIMENT("count.far", far, "Far transfers and software interrupts count as what they are", .needs = PMU_COUNTS,
	   .bears = BEARS_COUNTING,
	   .meaning = "Far transfers or traps are miscounted. Counts of code that makes many system calls or takes "
		      "many interrupts are wrong.");
