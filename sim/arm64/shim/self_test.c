/* Measures what entering and leaving the guest add on this QEMU, and checks all that exact counts rest on. */
#include "sim/arm64/shim/shim.h"

#define AMPLE 1000
#define SHORT_RUNS 16
#define LONG_RUN 100001
/* GICD_ICPENDR1, to which a write of 0 does nothing. */
#define HARMLESS_REGISTER (GIC_DISTRIBUTOR + 0x284)

extern const char probe_clock[], probe_loop[], probe_read[], probe_store[], probe_wait[], probe_descend[];

static u64 run_probe(struct world *world, const char *probe, u64 budget)
{
	world->x[0] = 0;
	world->x[1] = HARMLESS_REGISTER;
	world->pc = (uintptr_t)probe;
	world->pstate = PSTATE_EL1H | PSTATE_DAIF;
	world_cancel_alarm(world);
	return world_run(world, AMPLE, budget);
}

static void expect(const char *what, u64 seen, u64 expected)
{
	if (seen != expected)
		fail("its self-test failed on this QEMU: %s gave %llu, not %llu", what, seen, expected);
}

static void expect_exit(struct world *world, const char *what, const char *probe, enum exit_class exit,
			u64 instructions)
{
	expect(what, run_probe(world, probe, AMPLE), instructions);
	expect(what, world_exit(world), exit);
}

static void check_loop(struct world *world, u64 budget)
{
	expect("a run's length", run_probe(world, probe_loop, budget), budget);
	expect("a loop's passes", world->x[0], (budget + 1) / 2);
	expect("the plugin's count of branches", plugin_page->tallies[TALLY_IMMEDIATE_BRANCHES], budget / 2);
}

void self_test(struct vcpu *vcpu)
{
	struct world *world = &vcpu->world;

	world_habits.overhead = run_probe(world, probe_clock, AMPLE) - 2;
	world_habits.clock_lead = world->x[0] - AMPLE;
	world_habits.alarm_lead = AMPLE - run_probe(world, probe_loop, AMPLE);
	world_habits.counts_whole_block = run_probe(world, probe_read, AMPLE) > 1;

	for (u64 budget = 1; budget <= SHORT_RUNS; budget++)
		check_loop(world, budget);
	check_loop(world, LONG_RUN);
	expect_exit(world, "a call", probe_clock, EXIT_HVC, 2);
	expect("the guest's clock", world->x[0], AMPLE);
	expect_exit(world, "a trapped read", probe_read, EXIT_REGISTER, 1);
	expect_exit(world, "a store to the GIC", probe_store, EXIT_DATA, 1);
	expect_exit(world, "WFI", probe_wait, EXIT_WFI, 1);
	memory_set_fence(vcpu, FENCE_EL1);
	expect_exit(world, "a return to EL0", probe_descend, EXIT_FETCH, 4);
}
