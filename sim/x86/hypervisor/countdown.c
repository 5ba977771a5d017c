#include "sim/x86/hypervisor/countdown.h"

#include "sim/x86/hypervisor/cpu.h"
#include "sim/x86/hypervisor/fetch.h"

/* The hang alarm keeps QEMU's time, in which these passes take none. So a loop that may be a hang has to run. */
#define MOST_PASSES BIT(24)
#define LAST_PASSES 2

#define NOP 0x90
#define JNZ 0x75
#define DEC_SIZE 3
#define JNZ_SIZE 2

/* NOPs, DEC RDI, more NOPs, and a JNZ back. Places are counted in instructions. */
struct loop {
	u64 start;
	unsigned length, decrement, here;
};

static const u8 *past_nops(const u8 *code, const u8 *end)
{
	while (code < end && *code == NOP)
		code++;
	return code;
}

static bool is_decrement(const u8 *code, const u8 *end)
{
	return end - code >= DEC_SIZE && code[0] == 0x48 && code[1] == 0xff && code[2] == 0xcf;
}

/* The loop must lie in one page. */
static bool find_loop(const struct vmcb *vmcb, struct loop *loop)
{
	const u8 *here = instruction_bytes(vmcb);

	if (!here)
		return false;
	const u8 *page = here - vmcb->rip % PAGE_SIZE, *end = page + PAGE_SIZE, *branch = past_nops(here, end);

	if (is_decrement(branch, end))
		branch = past_nops(branch + DEC_SIZE, end);
	if (end - branch < JNZ_SIZE || *branch != JNZ)
		return false;
	const u8 *start = branch + JNZ_SIZE + (int8_t)branch[1];

	if (start < page || start > here)
		return false;
	const u8 *decrement = past_nops(start, branch);

	*loop = (struct loop){
		.start = vmcb->rip - (u64)(here - start),
		.length = (unsigned)(branch - start) - DEC_SIZE + 2,
		.decrement = (unsigned)(decrement - start),
		.here = (unsigned)(here - start) - (here > decrement ? DEC_SIZE - 1 : 0),
	};
	return is_decrement(decrement, branch) && past_nops(decrement + DEC_SIZE, branch) == branch;
}

/* The last is a real DEC, for its flags. */
static void decrement(struct world *world, u64 times)
{
	u64 *left = &world->registers[RDI], flags;

	*left -= times - 1;
	__asm__("dec %0; pushf; pop %1" : "+r"(*left), "=r"(flags) : : "cc");
	world->vmcb.rflags ^= (world->vmcb.rflags ^ flags) & RFLAGS_ARITHMETIC & ~RFLAGS_CF;
}

/* Other CPUs take their turns by QEMU's time, and the plugin must see the branches that it watches. */
static bool may_skip(const struct vcpu *vcpu, const struct entry *entry)
{
	u64 left = vcpu->world.registers[RDI];

	return left > LAST_PASSES && left < MOST_PASSES && !(vcpu->world.vmcb.rflags & RFLAGS_ZF) &&
	       machine.cpu_count == 1 && !entry->watch && !(entry->facilities && sim_branch_types(vcpu->model));
}

bool countdown_run(struct vcpu *vcpu, const struct entry *entry, struct raw_work *raw)
{
	struct world *world = &vcpu->world;
	struct loop loop;

	if (!may_skip(vcpu, entry) || !find_loop(&world->vmcb, &loop))
		return false;
	u64 instructions = MIN(entry->budget, (world->registers[RDI] - LAST_PASSES) * loop.length);
	u64 passes = (loop.here + instructions) / loop.length, there = (loop.here + instructions) % loop.length;
	u64 decrements = passes + (there > loop.decrement) - (loop.here > loop.decrement);

	if (decrements)
		decrement(world, decrements);
	world->vmcb.rip = loop.start + there + (there > loop.decrement ? DEC_SIZE - 1 : 0);
	world->vmcb.cut_short = 0;
	world->repeating = 0;
	*raw = (struct raw_work){instructions, {.branches = passes, .conditional = passes}};
	return true;
}
