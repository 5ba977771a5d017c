/* Second addresses, qualified events and clocks that go wrong where few kernels look. */
#include "sim/x86/families/amd.h"
#include "sim/x86/families/intel.h"
#include "sim/x86/faults/fault.h"

#define LATE_BY 200000
#define FEATURE_IBS (1U << 10)

static void loosen_fixed_alias(struct sim_cpu *cpu)
{
	find_msr(cpu, IA32_PMC_FX0_CTR)->rule = WRITE_LENIENT;
}

FAULT("fixed-alias-takes-excess", "sim:hybrid", "register.width", "warn",
      "fixed counter 0 refuses bits above its width at one address, and drops them at the other",
      .layer.boot = loosen_fixed_alias);

static void read_as_zero(struct sim_cpu *cpu, struct access *access)
{
	(void)cpu;
	if (access->kind == ACCESS_RDMSR && access->address == IA32_PMC0 + 8) {
		access->value = 0;
		settle(access, SIM_DONE);
	}
}

FAULT("old-address-reads-zero", ON_INTEL, "register.cpuid", "warn",
      "the address after IA32_PMC7 reads 0, whatever counter 8 holds", .min_version = 6, .layer.before = read_as_zero);

static void forget_mode_under_mask(struct sim_cpu *cpu)
{
	for_each_in_set(index, cpu->present & cpu->global_control) {
		struct counter *counter = &cpu->counters[index];

		counter->config.enabled |= counter->config.invert && (counter->select & PERFEVTSEL_EN);
	}
}

FAULT("guest-only-lost-under-mask", ON_AMD, "count.host-guest", "warn",
      "with an inverted mask, GuestOnly counts the host's cycles", .layer.program = forget_mode_under_mask);

static void show_ibs(const struct sim_cpu *cpu, u32 leaf, u32 subleaf, struct sim_cpuid *result)
{
	(void)cpu, (void)subleaf;
	if (leaf == 0x80000001)
		result->ecx |= FEATURE_IBS;
}

FAULT("ibs-without-registers", ON_AMD, "register.cpuid", "warn", "CPUID offers IBS, whose registers fault",
      .layer.cpuid = show_ibs);

static void delay_inverted(struct sim_cpu *cpu, struct overflow *overflow)
{
	const struct counter_config *config = &cpu->counters[overflow->counter].config;

	if (config->invert && config->event == EVENT_NONE)
		overflow->skid = LATE_BY;
}

FAULT("inverted-mask-interrupts-late", ON_BOTH, "count.combined", "warn",
      "an inverted mask on an event that does not occur interrupts 200,000 instructions late",
      .layer.overflow = delay_inverted);

static void leave_out_hits(struct sim_cpu *cpu, struct step *step)
{
	(void)cpu;
	step->events[EVENT_DATA_ACCESSES] = step->events[EVENT_CACHE_MISSES];
}

FAULT("references-only-miss", ON_INTEL, "count.events", "warn", "the event for cache references counts only the misses",
      .layer.step = leave_out_hits);

static void ignore_unit_mask(struct sim_cpu *cpu)
{
	for_each_in_set(index, cpu->present & GENERAL_COUNTERS)
		if (bit_field(cpu->counters[index].select, 7, 0) == 0xc5)
			cpu->counters[index].config.event = EVENT_MISPREDICTS;
}

FAULT("mispredicts-ignore-unit-mask", ON_INTEL, "count.specific", "warn",
      "each event for one kind of mispredicted branch counts them all", .layer.program = ignore_unit_mask);

static void interrupt_at_each_branch(struct sim_cpu *cpu, struct step *step)
{
	(void)cpu;
	step->events[EVENT_INTERRUPTS] += step->events[EVENT_BRANCHES];
}

FAULT("interrupts-event-runs-on", ON_INTEL, "count.specific", "warn",
      "the event for hardware interrupts counts branches too", .layer.step = interrupt_at_each_branch);

static void count_interrupt_thrice(struct sim_cpu *cpu, struct step *step)
{
	(void)cpu;
	step->events[EVENT_INTERRUPTS] *= 3;
}

FAULT("interrupts-counted-thrice", ON_AMD, "count.specific", "warn",
      "the event for hardware interrupts counts each as three", .layer.step = count_interrupt_thrice);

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
