/* What the assembly and the C of the arm64 kernel both need to know. */
#pragma once

#define PAGE_SIZE 4096

/*
 * Each CPU's two stacks are mapped into a slot of their own, far from all else. Clang probes no large frame here, so
 * the gap below a stack must be wide. Experiments run on SP_EL0, and handlers on SP_EL1.
 */
#define STACK_SLOTS 0x800000000000
#define STACK_SLOT_SIZE 0x200000
#define STACK_SIZE 0x20000
#define TRAP_STACK_SIZE 0x8000

#define SCTLR_OFF 0x30d00800
/* M, C and I; and EL0 may wait, zero and maintain caches. */
#define SCTLR_ON (SCTLR_OFF | 0x0405d005)

#define PSTATE_EL1T 0x4
#define PSTATE_EL1H 0x5
#define PSTATE_MODE 0xf
#define PSTATE_I 0x80
#define PSTATE_DAF 0x340

#define GICC_IAR 0x0c
#define GICC_EOIR 0x10

/* struct cpu_block begins with the top of its slot. */
#define BLOCK_STACKS 0

/* struct trap_frame */
#define FRAME_LR 152
#define FRAME_ADDRESS 160
#define FRAME_SIZE 176

/* What keep_registers in asm.h pushes, of which the last two words are x29 and x30. */
#define KEPT_SIZE 96

#define MINIMAL_LEFT 8
#define MINIMAL_BUDGET 16
