/* Faults of the counter mask, the invert bit and edge detection. */
#include "sim/x86/families/select.h"
#include "sim/x86/faults/fault.h"

#define COUNTER_MASK (0xffULL << 24)
#define LATE_BY 200000

FAULT("counter-mask-ignored", ON_BOTH, "count.qualifiers", "fail", "the last general counter ignores its counter mask",
      MISREADS(.cleared = COUNTER_MASK));
FAULT("mask-has-six-bits", ON_BOTH, "count.combined", "fail",
      "the last general counter ignores the top two bits of its counter mask", MISREADS(.cleared = BIT(31) | BIT(30)));
FAULT("mask-needs-ring-0", ON_AMD, "count.combined", "fail", "with a mask, the last counter counts no user code",
      MISREADS(.with = COUNTER_MASK, .cleared = PERFEVTSEL_USR));
FAULT("mask-never-interrupts", ON_INTEL, "count.combined", "fail",
      "with a mask, the last general counter overflows without an interrupt",
      MISREADS(.with = COUNTER_MASK, .cleared = PERFEVTSEL_INT));
FAULT("invert-ignored", ON_BOTH, "count.qualifiers", "fail", "the last general counter ignores its invert bit",
      MISREADS(.cleared = PERFEVTSEL_INV));
FAULT("unit-mask-inverts", ON_BOTH, "count.crossed", "fail",
      "the unit mask's top bit also inverts the last general counter's mask",
      MISREADS(.with = BIT(15), .set = PERFEVTSEL_INV));
FAULT("edge-ignored", ON_BOTH, "count.qualifiers", "fail", "the last general counter ignores its edge bit",
      MISREADS(.cleared = PERFEVTSEL_EDGE));
FAULT("edge-before-mask", ON_AMD, "count.qualifiers", "warn",
      "edge detection ignores the counter mask and the invert, which AMD's text leaves open",
      MISREADS(.with = PERFEVTSEL_EDGE, .cleared = COUNTER_MASK));
FAULT("edge-needs-mask", ON_AMD, "count.qualifiers", "warn",
      "with edge detection and no mask, the last counter stands still",
      MISREADS(.with = PERFEVTSEL_EDGE, .without = COUNTER_MASK, .cleared = PERFEVTSEL_EN));

static void invert_without_mask(struct sim_cpu *cpu)
{
	for_each_in_set(index, cpu->present)
		if (cpu->counters[index].config.invert && !cpu->counters[index].config.threshold)
			cpu->counters[index].config.threshold = 1;
}

FAULT("invert-needs-no-mask", ON_INTEL, "count.combined", "warn",
      "with the invert bit and no mask, a counter counts the cycles without an event",
      .layer.program = invert_without_mask);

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

static void delay_inverted(struct sim_cpu *cpu, struct overflow *overflow)
{
	const struct counter_config *config = &cpu->counters[overflow->counter].config;

	if (config->invert && config->event == EVENT_NONE)
		overflow->skid = LATE_BY;
}

FAULT("inverted-mask-interrupts-late", ON_BOTH, "count.combined", "warn",
      "an inverted mask on an event that does not occur interrupts 200,000 instructions late",
      .layer.overflow = delay_inverted);

static void edge_in_all_rings(struct sim_cpu *cpu)
{
	struct counter_config *config = &last_counter(cpu)->config;

	if (config->edge && config->rings)
		config->rings = ALL_RINGS;
}

FAULT("edge-ignores-ring", ON_INTEL, "count.combined", "fail",
      "with edge detection, the last general counter counts both rings", .layer.program = edge_in_all_rings);

static void miss_ring_changes(struct sim_cpu *cpu, struct step *step)
{
	(void)step;
	for_each_in_set(index, cpu->running)
		cpu->counters[index].condition_held = true;
}

FAULT("edge-misses-ring-change", ON_INTEL, "count.crossed", "warn",
      "edge detection does not see an event begin when its ring is entered", .layer.step = miss_ring_changes);
