/* What an asm() needs of a POWER processor. */
#include "harness/script/code.h"

#include "kernel/power/cpu.h"
#include "lib/memory.h"

#define MSR_VSX BIT(23)
#define MSR_VEC BIT(25)

#define MTLR_R31 0x7fe803a6U
#define LIS_R31 0x3fe00000U
#define ORI_R31 0x63ff0000U
#define ORIS_R31 0x67ff0000U
#define SLDI_R31_32 0x7bff07c6U
#define BRANCH 0x48000000U
#define BRANCH_REACH 0x03fffffcU
#define SYSTEM_CALL 0x44000002U

extern const u8 code_way_in[], code_keeping_way_out[], code_way_out[], code_ways_end[], window_return[];
void code_clear_scalars(void *zeros);
void code_clear_vmx(void *zeros);
void code_clear_vsx(void *zeros);

const u8 code_scratch_registers[CODE_SCRATCH_AREAS] = {14, 15, 16, 17, 1};

/* Which of these a processor has also depends on the mode that a hypervisor gives it, so we try each once. */
static struct unit {
	u64 msr;
	void (*clear)(void *zeros);
	bool present;
} units[] = {{MSR_FP, code_clear_scalars, false}, {MSR_VEC, code_clear_vmx, false}, {MSR_VSX, code_clear_vsx, false}};

void code_reset_vectors(void)
{
	static bool tried;
	struct abort_reason aborted;
	u64 zeros = 0;

	for (struct unit *unit = units; unit < units + ARRAY_SIZE(units); unit++) {
		if (tried && !unit->present)
			continue;
		if (!(msr_read() & unit->msr))
			msr_write(msr_read() | unit->msr);
		if (tried)
			unit->clear(&zeros);
		else
			unit->present = guard_call(unit->clear, &zeros, &aborted);
	}
	tried = true;
}

/* The code may leave no register of ours, so the way out spells the frame's address, and leaves by a direct branch. */
struct code_bytes code_wrap(u8 *code, size_t size, bool user, bool keeps_registers)
{
	const u64 frame = (uintptr_t)&code_frame;
	const u32 find_frame[] = {MTLR_R31,    LIS_R31 | (u16)(frame >> 48),  ORI_R31 | (u16)(frame >> 32),
				  SLDI_R31_32, ORIS_R31 | (u16)(frame >> 16), ORI_R31 | (u16)frame};
	const u8 *way_out = keeps_registers ? code_keeping_way_out : code_way_out;
	size_t before = (size_t)(code_keeping_way_out - code_way_in), after = (size_t)(code_ways_end - way_out);
	u8 *last = code + size + sizeof(find_frame) + after;
	u32 leave = user ? SYSTEM_CALL : BRANCH | ((u32)(window_return - last) & BRANCH_REACH);

	memcpy(code - before, code_way_in, before);
	memcpy(code + size, find_frame, sizeof(find_frame));
	memcpy(last - after, way_out, after);
	memcpy(last, &leave, sizeof(leave));
	return (struct code_bytes){code - before, before + (size_t)(last - code) + sizeof(leave)};
}
