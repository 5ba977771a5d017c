/* CPUID, RDPMC and RDTSC. */
#include <cpuid.h>

#include "sim/x86/hypervisor/account.h"
#include "sim/x86/hypervisor/cpu.h"
#include "sim/x86/hypervisor/exits.h"
#include "sim/x86/hypervisor/nested.h"
#include "sim/x86/hypervisor/vmx/vmx.h"

#define EDX_APIC (1U << 9)
#define ECX_X2APIC (1U << 21)
#define AMD_EDX_RDTSCP (1U << 27)
#define ECX_OSXSAVE (1U << 27)
/* MONITOR and the TSC deadline timer, which the hypervisor does not provide for. */
#define ECX_UNSUPPORTED (1U << 3 | 1U << 24)

static void describe_own_features(const struct vcpu *vcpu, u32 leaf, struct sim_cpuid *result)
{
	if (leaf == LEAF_FEATURES) {
		result->ebx = (result->ebx & 0xffffff) | vcpu->index << 24;
		result->ecx &= ~(ECX_UNSUPPORTED | ECX_X2APIC | ECX_OSXSAVE);
		result->ecx |= vcpu->world.vmcb.cr4 & CR4_OSXSAVE ? ECX_OSXSAVE : 0;
		result->ecx |= machine.apic >= SIM_APIC_X2APIC_OFFERED ? ECX_X2APIC : 0;
		result->edx = (result->edx & ~EDX_APIC) | (vcpu->lapic.base & APIC_BASE_ENABLE ? EDX_APIC : 0);
	}
	if (machine.svm)
		nested_describe(leaf, result);
	if (machine.vmx)
		vmx_describe(leaf, result);
}

static struct sim_cpuid ask_qemu(u32 leaf, u32 subleaf)
{
	struct sim_cpuid result = {0};

	if (leaf != LEAF_SVM)
		__cpuid_count(leaf, subleaf, result.eax, result.ebx, result.ecx, result.edx);
	if (leaf == LEAF_AMD_FEATURES) {
		result.ecx &= ~AMD_ECX_SVM;
		result.edx &= ~AMD_EDX_RDTSCP;
	}
	return result;
}

void handle_cpuid(struct vcpu *vcpu)
{
	u64 *registers = vcpu->world.registers;
	u32 leaf = (u32)vcpu->world.vmcb.rax, subleaf = (u32)registers[RCX];
	struct sim_cpuid result = ask_qemu(leaf, subleaf);

	/* KVM, or the Hyper-V that comes with VMX, has the first hypervisor's leaves. */
	bool displaced = leaf == LEAF_SECOND_HYPERVISOR && (vcpu->nested.guest || machine.vmx);

	sim_cpuid(vcpu->model, displaced ? LEAF_FIRST_HYPERVISOR : leaf, subleaf, &result);
	describe_own_features(vcpu, leaf, &result);
	vcpu->world.vmcb.rax = result.eax;
	registers[RBX] = result.ebx;
	registers[RCX] = result.ecx;
	registers[RDX] = result.edx;
	skip_instruction(vcpu);
}

/* QEMU has checked CR4.PCE. */
void handle_rdpmc(struct vcpu *vcpu)
{
	u64 value = 0;
	enum sim_outcome outcome = sim_rdpmc(vcpu->model, vcpu->world.registers[RCX], &value);

	if (outcome == SIM_DONE)
		return_in_edx_eax(vcpu, value);
	complete_instruction(vcpu, outcome);
}

void handle_rdtsc(struct vcpu *vcpu)
{
	return_in_edx_eax(vcpu, sim_rdtsc(vcpu->model, vcpu_time(vcpu) + tsc_offset(vcpu)));
	skip_instruction(vcpu);
}
