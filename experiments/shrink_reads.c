/*
 * shrink.reads: a counter never steps back, except at its wrap.
 *
 * 1. Read each running counter 150 times in a tight loop by its usual route, and 50 times by each other one.
 * 2. Read it 24 times across its wrap, and across the carry out of bit 31.
 * 3. Sort each step: forward, a wrap, a roll-back of a few events, or corruption. A step forward that no core could
 *    have made in the time is corruption too.
 * 4. Fail on corruption, and on a roll-back unless the event is inexact and the PMU is known to take events back.
 *
 * Linux's x86_perf_event_update() takes any lower reading for a wrap. Its check_and_compute_delta() describes POWER7's
 * roll-back.
 */
#include "harness/experiment.h"
#include "harness/patience.h"
#include "kernel/time.h"
#include "lib/stats.h"
#include "pmu/counter_math.h"

#define READS 150
#define READS_BY_OTHER_ROUTES 50
/* Only the few reads next to a carry can show anything new there. */
#define READS_ACROSS 24

static struct sizes {
	s64 of[SAMPLES_MAX];
	unsigned count;
} sizes[STEP_CORRUPTION + 1];

/* Returns the usual step. */
static s64 read_tightly(struct trial *t, const struct pmu_counter *counter, const struct pmu_route *route,
			unsigned count)
{
	unsigned width = MIN(route->bits, counter->width), kinds[STEP_CORRUPTION + 1] = {0};
	u64 readings[READS], start = ticks_now(), gained = 0, largest[STEP_CORRUPTION + 1] = {0};
	s64 steps[READS - 1];

	/* A core may make a later read before an earlier one, so we fence each. */
	for (unsigned i = 0; i < count; i++) {
		code_fence();
		readings[i] = route_read(route);
	}
	u64 plausible = (ticks_now() - start + 1) * most_events_in_a_tick();

	for (unsigned i = 1; i < count; i++) {
		struct step step = counter_step(readings[i - 1], readings[i], width, MIN(plausible, BIT(30)));

		steps[i - 1] = (s64)step.size;
		kinds[step.kind]++;
		largest[step.kind] = MAX(largest[step.kind], step.size);
		gained += step.kind <= STEP_WRAP ? step.size : 0;
		if (step.kind != STEP_FORWARD && sizes[step.kind].count < SAMPLES_MAX)
			sizes[step.kind].of[sizes[step.kind].count++] = (s64)step.size;
	}
	check_at_least(t, "advances", (s64)gained, 1);
	check_that(t, "corruption", !kinds[STEP_CORRUPTION], "0 steps", "%u steps, of up to %#llx",
		   kinds[STEP_CORRUPTION], largest[STEP_CORRUPTION]);
	if (counter->setting.event.exact || !(t->pmu->features & PMU_ROLLS_BACK))
		check_that(t, "roll-back", !kinds[STEP_ROLL_BACK], "0 steps", "%u steps, of up to %llu",
			   kinds[STEP_ROLL_BACK], largest[STEP_ROLL_BACK]);
	return stats_median(steps, count - 1);
}

static void read_across(struct trial *t, struct pmu_counter *counter, unsigned bit, s64 usual_step)
{
	trial_case(t, .counter = counter, VALUE(low_bits(bit)));
	trial_label(t, "%s across 2^%u", counter->name, bit);
	pmu_stop(counter);
	pmu_write(counter, low_bits(bit) - (u64)MIN(usual_step, 1 << 20) * READS_ACROSS / 2);
	pmu_run(counter_bit(counter));
	read_tightly(t, counter, counter->reads, READS_ACROSS);
}

static void read_counter(struct trial *t, struct pmu_counter *counter, enum event_id event)
{
	s64 usual_step = 0;

	pmu_start(counter, event);
	for_each_route(route, counter->reads) {
		trial_case(t, .counter = counter, .access = route->name);
		trial_label(t, "%s by %s", counter->name, route->name);
		s64 step = read_tightly(t, counter, route, route == counter->reads ? READS : READS_BY_OTHER_ROUTES);

		usual_step = route == counter->reads ? step : usual_step;
	}
	if (counter->features & PMU_WRITABLE) {
		read_across(t, counter, counter->width, usual_step);
		if (counter->width > 32 && counter->writes[0].bits > 32)
			read_across(t, counter, 32, usual_step);
	}
	pmu_release(counter);
}

static void reads(struct trial *t)
{
	static const char *const names[] = {
		[STEP_WRAP] = "wrap", [STEP_ROLL_BACK] = "roll-back-size", [STEP_CORRUPTION] = "corruption-size"};
	enum event_id event;

	for (enum step_kind kind = STEP_WRAP; kind <= STEP_CORRUPTION; kind++)
		sizes[kind].count = 0;
	check_explain(
		t, "advances",
		"An advertised counter stands still. perf will report 0, or <not counted>, for whatever lands on it.");
	for_each_counter(t, counter, 0)
		if (steady_event(counter, &event))
			read_counter(t, counter, event);
	for (enum step_kind kind = STEP_WRAP; kind <= STEP_CORRUPTION; kind++)
		metric_report(t, names[kind], "events", sizes[kind].of, sizes[kind].count);
}

EXPERIMENT("shrink.reads", reads, "Counters never step back, but for their wrap", .needs = PMU_COUNTS,
	   .bears = BEARS_COUNTING,
	   .meaning = "A counter reads lower than before, or leaps. perf takes that for a wrap, and reports an "
		      "enormous count.");
