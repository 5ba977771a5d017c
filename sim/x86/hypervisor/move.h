/* Decodes the 32-bit MOVs to and from memory with which nearly all code reaches an APIC. */
#pragma once

#include "lib/types.h"

enum move_opcode {
	MOV_STORE = 0x89,
	MOV_LOAD = 0x8b,
	MOV_LOAD_EAX = 0xa1,
	MOV_STORE_EAX = 0xa3,
	MOV_STORE_IMMEDIATE = 0xc7
};

struct move {
	unsigned size;
	bool stores;
	bool from_immediate;
	u32 immediate;
	unsigned general_register;
};

/* `bytes` has INSTRUCTION_MAX_SIZE of 32- or 64-bit code. False for anything else, and for any prefix but REX. */
bool move_decode(const u8 *bytes, bool in_64_bits, struct move *move);
