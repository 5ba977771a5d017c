#include "sim/x86/hypervisor/facilities.h"

#include "lib/memory.h"
#include "sim/x86/hypervisor/fetch.h"
#include "sim/x86/hypervisor/memory_map.h"
#include "sim/x86/hypervisor/nested.h"

#define FXSAVE_XMM 160

__attribute__((visibility("hidden"))) struct branch_log branch_log;

static void show_log_to_plugin(void)
{
	__asm__ volatile("1: .byte 0x48, 0xb8; .long branch_log - 1b, %c0"
			 :
			 : "i"(PLUGIN_LOG_MARKER)
			 : "rax", "memory");
}

struct raw_work facilities_run(struct vcpu *vcpu, struct entry entry)
{
	const struct vmcb *vmcb = &vcpu->world.vmcb;
	struct branch_log *log = &branch_log;

	log->types = sim_branch_types(vcpu->model);
	if (!log->types)
		return world_run(&vcpu->world, &entry);
	log->count = 0;
	log->is_pending = vmcb->inject & EVENT_VALID;
	log->pending = (struct branch){.from = instruction_address(vmcb), .type = BRANCH_FAR};
	entry.watch |= WATCH_BRANCHES;
	show_log_to_plugin();

	struct raw_work raw = world_run(&vcpu->world, &entry);

	for (u64 i = log->count - MIN(log->count, BRANCHES_KEPT); i < log->count; i++)
		sim_branch(vcpu->model, &log->taken[i % BRANCHES_KEPT], vcpu->ring);
	/* A last branch that is still at its own address was intercepted or faulted. Only this one can change ring. */
	if (instruction_address(vmcb) != log->pending.from && branch_arrives(log, instruction_address(vmcb)))
		sim_branch(vcpu->model, &log->pending, vmcb->cpl);
	return raw;
}

/* The guest's RAM is all below the hypervisor. */
static u64 *guest_word(const struct sim_guest *guest, u64 address)
{
	u64 at = guest_physical(guest->context, address);

	return address % sizeof(u64) == 0 && at < hypervisor_start() ? physical(at) : NULL;
}

void facilities_resume(struct vcpu *vcpu)
{
	const struct vmcb *vmcb = &vcpu->world.vmcb;

	if (!sim_record_due(vcpu->model, instruction_address(vmcb)))
		return;

	struct sim_guest guest = {.flags = vmcb->rflags,
				  .address = instruction_address(vmcb),
				  .tsc = vcpu_time(vcpu) + tsc_offset(vcpu),
				  .word = guest_word,
				  .context = &vcpu->world.vmcb};
	u8 fpu[512] __attribute__((aligned(16)));

	memcpy(guest.registers, vcpu->world.registers, sizeof(guest.registers));
	guest.registers[RAX] = vmcb->rax;
	guest.registers[RSP] = vmcb->rsp;
	__asm__ volatile("fxsave64 %0" : "=m"(fpu));
	memcpy(guest.xmm, fpu + FXSAVE_XMM, sizeof(guest.xmm));
	sim_record(vcpu->model, &guest);
}
