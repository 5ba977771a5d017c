/*
 * overflow.skid: how many instructions retire between an overflow and its interrupt.
 *
 * 1. Load a counter of instructions with a period, and run a loop that counts its passes in a register.
 * 2. From that register and the interrupted address, work out how many instructions had retired, and subtract the
 *    period.
 * 3. Report the distribution. Fail if no interrupt lands in the loop, or if the median comes before the overflow.
 *
 * A sample without a precise mode may have any skid (Linux's tools/perf/Documentation/perf-list.txt), so the size is a
 * figure and no check.
 */
#include "harness/bounds.h"
#include "harness/experiment.h"
#include "harness/setup.h"
#include "harness/shot.h"

static bool retired_at_interrupt(struct pmu_counter *counter, u64 period, u64 allowance, u64 *retired)
{
	unsigned long passes = passes_for(EVENT_INSTRUCTIONS, period + allowance);
	struct sampler sampler = {.limit = 1};

	sampler_begin(&sampler, counter, EVENT_INSTRUCTIONS, period);
	workload_run_counted(&workload_loop, passes, counter_bit(counter), false);
	await_overflows(&sampler, counter, 1);
	sampler_detach(&sampler);
	return sampler.interrupts && workload_loop_progress(&sampler.first, passes, retired);
}

static void skid(struct trial *t)
{
	static s64 samples[SAMPLES_MAX];
	struct pmu_counter *counter = trial_counter(t, EVENT_INSTRUCTIONS, PMU_SAMPLES);
	u64 allowance = SKID_ALLOWANCE, retired;
	unsigned count = 0, misses = 0;

	if (!counter)
		return;
	configure_event(counter, EVENT_INSTRUCTIONS, RING_ALL);
	s64 before_workload = measure_overhead(t, counter, false) - window_lead_out;

	while (count < metric_samples()) {
		/* Odd and even periods make each of the loop's two instructions overflow, where the core takes both. */
		u64 period = 4096 + count % 16 * MAX(t->pmu->period_step, 1);

		trial_progress(t);
		if (retired_at_interrupt(counter, period, allowance, &retired)) {
			samples[count++] = (s64)(retired - period) + before_workload;
			misses = 0;
		} else if (try_again(t, &misses)) {
			allowance = MIN(4 * allowance, 100 * SKID_ALLOWANCE);
		} else {
			break;
		}
	}
	if (!check_at_least(t, "interrupts-in-workload", count, 1))
		return;
	/* An SMI makes a few samples early, so we judge the median. */
	check_at_least(t, "median-not-early", metric_report(t, "skid", "instructions", samples, count), SKID_LEAST);
}

EXPERIMENT("overflow.skid", skid, "Instructions retired between an overflow and its interrupt", .needs = PMU_SAMPLES,
	   .bears = BEARS_SAMPLING,
	   .meaning = "Interrupts come before the overflow, or not while the workload runs. perf's samples point at "
		      "the wrong code.");
