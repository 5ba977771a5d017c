/*
 * count.gates: each way to stop a counter works, and for that counter alone. A gate is one such way, as the EN bit of
 * IA32_PERFEVTSELx, a bit of IA32_PERF_GLOBAL_CTRL and MMCR0[FC] are.
 *
 * 1. Start the counter, and a second one beside it unless the gate is shared.
 * 2. Shut the gate and run a loop: the counter must stand still, and the second must go on.
 * 3. Open the gate just for a loop: the counter must count that loop exactly, or if its event is inexact,
 *    advance at each of many such starts.
 * 4. Leave the gate open: the counter must count again.
 *
 * Sources: Intel SDM vol. 3 (2016), 18.2.1.1 and 18.2.2; the freeze conditions in Microwatt's pmu.vhdl.
 */
#include "harness/bounds.h"
#include "harness/experiment.h"
#include "harness/listener.h"
#include "pmu/counter_math.h"

#define PASSES 10000
#define STARTS 24

/* Other experiments start a counter of an exact event often enough to show a start that fails only now and then. */
static s64 least_gain(const struct pmu_counter *counter, struct register_write open, struct register_write shut)
{
	u64 value = pmu_read(counter);
	s64 least = INT64_MAX;

	for (unsigned i = 0; i < STARTS; i++) {
		u64 before = value;

		workload_run_gated(&workload_loop, PASSES, open, shut, false);
		value = pmu_read(counter);
		least = MIN(least, counter_gain(before, value, counter->width));
	}
	return least;
}

static struct pmu_counter *start_companion(struct trial *t, const struct pmu_counter *beside)
{
	for_each_in_set(t->pmu, companion, pmu_counters_with(t->pmu, PMU_FREEZABLE)) {
		if (pmu_fits_beside(companion, &t->pmu->events[EVENT_INSTRUCTIONS], counter_bit(beside))) {
			pmu_start(companion, EVENT_INSTRUCTIONS);
			return companion;
		}
	}
	return NULL;
}

static void use_gate(struct trial *t, struct pmu_counter *counter, enum event_id event, const struct pmu_gate *gate)
{
	struct window window = {0};
	const struct job job = {
		.workload = &workload_loop, .passes = PASSES, .counters = counter_bit(counter), .gate = &window};
	s64 expected = workload_events(&workload_loop, event, PASSES);

	pmu_start(counter, event);
	struct pmu_counter *companion = gate->shared ? NULL : start_companion(t, counter);
	u64 open = gate_shut(gate);
	struct register_write shut = gate_shutting(gate, open);

	register_list_add(&window.start, gate->number, open);
	register_list_add(&window.stop, shut.number, shut.value);
	check_equal(t, "stops", measure_running(counter, PASSES), 0);
	if (companion)
		check_at_least(t, "others-go-on", measure_running(companion, PASSES), 2 * PASSES);
	if (t->pmu->events[event].exact)
		check_exact(t, "starts", &job, expected);
	else if (check_within(t, "starts", &job, 1, INT64_MAX))
		check_at_least(t, "starts", least_gain(counter, window.start.writes[0], shut), 1);
	register_write(gate->number, open);
	check_at_least(t, "resumes", measure_running(counter, PASSES), 1);
	release_all(t, t->pmu->running);
}

static void gates(struct trial *t)
{
	bool gated = false;

	for_each_counter(t, counter, PMU_FREEZABLE) {
		enum event_id event;

		for (const struct pmu_gate *gate = counter->gates; gate->name && steady_event(counter, &event);
		     gate++) {
			trial_case(t, .counter = counter, .access = gate->name);
			trial_label(t, "%s by its %s", counter->name, gate->name);
			use_gate(t, counter, event, gate);
			gated = true;
		}
	}
	if (!gated)
		trial_skip(t, "the driver names no way to stop a counter");
}

EXPERIMENT("count.gates", gates, "Every way of starting and stopping, on every counter", .needs = PMU_FREEZABLE,
	   .bears = BEARS_COUNTING,
	   .meaning = "One way of starting or stopping a counter does not work. perf will count other tasks' work, or "
		      "miss its own.");
