/* The exception vectors. They keep only the registers that C code may change. */
#include "kernel/arm64/asm.h"

#define CLASS_SVC 0x15

/* This may change x16 and x17, as any call may: only `svc` and a call of an accessor ever go on after it. */
.macro synchronous
	.balign 128
	mrs x16, esr_el1
	lsr x17, x16, #26
	cmp x17, #CLASS_SVC
	b.ne fault_entry
	tbnz x16, #0, window_user_exit
	eret
.endm

/* Leaves the interrupt in w1, and in x0 the CPU interface of a GICv2, or 0. */
.macro acknowledge
	adrp x0, gic_cpu_interface
	ldr x0, [x0, :lo12:gic_cpu_interface]
	cbz x0, 1f
	ldr w1, [x0, #GICC_IAR]
	b 2f
1:	mrs x1, icc_iar1_el1
2:
.endm

.macro general_interrupt
	stp x0, x1, [sp, #-FRAME_SIZE]!
	stp x2, x3, [sp, #16]
	stp x18, x30, [sp, #FRAME_LR - 8]
	acknowledge
	b interrupt_entry
.endm

/* It passes on whatever is not the PMU's, and all once its budget is spent. pmi.c writes minimal_code. */
.macro minimal_interrupt
	stp x0, x1, [sp, #-FRAME_SIZE]!
	stp x2, x3, [sp, #16]
	mrs x3, cntvct_el0
	stp x18, x30, [sp, #FRAME_LR - 8]
	acknowledge
	adrp x2, minimal_id
	ldr w2, [x2, :lo12:minimal_id]
	cmp w1, w2
	b.ne interrupt_entry
	address_of x2, minimal_pmi
	ldr w30, [x2, #MINIMAL_BUDGET]
	subs w30, w30, #1
	str w30, [x2, #MINIMAL_BUDGET]
	b.mi interrupt_entry
	str x3, [x2]
	bl minimal_code
	cbnz x0, minimal_end_v2
	msr icc_eoir1_el1, x1
	b minimal_exit
.endm

/* One group each for SP_EL0, SP_EL1, EL0 and AArch32. FIQ and SError stay masked. */
.macro table name, interrupt
	.balign 2048
global \name
	.rept 4
	synchronous
	.balign 128
	\interrupt
	.rept 2
	.balign 128
	b fault_entry
	.endr
	.endr
.endm

.macro save_the_rest
	stp x4, x5, [sp, #32]
	stp x6, x7, [sp, #48]
	stp x8, x9, [sp, #64]
	stp x10, x11, [sp, #80]
	stp x12, x13, [sp, #96]
	stp x14, x15, [sp, #112]
	stp x16, x17, [sp, #128]
	mrs x2, elr_el1
	mrs x3, spsr_el1
	stp x2, x3, [sp, #FRAME_ADDRESS]
	mov x0, sp
.endm

	.text
	table vectors, general_interrupt
	table minimal_vectors, minimal_interrupt

/*
 * A script may use hvc, or a feature that traps to EL2 unless that enables it, such as SPE's buffer. EL1 takes it as an
 * undefined instruction. Only the vector for a lower level's synchronous exceptions is ever used.
 */
	.balign 2048
global el2_vectors
	.skip 0x400
	mrs x16, elr_el2
	msr tpidr_el2, x16
	adr x16, 1f
	msr elr_el2, x16
	mrs x17, spsr_el2
	mov x16, #PSTATE_DAF | PSTATE_I | PSTATE_EL1H
	msr spsr_el2, x16
	mrs x16, tpidr_el2
	eret
1:	msr elr_el1, x16
	msr spsr_el1, x17
	msr esr_el1, xzr
	b fault_entry

minimal_end_v2:
	str w1, [x0, #GICC_EOIR]
minimal_exit:
	mrs x3, cntvct_el0
	str x3, [x2, #MINIMAL_LEFT]
	ldr x30, [sp, #FRAME_LR]
	ldp x2, x3, [sp, #16]
	ldp x0, x1, [sp], #FRAME_SIZE
	eret

/* If it was a handler that overran its stack, we start again from the top. */
fault_entry:
	sub x17, sp, #PAGE_SIZE
	at s1e1w, x17
	isb
	mrs x17, par_el1
	tbz x17, #0, 1f
	mrs x17, tpidr_el1
	ldr x17, [x17, #BLOCK_STACKS]
	mov sp, x17
1:	stp x0, x1, [sp, #-FRAME_SIZE]!
	stp x2, x3, [sp, #16]
	stp x18, x30, [sp, #FRAME_LR - 8]
	save_the_rest
	bl trap_fault
	b restore

interrupt_entry:
	save_the_rest
	bl trap_interrupt
restore:
	ldp x2, x3, [sp, #FRAME_ADDRESS]
	msr elr_el1, x2
	msr spsr_el1, x3
	ldp x2, x3, [sp, #16]
	ldp x4, x5, [sp, #32]
	ldp x6, x7, [sp, #48]
	ldp x8, x9, [sp, #64]
	ldp x10, x11, [sp, #80]
	ldp x12, x13, [sp, #96]
	ldp x14, x15, [sp, #112]
	ldp x16, x17, [sp, #128]
	ldp x18, x30, [sp, #FRAME_LR - 8]
	ldp x0, x1, [sp], #FRAME_SIZE
	eret
