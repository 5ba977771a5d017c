#include "sim/x86/hypervisor/shortcut.h"

#include "sim/x86/hypervisor/apic_registers.h"
#include "sim/x86/hypervisor/countdown.h"
#include "sim/x86/hypervisor/cpu.h"
#include "sim/x86/hypervisor/exits.h"
#include "sim/x86/hypervisor/fetch.h"
#include "sim/x86/hypervisor/move.h"
#include "sim/x86/hypervisor/self_test.h"

#define DR7_ENABLES 0xff

/* An XOR and two fences. */
#define MOST_BEFORE_ACCESS 3

#define XOR_SIZE 2
#define FENCE_SIZE 3
#define ACCESS_SIZE 2
#define MODRM_REGISTER 0x38

enum opcode {
	XOR = 0x31,
	/* These follow 0F. */
	WRMSR = 0x30,
	RDMSR = 0x32,
	RDPMC = 0x33,
	CPUID = 0xa2,
};

/* A look at the guest's code costs a walk of its tables, which pays only after a short run, or where one began. */
static bool last_run_was_short;
static u64 short_runs[16];

static u64 *short_run_at(u64 start)
{
	return &short_runs[(start ^ start / PAGE_SIZE * 5) % ARRAY_SIZE(short_runs)];
}

void shortcut_note(u64 start, u64 instructions)
{
	if (instructions <= MOST_BEFORE_ACCESS && !last_run_was_short)
		*short_run_at(start) = start;
	last_run_was_short = instructions <= MOST_BEFORE_ACCESS;
}

static bool is_xor_into_eax(const u8 *code)
{
	return code[0] == XOR && (code[1] & ~MODRM_REGISTER) == 0xc0;
}

static bool is_fence(const u8 *code)
{
	return code[0] == 0x0f && code[1] == 0xae && (code[2] == 0xe8 || code[2] == 0xf0);
}

static void xor_into_eax(struct world *world, u8 modrm)
{
	u32 result = (u32)(world->vmcb.rax ^ *general_register(world, modrm >> 3 & 7));

	world->vmcb.rax = result;
	world->vmcb.rflags = (world->vmcb.rflags & ~RFLAGS_ARITHMETIC) | (result ? 0 : RFLAGS_ZF) |
			     (result >> 31 ? RFLAGS_SF : 0) | (__builtin_parity(result & 0xff) ? 0 : RFLAGS_PF);
}

/* Whether nothing but those instructions could end the run, and nobody watches them. */
static bool is_undisturbed(const struct vcpu *vcpu, const struct entry *entry)
{
	const struct vmcb *vmcb = &vcpu->world.vmcb;

	return entry->hide_exits && !machine.svm && !machine.vmx && !vcpu->passing && !vmcb->inject &&
	       !(vmcb->interrupt_control & CONTROL_WINDOW) && !vmcb->interrupt_shadow && !(vmcb->rflags & RFLAGS_TF) &&
	       !(vmcb->dr7 & DR7_ENABLES) && in_64_bit_code(vmcb);
}

/* Describes the exit that the instruction would take, if it is an access. An APIC's must go by the pointer in RSI. */
static bool describe_exit(struct vcpu *vcpu, const u8 *code)
{
	struct vmcb *vmcb = &vcpu->world.vmcb;

	if ((code[0] == MOV_STORE || code[0] == MOV_LOAD) && (code[1] & ~MODRM_REGISTER) == RSI) {
		vmcb->exit_code = EXIT_NESTED_FAULT;
		vmcb->exit_info_1 = code[0] == MOV_STORE ? FAULT_WRITE : 0;
		vmcb->exit_info_2 = guest_physical(vmcb, vcpu->world.registers[RSI]);
		return vmcb->exit_info_2 - APIC_ADDRESS < PAGE_SIZE;
	}
	if (code[0] != 0x0f)
		return false;
	vmcb->exit_code = code[1] == RDPMC ? EXIT_RDPMC : code[1] == CPUID ? EXIT_CPUID : EXIT_MSR;
	vmcb->exit_info_1 = code[1] == WRMSR;
	return vmcb->exit_code != EXIT_MSR || ((code[1] == WRMSR || code[1] == RDMSR) && msr_map_traps(msr_map, vcpu));
}

static APART bool reach_access(struct vcpu *vcpu, const struct entry *entry, struct raw_work *raw)
{
	struct vmcb *vmcb = &vcpu->world.vmcb;
	bool may = !entry->facilities && entry->budget > MOST_BEFORE_ACCESS + 1 && !vmcb->cpl;
	const u8 *start = may && is_undisturbed(vcpu, entry) ? instruction_bytes(vmcb) : NULL;

	if (!start)
		return false;

	bool has_xor = is_xor_into_eax(start);
	const u8 *code = start + (has_xor ? XOR_SIZE : 0);
	unsigned passed = has_xor;

	for (; passed < MOST_BEFORE_ACCESS && is_fence(code); passed++)
		code += FENCE_SIZE;
	if (!describe_exit(vcpu, code))
		return false;
	if (has_xor)
		xor_into_eax(&vcpu->world, start[1]);
	vmcb->rip += (u64)(code - start);
	vmcb->cut_short = 0;
	vcpu->world.trapped_size = ACCESS_SIZE;
	*raw = (struct raw_work){.instructions = passed};
	raw->instructions += vmcb->exit_code != EXIT_NESTED_FAULT && qemu_habits.counted[vmcb->exit_code];
	return true;
}

bool shortcut_run(struct vcpu *vcpu, const struct entry *entry, struct raw_work *raw)
{
	u64 start = vcpu->world.vmcb.rip;

	if (world_was_interrupted(&vcpu->world))
		return is_undisturbed(vcpu, entry) && countdown_run(vcpu, entry, raw);
	return (last_run_was_short || *short_run_at(start) == start) && reach_access(vcpu, entry, raw);
}
