/*
 * PMCR.LC and PMCR.LP move the overflow of a 64-bit counter between bit 32 and bit 64. Neither shortens the counter.
 *
 * overflow.lengths, on each such counter and with each state of the two bits:
 * 1. Count across 2^32, across 2^33 and across 2^64. Expect the carry to be kept once the counter has stopped.
 * 2. Expect a flag and an interrupt at each with the counter's own bit clear, and with it set only at 2^64.
 * 3. Start the cycle counter below 2^31 with LC clear, leave it alone until it has passed 2^32, and expect its flag.
 *
 * Step 3 halts, and so needs cycles that run in wfi. overflow.half-range makes that step alone, and spins.
 *
 * Sources: test_overflow_interrupt() in kvm-unit-tests' arm/pmu.c; Linux commit 58ff6569bc6e, and its KVM's
 * kvm_pmc_has_64bit_overflow().
 */
#include "experiments/arm64/raw.h"

#include "harness/measure.h"
#include "kernel/time.h"

#define DISTANCE 1000
#define BELOW_HALF (BIT(31) - BIT(24))
#define TRIAL_HALT_MICROSECONDS 1000

struct crossing {
	u64 value;
	bool flagged, interrupted;
};

static struct crossing cross(struct pmu_counter *counter, enum event_id event, u64 boundary)
{
	struct crossing seen;

	raw_set_up(counter, pmu_here()->events[event].code, RING_ALL, boundary - DISTANCE);
	register_write(PMINTENSET, counter->status_bit);
	interrupts_enable(false);
	raw_listen(PMI_VECTOR);
	workload_run_counted(&workload_loop, passes_for(event, DISTANCE + SKID_ALLOWANCE), counter_bit(counter), false);
	seen.value = pmu_read(counter);
	seen.flagged = status_shows(counter);
	interrupts_enable(true);
	seen.interrupted = raw_await();
	pmi_detach();
	register_write(PMINTENCLR, counter->status_bit);
	return seen;
}

static void check_crossing(struct trial *t, struct pmu_counter *counter, enum event_id event, bool is_long,
			   u64 boundary)
{
	bool overflows = !is_long || !boundary;
	struct crossing seen;
	unsigned tries = 0;

	do
		seen = cross(counter, event, boundary);
	while ((seen.flagged != overflows || seen.interrupted != overflows) && case_again(t, &tries));
	trial_case(t, .counter = counter, .event = event_name(event), .workload = is_long ? "long" : "short",
		   VALUE(boundary - 1));
	trial_label(t, "%s across 2^%u, with %s %s", counter->name, boundary ? __builtin_ctzll(boundary) : 64,
		    counter->selector == PMCCFILTR ? "LC" : "LP", is_long ? "set" : "clear");
	check_between(t, "carries", (s64)(seen.value - boundary), 0, (s64)BIT(30));
	check_equal(t, overflows ? "flag" : "no-flag", seen.flagged, overflows);
	check_equal(t, overflows ? "interrupt" : "no-interrupt", seen.interrupted, overflows);
}

/* Returns the microseconds in which the running counter gains over 2^31, in a halt, or 0 if it hardly counts there. */
static u64 halt_for_half_range(const struct pmu_counter *counter)
{
	u64 before = pmu_read(counter);

	halt_for(TRIAL_HALT_MICROSECONDS);
	u64 gained = pmu_read(counter) - before,
	    needed = (BIT(31) + BIT(28)) * TRIAL_HALT_MICROSECONDS / MAX(gained, 1);

	return needed < 3000000 ? needed : 0;
}

static void check_half_range(struct trial *t, const struct pmu_counter *counter, bool spins)
{
	raw_pmcr(t, 0, PMCR_LC);
	raw_set_up(counter, 0, RING_ALL, 0);
	u64 ticks = spins ? (BIT(31) + BIT(29)) * 1024 / (u64)MAX(measure_cycles_in(t, 1024), 1) : 0;

	raw_set_up(counter, 0, RING_ALL, 0);
	register_write(PMCNTENSET, counter->status_bit);
	u64 microseconds = spins ? 0 : halt_for_half_range(counter);

	trial_progress(t);
	raw_set_up(counter, 0, RING_ALL, BELOW_HALF);
	if (microseconds)
		halt_for(microseconds);
	for (u64 start = ticks_now(); ticks_now() - start < MIN(ticks, 60 * ticks_per_second); trial_progress(t))
		workload_run(&workload_loop, 1000000);
	register_write(PMCNTENCLR, counter->status_bit);
	trial_case(t, .counter = counter, .workload = "short");
	trial_label(t, "%s from below 2^31 past 2^32, with LC clear", counter->name);
	if (pmu_read(counter) >> 32)
		check_equal(t, "half-range", status_shows(counter), 1);
	else
		trial_fact(t, "half-range", "not tested: %s",
			   spins ? "the counter did not get that far"
				 : "cycles stop in wfi; overflow.half-range spins for 2^31 of them");
}

static void lengths(struct trial *t)
{
	static const u64 boundaries[] = {BIT(32), BIT(33), 0}, states[] = {0, PMCR_LC, PMCR_LP, PMCR_LC | PMCR_LP};
	enum event_id event;

	if (!raw_owns_pmcr(t))
		return;
	for_each_counter(t, counter, PMU_SAMPLES) {
		u64 own = counter->selector == PMCCFILTR ? PMCR_LC : counter->features & PMU_GENERAL ? PMCR_LP : 0;

		if (counter->width < 64 || !steady_event(counter, &event))
			continue;
		for (unsigned i = 0; i < ARRAY_SIZE(states); i++) {
			if (!raw_pmcr_has(t, states[i]))
				continue;
			raw_pmcr(t, 0, states[i]);
			for (unsigned j = 0; j < ARRAY_SIZE(boundaries); j++)
				check_crossing(t, counter, event, !(states[i] & own), boundaries[j]);
		}
	}
	if (raw_pmcr_has(t, PMCR_LC))
		check_half_range(t, t->pmu->counters, false);
}

static void half_range(struct trial *t)
{
	if (!raw_pmcr_has(t, PMCR_LC))
		trial_skip(t, "on a core without AArch32, PMCR.LC is always set");
	else if (raw_owns_pmcr(t))
		check_half_range(t, t->pmu->counters, true);
}

#define MEANING                                                                                                        \
	"A counter does not overflow where PMCR.LC or LP says, or loses its upper half. Software that samples with "   \
	"32-bit overflow gets no samples, or wrong totals."

EXPERIMENT("overflow.lengths", lengths, "Each counter overflows at bit 32 or 64, as PMCR.LC and LP say",
	   .needs = PMU_SAMPLES, .bears = BEARS_SAMPLING, .meaning = MEANING);
OPT_IN_EXPERIMENT("overflow.half-range", half_range, "The cycle counter overflows after 2^31 cycles without a look",
		  .needs = PMU_SAMPLES, .bears = BEARS_SAMPLING, .meaning = MEANING);
