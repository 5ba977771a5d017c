/* Tells from an x86 instruction's first bytes what it counts as. */
#pragma once

#include "sim/x86/branch.h"

#define INSTRUCTION_MAX_SIZE 15
#define OPCODE_IRET 0xcf
#define TWO_BYTE(opcode) (0x0f00 | (opcode))
/* What follows 0F in VMXON, VMCLEAR and VMPTRLD, and the undefined opcode that the plugin may put in its place. */
#define VMX_POINTER_OPCODE 0xc7
#define VMX_POINTER_STAND_IN 0x04

enum instruction_kind {
	KIND_BRANCH = 1,
	KIND_CONDITIONAL = 2,
	KIND_FAR = 4,
	KIND_LOCKED = 8,
	KIND_REPEATED = 16,
	KIND_FLUSH = 32,   /* CLFLUSH, CLFLUSHOPT, WBINVD */
	KIND_TRAPPED = 64, /* the hypervisor may carry it out, and must then know its size */
};

struct instruction {
	unsigned opcode;
	unsigned kinds;
	enum branch_type branch; /* of KIND_BRANCH */
};

/* `rex` says whether 0x40 to 0x4f are prefixes, as they are in 64-bit code. */
struct instruction instruction_decode(const u8 *bytes, size_t size, bool rex);
