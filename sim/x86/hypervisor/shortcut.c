#include "sim/x86/hypervisor/shortcut.h"

#include "sim/x86/hypervisor/cpu.h"
#include "sim/x86/hypervisor/exits.h"
#include "sim/x86/hypervisor/fetch.h"
#include "sim/x86/hypervisor/self_test.h"

#define RFLAGS_PF BIT(2)
#define RFLAGS_ZF BIT(6)
#define RFLAGS_SF BIT(7)
#define RFLAGS_TF BIT(8)
#define RFLAGS_ARITHMETIC 0x8d5ULL
#define DR7_ENABLES 0xff

#define XOR_SIZE 2
#define FENCE_SIZE 3
#define ACCESS_SIZE 2

static bool is_xor(const u8 *code)
{
	return code[0] == 0x31 && code[1] >= 0xc0;
}

static bool is_fence(const u8 *code)
{
	return code[0] == 0x0f && code[1] == 0xae && (code[2] == 0xe8 || code[2] == 0xf0);
}

static void carry_out_xor(struct world *world, u8 modrm)
{
	u64 *target = general_register(world, modrm & 7);
	u32 result = (u32)(*target ^ *general_register(world, modrm >> 3 & 7));

	*target = result;
	world->vmcb.rflags = (world->vmcb.rflags & ~RFLAGS_ARITHMETIC) | (result ? 0 : RFLAGS_ZF) |
			     (result >> 31 ? RFLAGS_SF : 0) | (__builtin_parity(result & 0xff) ? 0 : RFLAGS_PF);
}

/* Whether nothing but those instructions could end the run, and nobody watches them. */
static bool is_undisturbed(const struct vcpu *vcpu, const struct entry *entry)
{
	const struct vmcb *vmcb = &vcpu->world.vmcb;

	return entry->hide_exits && !entry->facilities && entry->budget > SHORTCUT_MOST + 1 && !machine.svm &&
	       !machine.vmx && !vmcb->inject && !(vmcb->interrupt_control & CONTROL_WINDOW) &&
	       !vmcb->interrupt_shadow && !vmcb->cpl && !(vmcb->rflags & RFLAGS_TF) && !(vmcb->dr7 & DR7_ENABLES) &&
	       in_64_bit_code(vmcb);
}

bool shortcut_run(struct vcpu *vcpu, const struct entry *entry, struct raw_work *raw)
{
	struct vmcb *vmcb = &vcpu->world.vmcb;
	const u8 *start = is_undisturbed(vcpu, entry) ? instruction_bytes(vmcb) : NULL, *code = start;
	unsigned passed = 0;

	if (!start)
		return false;
	/* Only the first may be an XOR, and not of ECX, so the MSR's number is known before anything changes. */
	bool flips = is_xor(code) && (code[1] & 7) != RCX;

	for (code += flips ? XOR_SIZE : 0, passed = flips; passed < SHORTCUT_MOST && is_fence(code); passed++)
		code += FENCE_SIZE;
	if (code[0] != 0x0f)
		return false;
	vmcb->exit_info_1 = code[1] == 0x30;
	if ((code[1] == 0x30 || code[1] == 0x32) && msr_map_traps(msr_map, vcpu))
		vmcb->exit_code = EXIT_MSR;
	else if (code[1] == 0x33 || code[1] == 0xa2)
		vmcb->exit_code = code[1] == 0x33 ? EXIT_RDPMC : EXIT_CPUID;
	else
		return false;
	if (flips)
		carry_out_xor(&vcpu->world, start[1]);
	vmcb->rip += (u64)(code - start);
	vmcb->cut_short = 0;
	vcpu->world.trapped_size = ACCESS_SIZE;
	*raw = (struct raw_work){.instructions = passed + qemu_habits.counted[vmcb->exit_code]};
	return true;
}
