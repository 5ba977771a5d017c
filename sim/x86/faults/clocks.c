/* Clocks that run at the wrong rate, and accesses that take far too long. */
#include "sim/x86/faults/fault.h"

#define EXITS_TO_REBUILD_EVENT 400

FAULT("fixed-cycles-wrong-event", ON_INTEL, "count.clocks", "warn", "fixed counter 1 counts slots in place of cycles",
      .min_version = 2, SWAPS(FIXED(1), EVENT_CYCLES, EVENT_SLOTS));
FAULT("general-ref-cycles-no-clock", ON_INTEL, "count.clocks", "warn",
      "on a general counter, the event for reference cycles counts branches",
      SWAPS(GENERAL_COUNTERS, EVENT_REFERENCE_CYCLES, EVENT_BRANCHES));

/* A counter gains a fifth more of the step's reference cycles. Its fault_state carries the remainder. */
static void hasten_reference(struct sim_cpu *cpu, const struct step *step)
{
	for_each_in_set(index, faulty_counters(cpu) & cpu->running) {
		struct counter *counter = &cpu->counters[index];

		if (counter->config.event != EVENT_REFERENCE_CYCLES || !(counter->config.rings & BIT(step->ring)))
			continue;
		counter->fault_state += step->events[EVENT_REFERENCE_CYCLES];
		add_to_counter(cpu, (unsigned)index, counter->fault_state / 5);
		counter->fault_state %= 5;
	}
}

FAULT("core2-ref-cycles-rate", ON_INTEL, "count.clocks", "warn", "fixed counter 2 gains 6 for each 5 ticks of the TSC",
      .min_version = 2, .counters = FIXED(2), .layer.stepped = hasten_reference);
FAULT("general-ref-cycles-fast", ON_INTEL, "count.clocks", "warn",
      "on a general counter, reference cycles outrun the TSC, as core cycles would", .counters = GENERAL_COUNTERS,
      .layer.stepped = hasten_reference);

static void narrow_cycles(struct sim_cpu *cpu, struct step *step)
{
	(void)cpu;
	step->events[EVENT_SLOTS] = step->events[EVENT_CYCLES];
}

FAULT("one-slot-in-a-cycle", ON_INTEL, "count.clocks", "warn", "every counter of slots gains one in each cycle",
      .min_version = 5, .layer.step = narrow_cycles);

static void race(struct sim_cpu *cpu, struct step *step)
{
	if (step->kind == STEP_RUN && !(cpu->running & (cpu->running - 1)))
		step->events[EVENT_CYCLES] *= 32;
}

static u64 in_short_steps(const struct sim_cpu *cpu)
{
	return cpu->running ? 2000 : SIM_NEVER;
}

FAULT("cycles-race", ON_AMD, "watchdog.lockup", "warn",
      "a counter that runs alone counts each cycle as 32, so a watchdog's period ends early",
      .layer = {.step = race, .budget = in_short_steps});

static void hide_exit(struct sim_cpu *cpu, struct step *step)
{
	(void)cpu;
	if (is_trapped(step))
		step->ticks = 0;
}

FAULT("tsc-hides-exits", ON_AMD, "count.clocks", "warn", "the TSC leaves out the time of trapped instructions",
      .layer.step = hide_exit);

static void trap_rdtsc(struct sim_cpu *cpu)
{
	cpu->standing_needs |= SIM_NEED_RDTSC;
}

static u64 stand_still(const struct sim_cpu *cpu, u64 tsc)
{
	(void)cpu, (void)tsc;
	return 1;
}

FAULT("tsc-stands-still", ON_INTEL, "cost.clock", "fail", "RDTSC always gives the same value",
      .layer = {.boot = trap_rdtsc, .rdtsc = stand_still});

static void rebuild_host_event(struct sim_cpu *cpu, struct access *access)
{
	bool controls = is_write(access, ROLE_SELECT) || is_write(access, ROLE_FIXED_CONTROL) ||
			is_write(access, ROLE_GLOBAL_CONTROL);

	if (controls && *access->msr->storage != access->previous)
		access->cost += EXITS_TO_REBUILD_EVENT * cpu->machine->costs.cpuid;
}

FAULT("kvm-reprogram-cost", ON_BOTH, "cost.write", "warn",
      "each change to a select or an enable costs as much as 400 plain exits", .layer.after = rebuild_host_event);
