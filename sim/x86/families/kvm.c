/*
 * The model of KVM's emulated PMU, on a host whose NMI watchdog is on. Every access exits, and each guest counter is a
 * perf event of the host (pmc_reprogram_counter).
 *
 * Sources: Linux's arch/x86/kvm/pmu.c, with vmx/pmu_intel.c of 6.1 for Intel and svm/pmu.c of 6.12 for AMD.
 * tests/kvm-model.bats holds both models to the verdicts of the real KVM.
 */
#include "sim/x86/families/kvm.h"

#include "sim/x86/disturbance.h"
#include "sim/x86/families/amd.h"
#include "sim/x86/families/intel.h"
#include "sim/x86/families/kvm_events.h"

#define KVM_LEAVES 0x40000000U
#define NEXT_HYPERVISOR_LEAVES 0x40000100U
#define HOST_TICK_INTERVAL 1000000
#define HOST_TICK_LENGTH 6000

static u64 host_tick_due[SIM_MAX_CPUS];

void kvm_accept_fast_rdpmc(struct sim_cpu *cpu, struct access *access)
{
	if (access->kind != ACCESS_RDPMC || !(access->address & RDPMC_FAST))
		return;
	intel_choose_counter(cpu, access, access->address & ~RDPMC_FAST);
	if (access->counter) {
		access->value = access->counter->value & low_bits(32);
		settle(access, SIM_DONE);
	}
}

void kvm_clear_global_control(struct sim_cpu *cpu)
{
	cpu->global_control = 0;
}

void kvm_count_entry(struct sim_cpu *cpu, struct step *step)
{
	(void)cpu;
	if (is_trapped(step) || step->kind == STEP_INTERRUPT)
		count_entry(step);
}

void kvm_take_host_tick(struct sim_cpu *cpu, u64 *due, bool entry_counts)
{
	if (comes_due(cpu, due, HOST_TICK_INTERVAL, &cpu->random))
		visit_host(cpu, HOST_TICK_LENGTH, entry_counts);
}

void kvm_share_counters(struct sim_cpu *cpu, u64 among)
{
	u64 contenders = cpu->present & among;
	int room = __builtin_popcountll(contenders) - (int)cpu->host_counters;

	for_each_in_set(index, contenders) {
		struct counter_config *config = &cpu->counters[index].config;

		if (config->enabled && config->rings && room-- <= 0)
			config->enabled = false;
	}
}

static void boot(struct sim_cpu *cpu)
{
	cpu->host_counters = 1; /* for its NMI watchdog */
	host_tick_due[cpu->index] = 0;
}

/* An Intel host's watchdog occupies fixed counter 1, so the guest's fixed counter 1 competes for a general counter. */
static void yield_to_watchdog(struct sim_cpu *cpu)
{
	kvm_share_counters(cpu, GENERAL_COUNTERS | BIT(FIRST_FIXED + 1));
	kvm_events_program(cpu);
}

void kvm_show_signature(const struct sim_cpu *cpu, u32 leaf, u32 subleaf, struct sim_cpuid *result)
{
	(void)cpu;
	(void)subleaf;
	if (leaf == KVM_LEAVES)
		show_hypervisor(result, KVM_LEAVES + 1, "KVMKVMKVM\0\0");
	if (leaf == NEXT_HYPERVISOR_LEAVES)
		show_simulator(result, leaf);
}

/* The counters stop during an exit, and KVM adds only the instruction that it completed (kvm_pmu_trigger_event). */
static void leave_out_host_cycles(struct sim_cpu *cpu, struct step *step)
{
	kvm_events_step(cpu, step);
	if (!is_trapped(step) && step->kind != STEP_DELIVERY)
		return;
	step->events[EVENT_CYCLES] = 0;
	step->events[EVENT_REFERENCE_CYCLES] = 0;
	step->events[EVENT_SLOTS] = 0;
}

static const struct layer kvm = {
	.boot = boot,
	.cpuid = kvm_show_signature,
	.program = yield_to_watchdog,
	.after = kvm_events_after,
	.step = leave_out_host_cycles,
	.stepped = kvm_events_stepped,
	.overflow = kvm_events_overflow,
	.budget = kvm_events_budget,
};

static void boot_intel(struct sim_cpu *cpu)
{
	kvm_events_boot(cpu, KVM_IGNORES_MASK | KVM_OFFSETS_PERIOD | KVM_SLEEPS_ON_OVERFLOW | KVM_OVERFLOWS_ON_WRITE);
	kvm_clear_global_control(cpu);
	intel_add_full_width_writes(cpu);
	/* QEMU writes its own value at reset, and KVM does not add the bit for a PMU (kvm_set_msr_common). */
	*find_msr(cpu, IA32_MISC_ENABLE)->storage &= ~MISC_PERFMON_AVAILABLE;
	add_msr(cpu, MSR_SMI_COUNT, ROLE_FOREIGN, WRITE_FAULTS, &cpu->smi_count, 0);
	find_msr(cpu, IA32_DEBUGCTL)->writable = low_bits(2);
	for_each_in_set(fixed, cpu->present >> FIRST_FIXED)
		find_msr(cpu, IA32_FIXED_CTR0 + (u32)fixed)->rule = WRITE_LENIENT;
}

static void tick_intel(struct sim_cpu *cpu, const struct step *step)
{
	(void)step;
	kvm_take_host_tick(cpu, &host_tick_due[cpu->index], false);
}

static const struct layer kvm_intel = {.boot = boot_intel, .before = kvm_accept_fast_rdpmc, .stepped = tick_intel};

static void boot_amd(struct sim_cpu *cpu)
{
	kvm_events_boot(cpu, KVM_IGNORES_MASK | KVM_OFFSETS_PERIOD | KVM_SLEEPS_ON_OVERFLOW | KVM_LOSES_LONE_EVENT);
	/* KVM drops these bits from a write, without a fault (amd_pmu_set_msr). */
	for_each_register(msr, cpu, ROLE_SELECT)
		msr->writable &= ~(PERF_CTL_GUEST_ONLY | PERF_CTL_HOST_ONLY | PERFEVTSEL_PC);
	/* A stock host leaves lock speculation on. */
	*find_msr(cpu, MSR_AMD_LS_CFG)->storage = 0;
}

static void hide_ls_cfg(struct sim_cpu *cpu, struct access *access)
{
	(void)cpu;
	if (access->msr && access->address == MSR_AMD_LS_CFG)
		settle(access, SIM_GENERAL_PROTECTION);
}

static void tick_amd(struct sim_cpu *cpu, const struct step *step)
{
	(void)step;
	kvm_take_host_tick(cpu, &host_tick_due[cpu->index], true);
}

static const struct layer kvm_amd = {
	.boot = boot_amd,
	.before = hide_ls_cfg,
	.step = kvm_count_entry,
	.stepped = tick_amd,
};

static const struct part intel_host = {
	INTEL_GENERIC_SIGNATURE, 0xd, 0x80000008, .counters = {4, 2, 8}, .width = {48, 32, 64}, .fixed = ONLY(3)};
static const struct part amd_hosts[] = {
	{AMD_ZEN2_SIGNATURE, 0xd, 0x80000008, .counters = ONLY(6), .width = ONLY(48)},
	{AMD_ZEN4_SIGNATURE, 0xd, 0x80000022, .counters = ONLY(6), .width = ONLY(48)},
};

#define COSTS                                                                                                          \
	{                                                                                                              \
		.rdpmc = 1500, .rdmsr = 1600, .wrmsr = 2300, .apic = 1900, .pmi = 9000, .cpuid = 1300                  \
	}

MODEL("kvm-intel", "x86_64", "intel-arch", "stock KVM on Intel: version 2, its known deviations, costly exits",
      .vendor = INTEL, .version = ONLY(2), .apic = MODERN_APIC(SIM_APIC_X2APIC_OFFERED), .parts = &intel_host,
      .costs = COSTS, .layers = {&intel_layer, &kvm, &kvm_intel});

MODEL("kvm-amd", "x86_64", "amd", "stock KVM on AMD: PerfMonV2 in version 3, VM entries counted, costly exits",
      .vendor = AMD, .version = {AMD_CORE_EXTENSION, AMD_CORE_EXTENSION, AMD_PERFMON_V2},
      .apic = MODERN_APIC(SIM_APIC_X2APIC_OFFERED), .parts = amd_hosts, .costs = COSTS,
      .layers = {&amd_layer, &kvm, &kvm_amd});
