#include "sim/x86/hypervisor/move.h"

#include "lib/memory.h"

#define REX_WIDE 8
#define REX_REGISTER 4

/* ModRM, SIB and displacement. */
static unsigned operand_size(const u8 *operand)
{
	unsigned mode = operand[0] >> 6;
	bool has_sib = (operand[0] & 7) == 4;
	bool has_no_base = mode == 0 && (operand[has_sib] & 7) == 5;

	return 1 + has_sib + (mode == 1 ? 1 : mode == 2 || has_no_base ? 4 : 0);
}

bool move_decode(const u8 *bytes, bool in_64_bits, struct move *move)
{
	u8 rex = in_64_bits && (bytes[0] & 0xf0) == 0x40 ? bytes[0] : 0;
	unsigned at = rex != 0;
	u8 opcode = bytes[at++];

	*move = (struct move){.stores = opcode != MOV_LOAD && opcode != MOV_LOAD_EAX,
			      .from_immediate = opcode == MOV_STORE_IMMEDIATE};
	if (opcode == MOV_LOAD_EAX || opcode == MOV_STORE_EAX) {
		at += in_64_bits ? 8 : 4;
	} else if (opcode == MOV_LOAD || opcode == MOV_STORE || opcode == MOV_STORE_IMMEDIATE) {
		move->general_register = (bytes[at] >> 3 & 7U) + (rex & REX_REGISTER ? 8 : 0);
		at += operand_size(bytes + at);
	} else {
		return false;
	}
	if (move->from_immediate) {
		memcpy(&move->immediate, bytes + at, sizeof(move->immediate));
		at += sizeof(move->immediate);
	}
	move->size = at;
	return !(rex & REX_WIDE);
}
