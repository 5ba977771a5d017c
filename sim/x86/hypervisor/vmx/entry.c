/* VM entry: the VMCS's controls become SVM's intercepts. */
#include "sim/x86/hypervisor/account.h"
#include "sim/x86/hypervisor/nested.h"
#include "sim/x86/hypervisor/report.h"
#include "sim/x86/hypervisor/vmx/parts.h"

#define CR4_VME BIT(0)
#define EVERY_DEBUG_REGISTER 0x00ff00ff

#define UNCONDITIONAL                                                                                                  \
	(INTERCEPT(EXIT_CPUID) | INTERCEPT(EXIT_INVD) | INTERCEPT(EXIT_XSETBV) | INTERCEPT(EXIT_PORT) |                \
	 INTERCEPT(EXIT_MSR) | INTERCEPT(EXIT_SHUTDOWN) | INTERCEPT(EXIT_WINDOW))

static u64 intercepts_of(const struct vmcs *vmcs)
{
	u32 primary = vmcs->primary_controls;

	return UNCONDITIONAL | (primary & PRIMARY_HLT_EXITING ? INTERCEPT(EXIT_HLT) : 0) |
	       (primary & PRIMARY_INVLPG_EXITING ? INTERCEPT(EXIT_INVLPG) : 0) |
	       (primary & PRIMARY_RDPMC_EXITING ? INTERCEPT(EXIT_RDPMC) : 0) |
	       (vmcs->rflags & RFLAGS_VM && vmcs->cr4 & CR4_VME ? INTERCEPT(EXIT_INT) : 0);
}

/* KVM needs none of these. It injects a software interrupt only to repeat one, and no exit here leaves it one. */
static const char *not_simulated(const struct vmcs *vmcs)
{
	if (~vmcs->pin_controls & (PIN_EXTERNAL_INTERRUPT_EXITING | PIN_NMI_EXITING) ||
	    ~vmcs->primary_controls & (PRIMARY_IO_EXITING | PRIMARY_CR8_LOAD_EXITING | PRIMARY_CR8_STORE_EXITING))
		return "leaves interrupts, NMIs, ports or CR8 to its own guest";
	if (~vmcs->exit_controls &
		    (ON_EXIT_64_BIT_HOST | ON_EXIT_ACKNOWLEDGE_INTERRUPT | ON_EXIT_SAVE_DEBUG_CONTROLS) ||
	    ~vmcs->entry_controls & ON_ENTRY_LOAD_DEBUG_CONTROLS)
		return "lacks a control of entries or exits that KVM always sets";
	if (vmcs->inject & EVENT_VALID && (vmcs->inject & EVENT_TYPE) > EVENT_EXCEPTION)
		return "injects a software interrupt";
	if (vmcs->page_fault_mask || vmcs->page_fault_match)
		return "filters page faults by their error code";
	return vmcs->activity ? "leaves its guest inactive" : NULL;
}

void vmx_enter(struct vcpu *vcpu, struct vmcs *vmcs)
{
	struct vmcb *vmcb = &vcpu->world.vmcb, *host = &vcpu->nested.host, *guest = &vmcs->as_svm;
	const char *lacking = not_simulated(vmcs);
	u32 primary = vmcs->primary_controls;

	if (lacking)
		fail("the guest's VM entry %s, which is not simulated", lacking);
	vmcs->launched = true;
	guest->intercepts = intercepts_of(vmcs);
	guest->exception_intercepts = vmcs->exception_bitmap;
	guest->tsc_offset = primary & PRIMARY_TSC_OFFSETTING ? vmcs->tsc_offset : 0;
	guest->nested_paging = false; /* the host never sees a fault of QEMU's nested tables */

	/* An interrupt is an exit whatever the host's flags were. Only its task priority still counts. */
	host->rflags = RFLAGS_IF;
	host->interrupt_control = vmcb->interrupt_control;
	load_guest_state(vcpu, vmcs);
	nested_switch(vcpu, guest);

	vmcb->register_intercepts[0] = control_register_intercepts(vmcs);
	vmcb->register_intercepts[1] = primary & PRIMARY_MOV_DR_EXITING ? EVERY_DEBUG_REGISTER : 0;
	vmcb->interrupt_control =
		CONTROL_USUAL | (primary & PRIMARY_INTERRUPT_WINDOW_EXITING ? CONTROL_WINDOW_REQUEST : 0);
	vmcb->msr_map = vmcb->port_map = nested_full_map();
	if (has_ept(vmcs))
		vmcb->nested_cr3 = ept_shadow_root();
	vmx_load_ept(vcpu);

	if (!(vmcs->inject & EVENT_VALID))
		return;
	/* The two vendors give an event the same format. */
	vmcb->inject = vmcs->inject;
	vmcb->inject_error = vmcs->inject_error;
	vmcb->interrupt_shadow = 0;
	vmcs->inject &= ~EVENT_VALID;
	vcpu->nmi_blocked |= (vmcb->inject & EVENT_TYPE) == EVENT_NMI && vmcs->pin_controls & PIN_VIRTUAL_NMIS;
	if ((vmcb->inject & EVENT_TYPE) <= EVENT_NMI)
		account_interrupt(vcpu);
}
