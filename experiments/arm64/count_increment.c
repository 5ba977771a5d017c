/*
 * The two events that the PMU makes itself.
 *
 * count.increment writes PMSWINC, on each event counter:
 * 1. Expect one event for each write that names the counter, while its event is SW_INCR, and none otherwise.
 * 2. Expect none with PMCR.E clear, or its own enable. Warn of one from a ring that its filter leaves out.
 * 3. Expect it to wrap, and to set its flag just then.
 *
 * count.chain sets each odd counter to CHAIN, with PMCR.LP clear. It overflows the even one below twice, by software
 * increments and by a loop, and expects one event for each overflow. Then it overflows the odd one too.
 *
 * Sources: test_sw_incr(), test_chained_sw_incr() and test_chained_counters() in kvm-unit-tests' arm/pmu.c; Linux
 * commit 3837407c1aa1, and its kvm_pmu_counter_increment().
 */
#include "experiments/arm64/raw.h"

#include "harness/arm64/workloads.h"

#define INCREMENTS 10
#define SHORT_BY 5

static s64 gain_by(const struct pmu_counter *counter, u64 code, unsigned rings, u64 named)
{
	raw_set_up(counter, code, rings, 0);
	for (unsigned i = 0; i < INCREMENTS; i++)
		register_write(PMSWINC, named);
	return (s64)pmu_read(counter);
}

static void check_gates(struct trial *t, const struct pmu_counter *counter)
{
	u64 bit = counter->status_bit;

	trial_case(t, .counter = counter, .access = "enable");
	check_equal(t, "stopped", gain_by(counter, ARM_SW_INCR, RING_ALL, bit), 0);
	register_write(PMCNTENSET, bit);
	raw_pmcr(t, 0, PMCR_E);
	trial_case(t, .counter = counter, .access = "pmcr");
	check_equal(t, "stopped", gain_by(counter, ARM_SW_INCR, RING_ALL, bit), 0);
	raw_pmcr(t, 0, 0);
	trial_case(t, .counter = counter, .access = "filter");
	check_equal(t, "filtered", gain_by(counter, ARM_SW_INCR, RING_USER, bit), 0);
}

static void increment(struct trial *t)
{
	if (!raw_owns_pmcr(t))
		return;
	check_advise(t, "filtered", "Software increments ignore the filter, so perf's :u and :k both count them all.");
	for_each_counter(t, counter, PMU_GENERAL) {
		u64 bit = counter->status_bit;

		check_gates(t, counter);
		trial_case(t, .counter = counter);
		check_equal(t, "counts", gain_by(counter, ARM_SW_INCR, RING_KERNEL, bit), INCREMENTS);
		check_equal(t, "only-if-named", gain_by(counter, ARM_SW_INCR, RING_ALL, low_bits(CYCLE_BIT) & ~bit), 0);
		/* With no counter overflowing below it, CHAIN is an event that never comes. */
		check_equal(t, "only-its-event", gain_by(counter, ARM_CHAIN, RING_ALL, bit), 0);
		raw_set_up(counter, ARM_SW_INCR, RING_ALL, -2ULL);
		register_write(PMSWINC, bit);
		check_equal(t, "no-early-flag", status_shows(counter), 0);
		register_write(PMSWINC, bit);
		check_equal(t, "flag", status_shows(counter), 1);
		check_bits(t, "wraps", pmu_read(counter), 0);
		register_write(PMCNTENCLR, bit);
		register_write(PMOVSCLR, bit);
	}
}

static void overflow_low(const struct pmu_counter *low, u64 code)
{
	u64 both = 3 * low->status_bit;

	raw_set_up(low, code, RING_ALL, BIT(32) - SHORT_BY);
	workload_run_gated(code == ARM_SW_INCR ? &workload_increment : &workload_loop,
			   code == ARM_SW_INCR ? INCREMENTS : SKID_ALLOWANCE, (struct register_write){PMCNTENSET, both},
			   (struct register_write){PMCNTENCLR, both}, false);
}

static u64 chained(const struct pmu_counter *high, u64 code, u64 from, unsigned overflows)
{
	raw_set_up(high, ARM_CHAIN, RING_ALL, from);
	while (overflows--)
		overflow_low(high - 1, code);
	return pmu_read(high);
}

static void check_chain(struct trial *t, const struct pmu_counter *high, u64 code, const char *event)
{
	unsigned tries = 0;
	u64 carried;

	trial_case(t, .counter = high, .event = event);
	while ((carried = chained(high, code, 0, 2)) != 2 && try_again(t, &tries))
		continue;
	if (!check_equal(t, "carries", (s64)carried, 2))
		return;
	check_equal(t, "no-early-flag", status_shows(high), 0);
	while ((u32)(carried = chained(high, code, low_bits(32), 1)) && try_again(t, &tries))
		continue;
	check_bits(t, "wraps", (u32)carried, 0);
	check_equal(t, "flag", status_shows(high), 1);
}

static void chain(struct trial *t)
{
	counter_set odd = pmu_raw_event(ARM_CHAIN, 0).counters;
	enum event_id event;

	if (!raw_owns_pmcr(t))
		return;
	raw_pmcr(t, 0, PMCR_LP);
	if (!odd) {
		trial_skip(t, "it takes two event counters");
	} else if (!pmuv3_advertises(ARM_CHAIN)) {
		trial_skip(t, "CHAIN is not advertised%s",
			   chained(pmu_first(t->pmu, odd), ARM_SW_INCR, 0, 1) ? ", though it counts" : "");
		odd = 0;
	}
	for_each_in_set(t->pmu, high, odd) {
		check_chain(t, high, ARM_SW_INCR, "sw_incr");
		if (steady_event(high - 1, &event))
			check_chain(t, high, t->pmu->events[event].code, event_name(event));
	}
	pmu_acknowledge(pmu_counters_with(t->pmu, 0));
}

EXPERIMENT("count.increment", increment, "Software increments count, obey each gate, and overflow",
	   .needs = PMU_GENERAL | PMU_SAMPLES, .bears = BEARS_COUNTING,
	   .meaning = "Writes to PMSWINC_EL0 are miscounted, so software's own events are wrong.");
EXPERIMENT("count.chain", chain, "An odd counter on CHAIN counts its neighbour's overflows",
	   .needs = PMU_GENERAL | PMU_SAMPLES, .bears = BEARS_COUNTING,
	   .meaning = "A chained pair loses its carry. perf's 64-bit events are wrong by multiples of 2^32.");
