/* Controls that work alone but not together, and classes of instruction that are miscounted. */
#include "sim/x86/families/select.h"
#include "sim/x86/faults/fault.h"

static void count_other_ring(struct sim_cpu *cpu, const struct step *step)
{
	for_each_in_set(index, cpu->running) {
		const struct counter_config *config = &cpu->counters[index].config;

		if (config->invert && config->threshold && !config->edge && !(config->rings & BIT(step->ring)))
			add_to_counter(cpu, (unsigned)index, step->events[EVENT_CYCLES]);
	}
}

FAULT("hsw-invert-ignores-ring", ON_INTEL, "count.combined", "warn",
      "with an inverted mask, a counter of one ring also counts every cycle in the other",
      .layer.stepped = count_other_ring);

#define COMBINATION(function, condition, effect)                                                                       \
	static void function(struct sim_cpu *cpu)                                                                      \
	{                                                                                                              \
		struct counter *counter = last_counter(cpu);                                                           \
                                                                                                                       \
		if (condition)                                                                                         \
			counter->config.effect;                                                                        \
	}

COMBINATION(edge_in_all_rings, counter->config.edge && counter->config.rings, rings = ALL_RINGS)
COMBINATION(mask_in_ring_0, counter->config.threshold, rings &= RING_0)
COMBINATION(mask_without_interrupt, counter->config.threshold, interrupts = false)
COMBINATION(any_thread_in_all_rings, counter->select &PERFEVTSEL_ANY_THREAD, rings = ALL_RINGS)

FAULT("edge-ignores-ring", ON_INTEL, "count.combined", "fail",
      "with edge detection, the last general counter counts both rings", .layer.program = edge_in_all_rings);
FAULT("mask-needs-ring-0", ON_AMD, "count.combined", "fail", "with a mask, the last counter counts no user code",
      .layer.program = mask_in_ring_0);
FAULT("mask-never-interrupts", ON_INTEL, "count.combined", "fail",
      "with a mask, the last general counter overflows without an interrupt", .layer.program = mask_without_interrupt);
FAULT("any-thread-ignores-ring", ON_INTEL, "count.combined", "warn",
      "with AnyThread, the last general counter counts both rings", .min_version = 3,
      .layer.program = any_thread_in_all_rings);

COMBINATION(enable_by_interrupt, counter->config.interrupts && (cpu->global_control & BIT(counter_index(cpu, counter))),
	    enabled = true)
COMBINATION(invert_by_unit_mask, counter->select &BIT(15), invert = true)
COMBINATION(kernel_by_unit_mask, counter->select &BIT(13), rings |= RING_0)

FAULT("interrupt-bit-enables", ON_BOTH, "count.crossed", "fail",
      "the last general counter runs without its enable bit, if its interrupt is on",
      .layer.program = enable_by_interrupt);
FAULT("unit-mask-inverts", ON_BOTH, "count.crossed", "fail",
      "the unit mask's top bit also inverts the last general counter's mask", .layer.program = invert_by_unit_mask);
FAULT("unit-mask-counts-kernel", ON_AMD, "count.crossed", "warn",
      "a bit of the unit mask makes the last counter count the kernel too", .layer.program = kernel_by_unit_mask);

static void miss_ring_changes(struct sim_cpu *cpu, struct step *step)
{
	(void)step;
	for_each_in_set(index, cpu->running)
		cpu->counters[index].condition_held = true;
}

FAULT("edge-misses-ring-change", ON_INTEL, "count.crossed", "warn",
      "edge detection does not see an event begin when its ring is entered", .layer.step = miss_ring_changes);

static void share_fixed_rings(struct sim_cpu *cpu)
{
	cpu->counters[FIRST_FIXED].config.rings |= cpu->counters[FIRST_FIXED + 1].config.rings;
}

FAULT("fixed-rings-shared", ON_INTEL, "count.combined", "fail", "fixed counter 0 also counts fixed counter 1's rings",
      .min_version = 2, .layer.program = share_fixed_rings);

/* Each pass of a REP takes an instruction's time. */
static void count_passes(struct sim_cpu *cpu, struct step *step)
{
	u64 passes = step->events[EVENT_CYCLES] * cpu->instructions_per_cycle;

	if (step->kind == STEP_RUN && passes >= step->retired + cpu->instructions_per_cycle)
		step->events[EVENT_INSTRUCTIONS] = passes;
}

FAULT("rep-counts-passes", ON_BOTH, "count.classes", "warn", "each pass of a REP counts as an instruction",
      .layer.step = count_passes);

static void count_lock_as_branch(struct sim_cpu *cpu, struct step *step)
{
	(void)cpu;
	step->events[EVENT_BRANCHES] += step->events[EVENT_LOCKED];
	step->events[EVENT_CONDITIONAL_BRANCHES] += step->events[EVENT_LOCKED];
}

FAULT("lock-counted-as-branch", ON_INTEL, "count.classes", "warn",
      "a locked instruction counts as a conditional branch", .layer.step = count_lock_as_branch);

static void trap_in_ring_0(struct sim_cpu *cpu, struct step *step)
{
	(void)cpu;
	if (is_trapped(step))
		step->ring = 0;
}

FAULT("trapped-counted-in-ring-0", ON_BOTH, "count.classes", "warn",
      "instructions that the hypervisor completes for user code count as the kernel's", .layer.step = trap_in_ring_0);
