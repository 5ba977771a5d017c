/* Decodes the system instructions whose operands VMX reports or uses. QEMU's SVM gives none of them. */
#pragma once

#include "lib/types.h"

struct operands {
	unsigned opcode; /* what follows 0F; or 0x3800 and what follows 0F 38; or 0, if there is no 0F */
	unsigned size;
	unsigned operand_bytes; /* 2, 4 or 8, by the mode and the prefixes */
	u8 prefix;		/* F3, else 66, else 0 */
	u8 modrm;
	u8 reg, rm; /* with their REX bits */
	u8 segment; /* numbered as in the VMCS */
	bool in_memory;
	u64 address; /* in that segment */
};

/* `bytes` has INSTRUCTION_MAX_SIZE of code for 16, 32 or 64 `bits`, from `rip`. */
struct operands operands_decode(const u8 *bytes, unsigned bits, const u64 registers[16], u64 rip);
