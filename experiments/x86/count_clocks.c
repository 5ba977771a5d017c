/*
 * count.clocks: where a machine measures time in two ways, they agree.
 *
 * 1. Count cycles, reference cycles and slots on two counters at once, over user code. Expect each counter, fixed or
 *    general, to give what the first does.
 * 2. Time a loop by each counter of reference cycles and by the TSC. Expect the fixed counter to keep the TSC's rate. A
 *    general one may follow a slower clock, but no faster one, and keeps its rate whatever the loop.
 * 3. Expect a cycle to have several slots, even where two threads share them.
 * 4. Expect CPUIDs, which serialize or trap, to take more ticks than as many instructions of a plain loop.
 *
 * None of these events is exact, and a guest's TSC may be scaled, so a miss only warns. Sources: Intel SDM vol. 3
 * (2016), 18.2.1.2; Intel erratum W145.
 */
#include "harness/experiment.h"
#include "harness/measure.h"
#include "harness/patience.h"
#include "harness/setup.h"
#include "harness/x86/workloads.h"
#include "kernel/machine.h"
#include "kernel/time.h"
#include "pmu/counter_math.h"

#define PASSES 10000
#define RATE_PASSES 20000
#define PER_MILLE 1000
#define CPUID_PASSES 40

static s64 slack_of(s64 count)
{
	return count / CLOCKS_AGREE_PARTS + CLOCK_STEP_MOST;
}

static void count_beside(struct trial *t, struct pmu_counter *first, struct pmu_counter *counter, enum event_id event)
{
	const struct job job = {.workload = &workload_loop,
				.passes = PASSES,
				.user = true,
				.counters = counter_bit(first) | counter_bit(counter)};
	struct measurement result;
	unsigned tries = 0;
	s64 expected, count;

	pmu_configure(counter, first->setting);
	do {
		measure_runs(t, &job, 1, &result);
		expected = result.of[first->index].count;
		count = result.of[counter->index].count;
		/* A counter that stands still is for count.exact and count.together to report. */
	} while (count && expected && MAX(count - expected, expected - count) > slack_of(expected) &&
		 try_again(t, &tries));
	pmu_release(counter);
	trial_case(t, .counter = counter, .event = event_name(event));
	trial_label(t, "%s beside %s, %s", counter->name, first->name, event_name(event));
	if (count && expected)
		check_between(t, "counters-agree", count, expected - slack_of(expected), expected + slack_of(expected));
}

static void compare_counters(struct trial *t, enum event_id event, unsigned features)
{
	counter_set able = counters_able(t->pmu, event, features | PMU_FILTERS);
	struct pmu_counter *first = pmu_first(t->pmu, able);

	if (!first)
		return;
	configure_event(first, event, RING_USER);
	for_each_in_set(t->pmu, counter, able)
		if (pmu_fits_beside(counter, &t->pmu->events[event], counter_bit(first)))
			count_beside(t, first, counter, event);
	pmu_release(first);
}

/* Both kinds of counter would agree on one slot in a cycle, if no counter could add more than that. */
static void compare_slots_with_cycles(struct trial *t)
{
	struct pmu_counter *slots = first_able(t->pmu, EVENT_SLOTS, PMU_GENERAL | PMU_FILTERS);
	counter_set able = counters_able(t->pmu, EVENT_CYCLES, PMU_GENERAL | PMU_FILTERS);
	struct pmu_counter *cycles = slots ? pmu_first(t->pmu, able & ~counter_bit(slots)) : NULL;
	struct measurement result;

	if (!cycles)
		return;
	configure_event(slots, EVENT_SLOTS, RING_ALL);
	configure_event(cycles, EVENT_CYCLES, RING_ALL);
	const struct job job = {&workload_loop, PASSES, .counters = counter_bit(slots) | counter_bit(cycles)};

	measure_runs(t, &job, CALIBRATION_RUNS, &result);
	release_all(t, job.counters);
	check_advise(t, "slots-in-a-cycle",
		     "A cycle has too few slots. Top-down shares are wrong, and so may be any event that occurs "
		     "several times in a cycle.");
	trial_case(t, .counter = slots, .event = event_name(EVENT_SLOTS));
	if (result.of[slots->index].count)
		check_at_least(t, "slots-in-a-cycle", result.of[slots->index].count,
			       result.of[cycles->index].count * 3 / 2);
}

/* Returns the events in 1,000 ticks. A short stretch is subtracted, since a hypervisor leaves its own time out. */
static s64 rate_of(struct pmu_counter *counter, const struct workload *workload, unsigned long passes)
{
	s64 events[2], ticks[2];

	pmu_start(counter, EVENT_REFERENCE_CYCLES);
	measure_running(counter, 1);
	for (unsigned i = 0; i < 2; i++) {
		u64 before = pmu_read(counter), start = ticks_now();

		workload_run(workload, i ? passes : 1);
		events[i] = (s64)counter_delta(before, pmu_read(counter), counter->width);
		ticks[i] = (s64)(ticks_now() - start);
	}
	pmu_release(counter);
	return (events[1] - events[0]) * PER_MILLE / MAX(ticks[1] - ticks[0], 1);
}

/* With no rate to expect, only this tells a slow clock from an event of the code, such as its branches. */
static void compare_loops(struct trial *t, struct pmu_counter *counter)
{
	const s64 slack = PER_MILLE / CLOCKS_AGREE_PARTS;
	unsigned tries = 0;
	s64 expected, rate;

	do {
		expected = rate_of(counter, &workload_straight, RATE_PASSES * (tries + 1));
		rate = rate_of(counter, &workload_branchy, RATE_PASSES * (tries + 1));
	} while (MAX(rate - expected, expected - rate) > slack && try_again(t, &tries));
	check_advise(
		t, "steady-rate",
		"The rate of reference cycles depends on the code that runs, so they are no clock. A frequency or a "
		"utilisation that is worked out from them is wrong.");
	if (rate || expected)
		check_between(t, "steady-rate", rate, expected - slack, expected + slack);
}

static void compare_with_tsc(struct trial *t, struct pmu_counter *counter)
{
	const s64 slack = PER_MILLE / CLOCKS_AGREE_PARTS, least = counter->features & PMU_FIXED ? PER_MILLE - slack : 0;
	unsigned tries = 0;
	s64 rate;

	/* A host's interrupt takes ticks but no cycles. Longer tries make the reads' own jitter count for less. */
	do
		rate = rate_of(counter, &workload_straight, RATE_PASSES * (tries + 1));
	while (rate && (rate < least || rate > PER_MILLE + slack) && try_again(t, &tries));
	trial_case(t, .counter = counter);
	trial_label(t, "%s, in 1000 ticks", counter->name);
	if (rate)
		check_between(t, counter->features & PMU_FIXED ? "tsc-rate" : "not-above-tsc", rate, least,
			      PER_MILLE + slack);
	if (rate && (counter->features & PMU_GENERAL))
		compare_loops(t, counter);
}

/* A hypervisor can take the time of its exits off the guest's TSC. The first run only warms the code. */
static void check_exits_take_time(struct trial *t)
{
	u64 plain = workload_loop_least_ticks(4 * CPUID_PASSES, CALIBRATION_RUNS), ticks;
	unsigned tries = 0;

	workload_run(&workload_cpuids, 1);
	do {
		u64 start = ticks_now();

		workload_run(&workload_cpuids, CPUID_PASSES);
		ticks = ticks_now() - start;
	} while (ticks < plain && try_again(t, &tries));
	check_advise(t, "exits-take-time",
		     "The TSC leaves out the time of instructions that a hypervisor completes. Every cost that is "
		     "measured here is too low.");
	trial_case(t, .workload = workload_cpuids.name);
	check_at_least(t, "exits-take-time", (s64)ticks, (s64)plain);
}

static void clocks(struct trial *t)
{
	static const char *const meaning = "Reference cycles do not keep the TSC's rate. A frequency or a utilisation "
					   "that is worked out from them is wrong by that ratio.";

	check_advise(t, "counters-agree",
		     "Two counters give different counts of one event. perf's figure depends on where it lands.");
	check_advise(t, "tsc-rate", meaning);
	check_advise(t, "not-above-tsc", meaning);
	compare_counters(t, EVENT_CYCLES, PMU_FREEZABLE);
	compare_counters(t, EVENT_REFERENCE_CYCLES, PMU_GENERAL);
	compare_counters(t, EVENT_SLOTS, PMU_FREEZABLE);
	compare_counters(t, EVENT_RETIRING, PMU_FREEZABLE);
	compare_slots_with_cycles(t);
	for (unsigned kind = PMU_GENERAL; kind <= PMU_FIXED; kind <<= 1)
		if (counters_able(t->pmu, EVENT_REFERENCE_CYCLES, kind))
			compare_with_tsc(t, first_able(t->pmu, EVENT_REFERENCE_CYCLES, kind));
	if (machine.hypervisor[0] && (t->pmu->features & PMU_QUALIFIERS))
		check_exits_take_time(t);
	trial_skip(t, "no two clocks can be counted at once");
}

EXPERIMENT("count.clocks", clocks, "Counters of one clock agree, and reference cycles keep the TSC's rate",
	   .needs = PMU_COUNTS);
