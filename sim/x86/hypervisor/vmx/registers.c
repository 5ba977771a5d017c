/* Control and debug registers: the guest's masks and read shadows, and the host's CR4.VMXE, which QEMU would refuse. */
#include "sim/x86/hypervisor/events.h"
#include "sim/x86/hypervisor/fetch.h"
#include "sim/x86/hypervisor/vmx/parts.h"

#define CR0_TS BIT(3)
#define MACHINE_STATUS_WORD 0xfULL
#define OPCODE_LMSW_OR_SMSW 0x01
#define OPCODE_CLTS 0x06
#define OPCODE_READ_CONTROL 0x20

/* SVM's exit code is the register's number, with these. */
#define CODE_WRITE 0x10
#define CODE_DEBUG 0x20

/* In an exit's qualification. */
#define ACCESS_READ (1ULL << 4)
#define ACCESS_CLTS (2ULL << 4)
#define ACCESS_LMSW (3ULL << 4)
#define ACCESS_MEMORY BIT(6)

/* The bits of the mask are read from the shadow. */
struct view {
	u64 *real;
	u64 mask, shadow;
};

u32 control_register_intercepts(const struct vmcs *vmcs)
{
	u32 primary = vmcs->primary_controls;

	return INTERCEPT_CR_WRITE(0) | INTERCEPT_CR_READ(0) |
	       (primary & PRIMARY_CR3_LOAD_EXITING ? INTERCEPT_CR_WRITE(3) : 0) |
	       (primary & PRIMARY_CR3_STORE_EXITING ? INTERCEPT_CR_READ(3) : 0) | INTERCEPT_CR_WRITE(4) |
	       INTERCEPT_CR_READ(4) | INTERCEPT_CR_WRITE(8) | INTERCEPT_CR_READ(8);
}

static struct view view_of(struct vcpu *vcpu, u64 number)
{
	struct vmcb *vmcb = &vcpu->world.vmcb;
	const struct vmcs *vmcs = vcpu->nested.vmx.current;

	if (!vcpu->nested.guest)
		return (struct view){&vmcb->cr4, CR4_VMXE, vcpu->nested.vmx.enabled ? CR4_VMXE : 0};
	if (number == 2 || number == 3)
		return (struct view){.real = number == 2 ? &vmcb->cr2 : &vmcb->cr3};
	if (number == 0)
		return (struct view){&vmcb->cr0, vmcs->cr0_mask, vmcs->cr0_shadow};
	return (struct view){&vmcb->cr4, vmcs->cr4_mask | CR4_VMXE, vmcs->cr4_shadow | (~vmcs->cr4_mask & CR4_VMXE)};
}

static bool cr4_is_valid(const struct vcpu *vcpu, u64 value)
{
	return !(value & ~CR4_ALLOWED) && (value & CR4_PAE || !(vcpu->world.vmcb.efer & EFER_LMA)) &&
	       (value & CR4_VMXE || vcpu->nested.guest || !vcpu->nested.vmx.on);
}

static void write_control(struct vcpu *vcpu, const struct operands *operands, u64 number, u64 value, u64 qualification)
{
	struct vmcb *vmcb = &vcpu->world.vmcb;
	struct view view = view_of(vcpu, number);

	if (vcpu->nested.guest && (value ^ view.shadow) & view.mask) {
		vmx_exit(vcpu, REASON_CONTROL_REGISTER, qualification, operands->size);
		return;
	}
	if (number == 4 && !cr4_is_valid(vcpu, value)) {
		raise_exception(vcpu, EXCEPTION_GENERAL_PROTECTION, 0);
		return;
	}
	if (!vcpu->nested.guest)
		vcpu->nested.vmx.enabled = value & CR4_VMXE;
	*view.real = (*view.real & view.mask) | (value & ~view.mask);
	vmcb->efer = (vmcb->efer & ~EFER_LMA) | (vmcb->efer & EFER_LME && vmcb->cr0 & CR0_PG ? EFER_LMA : 0);
	finish_instruction(vcpu, operands);
}

static bool always_exits(const struct vcpu *vcpu, u64 number, bool write)
{
	return number == 8 ||
	       (number == 3 && (write || vcpu->nested.vmx.current->primary_controls & PRIMARY_CR3_STORE_EXITING));
}

void handle_register_access(struct vcpu *vcpu)
{
	struct operands operands = read_operands(vcpu);
	u64 code = vcpu->world.vmcb.exit_code, value = 0;
	/* QEMU 10 takes a read of any control register for one of CR0. */
	u64 number = operands.opcode == OPCODE_READ_CONTROL ? operands.reg : code % CODE_WRITE;
	u64 qualification = number | (code & CODE_WRITE ? 0 : ACCESS_READ) | (u64)operands.rm << 8;
	size_t size = in_64_bit_code(&vcpu->world.vmcb) ? 8 : 4;

	if (code & CODE_DEBUG || always_exits(vcpu, number, code & CODE_WRITE)) {
		vmx_exit(vcpu, code & CODE_DEBUG ? REASON_MOV_DR : REASON_CONTROL_REGISTER, qualification,
			 operands.size);
		return;
	}

	struct view view = view_of(vcpu, number);
	u64 seen = (*view.real & ~view.mask) | (view.shadow & view.mask);

	if (!(code & CODE_WRITE)) {
		if (operands.opcode == OPCODE_LMSW_OR_SMSW)
			size = operands.in_memory ? 2 : operands.operand_bytes;
		store_operand(vcpu, &operands, seen, size);
		finish_instruction(vcpu, &operands);
	} else if (operands.opcode == OPCODE_CLTS) {
		write_control(vcpu, &operands, 0, seen & ~CR0_TS, ACCESS_CLTS);
	} else if (operands.opcode == OPCODE_LMSW_OR_SMSW) {
		load_operand(vcpu, &operands, &value, 2);
		write_control(vcpu, &operands, 0,
			      (seen & (~MACHINE_STATUS_WORD | CR0_PE)) | (value & MACHINE_STATUS_WORD),
			      ACCESS_LMSW | (operands.in_memory ? ACCESS_MEMORY : 0) | value << 16);
	} else {
		load_operand(vcpu, &operands, &value, size);
		write_control(vcpu, &operands, number, value, qualification);
	}
}
