/* What VMX tells the host of itself. It offers what KVM demands, and what spares KVM work or bears on its PMU. */
#include "sim/x86/hypervisor/self_test.h"
#include "sim/x86/hypervisor/vmx/parts.h"

#define ECX_VMX (1U << 5)

enum {
	IA32_FEATURE_CONTROL = 0x3a,
	IA32_VMX_BASIC = 0x480,
	IA32_VMX_PINBASED_CTLS,
	IA32_VMX_PROCBASED_CTLS,
	IA32_VMX_EXIT_CTLS,
	IA32_VMX_ENTRY_CTLS,
	IA32_VMX_MISC,
	IA32_VMX_CR0_FIXED0,
	IA32_VMX_CR0_FIXED1,
	IA32_VMX_CR4_FIXED0,
	IA32_VMX_CR4_FIXED1,
	IA32_VMX_VMCS_ENUM,
	IA32_VMX_PROCBASED_CTLS2,
	IA32_VMX_EPT_VPID_CAP,
};

#define LOCKED_WITH_VMX_ON 5
#define WRITE_BACK 6ULL
#define MISC_SAVES_LMA BIT(5)
#define CR0_NE BIT(5)
#define HIGHEST_FIELD 0x2a
/* Four levels, write-back tables, 2 MiB pages, and both kinds of INVEPT. */
#define EPT_CAPABILITIES (BIT(6) | BIT(14) | BIT(16) | BIT(20) | BIT(25) | BIT(26))

/* Each of these controls may be 0 or 1. Processors without MONITOR and MWAIT, as here, make no exits for them. */
#define PIN (PIN_EXTERNAL_INTERRUPT_EXITING | PIN_NMI_EXITING | PIN_VIRTUAL_NMIS)
#define PRIMARY                                                                                                        \
	(PRIMARY_INTERRUPT_WINDOW_EXITING | PRIMARY_TSC_OFFSETTING | PRIMARY_HLT_EXITING | PRIMARY_INVLPG_EXITING |    \
	 PRIMARY_MWAIT_EXITING | PRIMARY_RDPMC_EXITING | PRIMARY_CR3_LOAD_EXITING | PRIMARY_CR3_STORE_EXITING |        \
	 PRIMARY_CR8_LOAD_EXITING | PRIMARY_CR8_STORE_EXITING | PRIMARY_NMI_WINDOW_EXITING | PRIMARY_MOV_DR_EXITING |  \
	 PRIMARY_IO_EXITING | PRIMARY_MSR_BITMAPS | PRIMARY_MONITOR_EXITING | PRIMARY_ACTIVATE_SECONDARY)
#define ON_EXIT                                                                                                        \
	(ON_EXIT_SAVE_DEBUG_CONTROLS | ON_EXIT_64_BIT_HOST | ON_EXIT_LOAD_PERF_GLOBAL_CTRL |                           \
	 ON_EXIT_ACKNOWLEDGE_INTERRUPT | ON_EXIT_LOAD_EFER)
#define ON_ENTRY                                                                                                       \
	(ON_ENTRY_LOAD_DEBUG_CONTROLS | ON_ENTRY_IA32E_MODE | ON_ENTRY_LOAD_PERF_GLOBAL_CTRL | ON_ENTRY_LOAD_EFER)
#define MAY_BE_SET(controls) ((u64)(controls) << 32)

static u32 secondary(void)
{
	return qemu_habits.nests_without_paging ? SECONDARY_EPT | SECONDARY_UNRESTRICTED_GUEST : 0;
}

void vmx_describe(u32 leaf, struct sim_cpuid *result)
{
	if (leaf == LEAF_FEATURES)
		result->ecx |= ECX_VMX;
	hyperv_describe(leaf, result);
}

bool vmx_read_msr(u32 msr, u64 *value)
{
	if (msr != IA32_FEATURE_CONTROL && (msr < IA32_VMX_BASIC || msr > IA32_VMX_EPT_VPID_CAP))
		return false;

	const u64 registers[] = {
		VMCS_REVISION | PAGE_SIZE << 32 | WRITE_BACK << 50,
		[IA32_VMX_PINBASED_CTLS - IA32_VMX_BASIC] = MAY_BE_SET(PIN),
		[IA32_VMX_PROCBASED_CTLS - IA32_VMX_BASIC] = MAY_BE_SET(PRIMARY),
		[IA32_VMX_EXIT_CTLS - IA32_VMX_BASIC] = MAY_BE_SET(ON_EXIT),
		[IA32_VMX_ENTRY_CTLS - IA32_VMX_BASIC] = MAY_BE_SET(ON_ENTRY),
		[IA32_VMX_MISC - IA32_VMX_BASIC] = MISC_SAVES_LMA,
		[IA32_VMX_CR0_FIXED0 - IA32_VMX_BASIC] = CR0_PE | CR0_NE | CR0_PG,
		[IA32_VMX_CR0_FIXED1 - IA32_VMX_BASIC] = ~0U,
		[IA32_VMX_CR4_FIXED0 - IA32_VMX_BASIC] = CR4_VMXE,
		[IA32_VMX_CR4_FIXED1 - IA32_VMX_BASIC] = CR4_ALLOWED,
		[IA32_VMX_VMCS_ENUM - IA32_VMX_BASIC] = HIGHEST_FIELD,
		[IA32_VMX_PROCBASED_CTLS2 - IA32_VMX_BASIC] = MAY_BE_SET(secondary()),
		[IA32_VMX_EPT_VPID_CAP - IA32_VMX_BASIC] = secondary() ? EPT_CAPABILITIES : 0,
	};

	*value = msr == IA32_FEATURE_CONTROL ? LOCKED_WITH_VMX_ON : registers[msr - IA32_VMX_BASIC];
	return true;
}

bool controls_are_offered(const struct vmcs *vmcs)
{
	return !(vmcs->pin_controls & ~PIN) && !(vmcs->primary_controls & ~PRIMARY) &&
	       !(vmcs->exit_controls & ~ON_EXIT) && !(vmcs->entry_controls & ~ON_ENTRY) &&
	       !(vmcs->primary_controls & PRIMARY_ACTIVATE_SECONDARY && vmcs->secondary_controls & ~secondary());
}
