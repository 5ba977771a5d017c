/* kernel/jump.h. A jump holds SP_EL0, SP_EL1 and SPSel, so it can lead out of a handler, or into one. */
#include "kernel/arm64/asm.h"

	.text
global jump_call
	keep_registers
	mrs x5, spsel
	msr spsel, #1
	mrs x3, sp_el0
	mov x4, sp
	msr spsel, x5
	stp x3, x4, [x0]
	str x5, [x0, #16]
	mov x0, x2
	blr x1
	mov x0, #1
1:	return_with_kept_registers

global jump_back
	ldp x3, x4, [x0]
	ldr x5, [x0, #16]
	msr spsel, #1
	mov sp, x4
	msr sp_el0, x3
	msr spsel, x5
	mov x0, #0
	b 1b
