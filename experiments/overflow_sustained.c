/*
 * No interrupt is lost, early or doubled over many overflows. overflow.sustained makes 260 on the first counter, and on
 * each other one 100, or 50 if it has no exact event. overflow.long makes 100,000 on one.
 *
 * 1. Sample a loop with a handler that reloads. Count the interrupts that are lost, early, or have no cause.
 * 2. If some had no cause, count foreign NMIs over as long a run without overflows. Fail on many more than those, and
 *    warn of a few.
 * 3. If some were lost, repeat the run at 100 a second, since a host may throttle. Fail on a loss there, or else warn.
 * 4. Warn if the interrupts drift: if all of the last ones come later after their overflows than all of the first.
 *
 * Linux's x86_pmu_handle_irq() reloads a counter only in its interrupt, so one loss can end the sampling. Its
 * amd_pmu_adjust_nmi_window() shows that healthy parts send late NMIs.
 */
#include "harness/experiment.h"
#include "harness/log.h"
#include "harness/patience.h"
#include "harness/workload.h"

#define PERIOD 20000
#define OVERFLOWS 100
#define INEXACT_OVERFLOWS 50
/* This is more than a byte can count. */
#define OVERFLOWS_ON_FIRST 260
#define OVERFLOWS_IN_LONG_RUN 100000
#define SLOW_OVERFLOWS_LEAST 200
#define SLOW_OVERFLOWS_MOST 1000
#define PERIODS_IN_A_BURST 10

struct run {
	u64 served, lost, causeless, early, bursts;
	unsigned long passes_in_burst;
	u64 wanted;
	s64 latest_at_first, earliest_at_last;
};

static bool note_early(struct sampler *sampler, struct pmu_counter *counter, const struct interrupted *at)
{
	struct run *run = sampler->context;
	const struct sampled_counter *state = &sampler->of[counter->index];

	(void)at;
	run->early += state->past < 0 && !(pmu_here()->features & PMU_ROLLS_BACK);
	if (state->overflows <= DRIFT_SAMPLES)
		run->latest_at_first = MAX(run->latest_at_first, state->past);
	else if (state->overflows + DRIFT_SAMPLES > run->wanted)
		run->earliest_at_last = MIN(run->earliest_at_last, state->past);
	return false;
}

/* Nothing reloads a counter whose interrupt was lost, so we do. */
static void reload_if_lost(struct sampler *sampler, struct pmu_counter *counter, struct run *run)
{
	const volatile u64 *served = &sampler->of[counter->index].overflows;
	u64 before = *served;

	if (pmu_past_overflow(counter, pmu_read(counter)) <= 0 || await_overflows(sampler, counter, before + 1))
		return;
	run->lost++;
	pmu_load(counter, sampler->of[counter->index].period);
	pmu_acknowledge(counter_bit(counter));
	pmi_unmask();
}

/* In slow mode the handler reloads the longest period, so that each burst has just one overflow. */
static struct run sustain(struct trial *t, struct pmu_counter *counter, enum event_id event, u64 period, u64 overflows,
			  bool slowly)
{
	struct run run = {.wanted = overflows, .earliest_at_last = INT64_MAX};
	struct sampler sampler = {.on_overflow = note_early, .context = &run, .limit = slowly ? 1 : overflows};
	/* A run of an inexact event is sized for the fastest core, and makes several periods on any other. */
	u64 periods = t->pmu->events[event].exact ? PERIODS_IN_A_BURST : 1;
	u64 events = slowly ? period + SKID_ALLOWANCE : periods * period;

	run.passes_in_burst = passes_for(event, events);
	sampler_attach(&sampler);
	sampler_add(&sampler, counter, steady_setting(counter, event), period);
	for (; run.bursts < 2 * overflows && run.served + run.lost < overflows && run.lost < 5; run.bursts++) {
		if (slowly) {
			halt_for(SLOW_PAUSE_MICROSECONDS);
			pmu_load(counter, period);
		}
		trial_progress(t);
		log_progress(t, run.bursts);
		run_steadily(counter, event, events);
		reload_if_lost(&sampler, counter, &run);
		run.served = sampler.of[counter->index].overflows;
	}
	sampler_detach(&sampler);
	run.causeless = sampler.causeless;
	return run;
}

static u64 foreign_interrupts(struct trial *t, const struct run *run)
{
	unsigned long before = interrupts_stray();

	for (u64 burst = 0; burst < run->bursts; burst++) {
		trial_progress(t);
		log_progress(t, run->bursts + burst);
		workload_run(&workload_loop, run->passes_in_burst);
	}
	return interrupts_stray() - before;
}

static void sustain_counter(struct trial *t, struct pmu_counter *counter, enum event_id event, u64 overflows)
{
	u64 period = steady_span(t, counter, event, PERIOD, 3);

	if (!period)
		return;
	struct run run = sustain(t, counter, event, period, overflows, false);
	u64 foreign = run.causeless ? foreign_interrupts(t, &run) : 0;
	s64 allowed = (s64)CAUSELESS_ALLOWED(foreign, run.served);

	check_equal(t, "early", (s64)run.early, 0);
	if (check_at_most(t, "doubled", (s64)run.causeless, allowed))
		check_equal(t, "causeless", (s64)run.causeless, 0);
	if (t->pmu->events[event].exact && run.served >= overflows)
		check_at_most(t, "drift", MAX(run.earliest_at_last - run.latest_at_first, 0), SKID_OF_ANY_CORE);
	if (run.lost) {
		u64 wanted = MIN(MAX(2 * overflows, SLOW_OVERFLOWS_LEAST), SLOW_OVERFLOWS_MOST);
		struct run slow = sustain(t, counter, event, period, wanted, true);

		if (check_equal(t, "lost", (s64)slow.lost, 0))
			check_equal(t, "lost-at-speed", (s64)run.lost, 0);
	} else {
		check_that(t, "lost", run.served >= overflows, "0", "%llu", overflows - MIN(run.served, overflows));
	}
}

static void advise(struct trial *t)
{
	check_advise_noisy(t, "drift",
			   "Interrupts come ever later after their overflows, so a profile's period grows as it runs.");
	check_advise_noisy(
		t, "causeless",
		"A few NMIs had no cause: late ones, or another device's. Older kernels log \"NMI received for "
		"unknown reason\".");
	check_advise_noisy(
		t, "lost-at-speed",
		"Interrupts are lost at a high rate but not at a low one, as when a hypervisor limits their rate. "
		"Sample more slowly.");
}

static void every_counter(struct trial *t)
{
	bool first = true;
	enum event_id event;

	advise(t);
	for_each_counter(t, counter, PMU_SAMPLES) {
		if (!steady_event(counter, &event))
			continue;
		u64 overflows = t->pmu->events[event].exact ? OVERFLOWS : INEXACT_OVERFLOWS;

		sustain_counter(t, counter, event, first ? OVERFLOWS_ON_FIRST : overflows);
		first = false;
	}
}

static void long_run(struct trial *t)
{
	struct pmu_counter *counter = trial_counter(t, EVENT_INSTRUCTIONS, PMU_SAMPLES);

	advise(t);
	if (!counter)
		return;
	sustain_counter(t, counter, EVENT_INSTRUCTIONS, OVERFLOWS_IN_LONG_RUN);
	trial_fact(t, "overflows", "%u on %s", OVERFLOWS_IN_LONG_RUN, counter->name);
}

#define MEANING                                                                                                        \
	"Interrupts are lost, early or doubled now and then. perf record stops sampling, or reports unknown NMIs; rr " \
	"hangs or overshoots."

EXPERIMENT("overflow.sustained", every_counter,
	   "Lost, doubled and causeless interrupts over many overflows on each counter", .needs = PMU_SAMPLES,
	   .bears = BEARS_SAMPLING, .meaning = MEANING);
OPT_IN_EXPERIMENT("overflow.long", long_run, "The same over 100,000 overflows", .needs = PMU_SAMPLES,
		  .bears = BEARS_SAMPLING, .meaning = MEANING);
