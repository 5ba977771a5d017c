/* Takes a CPU from the state in which firmware leaves it to the one in which the kernel runs. No stack is used. */
#include "kernel/arm64/asm.h"

#define CURRENT_EL2 8
#define HCR_RW_API_APK 0x30080000000
#define HCR_E2H_BIT 34
#define CPTR_EL2_RES1 0x33ff
#define CPTR_EL2_FPEN 0x300000
#define CNTHCTL_EL1_PHYSICAL 3
#define ICC_SRE_ALL 0xf
/* In HDFGRTR2_EL2 and HDFGWTR2_EL2 a 0 traps: these are nPMICNTR_EL0, nPMICFILTR_EL0 and nPMUACR_EL1. */
#define FGT2_PMU 0x1c

/* Index 0 is write-back memory, and 1 is Device-nGnRnE. */
#define MAIR 0xff
/* 48 bits from TTBR0 in 4 KiB pages, walked through the caches; nothing from TTBR1. */
#define TCR 0x80903510
#define PA_RANGE_48_BITS 5

	.text
/* Returns at EL1, on SP_EL0, with all exceptions masked. It changes x9 to x12. */
global enter_el1
	msr daifset, #0xf
	mov x9, #PSTATE_DAF | PSTATE_I | PSTATE_EL1T
	ldr x10, =SCTLR_OFF
	mrs x11, CurrentEL
	cmp x11, #CURRENT_EL2
	b.eq from_el2
	msr sctlr_el1, x10
	msr spsr_el1, x9
	msr elr_el1, x30
	isb
	eret

/* Nothing that the kernel uses is trapped. Most of these registers are unknown at reset (Linux, el2_setup.h). */
from_el2:
	msr spsr_el2, x9
	msr elr_el2, x30
	address_of x11, el2_vectors
	msr vbar_el2, x11
	ldr x11, =HCR_RW_API_APK
	msr hcr_el2, x11
	isb
	/* On some cores E2H cannot be cleared, and it moves these three. */
	mrs x11, hcr_el2
	tbnz x11, #HCR_E2H_BIT, 1f
	msr sctlr_el1, x10
	mov x11, #CPTR_EL2_RES1
	mov x12, #CNTHCTL_EL1_PHYSICAL
	b 2f
1:	msr S3_5_C1_C0_0, x10 /* SCTLR_EL12 */
	mov x11, #CPTR_EL2_FPEN
	mov x12, #CNTHCTL_EL1_PHYSICAL << 10
2:	msr cptr_el2, x11
	msr cnthctl_el2, x12
	msr cntvoff_el2, xzr
	msr cnthp_ctl_el2, xzr
	msr hstr_el2, xzr
	msr vttbr_el2, xzr
	mrs x11, midr_el1
	msr vpidr_el2, x11
	mrs x11, mpidr_el1
	msr vmpidr_el2, x11

	/* HPMN gives EL1 every counter. PMUVer is 0 or 15 where there is no PMCR. */
	mrs x11, id_aa64dfr0_el1
	ubfx x11, x11, #8, #4
	cmp x11, #15
	csel x11, xzr, x11, eq
	cbz x11, 3f
	mrs x11, pmcr_el0
	ubfx x11, x11, #11, #5
3:	msr mdcr_el2, x11

	/* SRE stays 0 where firmware runs a GICv3 as a GICv2. */
	mrs x11, id_aa64pfr0_el1
	ubfx x11, x11, #24, #4
	cbz x11, 4f
	mov x11, #ICC_SRE_ALL
	msr icc_sre_el2, x11
	isb
	mrs x11, icc_sre_el2
	tbz x11, #0, 4f
	msr ich_hcr_el2, xzr

	/* The fine-grained traps. */
4:	mrs x11, id_aa64mmfr0_el1
	ubfx x11, x11, #56, #4
	cbz x11, 5f
	.irp name, S3_4_C1_C1_4, S3_4_C1_C1_5, S3_4_C1_C1_6, S3_4_C3_C1_4, S3_4_C3_C1_5
	msr \name, xzr /* HFGRTR, HFGWTR, HFGITR, HDFGRTR and HDFGWTR_EL2 */
	.endr
	cmp x11, #2
	b.lo 5f
	mov x11, #FGT2_PMU
	msr S3_4_C3_C1_0, x11
	msr S3_4_C3_C1_1, x11
5:	isb
	eret

/* Turns on the MMU and the caches, and moves to the stacks of the struct cpu_block in x0. */
global enter_mapped
	mov x9, #MAIR
	msr mair_el1, x9
	mrs x10, id_aa64mmfr0_el1
	and x10, x10, #0xf
	mov x11, #PA_RANGE_48_BITS
	cmp x10, x11
	csel x10, x10, x11, lo
	ldr x9, =TCR
	orr x9, x9, x10, lsl #32
	msr tcr_el1, x9
	adrp x9, page_tables
	msr ttbr0_el1, x9
	address_of x9, vectors
	msr vbar_el1, x9
	isb
	tlbi vmalle1
	ic iallu
	dsb nsh
	isb
	ldr x9, =SCTLR_ON
	msr sctlr_el1, x9
	isb

	msr tpidr_el1, x0
	ldr x9, [x0, #BLOCK_STACKS]
	msr spsel, #1
	mov sp, x9
	msr spsel, #0
	sub sp, x9, #STACK_SLOT_SIZE / 2
	ret

/* PSCI starts a CPU here, with its block in x0. Nothing that another CPU wrote is read before the caches are on. */
global launch_entry
	bl enter_el1
	bl enter_mapped
	b launch_main
