/* The window and the stopwatch. A workload finds its passes in CTR and in r3. */
#include "kernel/power/asm.h"

.macro load_window
	keep_registers
	std %r6, LOCAL(%r1)
	mtctr %r3
	mtlr %r4
.endm

/* window.c changes each `mtspr` here to the register in hand. A page of their own keeps that cheap in an emulator. */
	.text
	.balign 4096

/* (passes, code, start value, stop value) */
global window_stub
	load_window
global window_start
	mtspr SPR_SPRG3, %r5
	isync
	blrl
global window_return
	ld %r5, LOCAL(%r1)
global window_stop
	mtspr SPR_SPRG3, %r5
	isync
	return_with_kept_registers

/* The same, and the MSR for problem state. Interrupts stay off while SRR0 and SRR1 are in use. */
global window_user_stub
	load_window
	mfmsr %r0
	std %r0, LOCAL + 8(%r1)
	li %r0, MSR_RI
	mtmsrd %r0, 1
	address_of %r8, in_problem_state
	mtsrr0 %r8
	mtsrr1 %r7
global window_user_start
	mtspr SPR_SPRG3, %r5
	rfid
in_problem_state:
	blrl
	sc
global window_user_exit
	ld %r5, LOCAL(%r1)
global window_user_stop
	mtspr SPR_SPRG3, %r5
	ld %r0, LOCAL + 8(%r1)
	mtmsrd %r0
	isync
	return_with_kept_registers

	.balign 4096

/* (code, registers): they go to r3 to r7. */
global stopwatch_run
	keep_registers
	mtlr %r3
	.irp n,7,6,5,3,4
	ld \n, 8 * (\n - 3)(%r4)
	.endr
	isync
	mfspr %r0, SPR_TB
	std %r0, LOCAL(%r1)
	isync
	blrl
	isync
	mfspr %r3, SPR_TB
	ld %r0, LOCAL(%r1)
	subf %r3, %r0, %r3
	return_with_kept_registers

/* (where to save this stack pointer, the one to load) */
global task_stub
	keep_registers
	std %r1, 0(%r3)
	mr %r1, %r4
	return_with_kept_registers

/* A new task's first return comes here, with its entry at the top of its stack. */
global task_begin
	ld %r2, LOW_TOC(0)
	ld %r12, 0(%r1)
	mtctr %r12
	bctr
