/*
 * An overflow raises exactly one interrupt, and not before its time.
 *
 * overflow.delivery, on each counter:
 * 1. Overflow it on instructions, branches and cycles. Expect one interrupt for each, as an NMI on x86.
 * 2. Overflow it with its interrupt off (INT clear on x86), and expect none.
 * 3. Where LVTPC can name a vector, expect one by that vector, which waits while interrupts are disabled.
 *
 * overflow.periods makes the check of step 1 for periods from the smallest that the PMU allows, up to about 65,536.
 *
 * Sources: Intel SDM vol. 3 (2016), 18.2.1.1 (the INT flag) and 10.5.1 (the LVT); check_counter_overflow() in
 * kvm-unit-tests' x86/pmu.c; Linux's x86_perf_event_set_period() and bdw_limit_period(), for the smallest periods.
 */
#include "harness/experiment.h"
#include "harness/setup.h"
#include "harness/shot.h"

/* Overflows the counter with its interrupt off, and returns how many came all the same. */
static u64 overflow_unasked(struct pmu_counter *counter, enum event_id event)
{
	struct sampler sampler = {.limit = 1};

	sampler_begin(&sampler, counter, event, SHOT_PERIOD);
	configure_event(counter, event, RING_ALL);
	run_events(event, SHOT_PERIOD + SKID_ALLOWANCE, counter_bit(counter), false);
	sampler_detach(&sampler);
	return sampler.interrupts;
}

static void check_unasked(struct trial *t, struct pmu_counter *counter, enum event_id event)
{
	unsigned tries = 0;
	u64 interrupts;

	do
		interrupts = overflow_unasked(counter, event);
	while (interrupts && try_again(t, &tries));
	check_equal(t, "none-unasked", (s64)interrupts, 0);
}

/* Overflows the counter with interrupts disabled. Returns how many came in all, and in `too_soon` before the enable. */
static u64 overflow_held(struct pmu_counter *counter, enum event_id event, u64 *too_soon)
{
	struct sampler sampler = {.delivery = PMI_VECTOR, .limit = 1};

	sampler_begin(&sampler, counter, event, SHOT_PERIOD);
	interrupts_enable(false);
	run_events(event, SHOT_PERIOD + SKID_ALLOWANCE, counter_bit(counter), false);
	*too_soon = sampler.interrupts;
	interrupts_enable(true);
	await_overflows(&sampler, counter, 1);
	sampler_detach(&sampler);
	return sampler.interrupts;
}

static void check_held(struct trial *t, struct pmu_counter *counter, enum event_id event)
{
	u64 interrupts, too_soon;
	unsigned tries = 0;

	do
		interrupts = overflow_held(counter, event, &too_soon);
	while ((interrupts != 1 || too_soon) && try_again(t, &tries));
	check_that(t, "held-while-disabled", interrupts == 1 && !too_soon, "0, then 1", "%llu, then %llu", too_soon,
		   interrupts - too_soon);
}

static void delivery(struct trial *t)
{
	for_each_counter(t, counter, PMU_SAMPLES) {
		struct shot shot = {.counter = counter, .period = SHOT_PERIOD};

		for (shot.event = EVENT_INSTRUCTIONS; shot.event <= EVENT_CYCLES; shot.event++) {
			trial_case(t, .counter = counter, .event = event_name(shot.event));
			if (pmu_can_count(counter, shot.event))
				check_shot(t, &shot);
		}
		trial_case(t, .counter = counter);
		if (!steady_event(counter, &shot.event))
			continue;
		if (shot.event > EVENT_CYCLES)
			check_shot(t, &shot);
		check_unasked(t, counter, shot.event);
		shot.delivery = PMI_VECTOR;
		if (pmi_obstacle(PMI_VECTOR))
			continue;
		trial_case(t, .counter = counter, .access = "by vector");
		check_shot(t, &shot);
		check_held(t, counter, shot.event);
	}
}

static void periods(struct trial *t)
{
	static const u64 multiples[] = {1, 8, 128, 32768};

	for_each_counter(t, counter, PMU_SAMPLES) {
		struct shot shot = {.counter = counter};

		for (unsigned i = 0; i < ARRAY_SIZE(multiples) && steady_event(counter, &shot.event); i++) {
			shot.period = MIN(t->pmu->least_period * multiples[i], 65536 + t->pmu->least_period);
			trial_case(t, .counter = counter, VALUE(shot.period));
			trial_label(t, "%s, period %llu", counter->name, shot.period);
			check_shot(t, &shot);
		}
	}
}

EXPERIMENT("overflow.delivery", delivery, "One interrupt for each overflow, as an NMI and by vector, on every counter",
	   .needs = PMU_SAMPLES, .bears = BEARS_SAMPLING | BEARS_REPLAY,
	   .meaning = "Overflow interrupts are missing, early or repeated. perf record loses samples or reports "
		      "unknown NMIs; rr and the NMI watchdog do not work.");
EXPERIMENT("overflow.periods", periods, "Periods from the smallest legal one up", .needs = PMU_SAMPLES,
	   .bears = BEARS_SAMPLING,
	   .meaning = "Some periods give no interrupt, or several. perf's frequency mode starts from the smallest, and "
		      "will stall or storm.");
