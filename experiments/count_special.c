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
#include "harness/experiment.h"
#include "harness/measure.h"

#define PASSES 16

/* Returns the surplus. */
static s64 check_event(struct trial *t, const struct workload *workload, enum event_id event, s64 count, s64 allowed)
{
	s64 without_far = workload_events(workload, event, PASSES), expected = without_far;
	bool branches = event == EVENT_BRANCHES;

	trial_event(t, event);
	if (event == EVENT_CONDITIONAL_BRANCHES) {
		check_equal(t, event_name(event), count, expected);
		return count - expected;
	}
	if (branches && workload->kind != WORKLOAD_TRAPPED)
		expected += (s64)workload->special * PASSES;
	if (t->pmu->events[event].serializing)
		expected += (s64)workload->serializing * PASSES;
	if (check_at_least(t, branches ? "branches-at-least" : "instructions-at-least", count, without_far) &&
	    expected > without_far && !workload->need_not_branch)
		check_at_least(t, "are-branches", count, expected);
	if (check_at_most(t, branches ? "branches-at-most" : "instructions-at-most", count, expected + allowed) &&
	    workload->kind != WORKLOAD_FAR)
		check_at_most(t, "no-surplus", count, expected);
	return count - expected;
}

static bool exceeds(struct trial *t, const struct job *job, const enum event_id *events,
		    const struct measurement *result, s64 allowed)
{
	for_each_in_set(t->pmu, counter, job->counters)
		if (result->of[counter->index].count >
		    workload_events(job->workload, events[counter->index], PASSES) + allowed)
			return true;
	return false;
}

/* Returns the greatest surplus. */
static s64 count_workload(struct trial *t, const struct workload *workload, enum event_id preferred, s64 allowed)
{
	enum event_id events[PMU_COUNTERS_MAX] = {0};
	const struct job job = {.workload = workload,
				.passes = PASSES,
				.counters =
					configure_exact(t, pmu_counters_with(t->pmu, 0), preferred, RING_ALL, events)};
	struct measurement result;
	bool steady = true;
	s64 greatest = 0;

	measure_runs(t, &job, 3, &result);
	for_each_in_set(t->pmu, counter, job.counters)
		steady &= result.of[counter->index].times == result.runs;
	if (!steady)
		measure_runs(t, &job, 2 * MEASURE_RUNS, &result);
	/* A run of many exits lasts long enough that a host's interrupt may add an entry to each of a few runs. */
	if (workload->kind == WORKLOAD_TRAPPED && exceeds(t, &job, events, &result, allowed))
		measure_runs(t, &job, STUBBORN_RUNS, &result);
	for_each_in_set(t->pmu, counter, job.counters) {
		trial_case(t, .counter = counter, .workload = workload->name);
		s64 surplus =
			check_event(t, workload, events[counter->index], result.of[counter->index].count, allowed);

		greatest = MAX(greatest, surplus);
	}
	release_all(t, job.counters);
	return greatest;
}

static void count_kinds(struct trial *t, enum workload_kind first, enum workload_kind last)
{
	bool counted = false;

	check_advise_noisy(
		t, "no-surplus",
		"Each exit to the hypervisor, or each interrupt, adds an event. Counts run slightly high, by an "
		"amount that varies.");
	check_advise(t, "are-branches",
		     "Far transfers, or on a Pentium serializing instructions, are left out of the branch count.");
	for_each_registered(workloads, workload) {
		if (workload->kind < first || workload->kind > last || !workload_ready(workload))
			continue;
		counted = trial_exact_counters(t, 0) != 0;
		/* Healthy cores add one for each VM entry and each interrupt. A far transfer is neither. */
		s64 allowed = workload->kind == WORKLOAD_FAR ? 0 : (s64)workload->special * PASSES;
		s64 surplus = count_workload(t, workload, EVENT_INSTRUCTIONS, allowed);

		/* A VM entry that counts as a branch counts as an instruction too, so that surplus is the limit. */
		count_workload(t, workload, EVENT_BRANCHES,
			       workload->kind == WORKLOAD_TRAPPED ? MIN(surplus, allowed) : allowed);
		if (workload->kind == WORKLOAD_TRAPPED && t->pmu->events[EVENT_CONDITIONAL_BRANCHES].counters)
			count_workload(t, workload, EVENT_CONDITIONAL_BRANCHES, 0);
	}
	if (!counted)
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
