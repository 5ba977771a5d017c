/* Finds the register accesses in x86 code. Bytes that only look like one merely cause a needless read of a register. */
#include "harness/script/arch.h"
#include "lib/memory.h"

#define ECX 1
#define MOV_TO_ECX 0xb9
#define ECX_AND_ECX 0xc9
#define TWO_BYTE_OPCODE 0x0f
#define WRMSR 0x30

static bool is_xor(u8 opcode)
{
	return opcode == 0x31 || opcode == 0x33;
}

/* Returns whether this byte, after 0F, makes WRMSR, RDMSR or RDPMC. */
static bool is_access(u8 second_byte)
{
	return second_byte == WRMSR || second_byte == 0x32 || second_byte == 0x33;
}

void script_each_register_in(const u8 *code, size_t size, const unsigned long *general,
			     void (*visit)(u32 number, bool written))
{
	u32 ecx = (u32)general[ECX];

	for (size_t at = 0; at + 1 < size; at++) {
		if (code[at] == MOV_TO_ECX && at + sizeof(ecx) < size)
			memcpy(&ecx, code + at + 1, sizeof(ecx));
		else if (is_xor(code[at]) && code[at + 1] == ECX_AND_ECX)
			ecx = 0;
		else if (code[at] == TWO_BYTE_OPCODE && is_access(code[at + 1]))
			visit(ecx, code[at + 1] == WRMSR);
	}
}
