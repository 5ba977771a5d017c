/*
 * The model of AMD's core counters. Unlike Intel's, these registers drop reserved bits without a fault.
 *
 * Sources: AMD Athlon Processor x86 Code Optimization Guide (22007E), "Performance Counter Usage", for the legacy
 * registers. Linux 6.12, arch/x86/events/amd/core.c, for the later ones; kvm_pmu_set_msr and commit 9b026073db2f for
 * the writes that are ignored.
 */
#include "sim/x86/families/amd.h"

#include "sim/x86/families/lbr.h"

#define LEGACY_COUNTERS 4
#define MSR_PATCH_LEVEL 0x8b
#define PATCH_LEVEL 0x0a101148

#define FAMILY_10H 0x10
#define FAMILY_ZEN 0x17
#define PERFMON_LEAF 0x80000022

/* Zen counts this event only while it speculates past locks (rr, check_for_zen_speclockmap). */
#define RETIRED_LOCK_INSTRUCTIONS 0x25
#define SPEC_LOCK_MAP_COMMIT 0x08

static const struct event_code common_events[] = {
	{0xc0, 0, MASK_IGNORED, EVENT_INSTRUCTIONS},  {0x76, 0, MASK_IGNORED, EVENT_CYCLES},
	{0xc2, 0, MASK_IGNORED, EVENT_BRANCHES},      {0xc3, 0, MASK_IGNORED, EVENT_MISPREDICTS},
	{0xc6, 0, MASK_IGNORED, EVENT_FAR_TRANSFERS}, {0x40, 0, MASK_IGNORED, EVENT_DATA_ACCESSES},
	{0x2b, 0, MASK_IGNORED, EVENT_SMIS},	      {0},
};

static const struct event_code older_events[] = {
	{0x41, 0, MASK_IGNORED, EVENT_CACHE_MISSES},
	{0x7d, 0x02, MASK_ANY_OF, EVENT_DATA_ACCESSES},
	{0x7e, 0x02, MASK_ANY_OF, EVENT_CACHE_MISSES},
	{0xcf, 0, MASK_IGNORED, EVENT_INTERRUPTS},
	{0},
};

static const struct event_code zen_events[] = {
	{0x60, 0xe0, MASK_ANY_OF, EVENT_DATA_ACCESSES},
	{0x64, 0x08, MASK_ANY_OF, EVENT_CACHE_MISSES},
	{0xd1, 0, MASK_IGNORED, EVENT_CONDITIONAL_BRANCHES},
	{0x2c, 0, MASK_IGNORED, EVENT_INTERRUPTS},
	{0},
};

static u64 family(const struct sim_cpu *cpu)
{
	return bit_field(cpu->signature, 11, 8) + bit_field(cpu->signature, 27, 20);
}

static void add_counter(struct sim_cpu *cpu, u32 index)
{
	u64 select_bits = PERFEVTSEL_COMMON_BITS;

	if (family(cpu) >= FAMILY_10H)
		select_bits |= PERF_CTL_EVENT_11_8 | PERF_CTL_GUEST_ONLY | PERF_CTL_HOST_ONLY;
	if (cpu->machine->version >= AMD_CORE_EXTENSION) {
		add_select_msr(cpu, PERF_CTL0 + 2 * index, index, WRITE_LENIENT, select_bits);
		add_counter_msr(cpu, PERF_CTR0 + 2 * index, index, WRITE_LENIENT);
	}
	if (index < LEGACY_COUNTERS) {
		add_select_msr(cpu, PERF_LEGACY_CTL0 + index, index, WRITE_LENIENT, select_bits);
		add_counter_msr(cpu, PERF_LEGACY_CTR0 + index, index, WRITE_LENIENT);
	}
}

static void add_configuration(struct sim_cpu *cpu)
{
	struct msr *load_store = add_msr(cpu, MSR_AMD_LS_CFG, ROLE_FOREIGN, WRITE_LENIENT, NULL, ~0ULL);

	/* This machine's firmware has switched lock speculation off. */
	*load_store->storage = family(cpu) >= FAMILY_ZEN ? LS_CFG_NO_LOCK_SPECULATION : 0;
	add_msr(cpu, MSR_AMD_DE_CFG, ROLE_OTHER, WRITE_LENIENT, NULL, ~0ULL);
	add_msr(cpu, MSR_AMD_NB_CFG, family(cpu) == FAMILY_10H ? ROLE_OTHER : ROLE_FOREIGN, WRITE_LENIENT, NULL, ~0ULL);
	cpu->microcode = family(cpu) >= FAMILY_ZEN ? PATCH_LEVEL : 1;
	add_msr(cpu, MSR_PATCH_LEVEL, ROLE_FOREIGN, WRITE_FAULTS, &cpu->microcode, 0);
}

static void boot(struct sim_cpu *cpu)
{
	add_counters(cpu, low_bits(cpu->machine->counters), cpu->machine->width);
	cpu->global_control = cpu->present;
	if (cpu->machine->version >= AMD_PERFMON_V2) {
		add_msr(cpu, PERF_CNTR_GLOBAL_CTL, ROLE_GLOBAL_CONTROL, WRITE_LENIENT, &cpu->global_control,
			cpu->present);
		add_msr(cpu, PERF_CNTR_GLOBAL_STATUS, ROLE_STATUS, WRITE_LENIENT, &cpu->status, 0);
		add_msr(cpu, PERF_CNTR_GLOBAL_STATUS_CLR, ROLE_STATUS_CLEAR, WRITE_LENIENT, &cpu->status, cpu->present);
		add_msr(cpu, PERF_CNTR_GLOBAL_STATUS_SET, ROLE_STATUS_SET, WRITE_LENIENT, &cpu->status, cpu->present);
	}
	for_each_in_set(index, cpu->present)
		add_counter(cpu, (u32)index);
	if (family(cpu) >= FAMILY_10H)
		add_configuration(cpu);
}

bool amd_speculates_past_locks(struct sim_cpu *cpu)
{
	return family(cpu) >= FAMILY_ZEN && !(*find_msr(cpu, MSR_AMD_LS_CFG)->storage & LS_CFG_NO_LOCK_SPECULATION);
}

static enum event selected_event(struct sim_cpu *cpu, u64 select)
{
	u64 code = bit_field(select, 7, 0) | bit_field(select, 35, 32) << 8;
	u64 unit_mask = bit_field(select, 15, 8);
	enum event event = find_event(common_events, code, unit_mask);

	if (code == RETIRED_LOCK_INSTRUCTIONS && (unit_mask & SPEC_LOCK_MAP_COMMIT) && amd_speculates_past_locks(cpu))
		return EVENT_LOCKED;
	return event ? event : find_event(family(cpu) >= FAMILY_ZEN ? zen_events : older_events, code, unit_mask);
}

/* HostOnly and GuestOnly together mean the same as neither. With SVM off, the CPU is neither host nor guest. */
static bool counts_in_mode(u64 select, enum sim_svm_mode mode)
{
	switch (select & (PERF_CTL_GUEST_ONLY | PERF_CTL_HOST_ONLY)) {
	case PERF_CTL_GUEST_ONLY:
		return mode == SIM_SVM_GUEST;
	case PERF_CTL_HOST_ONLY:
		return mode == SIM_SVM_HOST;
	default:
		return true;
	}
}

static void program(struct sim_cpu *cpu)
{
	for_each_in_set(index, cpu->present) {
		struct counter *counter = &cpu->counters[index];

		counter->config = decode_select(counter->select);
		if (!counts_in_mode(counter->select, cpu->svm_mode) || !(cpu->global_control & BIT(index)))
			counter->config.enabled = false;
		if (counter->config.enabled)
			counter->config.event = selected_event(cpu, counter->select);
	}
}

static void cpuid(const struct sim_cpu *cpu, u32 leaf, u32 subleaf, struct sim_cpuid *result)
{
	const struct sim_machine *machine = cpu->machine;

	(void)subleaf;
	if (leaf == 0x80000001 && machine->version >= AMD_CORE_EXTENSION)
		result->ecx |= FEATURE_PERFCTR_EXT_CORE;
	if (leaf == 0x80000008 && !machine->model->is_32_bit)
		result->ecx = machine->cpu_count - 1;
	if (leaf == PERFMON_LEAF && machine->version >= AMD_PERFMON_V2)
		*result = (struct sim_cpuid){.eax = 1, .ebx = machine->counters};
	/* For a guest that is a hypervisor, DEBUGCTL is left to QEMU, and so can ask for no freeze. */
	if (leaf == PERFMON_LEAF && machine->lbr) {
		result->eax |= FEATURE_LBR_EXT_V2 | (machine->svm ? 0 : FEATURE_LBR_FREEZE);
		result->ebx |= AMD_LBR_DEPTH << 4;
	}
}

const struct layer amd_layer = {.boot = boot, .cpuid = cpuid, .program = program};

/* No CPUID leaf gives the width, so software must assume 48 bits, and the model offers no other. */
static const struct part parts[] = {
	{0x700f01, 0xd, 0x80000008, .counters = ONLY(4), .width = ONLY(48)},
	{AMD_ZEN2_SIGNATURE, 0xd, 0x80000008, .counters = ONLY(6), .width = ONLY(48)},
	{AMD_ZEN4_SIGNATURE, 0xd, PERFMON_LEAF, .counters = {6, 2, 6}, .width = ONLY(48),
	 .lbr = {LBR_MODERN, 0, LBR_MODERN}},
};

static const struct part k7 = {
	0x681, 1, 0x80000008, .counters = ONLY(4), .width = ONLY(48), .missing_features = FEATURE_SSE2};

MODEL("amd", "x86_64", "amd", "AMD: version 1 is legacy, 2 the core extension (Zen 2), 3 PerfMonV2 (Zen 4, unless set)",
      .vendor = AMD, .has_svm = true, .version = {AMD_PERFMON_V2, AMD_LEGACY, AMD_PERFMON_V2},
      .apic = MODERN_APIC(SIM_APIC_XAPIC), .parts = parts,
      .costs = {.rdpmc = 32, .rdmsr = 76, .wrmsr = 142, .apic = 56, .pmi = 720, .cpuid = 120}, .layers = {&amd_layer},
      .facilities = {&lbr_layer});

MODEL("k7", "i586", "amd", "AMD Athlon: four counters, no status register", .vendor = AMD, .is_32_bit = true,
      .version = ONLY(AMD_LEGACY), .apic = OLD_APIC, .parts = &k7,
      .costs = {.rdpmc = 14, .rdmsr = 52, .wrmsr = 80, .apic = 20, .pmi = 300, .cpuid = 62}, .layers = {&amd_layer});
