/*
 * register.still: a stopped counter keeps its value and its selector.
 *
 * 1. Load each counter, run it briefly, and stop it.
 * 2. Compare them all after each of: a long loop, a halt, user code, each trapped or far workload, and each other
 *    general counter's run.
 *
 * A disabled counter does not count: Intel SDM vol. 3 (2016), 18.2.1.1, the EN flag. The cases are the places where a
 * hypervisor or an idle state saves and restores the PMU, or adds events of its own (Linux's kvm_pmu_trigger_event()).
 */
#include "harness/experiment.h"
#include "harness/patience.h"
#include "harness/setup.h"
#include "harness/workload.h"

struct snapshot {
	u64 values[PMU_COUNTERS_MAX], selectors[PMU_COUNTERS_MAX];
};

static void take(struct trial *t, counter_set counters, struct snapshot *snapshot)
{
	for_each_in_set(t->pmu, counter, counters) {
		snapshot->values[counter->index] = pmu_read(counter);
		snapshot->selectors[counter->index] = counter->selector ? register_read(counter->selector) : 0;
	}
}

static void compare(struct trial *t, counter_set counters, struct snapshot *before, const char *across)
{
	struct snapshot now = {0};

	take(t, counters, &now);
	for_each_in_set(t->pmu, counter, counters) {
		trial_case(t, .counter = counter, .workload = across);
		trial_label(t, "%s across %s", counter->name, across);
		check_bits(t, "value", now.values[counter->index], before->values[counter->index]);
		if (counter->selector)
			check_bits(t, "selector", now.selectors[counter->index], before->selectors[counter->index]);
	}
	*before = now;
}

/* A hypervisor makes a host event only for a counter that has run, so each runs before it is stopped. */
static counter_set run_and_stop(struct trial *t)
{
	counter_set busy = 0;

	for_each_counter(t, counter, PMU_FREEZABLE) {
		enum event_id event;

		if (counter->features & PMU_WRITABLE)
			pmu_write(counter, 0x2a5a5a5a12345678 + counter->index);
		if (steady_event(counter, &event) && pmu_fits_beside(counter, &t->pmu->events[event], busy)) {
			configure_event(counter, event, RING_ALL);
			busy |= counter_bit(counter);
		}
	}
	workload_run_counted(&workload_loop, 1000, busy, false);
	return busy;
}

static void still(struct trial *t)
{
	counter_set all = pmu_counters_with(t->pmu, PMU_FREEZABLE), busy = run_and_stop(t);
	struct snapshot snapshot = {0};

	take(t, all, &snapshot);
	run_events(EVENT_CYCLES, 500000, 0, false);
	compare(t, all, &snapshot, "time");
	if (halt_for(1000))
		compare(t, all, &snapshot, "a halt");
	workload_run_counted(&workload_loop, 1000, 0, true);
	compare(t, all, &snapshot, "user code");
	for_each_registered(workloads, workload) {
		if (workload->kind != WORKLOAD_PLAIN && workload->kind != WORKLOAD_SPECIAL &&
		    workload_ready(workload)) {
			workload_run(workload, 4);
			compare(t, all, &snapshot, workload->name);
		}
	}
	for_each_in_set(t->pmu, neighbour, busy & pmu_counters_with(t->pmu, PMU_GENERAL)) {
		workload_run_counted(&workload_loop, 1000, counter_bit(neighbour), false);
		compare(t, all & ~counter_bit(neighbour), &snapshot, "a neighbour's run");
		take(t, all, &snapshot);
	}
}

EXPERIMENT(
	"register.still", still, "Stopped counters keep still, across time, halts and exits", .needs = PMU_FREEZABLE,
	.bears = BEARS_COUNTING,
	.meaning =
		"A stopped counter changes. perf will charge a task for work that it did not do, or lose what it did.");
