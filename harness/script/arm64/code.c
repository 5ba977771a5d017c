/* What an asm() needs of an Arm processor. */
#include "harness/script/code.h"

#include "lib/memory.h"

#define SP 31
#define PUSH_X30 0xf81f0ffeU
#define MSR_TPIDR_EL0_X30 0xd51bd05eU
#define MOVZ_X30 0xd280001eU
#define MOVK_X30 0xf280001eU
#define FINDING_WORDS 4

extern const u8 code_way_in[], code_keeping_way_out[], code_way_out[], code_ways_end[];

const u8 code_scratch_registers[CODE_SCRATCH_AREAS] = {19, 20, 21, 22, SP};

/* Writes one instruction, three that put the frame's address in x30, and the way. Returns where that ends. */
static u8 *put_way(u8 *at, u32 first, const u8 *way, const u8 *end)
{
	u32 words[FINDING_WORDS] = {first};

	for (u32 half = 0; half < FINDING_WORDS - 1; half++)
		words[1 + half] = (half ? MOVK_X30 : MOVZ_X30) | half << 21 |
				  (u32)(u16)((uintptr_t)&code_frame >> 16 * half) << 5;
	memcpy(at, words, sizeof(words));
	memcpy(at + sizeof(words), way, (size_t)(end - way));
	return at + sizeof(words) + (end - way);
}

struct code_bytes code_wrap(u8 *code, size_t size, bool user, bool keeps_registers)
{
	u8 *start = code - FINDING_WORDS * sizeof(u32) - (code_keeping_way_out - code_way_in);
	u8 *end = put_way(code + size, MSR_TPIDR_EL0_X30, keeps_registers ? code_keeping_way_out : code_way_out,
			  code_ways_end);

	(void)user;
	put_way(start, PUSH_X30, code_way_in, code_keeping_way_out);
	return (struct code_bytes){start, (size_t)(end - start)};
}
