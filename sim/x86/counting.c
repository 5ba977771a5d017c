/* Counters count steps, overflow and raise interrupts. */
#include "sim/x86/machine.h"

/* Finding a rare event's overflow exactly would mean single-stepping, so it may come this many instructions late. */
#define INEXACT_SKID 256

static unsigned needs_of(const struct counter_config *config)
{
	unsigned needs = config->rings == ALL_RINGS ? 0 : SIM_NEED_RINGS;

	if (config->event == EVENT_MISPREDICTS)
		needs |= SIM_NEED_MISPREDICTS;
	if (config->event == EVENT_DATA_ACCESSES || config->event == EVENT_CACHE_MISSES)
		needs |= SIM_NEED_CACHE;
	return needs;
}

void reprogram(struct sim_cpu *cpu)
{
	cpu->layers = cpu->machine->plain_layers;
	for (unsigned i = 0; i < cpu->switch_count; i++)
		if (*cpu->switches[i].storage & cpu->switches[i].bits)
			cpu->layers = cpu->machine->layers;
	cpu->counter_needs = 0;
	CALL_LAYERS(cpu, program);
	cpu->running = 0;
	for_each_in_set(index, cpu->present) {
		struct counter *counter = &cpu->counters[index];

		if (counter->config.enabled && counter->config.rings) {
			cpu->running |= BIT(index);
			cpu->counter_needs |= needs_of(&counter->config);
		} else {
			counter->condition_held = false;
		}
	}
}

unsigned sim_needs(const struct sim_cpu *cpu)
{
	return cpu->standing_needs | cpu->counter_needs;
}

void raise_pmi(struct sim_cpu *cpu, u64 skid, bool merges)
{
	if (merges && cpu->pending_pmis)
		return;
	if (!skid)
		cpu->signals |= SIM_SIGNAL_PMI;
	else if (cpu->pending_pmis < MAX_PENDING_PMIS)
		cpu->pmi_countdowns[cpu->pending_pmis++] = skid;
}

static void approach_pmis(struct sim_cpu *cpu, u64 instructions)
{
	unsigned kept = 0;

	for (unsigned i = 0; i < cpu->pending_pmis; i++) {
		if (cpu->pmi_countdowns[i] > instructions)
			cpu->pmi_countdowns[kept++] = cpu->pmi_countdowns[i] - instructions;
		else
			cpu->signals |= SIM_SIGNAL_PMI;
	}
	cpu->pending_pmis = kept;
}

unsigned sim_take_signals(struct sim_cpu *cpu)
{
	unsigned signals = cpu->signals;

	cpu->signals = 0;
	return signals;
}

/* Returns the number of events that a counter can take without wrapping. */
static u64 headroom(const struct counter *counter)
{
	return counter_mask(counter) - counter->value;
}

void add_to_counter(struct sim_cpu *cpu, unsigned index, u64 events)
{
	struct counter *counter = &cpu->counters[index];
	bool wraps = events > headroom(counter);

	counter->value = (counter->value + events) & counter_mask(counter);
	if (!wraps)
		return;

	struct overflow overflow = {
		.counter = index,
		.sets_status = true,
		.interrupts = counter->config.interrupts,
		.skid = cpu->machine->skid,
		.merges = true,
	};

	CALL_LAYERS(cpu, overflow, &overflow);
	if (overflow.sets_status)
		cpu->status |= BIT(index);
	if (overflow.interrupts)
		raise_pmi(cpu, overflow.skid, overflow.merges);
}

/* A step's events are taken to be spread evenly over its cycles. */
static u64 cycles_reaching(u64 threshold, u64 events, u64 cycles)
{
	u64 in_every_cycle = events / cycles;

	if (in_every_cycle >= threshold)
		return cycles;
	return in_every_cycle + 1 == threshold ? events % cycles : 0;
}

static u64 rising_edges(struct counter *counter, u64 true_cycles, u64 cycles)
{
	bool held_before = counter->condition_held;

	counter->condition_held = true_cycles == cycles;
	if (counter->condition_held)
		return !held_before;
	return MIN(true_cycles, cycles - true_cycles);
}

static u64 events_seen(struct counter *counter, const struct step *step)
{
	const struct counter_config *config = &counter->config;
	bool in_ring = config->rings & BIT(step->ring);
	u64 cycles = step->events[EVENT_CYCLES];

	if (!in_ring || step->kind == STEP_HALT)
		counter->condition_held = false;
	if (!in_ring)
		return 0;
	if (!config->threshold && !config->edge)
		return step->events[config->event];
	if (!cycles)
		return 0;

	u64 true_cycles = cycles_reaching(MAX(config->threshold, 1), step->events[config->event], cycles);

	if (config->invert && config->threshold)
		true_cycles = cycles - true_cycles;
	return config->edge ? rising_edges(counter, true_cycles, cycles) : true_cycles;
}

void take_step(struct sim_cpu *cpu, struct step *step)
{
	CALL_LAYERS(cpu, step, step);
	cpu->clock += step->ticks;
	/* Skid is measured in instructions, and a halted CPU retires none, so a halt delivers the PMI at once. */
	approach_pmis(cpu, step->kind == STEP_HALT ? SIM_NEVER : step->retired);
	for_each_in_set(index, cpu->running)
		add_to_counter(cpu, (unsigned)index, events_seen(&cpu->counters[index], step));
	if (step->kind != STEP_UNSEEN) {
		CALL_LAYERS(cpu, stepped, step);
	}
}

static u64 most_per_instruction(const struct sim_cpu *cpu, enum event event)
{
	if (event == EVENT_REFERENCE_CYCLES)
		return (PER_MILLE + cpu->cycles_per_mille - 1) / cpu->cycles_per_mille;
	return event == EVENT_SLOTS ? SLOTS_PER_CYCLE : 1;
}

/* The budget never overshoots the overflow, so asking again after each run converges on the overflowing instruction. */
u64 instructions_past(const struct sim_cpu *cpu, const struct counter *counter, u64 events)
{
	const struct counter_config *config = &counter->config;
	u64 instructions = MIN(events, SIM_NEVER - 1) / most_per_instruction(cpu, config->event) + 1;
	bool exact = config->event <= EVENT_CONDITIONAL_BRANCHES && !config->threshold && !config->edge;

	if (config->event == EVENT_NONE && !config->invert)
		return SIM_NEVER;
	return exact ? instructions : MAX(instructions, INEXACT_SKID);
}

u64 sim_budget(const struct sim_cpu *cpu)
{
	u64 budget = SIM_NEVER;

	for (unsigned i = 0; i < cpu->pending_pmis; i++)
		budget = MIN(budget, cpu->pmi_countdowns[i]);
	for_each_in_set(index, cpu->running) {
		const struct counter *counter = &cpu->counters[index];

		if (counter->config.interrupts && (counter->config.rings & BIT(cpu->ring))) {
			u64 instructions = instructions_past(cpu, counter, headroom(counter));

			budget = MIN(budget, instructions);
		}
	}
	for (const struct layer *const *layer = cpu->layers; *layer; layer++) {
		u64 instructions = (*layer)->budget ? (*layer)->budget(cpu) : SIM_NEVER;

		budget = MIN(budget, instructions);
	}
	return MAX(budget, 1);
}

u64 sim_halt_budget(const struct sim_cpu *cpu)
{
	u64 ticks = cpu->pending_pmis ? 1 : SIM_NEVER;

	for_each_in_set(index, cpu->running) {
		const struct counter *counter = &cpu->counters[index];
		const struct counter_config *config = &counter->config;

		if (config->interrupts && config->event == EVENT_CLOCKS && (config->rings & RING_0))
			ticks = MIN(ticks, headroom(counter) * PER_MILLE / cpu->cycles_per_mille + 1);
	}
	return ticks;
}
