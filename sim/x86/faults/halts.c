/* Counters that a halt upsets, or that count in one. */
#include "sim/x86/families/amd.h"
#include "sim/x86/faults/fault.h"

#define EVENTS_MISSED 10
#define SHORT_HALT 10000000
#define LONG_HALT 1000000000ULL

static void creep_in_halt(struct sim_cpu *cpu, const struct step *step)
{
	struct counter *counter = last_counter(cpu);

	if (step->kind == STEP_HALT && !is_running(cpu, counter))
		counter->value = (counter->value + 1) & counter_mask(counter);
}

FAULT("halt-moves-stopped-counter", ON_BOTH, "register.still", "fail",
      "the last general counter, stopped, gains 1 in a halt", .layer.stepped = creep_in_halt);

static void count_cycles_in_halt(struct sim_cpu *cpu, const struct step *step)
{
	for_each_in_set(index, step->kind == STEP_HALT ? cpu->running : 0) {
		struct counter *counter = &cpu->counters[index];

		if (counter->config.event == EVENT_CYCLES && (counter->config.rings & RING_0))
			counter->value = (counter->value + step->events[EVENT_CLOCKS]) & counter_mask(counter);
	}
}

FAULT("jaguar-cycles-in-halt", ON_BOTH, "count.halt", "warn",
      "unhalted cycles go on during a halt, and a wrap there raises nothing", .layer.stepped = count_cycles_in_halt);

static void count_inverted_in_halt(struct sim_cpu *cpu, const struct step *step)
{
	for_each_in_set(index, step->kind == STEP_HALT ? cpu->running : 0)
		if (cpu->counters[index].config.invert)
			add_to_counter(cpu, (unsigned)index, step->events[EVENT_CLOCKS]);
}

FAULT("invert-counts-in-halt", ON_INTEL, "count.halt", "warn", "an inverted mask counts the cycles of a halt too",
      .layer.stepped = count_inverted_in_halt);

static void count_host_in_halt(struct sim_cpu *cpu, struct step *step)
{
	(void)cpu;
	if (step->kind == STEP_HALT)
		step->events[EVENT_INSTRUCTIONS] = step->ticks;
}

FAULT("host-counted-in-halt", ON_INTEL, "count.halt", "fail", "a host's instructions are counted while its guest halts",
      .layer.step = count_host_in_halt);

static void branch_in_halt(struct sim_cpu *cpu, struct step *step)
{
	(void)cpu;
	if (step->kind == STEP_HALT)
		step->events[EVENT_CONDITIONAL_BRANCHES] += step->ticks / 4;
}

FAULT("halt-polling-counted", ON_AMD, "count.halt", "fail",
      "the conditional branches of a host that polls are counted while its guest halts",
      .min_version = AMD_CORE_EXTENSION, .layer.step = branch_in_halt);

/* fault_state says that the step before was a halt. */
static void count_sleep(struct sim_cpu *cpu, struct step *step)
{
	step->events[EVENT_INSTRUCTIONS] += step->kind == STEP_HALT && !cpu->fault_state;
	cpu->fault_state = step->kind == STEP_HALT;
}

FAULT("sleep-counts-an-instruction", ON_INTEL, "count.halt", "warn", "a HLT that puts the core to sleep counts twice",
      .layer.step = count_sleep);

/* Only HLT comes as a step of its own just before an interrupt. fault_state says that the last step was such. */
static void count_hlt_twice(struct sim_cpu *cpu, struct step *step)
{
	if (step->kind == STEP_INTERRUPT)
		step->events[EVENT_INSTRUCTIONS] += cpu->fault_state;
	if (step->kind != STEP_HALT)
		cpu->fault_state = step->kind == STEP_RUN && step->retired == 1;
}

FAULT("hlt-overcount", ON_INTEL, "count.halt", "warn", "HLT counts as two instructions", .layer.step = count_hlt_twice);

/* fault_state says that the CPU has halted since user code last ran. */
static void wake_late(struct sim_cpu *cpu, struct step *step)
{
	if (step->kind == STEP_HALT)
		cpu->fault_state = 1;
	if (cpu->fault_state && step->ring == 3 && step->events[EVENT_INSTRUCTIONS] > EVENTS_MISSED) {
		step->events[EVENT_INSTRUCTIONS] -= EVENTS_MISSED;
		cpu->fault_state = 0;
	}
}

FAULT("counters-wake-late", ON_INTEL, "overflow.idle", "fail", "10 instructions of user code go uncounted after a halt",
      .layer.step = wake_late);

static void interrupt_on_waking(struct sim_cpu *cpu, const struct step *step)
{
	for_each_in_set(index, step->kind == STEP_HALT ? cpu->running : 0)
		if (cpu->counters[index].config.interrupts)
			raise_pmi(cpu, 0, true);
}

FAULT("halt-interrupts", ON_INTEL, "overflow.idle", "fail", "an armed counter interrupts when the CPU halts",
      .layer.stepped = interrupt_on_waking);

/* In the next two faults, the CPU's fault_state is the ticks that it has been halted since a counter was written. */
static void forget_halts(struct sim_cpu *cpu, struct access *access)
{
	if (is_write(access, ROLE_COUNTER))
		cpu->fault_state = 0;
}

static void add_up_halts(struct sim_cpu *cpu, struct step *step)
{
	cpu->fault_state += step->kind == STEP_HALT ? step->ticks : 0;
}

static void drop_after_halt(struct sim_cpu *cpu, struct overflow *overflow)
{
	overflow->interrupts &= cpu->fault_state < SHORT_HALT;
}

FAULT("halt-disarms", ON_BOTH, "overflow.idle", "fail",
      "after a halt of 10 ms no counter interrupts until one is written",
      .layer = {.after = forget_halts, .step = add_up_halts, .overflow = drop_after_halt});

static void lose_low_bits(struct sim_cpu *cpu, const struct step *step)
{
	for_each_in_set(index, step->kind == STEP_HALT && cpu->fault_state > LONG_HALT ? cpu->running : 0)
		cpu->counters[index].value &= ~low_bits(16);
}

FAULT("long-halt-loses-count", ON_AMD, "overflow.idle", "fail",
      "a second's halt clears the low 16 bits of each running counter",
      .layer = {.after = forget_halts, .step = add_up_halts, .stepped = lose_low_bits});
