/*
 * The least of Hyper-V's interface on which Linux uses an enlightened VMCS. KVM then reaches the VMCS as memory, where
 * each VMREAD and VMWRITE would be an exit. Sources: Linux's ms_hyperv_init_platform(), hyperv_init() and evmcs_load().
 */
#include "lib/memory.h"
#include "sim/x86/hypervisor/nested.h"
#include "sim/x86/hypervisor/vmx/parts.h"

#define LEAF_INTERFACE 0x40000001
#define LEAF_PRIVILEGES 0x40000003
#define LEAF_HINTS 0x40000004
#define LEAF_NESTED_FEATURES 0x4000000a

#define ACCESS_HYPERCALL (1U << 5)
#define ACCESS_VP_INDEX (1U << 6)
#define ACCESS_TSC_INVARIANT (1U << 15) /* without it, Linux gives up the TSC */
#define ENLIGHTENED_VMCS_RECOMMENDED (1U << 14)
#define ENLIGHTENED_VMCS_HAS_PERF_GLOBAL_CTRL 1U

#define HV_GUEST_OS_ID 0x40000000
#define HV_HYPERCALL 0x40000001
#define HV_VP_INDEX 0x40000002
#define HV_VP_ASSIST_PAGE 0x40000073
#define HV_TSC_INVARIANT_CONTROL 0x40000118
#define PAGE_ENABLED 1

struct assist_page {
	u8 reserved_1[40];
	u8 enlighten_entry;
	u8 reserved_2[7];
	u64 current_vmcs;
};

static u64 guest_os_id, hypercall_page, tsc_control;

void hyperv_describe(u32 leaf, struct sim_cpuid *result)
{
	if (leaf == LEAF_FIRST_HYPERVISOR) {
		result->eax = LEAF_NESTED_FEATURES;
		memcpy((u8 *)result + sizeof(result->eax), "Microsoft Hv", sizeof(*result) - sizeof(result->eax));
	}
	if (leaf == LEAF_INTERFACE)
		memcpy(&result->eax, "Hv#1", sizeof(result->eax));
	if (leaf == LEAF_PRIVILEGES)
		result->eax = ACCESS_HYPERCALL | ACCESS_VP_INDEX | ACCESS_TSC_INVARIANT;
	if (leaf == LEAF_HINTS)
		result->eax = ENLIGHTENED_VMCS_RECOMMENDED;
	if (leaf == LEAF_NESTED_FEATURES)
		*result = (struct sim_cpuid){.eax = VMCS_REVISION << 8 | VMCS_REVISION,
					     .ebx = ENLIGHTENED_VMCS_HAS_PERF_GLOBAL_CTRL};
}

static u64 *shared_register(u32 msr)
{
	return msr == HV_GUEST_OS_ID		 ? &guest_os_id
	       : msr == HV_HYPERCALL		 ? &hypercall_page
	       : msr == HV_TSC_INVARIANT_CONTROL ? &tsc_control
						 : NULL;
}

bool hyperv_read_msr(const struct vcpu *vcpu, u32 msr, u64 *value)
{
	const u64 *shared = shared_register(msr);

	*value = shared ? *shared : msr == HV_VP_INDEX ? vcpu->index : vcpu->nested.vmx.assist_page;
	return shared || msr == HV_VP_INDEX || msr == HV_VP_ASSIST_PAGE;
}

bool hyperv_write_msr(struct vcpu *vcpu, u32 msr, u64 value)
{
	/* MOV EAX, 2 and RET: every hypercall has an invalid code. */
	static const u8 refusal[] = {0xb8, 2, 0, 0, 0, 0xc3};
	u64 *stored = msr == HV_VP_ASSIST_PAGE ? &vcpu->nested.vmx.assist_page : shared_register(msr);

	if (msr == HV_HYPERCALL && value & PAGE_ENABLED)
		memcpy(physical(nested_page(value, "a hypercall page")), refusal, sizeof(refusal));
	if (stored)
		*stored = value;
	return stored;
}

struct vmcs *hyperv_vmcs(const struct vcpu *vcpu)
{
	u64 address = vcpu->nested.vmx.assist_page;

	if (!(address & PAGE_ENABLED))
		return NULL;

	const struct assist_page *page = physical(nested_page(address, "an assist page"));

	return page->enlighten_entry ? physical(nested_page(page->current_vmcs, "a VMCS")) : NULL;
}
