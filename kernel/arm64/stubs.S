/* The window and the stopwatch. A workload finds its passes in x0. */
#include "kernel/arm64/asm.h"

	.text
/* (passes, start value, start writer, code, stop value, stop writer): a writer takes its value in x1. */
global window_stub
	keep_registers
	stp x4, x5, [sp, #-16]!
	blr x2
	blr x3
	ldp x1, x2, [sp], #16
	blr x2
	return_with_kept_registers

/* The same at EL0. Interrupts wait while ELR and SPSR are in use. */
global window_user_stub
	keep_registers
	mrs x6, daif
	str x6, [sp, #-16]!
	stp x4, x5, [sp, #-16]!
	msr daifset, #2
	adr x7, at_el0
	msr elr_el1, x7
	msr spsr_el1, x6
	blr x2
	eret
at_el0:
	blr x3
	svc #1
global window_user_exit
	msr spsel, #0
	ldp x1, x2, [sp], #16
	blr x2
	ldr x6, [sp], #16
	msr daif, x6
	return_with_kept_registers

/* (code, registers): they go to x0 to x4. */
global stopwatch_run
	keep_registers
	mov x5, x0
	ldr x4, [x1, #32]
	ldp x2, x3, [x1, #16]
	ldp x0, x1, [x1]
	isb
	mrs x6, cntvct_el0
	str x6, [sp, #-16]!
	isb
	blr x5
	isb
	mrs x0, cntvct_el0
	ldr x6, [sp], #16
	sub x0, x0, x6
	return_with_kept_registers

/* (reader or writer, value) gives what was read and the fault, which trap_fault() puts in x3. */
global accessor_try
	str x30, [sp, #-16]!
	mov x2, x0
	mov x0, #0
	mov x3, #0
	blr x2
global accessor_try_return
	mov x1, x3
	ldr x30, [sp], #16
	ret
