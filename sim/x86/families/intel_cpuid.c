/*
 * Which counters and events each version of Intel's architectural PMU has, and how CPUID reports them.
 *
 * Sources: Intel SDM vol. 3 (325384-059US), 18.2.1 and 18.2.2, for leaf 0xa. Linux 6.12, update_pmu_cap, for leaf 0x23.
 */
#include "sim/x86/dump.h"
#include "sim/x86/families/intel.h"

#define FEATURE_HLE (1U << 4)
#define FEATURE_RTM (1U << 11)
#define PERFMON_LEAF 0x23
#define CORE_TYPE_ATOM 0x20U

/* Leaf 0xa's EBX and leaf 0x23's subleaf 3 number the events alike. In leaf 0xa a set bit means absent. */
#define CLASSIC_EVENTS 7U
#define SLOTS_EVENT (1U << 7)
#define TOP_DOWN_EVENTS (7U << 9)

#define LEAF_A_MAX_COUNTERS 8U
#define CLASSIC_FIXED (0x7ULL << FIRST_FIXED)
#define FIXED_SLOTS BIT(FIRST_FIXED + 3)
#define FIXED_TOP_DOWN (0x70ULL << FIRST_FIXED)

static bool is_small_core(const struct sim_cpu *cpu)
{
	return cpu->machine->model->is_hybrid && cpu->index >= (cpu->machine->cpu_count + 1) / 2;
}

static u64 small_core_counters(const struct sim_machine *machine)
{
	return low_bits(machine->counters - 2) | CLASSIC_FIXED | FIXED_TOP_DOWN;
}

u64 intel_counters(const struct sim_cpu *cpu)
{
	const struct sim_machine *machine = cpu->machine;

	if (machine->dump)
		return intel_dump_counters(cpu);
	if (is_small_core(cpu))
		return small_core_counters(machine);
	return low_bits(machine->counters) | low_bits(machine->fixed) << FIRST_FIXED;
}

bool intel_has_capabilities(const struct sim_cpu *cpu)
{
	return cpu->machine->version >= 2 && (!cpu->machine->dump || (dumped(cpu, 1, 0).ecx & FEATURE_PDCM));
}

/* Only IA32_PERF_CAPABILITIES can advertise them, and a dump tells no more than whether that register exists. */
bool intel_has_full_width_writes(const struct sim_cpu *cpu)
{
	return cpu->machine->version >= 4 && intel_has_capabilities(cpu);
}

bool intel_has_tsx(const struct sim_cpu *cpu)
{
	return cpu->machine->dump ? dumped(cpu, 7, 0).ebx & (FEATURE_HLE | FEATURE_RTM) : cpu->machine->version == 4;
}

static u32 events_with(u64 counters)
{
	return (u32)low_bits(CLASSIC_EVENTS) | (counters & FIXED_SLOTS ? SLOTS_EVENT : 0) |
	       (counters & FIXED_TOP_DOWN ? TOP_DOWN_EVENTS : 0);
}

static u32 first_run(u64 set)
{
	return (u32)__builtin_ctzll(~set);
}

/* On a hybrid part, leaf 0xa reports only what all cores share (Linux, intel_pmu_init). */
static void show_leaf_a(const struct sim_cpu *cpu, struct sim_cpuid *result)
{
	const struct sim_machine *machine = cpu->machine;
	u64 counters = cpu->present;

	if (machine->model->is_hybrid)
		counters = small_core_counters(machine) & ~FIXED_TOP_DOWN;

	u32 general = MIN(first_run(counters), LEAF_A_MAX_COUNTERS);
	u32 listed = machine->version >= 5 ? CLASSIC_EVENTS + 1 : CLASSIC_EVENTS;
	u32 fixed = (u32)(counters >> FIRST_FIXED);

	result->eax = machine->version | general << 8 | machine->width << 16 | listed << 24;
	result->ebx = ~events_with(counters) & (u32)low_bits(listed);
	if (machine->version >= 2)
		result->edx = first_run(fixed) | machine->width << 5;
	if (machine->version >= 5) {
		result->ecx = fixed;
		result->edx |= ANY_THREAD_DEPRECATED;
	}
}

static void show_perfmon_leaf(const struct sim_cpu *cpu, u32 subleaf, struct sim_cpuid *result)
{
	if (subleaf == 0)
		result->eax = 1U << 0 | 1U << 1 | 1U << 3;
	if (subleaf == 1)
		*result = (struct sim_cpuid){.eax = (u32)cpu->present, .ebx = (u32)(cpu->present >> FIRST_FIXED)};
	if (subleaf == 3)
		result->eax = events_with(cpu->present);
}

static void show_leaf_7(const struct sim_cpu *cpu, u32 subleaf, struct sim_cpuid *result)
{
	bool has_perfmon_leaf = cpu->machine->part->last_leaf >= PERFMON_LEAF;

	if (subleaf == 0) {
		result->eax = MAX(result->eax, has_perfmon_leaf);
		result->ebx |= cpu->has_tsx ? FEATURE_HLE : 0;
		result->edx |= cpu->machine->model->is_hybrid ? FEATURE_HYBRID : 0;
		result->edx |= cpu->machine->lbr == LBR_MODERN ? FEATURE_ARCHITECTURAL_LBR : 0;
	}
	if (subleaf == 1 && has_perfmon_leaf)
		result->eax |= FEATURE_PERFMON_LEAF;
}

void intel_cpuid(const struct sim_cpu *cpu, u32 leaf, u32 subleaf, struct sim_cpuid *result)
{
	if (leaf == 1 && cpu->machine->version >= 2)
		result->ecx |= FEATURE_PDCM;
	if (leaf == 1 && cpu->machine->has_pebs) {
		result->ecx |= FEATURE_DTES64;
		result->edx |= FEATURE_DS;
	}
	if (leaf == ARCHITECTURAL_LBR_LEAF && cpu->machine->lbr == LBR_MODERN)
		*result = lbr_leaf();
	if (leaf == 7)
		show_leaf_7(cpu, subleaf, result);
	if (leaf == 0xa)
		show_leaf_a(cpu, result);
	if (leaf == CORE_TYPE_LEAF && cpu->machine->model->is_hybrid)
		result->eax = (is_small_core(cpu) ? CORE_TYPE_ATOM : CORE_TYPE_CORE) << 24;
	if (leaf == PERFMON_LEAF)
		show_perfmon_leaf(cpu, subleaf, result);
}
