/* The ways into and out of an asm(), which are copied round it, and the clearing of vector registers. */
#include "harness/script/code.h"

#define IN(number) [x30, #8 * (number)]
#define OUT(number) IN(CODE_FRAME_OUT + (number))
#define SP 31
#define NZCV CODE_GENERAL_REGISTERS

.macro each_of_30 operation
	.irp n,0,1,2,3,4,5,6,7,8,9,10,11,12,13,14,15,16,17,18,19,20,21,22,23,24,25,26,27,28,29
	\operation \n
	.endr
.endm

.macro load n
	ldr x\n, IN(\n)
.endm

.macro store n
	str x\n, OUT(\n)
.endm

/* Before each, code_wrap() has put the frame in x30. It has pushed the return address, or kept x30 in TPIDR_EL0. */
	.section .rodata
	.balign 4
	.irp name, code_way_in, code_keeping_way_out, code_way_out, code_ways_end, code_reset_vectors
	.globl \name
	.hidden \name
	.endr
code_way_in:
	mov x0, sp
	str x0, IN(CODE_FRAME_STACK)
	ldr x0, IN(NZCV)
	msr nzcv, x0
	ldr x0, IN(SP)
	mov sp, x0
	each_of_30 load
	load 30
code_keeping_way_out:
	each_of_30 store
	mrs x0, tpidr_el0
	str x0, OUT(30)
	mov x0, sp
	str x0, OUT(SP)
	mrs x0, nzcv
	str x0, OUT(NZCV)
code_way_out:
	ldr x0, IN(CODE_FRAME_STACK)
	mov sp, x0
	ldr x30, [sp], #16
code_ways_end:

/* The kernel has turned these registers on. It is built without them, so the instructions are spelt as numbers. */
	.text
code_reset_vectors:
	.set .Lnumber, 0
	.rept 32
	.inst 0x6f00e400 + .Lnumber /* movi vN.2d, #0 */
	.set .Lnumber, .Lnumber + 1
	.endr
	.inst 0xd51b441f /* msr fpcr, xzr */
	.inst 0xd51b443f /* msr fpsr, xzr */
	ret
