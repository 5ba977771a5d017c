#include "sim/x86/hypervisor/account.h"

#include "sim/x86/hypervisor/events.h"
#include "sim/x86/hypervisor/fetch.h"
#include "sim/x86/hypervisor/report.h"
#include "sim/x86/hypervisor/self_test.h"

#define LONG_ENOUGH_FOR_A_RATE 64
#define FASTEST_RATE (256 / 8)
#define SLOWEST_RATE (256 * 8)

bool is_system_call(unsigned opcode)
{
	return opcode == TWO_BYTE(0x05) || opcode == TWO_BYTE(0x07);
}

/* Those whose privilege QEMU checks while it translates. */
static bool is_privileged(unsigned opcode)
{
	switch (opcode) {
	case 0xf4: /* HLT, CLI, STI */
	case 0xfa:
	case 0xfb:
	case TWO_BYTE(0x00)... TWO_BYTE(0x01): /* descriptor tables */
	case TWO_BYTE(0x06)... TWO_BYTE(0x09): /* CLTS, SYSRET, INVD, WBINVD */
	case TWO_BYTE(0x20)... TWO_BYTE(0x23): /* control and debug registers */
	case TWO_BYTE(0x30):		       /* WRMSR, RDMSR */
	case TWO_BYTE(0x32):
	case TWO_BYTE(0x35): /* SYSEXIT */
		return true;
	default:
		return false;
	}
}

static bool fault_was_counted(const struct vmcb *vmcb, unsigned opcode)
{
	if (vmcb->cut_short & EVENT_VALID)
		return qemu_habits.counted[EXIT_INT];
	if (vmcb->exit_code == EXIT_FOR(EXCEPTION_INVALID_OPCODE))
		return is_system_call(opcode) ? qemu_habits.counted_system_call : qemu_habits.counted_if_invalid;
	return vmcb->exit_code == EXIT_FOR(EXCEPTION_GENERAL_PROTECTION) && vmcb->cpl && is_privileged(opcode) &&
	       qemu_habits.counted_if_invalid;
}

/* Did the instruction at RIP begin, or did the fault come from fetching it, from a trap or from delivering an event? */
static bool fault_is_instructions_own(const struct vmcb *vmcb)
{
	if (vmcb->cut_short & EVENT_VALID)
		return (vmcb->cut_short & EVENT_TYPE) == EVENT_SOFTWARE;
	if (vmcb->exit_code == EXIT_FOR(EXCEPTION_PAGE_FAULT))
		return vmcb->exit_info_2 - instruction_address(vmcb) >= INSTRUCTION_MAX_SIZE;
	if (vmcb->exit_code == EXIT_NESTED_FAULT)
		return !(vmcb->exit_info_1 & FAULT_FETCH);
	return vmcb->exit_code != EXIT_FOR(EXCEPTION_DEBUG);
}

static void take_one(u64 *count, bool wanted)
{
	*count -= wanted && *count;
}

/* The plugin counts an instruction before it runs, and QEMU counts some that then exit. */
static void take_back_unretired(struct world *world, struct raw_work *raw)
{
	const struct vmcb *vmcb = &world->vmcb;
	u64 code = vmcb->exit_code;
	unsigned kinds = 0;

	if (code < EXIT_INTERRUPT || code == EXIT_NESTED_FAULT) {
		if (!fault_is_instructions_own(vmcb))
			return;

		struct instruction instruction = fetch_instruction(vmcb);

		kinds = instruction.kinds;
		take_one(&world->irets, instruction.opcode == OPCODE_IRET);
		/* The plugin has seen the pass of a REP that faulted, and will see it again. */
		if (kinds & KIND_REPEATED && raw->counts.repeats)
			raw->counts.repeats--;
		else if (kinds & KIND_REPEATED)
			world->repeating = 0;
		take_one(&raw->instructions, fault_was_counted(vmcb, instruction.opcode));
	} else {
		kinds = code == EXIT_IRET || code == EXIT_INT ? KIND_BRANCH | KIND_FAR : 0;
		take_one(&world->irets, code == EXIT_IRET);
		take_one(&raw->instructions, qemu_habits.counted[MIN(code, EXIT_VMRUN)]);
	}
	take_one(&raw->counts.branches, kinds & KIND_BRANCH);
	take_one(&raw->counts.conditional, kinds & KIND_CONDITIONAL);
	take_one(&raw->counts.far_transfers, kinds & KIND_FAR);
	take_one(&raw->counts.locked, kinds & KIND_LOCKED);
}

static u64 without_repeats(struct vcpu *vcpu, const struct raw_work *raw)
{
	u64 *early = &vcpu->counted_early[vcpu->ring];
	u64 surplus = raw->counts.repeats + *early, taken = MIN(surplus, raw->instructions);

	*early = surplus - taken;
	return raw->instructions - taken;
}

static void account_work(struct vcpu *vcpu, const struct raw_work *raw)
{
	const struct vmcb *vmcb = &vcpu->world.vmcb;
	const struct plugin_counts *counts = &raw->counts;
	struct sim_work work = {.instructions = without_repeats(vcpu, raw),
				.data_accesses = counts->data_accesses,
				.cache_misses = counts->cache_misses};
	u64 before = sim_clock(vcpu->model);

	/* A branch may not outnumber the instructions: leave the REP's correction for a later run. */
	if (counts->branches > work.instructions && counts->branches <= raw->instructions) {
		vcpu->counted_early[vcpu->ring] += counts->branches - work.instructions;
		work.instructions = counts->branches;
	}
	work.extra_passes = raw->instructions - work.instructions;
	work.branches = MIN(counts->branches, work.instructions);
	work.conditional = MIN(counts->conditional, work.branches);
	work.far_transfers = MIN(counts->far_transfers, work.branches);
	work.mispredicts = MIN(counts->mispredicts, work.branches);
	work.locked = MIN(counts->locked, work.instructions);
	sim_run(vcpu->model, &work, vmcb->rip);
	statistics.instructions += work.instructions;

	if (raw->instructions >= LONG_ENOUGH_FOR_A_RATE) {
		u64 rate = (sim_clock(vcpu->model) - before) * 256 / raw->instructions;

		vcpu->ticks_per_256 = MAX(FASTEST_RATE, MIN(rate, SLOWEST_RATE));
	}
}

static APART void account_across_rings(struct vcpu *vcpu, struct raw_work rest, unsigned ring)
{
	account_work(vcpu, &(struct raw_work){1, {.branches = 1, .far_transfers = 1}});
	vcpu_set_ring(vcpu, ring);
	rest.instructions--;
	rest.counts.branches--;
	rest.counts.far_transfers--;
	account_work(vcpu, &rest);
}

void account_run(struct vcpu *vcpu, struct raw_work *raw, unsigned ring)
{
	take_back_unretired(&vcpu->world, raw);
	if (ring != vcpu->ring && raw->instructions)
		account_across_rings(vcpu, *raw, ring);
	else
		account_work(vcpu, raw);
}

void account_interrupt(struct vcpu *vcpu)
{
	struct world *world = &vcpu->world;

	world->vmcb.interrupt_shadow = 0;
	/* QEMU shares translated code between mappings of a page, so the plugin's addresses hold only within one. */
	if (world->repeating && (world->repeating - instruction_address(&world->vmcb)) % PAGE_SIZE == 0)
		vcpu->counted_early[vcpu->ring]++;
	sim_interrupt(vcpu->model);
}

void skip_instruction(struct vcpu *vcpu)
{
	struct vmcb *vmcb = &vcpu->world.vmcb;

	if (!vcpu->world.trapped_size)
		fail("the plugin did not see the guest's instruction at %#llx", vmcb->rip);
	vmcb->rip += vcpu->world.trapped_size;
	vmcb->interrupt_shadow = 0;
	statistics.instructions++;
}

void retire_instruction(struct vcpu *vcpu)
{
	sim_run(vcpu->model, &(struct sim_work){.instructions = 1}, vcpu->world.vmcb.rip);
}

void complete_instruction(struct vcpu *vcpu, enum sim_outcome outcome)
{
	if (outcome == SIM_DONE)
		skip_instruction(vcpu);
	else
		raise_exception(vcpu,
				outcome == SIM_INVALID_OPCODE ? EXCEPTION_INVALID_OPCODE : EXCEPTION_GENERAL_PROTECTION,
				0);
}
