/*
 * count.cycles: cycles go to a counter for just as long as it runs. An emulator works them out from a clock, and must
 * settle them at every write that changes who counts. On each counter of cycles, with no read in between:
 *
 * 1. Open each gate for one loop, with a far longer loop before and after. Expect the cycles of about one loop.
 * 2. Run a loop, and then rewrite each register and each other counter in turn. Expect that loop's cycles to be kept.
 *
 * Sources: Microwatt's pmu.vhdl; the callers of pmu_update_cycles() in QEMU's target/ppc/power8-pmu.c.
 */
#include "experiments/power/bypass.h"

/* The loops behind a shut gate are far longer than the core's other threads can make the open one. */
#define SHUT_LOOPS (2 * SIBLING_SLOWDOWN)

/* This stands in for a gate where a register is only rewritten. */
#define REWRITE(name_, number_) (&(struct pmu_gate){.name = (name_), .number = (number_)})

static s64 cycles_with(struct trial *t, struct pmu_counter *counter, const struct pmu_gate *gate)
{
	u64 mmcr0 = bypass_select(t, counter, EVENT_CYCLES);
	unsigned long passes = bypass_passes(), shut_passes = gate->mask ? SHUT_LOOPS * passes : 0;
	u64 open = bypass_shut_gate(gate, mmcr0), shut = gate_shutting(gate, open).value;

	workload_run(&workload_loop, shut_passes);
	register_write(gate->number, open);
	workload_run(&workload_loop, passes);
	register_write(gate->number, shut);
	workload_run(&workload_loop, shut_passes);
	register_write(SPR_MMCR0, (gate->number == SPR_MMCR0 ? shut : mmcr0) | MMCR0_FC);
	return (s64)pmu_read(counter);
}

static void check_write(struct trial *t, struct pmu_counter *counter, const struct pmu_gate *gate, s64 usual)
{
	s64 least = usual / SIBLING_SLOWDOWN + 1, most = usual * SIBLING_SLOWDOWN, cycles = 0;

	for (unsigned run = 0; run < BYPASS_TRIES && (cycles < least || cycles > most); run++)
		cycles = cycles_with(t, counter, gate);
	trial_case(t, .counter = counter, .access = gate->name);
	check_between(t, gate->mask ? "gated" : "kept", cycles, least, most);
}

static void cycles(struct trial *t)
{
	for_each_in_set(t->pmu, counter,
			t->pmu->events[EVENT_CYCLES].counters & pmu_counters_with(t->pmu, PMU_FREEZABLE)) {
		s64 usual = INT64_MAX;

		for (unsigned run = 0; run < BYPASS_TRIES; run++) {
			s64 gain = bypass_gain(counter, bypass_select(t, counter, EVENT_CYCLES), false);

			usual = MIN(usual, gain);
		}
		for (const struct pmu_gate *gate = counter->gates; gate->name; gate++)
			check_write(t, counter, gate, usual);
		for_each_register(t->pmu, reg)
			check_write(t, counter, REWRITE(reg->name, reg->number), usual);
		for_each_in_set(t->pmu, other, pmu_counters_with(t->pmu, PMU_WRITABLE) & ~counter_bit(counter))
			check_write(t, counter, REWRITE(other->name, SPR_PMC(other->slot)), usual);
	}
}

EXPERIMENT("count.cycles", cycles, "Cycles are settled at every write to the monitor", .needs = PMU_FREEZABLE,
	   .bears = BEARS_COUNTING,
	   .meaning = "A write to the monitor loses cycles, or adds those from while a counter was stopped. perf's "
		      "cycles are wrong whenever it reschedules its events.");
