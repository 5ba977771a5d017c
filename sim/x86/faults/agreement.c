/* Faults by which a machine contradicts itself: in what it advertises, or in two measures of one thing. */
#include "sim/x86/families/amd.h"
#include "sim/x86/families/intel.h"
#include "sim/x86/faults/fault.h"

#define FEATURE_PERFCTR_EXT_CORE (1U << 23)

static void hide_fixed_width(const struct sim_cpu *cpu, u32 leaf, u32 subleaf, struct sim_cpuid *result)
{
	(void)cpu;
	(void)subleaf;
	if (leaf == 0xa)
		result->edx &= ~(0xffU << 5);
}

FAULT("fixed-width-zero", ON_INTEL, "register.cpuid", "fail", "CPUID gives the fixed counters a width of 0",
      .min_version = 2, .layer.cpuid = hide_fixed_width);

static void hide_core_extension(const struct sim_cpu *cpu, u32 leaf, u32 subleaf, struct sim_cpuid *result)
{
	(void)cpu;
	(void)subleaf;
	if (leaf == 0x80000001)
		result->ecx &= ~FEATURE_PERFCTR_EXT_CORE;
}

FAULT("v2-without-core-extension", ON_AMD, "register.cpuid", "warn",
      "CPUID offers PerfMonV2, but not the core extension that has its counters", .needs_global_registers = true,
      .layer.cpuid = hide_core_extension);

static void show_intel_leaf(const struct sim_cpu *cpu, u32 leaf, u32 subleaf, struct sim_cpuid *result)
{
	(void)subleaf;
	if (leaf == 0xa)
		result->eax = 2 | cpu->machine->counters << 8 | cpu->machine->width << 16;
}

FAULT("intel-leaf-on-amd", ON_AMD, "register.cpuid", "warn", "CPUID also describes the counters in Intel's leaf 0xA",
      .layer.cpuid = show_intel_leaf);

static void deny_pmu(struct sim_cpu *cpu)
{
	*find_msr(cpu, IA32_MISC_ENABLE)->storage &= ~MISC_PERFMON_AVAILABLE;
}

FAULT("kvm-misc-enable", ON_INTEL, "register.cpuid", "warn", "IA32_MISC_ENABLE denies the PMU that CPUID offers",
      .layer.boot = deny_pmu);

static void refuse_smm_freeze(struct sim_cpu *cpu)
{
	find_msr(cpu, IA32_DEBUGCTL)->writable &= ~DEBUGCTL_FREEZE_WHILE_SMM;
}

FAULT("smm-freeze-refused", ON_INTEL, "register.cpuid", "warn", "the freeze in SMM is advertised, but its bit faults",
      .min_version = 3, .layer.boot = refuse_smm_freeze);

static void count_nothing(struct sim_cpu *cpu)
{
	for_each_in_set(index, cpu->present)
		cpu->counters[index].config.enabled = false;
}

FAULT("counts-nothing", ON_BOTH, "count.exact", "fail", "every event is advertised, and no counter ever moves",
      .layer.program = count_nothing);

/* Gives the counter a fifth more of the step's reference cycles. Its fault_state carries the remainder. */
static void add_a_fifth(struct sim_cpu *cpu, const struct step *step, unsigned index)
{
	struct counter *counter = &cpu->counters[index];

	if (!is_running(cpu, counter) || !(counter->config.rings & BIT(step->ring)) ||
	    counter->config.event != EVENT_REFERENCE_CYCLES)
		return;
	counter->fault_state += step->events[EVENT_REFERENCE_CYCLES];
	add_to_counter(cpu, index, counter->fault_state / 5);
	counter->fault_state %= 5;
}

static void hasten_fixed_reference(struct sim_cpu *cpu, const struct step *step)
{
	add_a_fifth(cpu, step, FIRST_FIXED + 2);
}

FAULT("core2-ref-cycles-rate", ON_INTEL, "count.clocks", "warn", "fixed counter 2 gains 6 for each 5 ticks of the TSC",
      .min_version = 2, .layer.stepped = hasten_fixed_reference);

static void hasten_general_reference(struct sim_cpu *cpu, const struct step *step)
{
	for_each_in_set(index, cpu->present & GENERAL_COUNTERS)
		add_a_fifth(cpu, step, (unsigned)index);
}

FAULT("general-ref-cycles-fast", ON_INTEL, "count.clocks", "warn",
      "on a general counter, reference cycles outrun the TSC, as core cycles would",
      .layer.stepped = hasten_general_reference);

static void count_branches_for_reference(struct sim_cpu *cpu)
{
	for_each_in_set(index, cpu->present & GENERAL_COUNTERS)
		if (cpu->counters[index].config.event == EVENT_REFERENCE_CYCLES)
			cpu->counters[index].config.event = EVENT_BRANCHES;
}

FAULT("general-ref-cycles-no-clock", ON_INTEL, "count.clocks", "warn",
      "on a general counter, the event for reference cycles counts branches",
      .layer.program = count_branches_for_reference);

static void narrow_cycles(struct sim_cpu *cpu, struct step *step)
{
	(void)cpu;
	step->events[EVENT_SLOTS] = step->events[EVENT_CYCLES];
}

FAULT("one-slot-in-a-cycle", ON_INTEL, "count.clocks", "warn", "every counter of slots gains one in each cycle",
      .min_version = 5, .layer.step = narrow_cycles);

static void count_slots_for_cycles(struct sim_cpu *cpu)
{
	struct counter_config *config = &cpu->counters[FIRST_FIXED + 1].config;

	config->event = EVENT_SLOTS;
}

FAULT("fixed-cycles-wrong-event", ON_INTEL, "count.clocks", "warn", "fixed counter 1 counts slots in place of cycles",
      .min_version = 2, .layer.program = count_slots_for_cycles);
