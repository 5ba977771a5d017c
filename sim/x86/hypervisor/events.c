#include "sim/x86/hypervisor/events.h"

#include "sim/x86/hypervisor/account.h"
#include "sim/x86/hypervisor/host_apic.h"
#include "sim/x86/hypervisor/nested.h"
#include "sim/x86/hypervisor/report.h"
#include "sim/x86/hypervisor/vmx/vmx.h"

#define EXCEPTIONS_WITH_ERROR 0x27d00U /* 8, 10 to 14, 17 */

u64 events_collect(struct vcpu *vcpu)
{
	unsigned signals = sim_take_signals(vcpu->model);

	if (signals & SIM_SIGNAL_PMI)
		lapic_raise_pmi(vcpu);
	if (signals & SIM_SIGNAL_NMI)
		vcpu->nmi_pending = true;
	return lapic_run_timer(vcpu);
}

/* Under VMX a guest blocks only its own, virtual NMIs. */
static bool nmi_ready(const struct vcpu *vcpu)
{
	return vcpu->nmi_pending && (!vcpu->nmi_blocked || in_vmx_guest(vcpu));
}

static bool pic_asking(const struct vcpu *vcpu)
{
	return vcpu->index == 0 && host_pic_asking();
}

static bool outranks_task(const struct vmcb *vmcb, unsigned vector)
{
	return vector >> 4 > (vmcb->interrupt_control & CONTROL_TPR);
}

static bool interruptible(const struct vmcb *vmcb)
{
	return vmcb->rflags & RFLAGS_IF && !vmcb->interrupt_shadow;
}

bool events_waiting(const struct vcpu *vcpu)
{
	return vcpu->nmi_pending || pic_asking(vcpu) || lapic_next_vector(vcpu);
}

bool events_deliverable(const struct vcpu *vcpu)
{
	const struct vmcb *vmcb = host_state(vcpu);

	return vmcb->interrupt_control & CONTROL_GIF &&
	       (nmi_ready(vcpu) ||
		(interruptible(vmcb) && (pic_asking(vcpu) || outranks_task(vmcb, lapic_next_vector(vcpu)))));
}

u32 events_take(struct vcpu *vcpu)
{
	if (nmi_ready(vcpu)) {
		vcpu->nmi_pending = false;
		return EVENT_VALID | EVENT_NMI | EXCEPTION_NMI;
	}
	if (pic_asking(vcpu)) {
		int external = host_pic_acknowledge();

		if (external >= 0)
			return EVENT_VALID | EVENT_INTERRUPT | (u32)external;
	}

	unsigned vector = lapic_next_vector(vcpu);

	if (!outranks_task(host_state(vcpu), vector))
		return 0;
	lapic_acknowledge(vcpu, vector);
	return EVENT_VALID | EVENT_INTERRUPT | vector;
}

/*
 * The host's interrupt is an exit for its guest, and stays pending. An event that VMRUN injects goes first: KVM asks
 * for an exit straight after an injection by sending itself an IPI, and would otherwise ask for ever.
 */
static APART bool interrupt_guest(struct vcpu *vcpu)
{
	struct vmcb *vmcb = &vcpu->world.vmcb;

	if (!vmcb->inject && machine.vmx)
		return vmx_interrupt_guest(vcpu);
	if (vmcb->inject || !events_deliverable(vcpu))
		return false;
	vmcb->cut_short = 0;
	nested_exit(vcpu, nmi_ready(vcpu) ? EXIT_NMI : EXIT_INTERRUPT, 0, 0);
	return true;
}

static APART bool inject_waiting(struct vcpu *vcpu)
{
	struct vmcb *vmcb = &vcpu->world.vmcb;

	if (!vmcb->inject && !vcpu->passing && events_deliverable(vcpu) && (vmcb->inject = events_take(vcpu))) {
		/* QEMU does not block NMIs after an injected one, so that is done here, until the next IRET. */
		vcpu->nmi_blocked |= (vmcb->inject & EVENT_TYPE) == EVENT_NMI;
		account_interrupt(vcpu);
	}

	unsigned vector = lapic_next_vector(vcpu);
	bool external = pic_asking(vcpu);

	if (vcpu->passing || injects_interrupt(vmcb))
		return (vcpu->passing ? vcpu->nmi_pending : nmi_ready(vcpu)) || vector || external;
	if (vector || external)
		vmcb->interrupt_control |=
			CONTROL_WINDOW | vector >> 4 << CONTROL_PRIORITY_SHIFT | (external ? CONTROL_IGNORE_TPR : 0);
	return nmi_ready(vcpu);
}

bool events_inject(struct vcpu *vcpu)
{
	struct vmcb *vmcb = &vcpu->world.vmcb;

	/* An injected interrupt takes the place of the host's own window request for one run (world.c). */
	if (vcpu->nested.guest && !interrupt_guest(vcpu))
		return events_deliverable(vcpu) || (machine.vmx && vmx_nears_nmi_window(vcpu)) ||
		       (injects_interrupt(vmcb) && vmcb->interrupt_control & CONTROL_WINDOW);
	vmcb->interrupt_control &= ~CONTROL_WINDOW_REQUEST;
	return vmcb->interrupt_control & CONTROL_GIF && events_waiting(vcpu) && inject_waiting(vcpu);
}

u32 exception_event(unsigned vector)
{
	return EVENT_VALID | EVENT_EXCEPTION | vector | (EXCEPTIONS_WITH_ERROR >> vector & 1 ? EVENT_HAS_ERROR : 0);
}

void raise_exception(struct vcpu *vcpu, unsigned vector, u32 error)
{
	struct vmcb *vmcb = &vcpu->world.vmcb;

	if (nested_intercepts(vcpu, EXIT_FOR(vector))) {
		nested_exit(vcpu, EXIT_FOR(vector), error, 0);
		return;
	}
	vmcb->inject = exception_event(vector);
	vmcb->inject_error = error;
	vmcb->interrupt_shadow = 0;
	vcpu->passing = PASS_NOTHING;
}

void shut_down(struct vcpu *vcpu)
{
	if (nested_intercepts(vcpu, EXIT_SHUTDOWN)) {
		nested_exit(vcpu, EXIT_SHUTDOWN, 0, 0);
		return;
	}
	report_triple_fault(vcpu->world.vmcb.rip);
	reset_machine();
}

static bool is_contributory(unsigned vector)
{
	return vector == EXCEPTION_DIVIDE ||
	       (vector >= EXCEPTION_INVALID_TSS && vector <= EXCEPTION_GENERAL_PROTECTION);
}

void reflect_exception(struct vcpu *vcpu)
{
	struct vmcb *vmcb = &vcpu->world.vmcb;
	unsigned vector = (unsigned)vmcb->exit_code - EXIT_EXCEPTION, first = (u8)vmcb->cut_short;
	bool nested = (vmcb->cut_short & (EVENT_VALID | EVENT_TYPE)) == (EVENT_VALID | EVENT_EXCEPTION);

	if (vector == EXCEPTION_PAGE_FAULT)
		vmcb->cr2 = vmcb->exit_info_2;
	if (nested && first == EXCEPTION_DOUBLE_FAULT)
		shut_down(vcpu);
	else if (nested && ((is_contributory(first) && is_contributory(vector)) ||
			    (first == EXCEPTION_PAGE_FAULT && (is_contributory(vector) || vector == first))))
		raise_exception(vcpu, EXCEPTION_DOUBLE_FAULT, 0);
	else
		raise_exception(vcpu, vector, (u32)vmcb->exit_info_1);
}
