/* VM exits: which of SVM's exits the host sees, and in what terms. */
#include "sim/x86/hypervisor/events.h"
#include "sim/x86/hypervisor/nested.h"
#include "sim/x86/hypervisor/report.h"
#include "sim/x86/hypervisor/vmx/parts.h"

#define DR6_CAUSES 0x600fULL
#define MSRS_IN_A_RANGE 0x2000U
#define HIGH_MSRS 0xc0000000U

void vmx_exit(struct vcpu *vcpu, enum exit_reason reason, u64 qualification, u64 length)
{
	struct vmcb *vmcb = &vcpu->world.vmcb;
	struct vmcs *vmcs = vcpu->nested.vmx.current;

	vmcs->exit_reason = reason;
	vmcs->qualification = qualification;
	vmcs->instruction_length = (u32)length;
	vmcs->exit_event = 0;
	vmcs->cut_short = event_to_repeat(vmcb);
	vmcs->cut_short_error = vmcb->cut_short_error;
	save_guest_state(vcpu, vmcs);

	load_host_state(vcpu, vmcs);
	nested_switch(vcpu, NULL);
	vmcb->interrupt_control = vcpu->nested.host.interrupt_control;
}

static void exit_for_exception(struct vcpu *vcpu, unsigned vector, u32 error, u64 address)
{
	struct vmcs *vmcs = vcpu->nested.vmx.current;
	u64 causes = vector == EXCEPTION_DEBUG ? vcpu->world.vmcb.dr6 & DR6_CAUSES : 0;

	vmx_exit(vcpu, REASON_EXCEPTION_OR_NMI, vector == EXCEPTION_PAGE_FAULT ? address : causes, 0);
	vmcs->exit_event = exception_event(vector);
	vmcs->exit_event_error = error;
}

/* SVM has the direction in bit 0, string and REP in bits 2 and 3, and the size from bit 4. Both have the port. */
static u64 io_qualification(u64 info)
{
	return (bit_field(info, 6, 4) - 1) | (info & 1) << 3 | bit_field(info, 3, 2) << 4 | (info & 0xffff0000);
}

static void exit_with_operands(struct vcpu *vcpu, enum exit_reason reason)
{
	struct operands operands = read_operands(vcpu);

	vmx_exit(vcpu, reason, operands.in_memory ? operands.address : 0, operands.size);
}

void vmx_exit_for(struct vcpu *vcpu, u64 code, u64 info_1, u64 info_2)
{
	u64 length = vcpu->world.trapped_size, rip = vcpu->world.vmcb.rip;

	switch (code) {
	case EXIT_EXCEPTION ... EXIT_INTERRUPT - 1:
		exit_for_exception(vcpu, (unsigned)code - EXIT_EXCEPTION, (u32)info_1, info_2);
		break;
	case EXIT_INT:
		/* QEMU cannot redirect it in virtual-8086 mode. After this fault, KVM emulates the instruction. */
		exit_for_exception(vcpu, EXCEPTION_GENERAL_PROTECTION, 0, 0);
		break;
	case EXIT_WINDOW:
		vmx_exit(vcpu, REASON_INTERRUPT_WINDOW, 0, 0);
		break;
	case EXIT_SHUTDOWN:
		vmx_exit(vcpu, REASON_TRIPLE_FAULT, 0, 0);
		break;
	case EXIT_CPUID:
		vmx_exit(vcpu, REASON_CPUID, 0, length);
		break;
	case EXIT_HLT:
		vmx_exit(vcpu, REASON_HLT, 0, length);
		break;
	case EXIT_RDPMC:
		vmx_exit(vcpu, REASON_RDPMC, 0, length);
		break;
	case EXIT_MSR:
		vmx_exit(vcpu, info_1 ? REASON_WRMSR : REASON_RDMSR, 0, length);
		break;
	case EXIT_PORT:
		vmx_exit(vcpu, REASON_IO, io_qualification(info_1), info_2 - rip);
		break;
	case EXIT_INVD:
		exit_with_operands(vcpu, REASON_INVD);
		break;
	case EXIT_INVLPG:
		exit_with_operands(vcpu, REASON_INVLPG);
		break;
	case EXIT_XSETBV:
		exit_with_operands(vcpu, REASON_XSETBV);
		break;
	default:
		fail("QEMU cannot run the host's guest at %#llx: SVM exit code %#llx", rip, code);
	}
}

bool vmx_handle_exit(struct vcpu *vcpu)
{
	u64 code = vcpu->world.vmcb.exit_code;

	if (code < EXIT_EXCEPTION)
		handle_register_access(vcpu);
	else if (code == EXIT_NESTED_FAULT && vcpu->nested.guest && has_ept(vcpu->nested.vmx.current))
		handle_ept_fault(vcpu);
	else
		return code == EXIT_FOR(EXCEPTION_INVALID_OPCODE) && handle_vmx_instruction(vcpu);
	return true;
}

/* The bitmap has the low and the high range for reads, and then both for writes. */
bool vmx_traps_msr(const struct vcpu *vcpu)
{
	const struct vmcs *vmcs = vcpu->nested.vmx.current;
	u32 msr = (u32)vcpu->world.registers[RCX], index = msr >= HIGH_MSRS ? msr - HIGH_MSRS : msr;
	u32 bit = index + MSRS_IN_A_RANGE * ((msr >= HIGH_MSRS) + (vcpu->world.vmcb.exit_info_1 ? 2U : 0));

	if (!(vmcs->primary_controls & PRIMARY_MSR_BITMAPS) || index >= MSRS_IN_A_RANGE)
		return true;
	return ((const u8 *)physical(nested_page(vmcs->msr_bitmap, "an MSR bitmap")))[bit / 8] >> bit % 8 & 1;
}

bool vmx_nears_nmi_window(const struct vcpu *vcpu)
{
	return vcpu->nested.vmx.current->primary_controls & PRIMARY_NMI_WINDOW_EXITING &&
	       (!vcpu->nmi_blocked || vcpu->passing == PASS_IRET);
}

bool vmx_interrupt_guest(struct vcpu *vcpu)
{
	struct vmcb *vmcb = &vcpu->world.vmcb;

	vmcb->cut_short = 0;
	if (vmx_nears_nmi_window(vcpu) && !vcpu->nmi_blocked && !vmcb->interrupt_shadow) {
		vmx_exit(vcpu, REASON_NMI_WINDOW, 0, 0);
		return true;
	}

	u32 event = events_deliverable(vcpu) ? events_take(vcpu) : 0;
	bool is_nmi = (event & EVENT_TYPE) == EVENT_NMI;

	if (!event)
		return false;
	/* Unlike SVM, VMX takes the event from its source. The host calls the handler, whose IRET unblocks NMIs. */
	vmx_exit(vcpu, is_nmi ? REASON_EXCEPTION_OR_NMI : REASON_EXTERNAL_INTERRUPT, 0, 0);
	vcpu->nested.vmx.current->exit_event = event;
	vcpu->nmi_blocked = is_nmi;
	return true;
}
