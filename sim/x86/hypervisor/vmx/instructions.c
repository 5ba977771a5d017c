/* The host's VMX instructions, and its guest's VMCALL. */
#include "lib/memory.h"
#include "sim/x86/hypervisor/account.h"
#include "sim/x86/hypervisor/events.h"
#include "sim/x86/hypervisor/fetch.h"
#include "sim/x86/hypervisor/nested.h"
#include "sim/x86/hypervisor/report.h"
#include "sim/x86/hypervisor/vmx/parts.h"

#define READ_ONLY_FIELD 1

enum operation {
	NOT_VMX,
	VMCALL,
	VMLAUNCH,
	VMRESUME,
	VMXOFF,
	VMXON,
	VMCLEAR,
	VMPTRLD,
	VMREAD,
	VMWRITE,
	INVEPT,
};

/* But for the first and the last, these are the numbers of the VM-instruction error field. */
enum result {
	SUCCEEDED = 0,
	VMCALL_IN_ROOT = 1,
	VMCLEAR_BAD_ADDRESS = 2,
	VMLAUNCH_NOT_CLEAR = 4,
	VMRESUME_NOT_LAUNCHED = 5,
	ENTRY_BAD_CONTROLS = 7,
	VMPTRLD_BAD_ADDRESS = 9,
	VMPTRLD_BAD_REVISION = 11,
	UNSUPPORTED_FIELD = 12,
	VMWRITE_READ_ONLY = 13,
	VMXON_IN_ROOT = 15,
	NO_VMCS,
};

struct operands read_operands(struct vcpu *vcpu)
{
	struct vmcb *vmcb = &vcpu->world.vmcb;
	unsigned bits = in_64_bit_code(vmcb) ? 64 : vmcb->cs.attributes & SEGMENT_32_BIT ? 32 : 16;
	u8 room[INSTRUCTION_MAX_SIZE];

	vcpu->world.registers[RAX] = vmcb->rax;
	vcpu->world.registers[RSP] = vmcb->rsp;

	struct operands operands = operands_decode(fetch_bytes(vmcb, room), bits, vcpu->world.registers, vmcb->rip);

	if (operands.segment >= VMCS_FS)
		operands.address += real_rdmsr(MSR_FS_BASE + operands.segment - VMCS_FS);
	else if (bits != 64)
		operands.address +=
			(const struct segment[]){vmcb->es, vmcb->cs, vmcb->ss, vmcb->ds}[operands.segment].base;
	operands.address &= low_bits(MAX(bits, 32));
	return operands;
}

static void copy_operand(struct vcpu *vcpu, const struct operands *operands, void *value, size_t size, bool store)
{
	const struct vmcb *vmcb = &vcpu->world.vmcb;

	if (copy_linear(vmcb, operands->address, value, size, store) != size)
		fail("the guest's instruction at %#llx takes a page fault at %#llx, which is not simulated", vmcb->rip,
		     operands->address);
}

void load_operand(struct vcpu *vcpu, const struct operands *operands, void *value, size_t size)
{
	if (operands->in_memory)
		copy_operand(vcpu, operands, value, size, false);
	else
		memcpy(value, general_register(&vcpu->world, operands->rm), size);
}

void store_operand(struct vcpu *vcpu, const struct operands *operands, u64 value, size_t size)
{
	u64 *named = general_register(&vcpu->world, operands->rm), mask = low_bits(8 * (unsigned)size);

	if (operands->in_memory)
		copy_operand(vcpu, operands, &value, size, true);
	else
		*named = (size == 2 ? *named & ~mask : 0) | (value & mask);
}

void finish_instruction(struct vcpu *vcpu, const struct operands *operands)
{
	vcpu->world.trapped_size = operands->size;
	skip_instruction(vcpu);
	retire_instruction(vcpu);
}

static enum operation operation_of(const struct operands *operands)
{
	switch (operands->opcode) {
	case 0x01:
		return operands->modrm >= 0xc1 && operands->modrm <= 0xc4 ? VMCALL + operands->modrm - 0xc1 : NOT_VMX;
	case 0x78:
	case 0x79:
		return operands->prefix ? NOT_VMX : operands->opcode == 0x78 ? VMREAD : VMWRITE;
	case VMX_POINTER_OPCODE:
	case VMX_POINTER_STAND_IN:
		if (!operands->in_memory || (operands->reg & 7) != 6)
			return NOT_VMX;
		return operands->prefix == 0xf3 ? VMXON : operands->prefix ? VMCLEAR : VMPTRLD;
	case 0x3880:
		return operands->in_memory && operands->prefix == 0x66 ? INVEPT : NOT_VMX;
	default:
		return NOT_VMX;
	}
}

/* VMXON, VMCLEAR and VMPTRLD. */
static enum result use_region(struct vcpu *vcpu, enum operation operation, const struct operands *operands)
{
	struct vmx *vmx = &vcpu->nested.vmx;
	u64 address = 0;

	load_operand(vcpu, operands, &address, sizeof(address));
	if (operation == VMXON && vmx->on)
		return VMXON_IN_ROOT;
	if (address % PAGE_SIZE)
		return operation == VMCLEAR ? VMCLEAR_BAD_ADDRESS : VMPTRLD_BAD_ADDRESS;

	struct vmcs *region = physical(nested_page(address, "a VMCS"));

	if (operation == VMCLEAR) {
		region->launched = false;
		vmx->current = vmx->current == region ? NULL : vmx->current;
		return SUCCEEDED;
	}
	if (region->revision != VMCS_REVISION)
		return VMPTRLD_BAD_REVISION;
	vmx->on = true;
	vmx->current = operation == VMPTRLD ? region : NULL;
	return SUCCEEDED;
}

static enum result access_field(struct vcpu *vcpu, bool write, const struct operands *operands)
{
	u64 encoding = *general_register(&vcpu->world, operands->reg), value = 0;
	unsigned size = 0;
	void *field = vmcs_field(vcpu->nested.vmx.current, encoding, &size);

	if (!field)
		return UNSUPPORTED_FIELD;
	if (!write) {
		memcpy(&value, field, size);
		store_operand(vcpu, operands, value, sizeof(value));
		return SUCCEEDED;
	}
	if (bit_field(encoding, 11, 10) == READ_ONLY_FIELD)
		return VMWRITE_READ_ONLY;
	load_operand(vcpu, operands, field, size);
	return SUCCEEDED;
}

static enum result check_entry(struct vmx *vmx, struct vmcs *enlightened, bool launch)
{
	if (enlightened)
		vmx->current = enlightened;
	if (!vmx->current)
		return NO_VMCS;
	if (launch == (vmx->current->launched != 0))
		return launch ? VMLAUNCH_NOT_CLEAR : VMRESUME_NOT_LAUNCHED;
	return controls_are_offered(vmx->current) ? SUCCEEDED : ENTRY_BAD_CONTROLS;
}

static enum result perform(struct vcpu *vcpu, enum operation operation, const struct operands *operands)
{
	struct vmx *vmx = &vcpu->nested.vmx;

	switch (operation) {
	case VMLAUNCH:
	case VMRESUME:
		return check_entry(vmx, hyperv_vmcs(vcpu), operation == VMLAUNCH);
	case VMXOFF:
		vmx->on = false;
		vmx->current = NULL;
		return SUCCEEDED;
	case VMXON:
	case VMCLEAR:
	case VMPTRLD:
		return use_region(vcpu, operation, operands);
	case VMREAD:
	case VMWRITE:
		return vmx->current ? access_field(vcpu, operation == VMWRITE, operands) : NO_VMCS;
	case INVEPT:
		ept_invalidate();
		return SUCCEEDED;
	default:
		return VMCALL_IN_ROOT;
	}
}

bool handle_vmx_instruction(struct vcpu *vcpu)
{
	struct vmcb *vmcb = &vcpu->world.vmcb;
	struct vmx *vmx = &vcpu->nested.vmx;
	struct operands operands = read_operands(vcpu);
	enum operation operation = operation_of(&operands);

	if (vcpu->nested.guest && operation == VMCALL) {
		vmx_exit(vcpu, REASON_VMCALL, 0, operands.size);
		return true;
	}
	if (vcpu->nested.guest || !operation || !in_64_bit_code(vmcb) || !(operation == VMXON ? vmx->enabled : vmx->on))
		return false;
	if (vmcb->cpl) {
		raise_exception(vcpu, EXCEPTION_GENERAL_PROTECTION, 0);
		return true;
	}

	enum result result = perform(vcpu, operation, &operands);

	vmcb->rflags &= ~RFLAGS_ARITHMETIC;
	if (result)
		vmcb->rflags |= vmx->current ? RFLAGS_ZF : RFLAGS_CF;
	if (result && vmx->current)
		vmx->current->instruction_error = result;
	finish_instruction(vcpu, &operands);
	if (!result && (operation == VMLAUNCH || operation == VMRESUME))
		vmx_enter(vcpu, vmx->current);
	return true;
}
