/* What the assembly and the C of the POWER kernel both need to know. */
#pragma once

#define SPR_DEC 22
#define SPR_CTRL_WRITE 152
#define SPR_TB 268
#define SPR_SPRG3 275
#define SPR_PVR 287
#define SPR_HSRR0 314
#define SPR_HSRR1 315
#define SPR_MMCR0 795
#define SPR_COUNT 1024

#define MSR_PMM 0x4
#define MSR_RI 0x2
#define MSR_DR 0x10
#define MSR_IR 0x20
#define MSR_ME 0x1000
#define MSR_FP 0x2000
#define MSR_PR 0x4000
#define MSR_EE 0x8000

#define MMCR0_PMAE 0x04000000
#define MMCR0_PMAO 0x00000080

#define VECTOR_FIRST 0x100
#define VECTOR_DATA_SEGMENT 0x380
#define VECTOR_CODE_SEGMENT 0x480
#define VECTOR_PROGRAM 0x700
#define VECTOR_FLOATING_POINT 0x800
#define VECTOR_DECREMENTER 0x900
#define VECTOR_SYSTEM_CALL 0xc00
#define VECTOR_EMULATION 0xe40
#define VECTOR_PMI 0xf00
#define VECTOR_FACILITY 0xf60

/* In the image's first 256 bytes, which kexec copies to address 0: where waiting threads look for OPAL. */
#define HEAD_OPAL_BASE 0x48
#define HEAD_OPAL_ENTRY 0x50

/* Real addresses that a vector can reach with no register to spare. Below LOW_R0 nothing changes after start-up. */
#define LOW_TOC 0x2fe8
#define LOW_TRAP_ENTRY 0x2ff0
#define LOW_USER_EXIT 0x2ff8
#define LOW_R0 0x3000
#define LOW_R12 0x3008
#define LOW_CTR 0x3010
#define LOW_CR 0x3018
#define LOW_PMI_ENTRY 0x3030
#define LOW_MINIMAL_STATE 0x3040
#define LOW_MINIMAL_VALUES 0x3048
#define LOW_PMI_FRAME 0x3100
#define LOW_END 0x4000

/* Unused memory below the stack, where an overrun does no harm and leaves its marks. */
#define STACK_GUARD_SIZE 0x80000

#define MINIMAL_LEFT 8
#define MINIMAL_BUDGET 16
#define MINIMAL_CODE_WORDS 11

/* The frame of keep_registers in asm.h. */
#define KEPT_FRAME 304

/* struct trap_frame */
#define FRAME_GPR(n) (8 * (n))
#define FRAME_CR 104
#define FRAME_LR 112
#define FRAME_XER 120
#define FRAME_MSR 128
#define FRAME_ADDRESS 136
#define FRAME_CTR 144
#define FRAME_USER 152
#define FRAME_SIZE 160
