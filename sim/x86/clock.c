/* Turns what the guest did into steps. Instructions, core cycles and TSC ticks are three clocks. */
#include "sim/x86/machine.h"

/* Returns amount * multiplier / divisor, and carries the remainder to the next call. */
static u64 convert(u64 amount, u64 multiplier, u64 divisor, u64 *spare)
{
	u64 scaled = amount * multiplier + *spare;

	*spare = scaled % divisor;
	return scaled / divisor;
}

static u64 cycles_in(struct sim_cpu *cpu, u64 ticks)
{
	return convert(ticks, cpu->cycles_per_mille, PER_MILLE, &cpu->spare_cycles);
}

static void stay_awake(struct step *step, u64 ticks, u64 cycles)
{
	step->ticks = ticks;
	step->events[EVENT_REFERENCE_CYCLES] = ticks;
	step->events[EVENT_CYCLES] = cycles;
	step->events[EVENT_CLOCKS] = cycles;
	step->events[EVENT_SLOTS] = cycles * SLOTS_PER_CYCLE;
}

void spend_ticks(struct sim_cpu *cpu, struct step *step, u64 ticks)
{
	u64 cycles = cycles_in(cpu, ticks);

	stay_awake(step, ticks, MAX(cycles, step->retired));
}

void retire_trapped(struct sim_cpu *cpu, enum step_kind kind, u64 cost)
{
	struct step step = {.kind = kind, .ring = cpu->ring, .retired = 1};

	step.events[EVENT_INSTRUCTIONS] = 1;
	spend_ticks(cpu, &step, cost);
	take_step(cpu, &step);
}

void sim_set_ring(struct sim_cpu *cpu, unsigned ring)
{
	cpu->ring = ring;
}

void sim_set_svm_mode(struct sim_cpu *cpu, enum sim_svm_mode mode)
{
	cpu->svm_mode = mode;
	reprogram(cpu);
}

/* AMD's parts count VMRUN as an instruction and a branch of the guest (kvm-unit-tests, x86/pmu.c). */
void sim_vmrun(struct sim_cpu *cpu, u64 next_address)
{
	sim_set_svm_mode(cpu, SIM_SVM_GUEST);
	sim_run(cpu, &(struct sim_work){.instructions = 1, .branches = 1, .far_transfers = 1}, next_address);
}

void sim_run(struct sim_cpu *cpu, const struct sim_work *work, u64 next_address)
{
	u64 passes = work->instructions + work->extra_passes;

	cpu->next_address = next_address;
	if (!passes)
		return;

	u64 cycles = (passes + cpu->instructions_per_cycle - 1) / cpu->instructions_per_cycle;
	struct step step = {
		.kind = STEP_RUN,
		.ring = cpu->ring,
		.retired = work->instructions,
		.events[EVENT_INSTRUCTIONS] = work->instructions,
		.events[EVENT_BRANCHES] = work->branches,
		.events[EVENT_CONDITIONAL_BRANCHES] = work->conditional,
		.events[EVENT_FAR_TRANSFERS] = work->far_transfers,
		.events[EVENT_MISPREDICTS] = work->mispredicts,
		.events[EVENT_DATA_ACCESSES] = work->data_accesses,
		.events[EVENT_CACHE_MISSES] = work->cache_misses,
		.events[EVENT_LOCKED] = work->locked,
	};

	stay_awake(&step, convert(cycles, PER_MILLE, cpu->cycles_per_mille, &cpu->spare_ticks), cycles);
	take_step(cpu, &step);
}

void sim_halt(struct sim_cpu *cpu, u64 ticks)
{
	struct step step = {.kind = STEP_HALT, .ring = 0, .ticks = ticks};

	step.events[EVENT_CLOCKS] = cycles_in(cpu, ticks);
	take_step(cpu, &step);
}

void sim_interrupt(struct sim_cpu *cpu)
{
	struct step step = {.kind = STEP_INTERRUPT, .ring = cpu->ring, .events[EVENT_INTERRUPTS] = 1};

	take_step(cpu, &step);
}

bool sim_pmi_accepted(struct sim_cpu *cpu)
{
	struct step step = {.kind = STEP_DELIVERY, .ring = cpu->ring};

	spend_ticks(cpu, &step, cpu->machine->costs.pmi);
	take_step(cpu, &step);
	return cpu->pmi_masks_lvt;
}

u64 sim_rdtsc(struct sim_cpu *cpu, u64 tsc)
{
	for (const struct layer *const *layer = cpu->layers; *layer; layer++)
		if ((*layer)->rdtsc)
			tsc = (*layer)->rdtsc(cpu, tsc);
	sim_run(cpu, &(struct sim_work){.instructions = 1}, cpu->next_address);
	return tsc;
}

u64 sim_clock(const struct sim_cpu *cpu)
{
	return cpu->clock;
}
