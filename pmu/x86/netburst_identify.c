/* Finds a Netburst PMU, and which of a core's two threads is calling. The thread is bit 0 of the initial APIC ID. */
#include "kernel/machine.h"
#include "kernel/x86/cpu.h"
#include "pmu/x86/amd.h"
#include "pmu/x86/intel_registers.h"
#include "pmu/x86/misc_enable.h"
#include "pmu/x86/netburst.h"
#include "pmu/x86/selector.h"

#define CPUID_1_EDX_HTT BIT(28)

bool netburst_identify(struct netburst_cpu *cpu)
{
	/* A hypervisor may give an architectural PMU to a guest of any family. */
	if (!cpu_vendor_is("GenuineIntel") || machine.family != 0xf || bit_field(cpuid(0xa, 0).eax, 7, 0) != 0 ||
	    !misc_enable_offers_pmu())
		return false;
	struct cpuid first = cpuid(1, 0);
	u64 threads = first.edx & CPUID_1_EDX_HTT ? bit_field(first.ebx, 23, 16) : 1;
	u64 cores = bit_field(cpuid(4, 0).eax, 31, 26) + 1;

	*cpu = (struct netburst_cpu){
		.model = machine.model, .stepping = machine.stepping, .has_sibling = threads > cores};
	cpu->thread = cpu->has_sibling ? (unsigned)bit_field(first.ebx, 24, 24) : 0;
	return true;
}

/* The P6's selectors are left out, since Netburst has machine-check registers at their numbers. */
void netburst_add_limits(struct pmu *pmu)
{
	const struct netburst_cpu *cpu = netburst_cpu_of(pmu);

	add_further_register(pmu, MSR_BPU_COUNTER0 + NETBURST_SLOTS, "COUNTER", NETBURST_SLOTS);
	add_further_register(pmu, MSR_BPU_CCCR0 + NETBURST_SLOTS, "CCCR", NETBURST_SLOTS);
	add_foreign_register(pmu, IA32_PMC0, "P6 PerfCtr0");
	add_foreign_register(pmu, PERF_LEGACY_CTL0, "AMD PerfEvtSel0");
	pmu_add_untested(pmu, true, "tagging, LBR");
	pmu_add_untested(pmu, cpuid(1, 0).edx & CPUID_1_EDX_DS, "PEBS, BTS");
	pmu_add_untested(pmu, cpu->model >= 2, "extended cascading");
	pmu_add_untested(pmu, cpu->has_sibling, "cascading between the threads' counters");
}
