/* What a machine advertises disagrees with itself, or with the registers that it has. */
#include "sim/x86/families/amd.h"
#include "sim/x86/families/intel.h"
#include "sim/x86/faults/fault.h"

FAULT("fixed-width-zero", ON_INTEL, "register.cpuid", "fail", "CPUID gives the fixed counters a width of 0",
      .min_version = 2, MISREPORTS(0xa, .cleared.edx = 0xffU << 5));
FAULT("leaf-a-reserved-bit", ON_INTEL, "register.cpuid", "warn",
      "CPUID sets the reserved bit above the fixed counters' width", MISREPORTS(0xa, .set.edx = 1U << 13));
FAULT("perfmon-leaf-leaks", ON_INTEL, "register.cpuid", "warn",
      "a subleaf that CPUID does not list shows the host's bit for leaf 0x23",
      MISREPORTS(7, .subleaf = 1, .set.eax = FEATURE_PERFMON_LEAF));
FAULT("v2-without-core-extension", ON_AMD, "register.cpuid", "warn",
      "CPUID offers PerfMonV2, but not the core extension that has its counters", .needs_global_registers = true,
      MISREPORTS(0x80000001, .cleared.ecx = FEATURE_PERFCTR_EXT_CORE));
FAULT("ibs-without-registers", ON_AMD, "register.cpuid", "warn", "CPUID offers IBS, whose registers fault",
      MISREPORTS(0x80000001, .set.ecx = FEATURE_IBS));
FAULT("smm-freeze-refused", ON_INTEL, "register.cpuid", "warn", "the freeze in SMM is advertised, but its bit faults",
      .min_version = 3, ALTERS(.number = IA32_DEBUGCTL, .lost = DEBUGCTL_FREEZE_WHILE_SMM));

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

static void read_ninth_as_zero(struct sim_cpu *cpu, struct access *access)
{
	(void)cpu;
	if (reads(access, IA32_PMC0 + 8)) {
		access->value = 0;
		settle(access, SIM_DONE);
	}
}

FAULT("old-address-reads-zero", ON_INTEL, "register.cpuid", "warn",
      "the address after IA32_PMC7 reads 0, whatever counter 8 holds", .min_version = 6,
      .layer.before = read_ninth_as_zero);

static void refuse_last_counter(struct sim_cpu *cpu, struct access *access)
{
	const struct counter *counter = access->msr ? access->msr->counter : access->counter;

	if (counter == last_counter(cpu))
		settle(access, SIM_GENERAL_PROTECTION);
}

FAULT("advertised-counter-missing", ON_INTEL, "register.boot-state", "fail",
      "every access to the last general counter and its select faults", .layer.before = refuse_last_counter);

static void answer_absent(struct sim_cpu *cpu, struct access *access)
{
	(void)cpu;
	if (access->kind == ACCESS_RDMSR && !access->msr)
		settle(access, SIM_DONE);
}

FAULT("absent-registers-read-zero", ON_INTEL, "register.absent", "warn",
      "the registers of later versions and further counters read 0, as under KVM's ignore_msrs",
      .layer.before = answer_absent);

static void add_intel_global_control(struct sim_cpu *cpu)
{
	add_msr(cpu, IA32_PERF_GLOBAL_CTRL, ROLE_GLOBAL_CONTROL, WRITE_STRICT, &cpu->global_control, cpu->present);
}

FAULT("kvm-amd-intel-globals", ON_AMD, "register.absent", "warn",
      "Intel's address for the global control reaches AMD's", .needs_global_registers = true,
      .layer.boot = add_intel_global_control);
