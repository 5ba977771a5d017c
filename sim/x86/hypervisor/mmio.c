/*
 * Accesses to the APICs' pages. A plain MOV is carried out here. For any other instruction, a page of RAM that holds
 * the register's value stands in for the device while QEMU runs it, which costs a second exit.
 */
#include "sim/x86/hypervisor/account.h"
#include "sim/x86/hypervisor/events.h"
#include "sim/x86/hypervisor/exits.h"
#include "sim/x86/hypervisor/fetch.h"
#include "sim/x86/hypervisor/ioapic.h"
#include "sim/x86/hypervisor/memory_map.h"
#include "sim/x86/hypervisor/move.h"
#include "sim/x86/hypervisor/report.h"

enum step {
	STEP_READ,
	STEP_WROTE,
	STEP_FAULTED
};

static u32 stand_in[PAGE_SIZE / sizeof(u32)] PAGE_ALIGNED;

static _Noreturn void stray_access(const struct vmcb *vmcb)
{
	fail("the guest %s %#llx at %#llx: %s", vmcb->exit_info_1 & FAULT_WRITE ? "writes to" : "reads",
	     vmcb->exit_info_2, vmcb->rip,
	     is_hypervisor_memory(vmcb->exit_info_2) ? "that is the simulator's memory, which the memory map reserves"
						     : "nothing is simulated there");
}

/* The page is writable only after a write has faulted, which is how a write is known. */
static enum step step_with_stand_in(struct vcpu *vcpu, u64 page)
{
	struct vmcb *vmcb = &vcpu->world.vmcb;
	bool writes = vmcb->exit_info_1 & FAULT_WRITE;

	vmcb->interrupt_control &= ~CONTROL_WINDOW;
	vmcb->exception_intercepts = ~0U;
	for (;;) {
		memory_map_set(page, address_of(stand_in), writes ? PAGE_WRITABLE : PAGE_READABLE);

		u64 ran = world_run(&vcpu->world, &(struct entry){.budget = 1}).instructions;

		memory_map_set(page, 0, PAGE_ABSENT);
		if (ran)
			return writes ? STEP_WROTE : STEP_READ;
		if (vmcb->exit_code < EXIT_INTERRUPT)
			return STEP_FAULTED;
		if (world_was_interrupted(&vcpu->world))
			continue;
		if (writes || vmcb->exit_code != EXIT_NESTED_FAULT)
			stray_access(vmcb);
		writes = true;
	}
}

static enum step perform(struct vcpu *vcpu, u64 page, u32 *value)
{
	struct vmcb *vmcb = &vcpu->world.vmcb;
	const u8 *bytes = instruction_bytes(vmcb);
	struct move move;

	if (!bytes || vmcb->exit_info_2 % APIC_STRIDE || !(vmcb->cs.attributes & (SEGMENT_LONG | SEGMENT_32_BIT)) ||
	    !move_decode(bytes, in_64_bit_code(vmcb), &move))
		return step_with_stand_in(vcpu, page);

	u64 *operand = general_register(&vcpu->world, move.general_register);

	vmcb->rip += move.size;
	vmcb->interrupt_shadow = 0;
	if (move.stores)
		*value = move.from_immediate ? move.immediate : (u32)*operand;
	else
		*operand = *value;
	return move.stores ? STEP_WROTE : STEP_READ;
}

static u32 read_register(struct vcpu *vcpu, u64 page, u32 offset, bool local)
{
	if (!local)
		return page == IOAPIC_ADDRESS ? ioapic_read(offset) : ~0U;

	u32 value = lapic_read(vcpu, offset);

	sim_apic_peek(vcpu->model, offset, &value);
	return value;
}

void handle_nested_fault(struct vcpu *vcpu)
{
	const struct vmcb *vmcb = &vcpu->world.vmcb;
	u64 page = vmcb->exit_info_2 & ~(PAGE_SIZE - 1);
	u32 offset = (u32)(vmcb->exit_info_2 % PAGE_SIZE) & ~(APIC_STRIDE - 1U);
	u32 *value = &stand_in[offset / sizeof(u32)];
	bool local =
		page == APIC_ADDRESS && (vcpu->lapic.base & (APIC_BASE_ENABLE | APIC_BASE_X2APIC)) == APIC_BASE_ENABLE;

	if ((page != APIC_ADDRESS && page != IOAPIC_ADDRESS) || vmcb->cut_short & EVENT_VALID)
		stray_access(vmcb);
	*value = read_register(vcpu, page, offset, local);

	enum step step = perform(vcpu, page, value);

	if (step == STEP_FAULTED) {
		reflect_exception(vcpu);
		return;
	}
	statistics.instructions++;
	if (!local) {
		if (page == IOAPIC_ADDRESS && step == STEP_WROTE)
			ioapic_write(offset, *value);
		retire_instruction(vcpu);
	} else if (step == STEP_WROTE) {
		lapic_write(vcpu, offset, *value);
		sim_apic_write(vcpu->model, offset, *value);
	} else {
		sim_apic_read(vcpu->model, offset, value);
	}
}
