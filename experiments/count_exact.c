/*
 * count.exact: every counter, alone, counts known workloads exactly.
 *
 * 1. Check that the counter advances at all, on any event that it has.
 * 2. For each exact event that it can count, run each plain workload for 1 pass and for 1,000.
 * 3. Subtract the count of an empty workload, and expect just the workload's instructions or branches.
 *
 * Sources: Intel SDM vol. 3 (2016), 18.2.1.2, for what the retired events count; check_gp_counters() and
 * check_fixed_counters() in kvm-unit-tests' x86/pmu.c, which accept a range.
 */
#include "harness/bounds.h"
#include "harness/experiment.h"
#include "harness/setup.h"
#include "kernel/machine.h"

static const unsigned long lengths[] = {1, 1000};

static void count_workloads(struct trial *t, struct pmu_counter *counter, enum event_id event)
{
	configure_event(counter, event, RING_ALL);
	for_each_registered(workloads, workload) {
		for (unsigned i = 0; workload->kind == WORKLOAD_PLAIN && i < ARRAY_SIZE(lengths); i++) {
			const struct job job = {
				.workload = workload, .passes = lengths[i], .counters = counter_bit(counter)};
			s64 expected = workload_events(workload, event, job.passes);

			trial_case(t, .counter = counter, .workload = workload->name, VALUE(job.passes));
			trial_label(t, "%s, %s(%lu)", counter->name, workload->name, job.passes);
			check_exact(t, event_name(event), &job, expected);
		}
	}
}

static void report_overhead(struct trial *t)
{
	struct pmu_counter *counter = first_able(t->pmu, EVENT_INSTRUCTIONS, 0);

	if (!counter)
		return;
	configure_event(counter, EVENT_INSTRUCTIONS, RING_ALL);
	metric_report(t, "harness-overhead", "instructions", &(s64){measure_overhead(t, counter, false)}, 1);
}

/* Notes each such counter once, however many CPUs have it. */
static void name_untested(const struct pmu_counter *counter)
{
	static u64 named;
	u64 bit = BIT(counter->slot + (counter->features & PMU_FIXED ? 32 : 0));

	if (!(named & bit))
		machine_note("%s is untested: barepmu knows no event that it counts", counter->name);
	named |= bit;
}

static void exact(struct trial *t)
{
	check_explain(
		t, "advances",
		"An advertised counter stands still. perf will report 0, or <not counted>, for whatever lands on it.");
	for_each_counter(t, counter, 0) {
		s64 advance = measure_advance(t, counter);

		if (advance == ANY_COUNT)
			name_untested(counter);
		else
			check_at_least(t, "advances", advance, 1);
		for_each_exact_event(t, counter, event)
			count_workloads(t, counter, event);
		pmu_release(counter);
	}
	report_overhead(t);
}

EXPERIMENT("count.exact", exact, "Known workloads count exactly, on every counter", .needs = PMU_COUNTS,
	   .bears = BEARS_COUNTING | BEARS_REPLAY,
	   .meaning = "Instructions or branches are miscounted. perf stat's figures are wrong, and if the branches are "
		      "conditional ones, rr will diverge.");
