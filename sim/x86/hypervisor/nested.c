/*
 * One VMCB serves both levels: VMRUN parks the host's state and loads its guest's over it. The host's physical
 * addresses are QEMU's, so QEMU can use the host's port map and nested page tables as they are.
 */
#include "sim/x86/hypervisor/nested.h"

#include "lib/memory.h"
#include "sim/x86/hypervisor/account.h"
#include "sim/x86/hypervisor/events.h"
#include "sim/x86/hypervisor/exits.h"
#include "sim/x86/hypervisor/fetch.h"
#include "sim/x86/hypervisor/memory_map.h"
#include "sim/x86/hypervisor/report.h"
#include "sim/x86/hypervisor/self_test.h"
#include "sim/x86/hypervisor/vmx/vmx.h"

#define SVM_REVISION 1
#define ASID_COUNT 0x8000
#define GUEST_CONTROLS (CONTROL_TPR | CONTROL_WINDOW_REQUEST)
#define HOST_KEEPS_INTERRUPTS (INTERCEPT(EXIT_INTERRUPT) | INTERCEPT(EXIT_NMI))

void nested_describe(u32 leaf, struct sim_cpuid *result)
{
	if (leaf == LEAF_LAST_EXTENDED)
		result->eax = MAX(result->eax, LEAF_SVM);
	if (leaf == LEAF_AMD_FEATURES)
		result->ecx |= AMD_ECX_SVM;
	if (leaf == LEAF_SVM)
		*result = (struct sim_cpuid){.eax = SVM_REVISION,
					     .ebx = ASID_COUNT,
					     .edx = qemu_habits.nests_without_paging ? SVM_EDX_NESTED_PAGING : 0};
}

void nested_enable(struct vcpu *vcpu, bool enabled)
{
	if (vcpu->nested.guest || enabled == vcpu->nested.enabled)
		return;
	vcpu->nested.enabled = enabled;
	sim_set_svm_mode(vcpu->model, enabled ? SIM_SVM_HOST : SIM_SVM_OFF);
}

/* What VMRUN and #VMEXIT exchange. The rest of the state area is for VMLOAD and VMSAVE. */
static void copy_state(struct vmcb *to, const struct vmcb *from)
{
	to->es = from->es;
	to->cs = from->cs;
	to->ss = from->ss;
	to->ds = from->ds;
	to->gdtr = from->gdtr;
	to->idtr = from->idtr;
	to->cpl = from->cpl;
	to->efer = from->efer;
	to->cr0 = from->cr0;
	to->cr2 = from->cr2;
	to->cr3 = from->cr3;
	to->cr4 = from->cr4;
	to->dr6 = from->dr6;
	to->dr7 = from->dr7;
	to->rflags = from->rflags;
	to->rip = from->rip;
	to->rsp = from->rsp;
	to->rax = from->rax;
	to->interrupt_shadow = from->interrupt_shadow & 1;
}

static void exchange(u64 *a, u64 *b)
{
	u64 first = *a;

	*a = *b;
	*b = first;
}

void nested_switch(struct vcpu *vcpu, struct vmcb *guest)
{
	struct vmcb *vmcb = &vcpu->world.vmcb;

	if (guest)
		vcpu->nested.host_xcr0 = xstate_enter_guest(guest->xcr0);
	else if (vcpu->nested.guest)
		xstate_leave_guest(&vcpu->nested.guest->xcr0, vcpu->nested.host_xcr0);
	vcpu->nested.guest = guest;
	if (!guest)
		world_use_own_maps(&vcpu->world);
	vmcb->inject = vmcb->cut_short = 0;
	/* An unfinished REP belongs to the level that began it. */
	exchange(&vcpu->world.repeating, &vcpu->nested.repeating);
	for (unsigned ring = 0; ring < RINGS; ring++)
		exchange(&vcpu->counted_early[ring], &vcpu->nested.counted_early[ring]);
	vcpu->passing = PASS_NOTHING;
	vcpu_set_ring(vcpu, vmcb->cpl);
}

u64 nested_page(u64 address, const char *what)
{
	if (address >= ADDRESS_LIMIT || is_hypervisor_memory(address))
		fail("the guest puts %s at %#llx, where the simulator cannot use it", what, address);
	return address & ~(PAGE_SIZE - 1);
}

/* The host may let its guest reach an MSR, as a mediated PMU does, but the model must still see the access. */
u64 nested_full_map(void)
{
	static u8 map[PORT_MAP_SIZE] PAGE_ALIGNED;
	static bool filled;

	if (!filled)
		memset(map, 0xff, sizeof(map));
	filled = true;
	return address_of(map);
}

static void load_controls(struct vmcb *vmcb, const struct vmcb *guest)
{
	if (!(guest->interrupt_control & CONTROL_HOST_MASKS_INTERRUPTS) || ~guest->intercepts & HOST_KEEPS_INTERRUPTS)
		fail("the guest's VMRUN leaves physical interrupts or NMIs to its own guest, which is not simulated");
	vmcb->interrupt_control = (guest->interrupt_control & GUEST_CONTROLS) | CONTROL_USUAL;
	if (injects_interrupt(guest) && !(guest->rflags & RFLAGS_IF))
		fail("the guest's VMRUN injects an interrupt while they are disabled, which is not simulated");
	vmcb->window_vector = guest->window_vector;
	vmcb->inject = guest->inject & EVENT_VALID ? guest->inject : 0;
	vmcb->inject_error = guest->inject_error;
	vmcb->register_intercepts[0] = guest->register_intercepts[0];
	vmcb->register_intercepts[1] = guest->register_intercepts[1];
	vmcb->msr_map = nested_full_map();
	if (guest->intercepts & INTERCEPT(EXIT_PORT))
		vmcb->port_map = nested_page(guest->port_map, "a port map");
	if (guest->nested_paging & 1)
		vmcb->nested_cr3 = nested_page(guest->nested_cr3, "nested page tables");
}

static void enter_guest(struct vcpu *vcpu, struct vmcb *guest)
{
	struct vmcb *vmcb = &vcpu->world.vmcb;

	copy_state(&vcpu->nested.host, vmcb);
	/* VMRUN sets the global interrupt flag. */
	vcpu->nested.host.interrupt_control = vmcb->interrupt_control | CONTROL_GIF;
	copy_state(vmcb, guest);
	nested_switch(vcpu, guest);
	load_controls(vmcb, guest);
	sim_vmrun(vcpu->model, vmcb->rip);
	if (vmcb->inject && (vmcb->inject & EVENT_TYPE) <= EVENT_NMI)
		account_interrupt(vcpu);
}

void nested_exit(struct vcpu *vcpu, u64 code, u64 info_1, u64 info_2)
{
	struct vmcb *vmcb = &vcpu->world.vmcb, *guest = vcpu->nested.guest;

	if (machine.vmx) {
		vmx_exit_for(vcpu, code, info_1, info_2);
		return;
	}
	copy_state(guest, vmcb);
	guest->interrupt_control =
		(guest->interrupt_control & ~GUEST_CONTROLS) | (vmcb->interrupt_control & GUEST_CONTROLS);
	guest->exit_code = code;
	guest->exit_info_1 = info_1;
	guest->exit_info_2 = info_2;
	guest->cut_short = vmcb->cut_short & EVENT_VALID ? vmcb->cut_short : 0;
	guest->cut_short_error = vmcb->cut_short_error;
	guest->inject = 0;

	copy_state(vmcb, &vcpu->nested.host);
	nested_switch(vcpu, NULL);
	vmcb->interrupt_control = vcpu->nested.host.interrupt_control & ~CONTROL_GIF;
	sim_set_svm_mode(vcpu->model, SIM_SVM_HOST);
}

bool nested_intercepts(const struct vcpu *vcpu, u64 code)
{
	const struct vmcb *guest = vcpu->nested.guest;

	if (!guest)
		return false;
	if (code == EXIT_CPUID && (u32)vcpu->world.vmcb.rax == LEAF_SECOND_HYPERVISOR)
		return false;
	if (code == EXIT_NESTED_FAULT)
		return guest->nested_paging & 1;
	if (code >= EXIT_EXCEPTION && code < EXIT_INTERRUPT)
		return guest->exception_intercepts >> (code - EXIT_EXCEPTION) & 1;
	/* Only the host asks for the others, or else QEMU has refused the host's VMCB. */
	if (code < EXIT_EXCEPTION || code >= EXIT_INTERRUPT + 64)
		return true;
	if (code == EXIT_MSR && machine.vmx)
		return vmx_traps_msr(vcpu);
	return guest->intercepts & INTERCEPT(code) &&
	       (code != EXIT_MSR || msr_map_traps(physical(nested_page(guest->msr_map, "an MSR map")), vcpu));
}

void handle_svm_instruction(struct vcpu *vcpu)
{
	struct vmcb *vmcb = &vcpu->world.vmcb;
	u64 code = vmcb->exit_code, address = in_64_bit_code(vmcb) ? vmcb->rax : (u32)vmcb->rax;
	bool takes_vmcb = code == EXIT_VMRUN || code == EXIT_VMLOAD || code == EXIT_VMSAVE;

	if (!vcpu->nested.enabled || vcpu->nested.guest || code == EXIT_VMMCALL || code == EXIT_SKINIT) {
		raise_exception(vcpu, EXCEPTION_INVALID_OPCODE, 0);
		return;
	}
	if (takes_vmcb && nested_page(address, "a VMCB") != address) {
		raise_exception(vcpu, EXCEPTION_GENERAL_PROTECTION, 0);
		return;
	}
	skip_instruction(vcpu);
	if (code == EXIT_VMRUN) {
		enter_guest(vcpu, physical(address));
		return;
	}
	/* The registers that VMLOAD and VMSAVE move stay in the processor while the hypervisor runs. */
	if (code == EXIT_VMLOAD)
		vmload(physical(address));
	if (code == EXIT_VMSAVE)
		vmsave(physical(address));
	if (code == EXIT_STGI)
		vmcb->interrupt_control |= CONTROL_GIF;
	if (code == EXIT_CLGI)
		vmcb->interrupt_control &= ~CONTROL_GIF;
	retire_instruction(vcpu);
}
