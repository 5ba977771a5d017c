/* Finds the register accesses in Arm code. */
#include "harness/script/arch.h"
#include "lib/memory.h"

#define OPCODE_MASK 0xfff00000U
#define MRS 0xd5300000U
#define MSR 0xd5100000U

void script_each_register_in(const u8 *code, size_t size, const unsigned long *general,
			     void (*visit)(u32 number, bool written))
{
	(void)general;
	for (u32 word; size >= sizeof(word); code += sizeof(word), size -= sizeof(word)) {
		memcpy(&word, code, sizeof(word));
		if ((word & OPCODE_MASK) == MRS || (word & OPCODE_MASK) == MSR)
			visit((u32)bit_field(word, 20, 5), (word & OPCODE_MASK) == MSR);
	}
}
