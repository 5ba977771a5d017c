/* Event codes that count the wrong thing, or nothing. */
#include "sim/x86/families/amd.h"
#include "sim/x86/faults/fault.h"

FAULT("wrong-event", ON_BOTH, "count.exact", "fail", "the last general counter counts instructions for branches",
      SWAPS(LAST_GENERAL, EVENT_BRANCHES, EVENT_INSTRUCTIONS));
FAULT("conditional-counts-all", ON_AMD, "count.exact", "fail",
      "the last general counter counts every branch for conditional ones",
      SWAPS(LAST_GENERAL, EVENT_CONDITIONAL_BRANCHES, EVENT_BRANCHES));
FAULT("conditional-code-differs", ON_INTEL, "count.exact", "warn",
      "the last general counter counts every branch for conditional ones, on a model whose code is a guess",
      SWAPS(LAST_GENERAL, EVENT_CONDITIONAL_BRANCHES, EVENT_BRANCHES));
FAULT("hits-counted-as-misses", ON_AMD, "count.events", "warn", "the event for cache misses counts every access",
      SWAPS(GENERAL_COUNTERS, EVENT_CACHE_MISSES, EVENT_DATA_ACCESSES));
FAULT("far-event-counts-near", ON_AMD, "count.specific", "warn", "the event for far branches counts near ones",
      .min_version = AMD_CORE_EXTENSION, SWAPS(GENERAL_COUNTERS, EVENT_FAR_TRANSFERS, EVENT_BRANCHES));
FAULT("locked-loads-dead", ON_INTEL, "count.specific", "warn",
      "the event for locked loads stands still, while the other model-specific ones work",
      SWAPS(GENERAL_COUNTERS, EVENT_LOCKED, EVENT_NONE));
FAULT("host-filters-event", ON_BOTH, "count.events", "warn",
      "the host's event filter leaves mispredicts advertised but standing still",
      SWAPS(EVERY_COUNTER, EVENT_MISPREDICTS, EVENT_NONE));
FAULT("interrupts-event-runs-on", ON_INTEL, "count.specific", "warn",
      "the event for hardware interrupts counts branches too", ALSO_COUNTS(EVENT_BRANCHES, BIT(EVENT_INTERRUPTS)));
FAULT("high-event-bits-ignored", ON_AMD, "count.selector-bits", "fail",
      "the last counter keeps the top four bits of the event number but counts without them",
      MISREADS(.cleared = PERF_CTL_EVENT_11_8));

static void fold_high_bits(struct sim_cpu *cpu)
{
	struct counter *counter = last_counter(cpu);

	if (counter->config.enabled && (bit_field(counter->select, 7, 0) | bit_field(counter->select, 35, 32)) == 0xc2)
		counter->config.event = EVENT_BRANCHES;
}

FAULT("high-event-bits-folded", ON_AMD, "count.selector-bits", "fail",
      "the last counter adds the top four bits of the event number to the lowest four",
      .layer.program = fold_high_bits);

static void ignore_unit_mask(struct sim_cpu *cpu)
{
	struct counter *counter = last_counter(cpu);

	if ((counter->select & 0xff) == 0xc4 && counter->config.enabled)
		counter->config.event = EVENT_BRANCHES;
}

FAULT("unit-mask-ignored", ON_INTEL, "count.selector-bits", "fail",
      "the last general counter counts every branch, whatever its unit mask", .min_version = 2,
      .layer.program = ignore_unit_mask);

static void count_every_mispredict(struct sim_cpu *cpu)
{
	for_each_in_set(index, cpu->present & GENERAL_COUNTERS)
		if (bit_field(cpu->counters[index].select, 7, 0) == 0xc5)
			cpu->counters[index].config.event = EVENT_MISPREDICTS;
}

FAULT("mispredicts-ignore-unit-mask", ON_INTEL, "count.specific", "warn",
      "each event for one kind of mispredicted branch counts them all", .layer.program = count_every_mispredict);

static void drop_front_end(struct sim_cpu *cpu)
{
	for_each_in_set(index, cpu->present & GENERAL_COUNTERS)
		if ((cpu->counters[index].select & 0xff) == 0x9c)
			cpu->counters[index].config.event = EVENT_NONE;
}

FAULT("front-end-event-dead", ON_INTEL, "count.slots", "warn",
      "the event for slots that the front end loses is advertised, and stands still", .min_version = 5,
      .layer.program = drop_front_end,
      MISREPORTS(0xa, .cleared.eax = 0xffU << 24, .set = {.eax = 12U << 24, .ebx = 1U << 8}));

static void leave_out_hits(struct sim_cpu *cpu, struct step *step)
{
	(void)cpu;
	step->events[EVENT_DATA_ACCESSES] = step->events[EVENT_CACHE_MISSES];
}

FAULT("references-only-miss", ON_INTEL, "count.events", "warn", "the event for cache references counts only the misses",
      .layer.step = leave_out_hits);

static void count_interrupt_thrice(struct sim_cpu *cpu, struct step *step)
{
	(void)cpu;
	step->events[EVENT_INTERRUPTS] *= 3;
}

FAULT("interrupts-counted-thrice", ON_AMD, "count.specific", "warn",
      "the event for hardware interrupts counts each as three", .layer.step = count_interrupt_thrice);
