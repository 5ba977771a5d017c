/* The shim's loop: enter the guest for as long as the model allows, account for the run, handle the exit. */
#include "sim/arm64/shim/shim.h"

/* No counter can then overflow twice in a run. */
#define LONGEST_RUN BIT(30)
#define INSTRUCTION_SIZE 4

#define SYNDROME_REGISTER ((u32)ARM_REGISTER(3, 7, 15, 15, 7))
#define SYNDROME_READS 1
#define SYNDROME_UNDEFINED BIT(25)
#define FAULT_IS_PERMISSION(syndrome) (bit_field(syndrome, 5, 2) == 3)

#define VECTOR_FROM_EL1H 0x200
#define VECTOR_FROM_EL0 0x400

static void raise_exception(struct world *world, u64 syndrome)
{
	u64 vector = !world_level(world) ? VECTOR_FROM_EL0 : world->pstate & 1 ? VECTOR_FROM_EL1H : 0;

	WRITE(esr_el1, syndrome);
	WRITE(elr_el1, world->pc);
	WRITE(spsr_el1, world->pstate);
	world->pc = READ(vbar_el1) + vector;
	world->pstate = PSTATE_EL1H | PSTATE_DAIF;
}

static void retire(struct vcpu *vcpu)
{
	arm_run(&vcpu->pmu, &(struct arm_work){.instructions = 1});
}

static void handle_register(struct vcpu *vcpu)
{
	struct world *world = &vcpu->world;
	u64 general = bit_field(world->syndrome, 9, 5);
	struct access access = {world->syndrome & SYNDROME_REGISTER, !(world->syndrome & SYNDROME_READS),
				general == ZERO_REGISTER ? 0 : world->x[general]};
	enum arm_outcome outcome = access.writes ? arm_write(&vcpu->pmu, access.number, access.value)
						 : arm_read(&vcpu->pmu, access.number, &access.value);

	if (outcome == ARM_UNDEFINED &&
	    (gic_access(vcpu, &access) || timers_access(vcpu, &access) || identity_access(&access))) {
		retire(vcpu);
	} else if (outcome != ARM_DONE) {
		raise_exception(world, outcome == ARM_DENIED ? world->syndrome : SYNDROME_UNDEFINED);
		return;
	}
	if (!access.writes && general != ZERO_REGISTER)
		world->x[general] = access.value;
	world->pc += INSTRUCTION_SIZE;
}

/* QEMU does not migrate EL2's timer, so the alarm must be set again. */
static void notice_migration(struct world *world)
{
	static u32 arrivals = 1;

	if (arrivals == plugin_page->arrivals)
		return;
	arrivals = plugin_page->arrivals;
	world_cancel_alarm(world);
	for_each_vcpu(vcpu)
		arm_migrated(&vcpu->pmu);
}

static void handle_exit(struct vcpu *vcpu)
{
	struct world *world = &vcpu->world;

	switch (world_exit(world)) {
	case EXIT_ALARM:
		break;
	case EXIT_REGISTER:
		handle_register(vcpu);
		break;
	case EXIT_FETCH:
		if (!FAULT_IS_PERMISSION(world->syndrome))
			fail("the guest jumped to %#llx, which is no memory of its own", world->pc);
		break;
	case EXIT_DATA:
		memory_forward_store(vcpu);
		retire(vcpu);
		world->pc += INSTRUCTION_SIZE;
		break;
	case EXIT_WFI:
		world->pc += INSTRUCTION_SIZE;
		vcpu->activity = WAITING;
		vcpu->rested_until = machine.clock;
		break;
	case EXIT_SMC:
		world->pc += INSTRUCTION_SIZE;
		__attribute__((fallthrough));
	case EXIT_HVC:
		firmware_call(vcpu);
		break;
	default:
		fail("the guest took an exit at %#llx with the unknown syndrome %#llx", world->pc, world->syndrome);
	}
}

/* A trapped access is retired by whoever carries it out. */
static void account(struct vcpu *vcpu, u64 instructions)
{
	const u64 *tallies = plugin_page->tallies;

	arm_run(&vcpu->pmu,
		&(struct arm_work){
			.instructions = instructions - (world_exit(&vcpu->world) == EXIT_REGISTER),
			.immediate_branches = tallies[TALLY_IMMEDIATE_BRANCHES],
			.indirect_branches = tallies[TALLY_INDIRECT_BRANCHES],
			.barriers = tallies[TALLY_BARRIERS],
			.exception_returns = tallies[TALLY_EXCEPTION_RETURNS],
			.exceptions = {tallies[TALLY_EXCEPTIONS_FROM_EL0], tallies[TALLY_EXCEPTIONS_FROM_EL1]},
			.mispredictions = tallies[TALLY_MISPREDICTIONS],
			.accesses = tallies[TALLY_ACCESSES],
			.refills = tallies[TALLY_REFILLS],
		});
	vcpu->spun = tallies[TALLY_YIELDS];
	statistics.exits++;
	statistics.instructions += instructions;
}

/* An interrupt has a cost only if the guest takes it at once. If not, that time passes while it is held off. */
static void update_line(struct vcpu *vcpu)
{
	while (arm_interrupts(&vcpu->pmu) != vcpu->line) {
		gic_set_pmu_line(vcpu, !vcpu->line);
		if (!vcpu->line || vcpu->world.pstate & PSTATE_I)
			continue;
		world_cancel_alarm(&vcpu->world);
		if (gic_has_guest_interrupt())
			arm_deliver(&vcpu->pmu);
	}
}

/* Moving the fence is slow, so one that is no longer needed stays until the guest runs into it. */
static void watch_as_needed(struct vcpu *vcpu)
{
	const struct arm_pmu *pmu = &vcpu->pmu;

	if (vcpu->fence != pmu->level && (pmu->needs_levels || vcpu->fence != FENCE_NONE))
		memory_set_fence(vcpu, pmu->needs_levels ? pmu->level : FENCE_NONE);
	plugin_page->wants_detail = pmu->needs_detail;
	if (!pmu->needs_detail)
		return;
	plugin_page->vectors = READ(vbar_el1);
	if (!plugin_page->detailed)
		plugin_update();
}

void run_guest(struct vcpu *vcpu)
{
	struct world *world = &vcpu->world;

	for (;;) {
		notice_migration(world);
		schedule_await_turn(vcpu);
		vcpu->pmu.level = world_level(world);
		update_line(vcpu);
		watch_as_needed(vcpu);

		u64 model = arm_budget(&vcpu->pmu), timer = timers_update_physical(vcpu), turn = schedule_budget(vcpu);
		u64 budget = MIN(MIN(model, timer), MIN(turn, LONGEST_RUN));
		u64 instructions = world_run(world, machine.clock, budget);

		if (instructions > budget)
			fail("the guest ran %llu instructions where %llu were allowed, so counts can no longer be "
			     "trusted",
			     instructions, budget);
		account(vcpu, instructions);
		vcpu->pmu.level = world_level(world);
		handle_exit(vcpu);
	}
}
