/* Finds the counter accesses in POWER code. */
#include "harness/script/arch.h"
#include "lib/memory.h"

#define OPCODE_MASK 0xfc0007feU
#define MFSPR 0x7c0002a6U
#define MTSPR 0x7c0003a6U

void script_each_register_in(const u8 *code, size_t size, const unsigned long *general,
			     void (*visit)(u32 number, bool written))
{
	(void)general;
	for (u32 word; size >= sizeof(word); code += sizeof(word), size -= sizeof(word)) {
		memcpy(&word, code, sizeof(word));
		/* The two halves of the SPR's number are swapped in the instruction. */
		if ((word & OPCODE_MASK) == MFSPR || (word & OPCODE_MASK) == MTSPR)
			visit((u32)(bit_field(word, 15, 11) << 5 | bit_field(word, 20, 16)),
			      (word & OPCODE_MASK) == MTSPR);
	}
}
