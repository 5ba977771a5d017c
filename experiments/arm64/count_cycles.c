/*
 * What only the cycle counter does.
 *
 * count.divider counts a loop with PMCR.D set and LC clear, and expects a 64th of its cycles. It warns unless LC then
 * overrides D.
 *
 * count.wfi runs the cycle counter beside an event counter of cycles, across a loop and across a halt. It reports
 * whether they run in wfi, where cores differ, and warns if the two disagree.
 *
 * Sources: Linux 6.12, linux/perf/arm_pmuv3.h; QEMU 10, pmccntr_clockdiv_enabled(); pull request 383 of NVIDIA's
 * kernel.
 */
#include "experiments/arm64/raw.h"

#include "harness/measure.h"
#include "kernel/time.h"

#define PASSES 50000
#define DIVISOR 64
/* A core may change its pace between two runs of a loop, but by less than this factor. */
#define PACE_FACTOR 4
#define HALT_MICROSECONDS 5000

static s64 cycles_with(struct trial *t, const struct pmu_counter *counter, u64 set, u64 cleared)
{
	raw_pmcr(t, set, cleared);
	return measure_one(t, counter, &workload_loop, PASSES, false);
}

static void divider(struct trial *t)
{
	struct pmu_counter *counter = trial_counter(t, EVENT_CYCLES, PMU_FIXED);

	if (!counter || !raw_owns_pmcr(t))
		return;
	if (!raw_pmcr_has(t, PMCR_D)) {
		trial_skip(t, "a core without AArch32 has no divider");
		return;
	}
	check_advise(t, "lc-overrides", "PMCR.D divides even with LC set. Linux never sets D.");
	pmu_configure(counter, pmu_setting_for(EVENT_CYCLES));
	s64 whole = cycles_with(t, counter, 0, PMCR_LC);

	trial_case(t, .counter = counter);
	if (!check_at_least(t, "advances", whole, PASSES / PACE_FACTOR))
		return;
	check_between(t, "divides", cycles_with(t, counter, PMCR_D, PMCR_LC), whole / DIVISOR / PACE_FACTOR,
		      whole / DIVISOR * PACE_FACTOR);
	check_at_least(t, "lc-overrides", cycles_with(t, counter, PMCR_D, 0), whole / PACE_FACTOR);
}

/* Counts both over a loop or a halt, and returns whether they agree. */
static bool count_both(struct pmu_counter *const pair[2], bool halts, s64 counts[2], s64 *margin)
{
	for (unsigned i = 0; i < 2; i++)
		pmu_write(pair[i], 0);
	pmu_run(counter_bit(pair[0]) | counter_bit(pair[1]));
	if (halts)
		halt_for(HALT_MICROSECONDS);
	workload_run(&workload_loop, PASSES);
	pmu_run(0);
	for (unsigned i = 0; i < 2; i++)
		counts[i] = (s64)pmu_read(pair[i]);
	*margin = counts[1] / CLOCKS_AGREE_PARTS + CLOCK_STEP_MOST;
	return counts[0] >= counts[1] - *margin && counts[0] <= counts[1] + *margin;
}

static void in_wfi(struct trial *t)
{
	struct pmu_counter *const pair[2] = {trial_counter(t, EVENT_CYCLES, PMU_FIXED),
					     trial_counter(t, EVENT_CYCLES, PMU_GENERAL)};
	s64 counts[2], margin;

	if (!pair[0] || !pair[1])
		return;
	check_advise(t, "agree",
		     "The cycle counter and event 0x11 differ, so perf's cycles depend on which counter it gets.");
	for (unsigned i = 0; i < 2; i++)
		pmu_configure(pair[i], pmu_setting_for(EVENT_CYCLES));
	for (unsigned halts = 0; halts < 2; halts++) {
		for (unsigned tries = 0; !count_both(pair, halts, counts, &margin) && try_again(t, &tries);)
			continue;
		trial_case(t, .counter = pair[0], .workload = halts ? "a halt" : "a loop");
		check_between(t, "agree", counts[0], counts[1] - margin, counts[1] + margin);
	}
	release_all(t, counter_bit(pair[0]) | counter_bit(pair[1]));
	s64 awake = measure_cycles_in(t, ticks_in_microseconds(HALT_MICROSECONDS));

	trial_fact(t, "in-wfi", "the cycle counter %s, and event 0x11 %s", counts[0] > awake / 2 ? "runs" : "stops",
		   counts[1] > awake / 2 ? "runs" : "stops");
}

EXPERIMENT("count.divider", divider, "PMCR.D divides the cycle counter by 64", .needs = PMU_FIXED,
	   .meaning = "PMCR.D reads back, but does not divide. Software that sets it reads 64 times too many cycles.");
EXPERIMENT("count.wfi", in_wfi, "The cycle counter and the cycles event agree, across a halt too",
	   .needs = PMU_FIXED | PMU_GENERAL);
