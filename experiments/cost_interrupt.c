/*
 * cost.interrupt: what an overflow interrupt costs, with the smallest possible handler.
 *
 * 1. Read the clock in a loop while a counter overflows once. The gap that holds the interrupt, minus a usual gap, is
 *    the round trip.
 * 2. Split it into entry, handler and return by the handler's own two readings of the clock.
 * 3. Sample cycles at a fixed period, and report the time between two interrupts minus that period as `missing-time`.
 * 4. Repeat step 1 on a counter of instructions, which costs more under KVM.
 *
 * It fails only if no interrupt comes, or a storm. Step 3 is the method of the oprofile list's thread of 2004 on the
 * Pentium M's LVTPC; it cannot see work that the handler does after the reload.
 */
#include "harness/experiment.h"
#include "harness/measure.h"
#include "harness/patience.h"
#include "harness/pricing.h"
#include "harness/setup.h"
#include "harness/timing.h"
#include "kernel/time.h"
#include "lib/stats.h"

#define RING 32
#define USUAL_GAPS 16
/* The period grows from the least to the most, until the loop has time to record its usual gaps. */
#define WATCH_PERIOD_LEAST 500
#define WATCH_PERIOD_MOST (1U << 24)
#define PASSES_LEAST (USUAL_GAPS + 4)
#define SAMPLING_PERIOD 50000
#define STRETCH_PARTS 16

enum part {
	ROUND_TRIP,
	ENTRY,
	HANDLER,
	RETURN,
	USUAL_GAP,
	PARTS,
};

static s64 samples[PARTS][SAMPLES_MAX];

/* Every pass takes the same path. The loop ends one pass after it sees that the handler has run. */
static __attribute__((noinline)) unsigned watch_clock(u64 *stamps, unsigned limit)
{
	unsigned pass = 0;

#pragma nounroll
	for (unsigned seen = 0; (seen < 2) & (pass < limit); pass++) {
		stamps[pass % RING] = ticks_now();
		seen += minimal_pmi.budget < 1;
	}
	return pass;
}

static bool split_gap(const u64 *stamps, unsigned passes, unsigned sample)
{
	u64 entered = minimal_pmi.entered, left = minimal_pmi.left;

	if (minimal_pmi.budget != 0 || passes < PASSES_LEAST)
		return false;
	unsigned after = stamps[(passes - 2) % RING] < entered ? passes - 1 : passes - 2;
	u64 resumed = stamps[after % RING], interrupted = stamps[(after - 1) % RING];

	samples[USUAL_GAP][sample] =
		divide_rounded((s64)(interrupted - stamps[(after - 1 - USUAL_GAPS) % RING]), USUAL_GAPS);
	samples[ROUND_TRIP][sample] = (s64)(resumed - interrupted);
	samples[ENTRY][sample] = (s64)(entered - interrupted);
	samples[HANDLER][sample] = (s64)(left - entered);
	samples[RETURN][sample] = (s64)(resumed - left);
	return interrupted <= entered && left <= resumed;
}

/*
 * We cannot tell where in its pass the interrupt came, so half of the usual gap comes off the entry and half off the
 * return. If one is shorter than that, the rest comes off the other.
 */
static void take_off_usual_gap(unsigned count)
{
	s64 usual = stats_middle_mean(samples[USUAL_GAP], count);

	for (unsigned i = 0; i < count; i++) {
		s64 after = MIN(MAX(usual - usual / 2, usual - samples[ENTRY][i]), samples[RETURN][i]);

		samples[ROUND_TRIP][i] -= usual;
		samples[ENTRY][i] -= usual - after;
		samples[RETURN][i] -= after;
	}
}

/*
 * Starts the counter, with the minimal handler giving it `next` events after each overflow. An interrupt too many goes
 * to the sampler, which leaves it masked until restart(), and so ends a storm.
 */
static void start_minimal(struct sampler *sampler, struct pmu_counter *counter, enum event_id event, u64 next)
{
	*sampler = (struct sampler){.leave_masked = true};
	sampler_begin(sampler, counter, event, pmu_longest_period(counter));
	pmu_run(counter_bit(counter));
	minimal_pmi.budget = 0;
	attach_minimal(counter, next);
}

static void restart(struct pmu_counter *counter, u64 period, s32 budget)
{
	pmu_stop(counter);
	pmu_load(counter, period);
	pmu_acknowledge(counter_bit(counter));
	pmi_unmask();
	minimal_pmi.budget = budget;
	pmu_run(counter_bit(counter));
}

/* Returns how many round trips were timed, after checking that there were any. */
static unsigned time_round_trips(struct trial *t, struct pmu_counter *counter, enum event_id event)
{
	struct sampler sampler;
	unsigned count = 0, misses = 0, attempts = 0, period = WATCH_PERIOD_LEAST;
	u64 stamps[RING] = {0};

	start_minimal(&sampler, counter, event, pmu_longest_period(counter));
	for (u64 started = ticks_now(); timing_goes_on(started, count, metric_samples());) {
		trial_progress(t);
		/* The period varies so that the interrupt falls on every part of the loop. */
		restart(counter, period + attempts++ % 23, 1);
		unsigned passes = watch_clock(stamps, (period + SKID_ALLOWANCE) / 4 << misses);

		if (split_gap(stamps, passes, count)) {
			count++;
			misses = 0;
		} else if (passes < PASSES_LEAST && period < WATCH_PERIOD_MOST) {
			period += period / 2;
		} else if (pmu_stop(counter), !try_again(t, &misses)) {
			break;
		}
	}
	sampler_detach(&sampler);
	trial_case(t, .event = event_name(event));
	if (check_at_least(t, "interrupts", count, 1))
		take_off_usual_gap(count);
	return count;
}

/* Returns the time of the next interrupt's entry, or 0 if none comes. */
static u64 next_entry(s32 budget)
{
	for (unsigned round = 0; round < 100 && minimal_pmi.budget > budget; round++)
		run_events(EVENT_CYCLES, SAMPLING_PERIOD / 32, 0, false);
	u64 entered = minimal_pmi.entered;

	return minimal_pmi.budget == budget ? entered : 0;
}

/* An SMI or the host takes ticks without cycles, so the stretch with the most cycles was disturbed least. */
static s64 ticks_in_a_period(struct trial *t)
{
	const s64 scale = 1 << 24;
	s64 most = 0;

	for (unsigned i = 0; i < 5; i++) {
		s64 cycles = measure_cycles_in(t, (u64)scale);

		most = MAX(most, cycles);
	}
	return most ? divide_rounded(SAMPLING_PERIOD * scale, most) : 0;
}

static unsigned sample_missing_time(struct trial *t, struct pmu_counter *counter, s64 period)
{
	struct sampler sampler;
	unsigned count = 0, misses = 0;

	start_minimal(&sampler, counter, EVENT_CYCLES, SAMPLING_PERIOD);
	for (u64 started = ticks_now(); period && timing_goes_on(started, count, metric_samples());) {
		trial_progress(t);
		restart(counter, SAMPLING_PERIOD, 2);
		u64 first = next_entry(1), second = first ? next_entry(0) : 0;

		pmu_stop(counter);
		if (second) {
			samples[ROUND_TRIP][count++] = (s64)(second - first) - period;
			misses = 0;
		} else if (!try_again(t, &misses)) {
			break;
		}
	}
	sampler_detach(&sampler);
	return count;
}

/* A core that is throttled for a while stretches the period itself. That shows as a median far above the least. */
static void report_missing_time(struct trial *t, struct pmu_counter *counter)
{
	s64 period = ticks_in_a_period(t), *sorted = samples[ROUND_TRIP];
	unsigned count, tries = 0;
	bool stretched;

	do {
		count = sample_missing_time(t, counter, period);
		s64 median = count ? stats_median(sorted, count) : 0;

		stretched = count && median - sorted[0] > period / STRETCH_PARTS;
	} while (stretched && try_again(t, &tries));
	timing_report(t, "missing-time", sorted, count, 1);
}

static void report_parts(struct trial *t, unsigned count)
{
	static const char *const names[] = {"round-trip", "entry", "handler", "return"};

	for (unsigned part = 0; part < ARRAY_SIZE(names); part++)
		timing_report(t, names[part], samples[part], count, 1);
}

/* The counter counts cycles where the PMU can, for the reason in harness/pricing.h. */
static void interrupt_cost(struct trial *t)
{
	enum event_id event = counters_able(t->pmu, EVENT_CYCLES, PMU_SAMPLES) ? EVENT_CYCLES : EVENT_INSTRUCTIONS;
	struct pmu_counter *counter = trial_counter(t, event, PMU_SAMPLES);
	unsigned count = counter ? time_round_trips(t, counter, event) : 0;

	report_parts(t, count);
	if (!count || event != EVENT_CYCLES)
		return;
	report_missing_time(t, counter);
	counter = first_able(t->pmu, EVENT_INSTRUCTIONS, PMU_SAMPLES);
	if (counter)
		timing_report(t, "round-trip" ON_INSTRUCTIONS, samples[ROUND_TRIP],
			      time_round_trips(t, counter, EVENT_INSTRUCTIONS), 1);
}

EXPERIMENT("cost.interrupt", interrupt_cost, "An overflow interrupt: entry, handler and return", .needs = PMU_SAMPLES,
	   .meaning = "An overflow raises no interrupt, or a storm, so there is nothing to price. perf record does not "
		      "work.");
