/* The ways into and out of an asm(). They are copied round it, so that no indirect branch is in the window. */
#include <mode.h>

#include "harness/script/code.h"

#define IN(number) code_frame + WORD_SIZE * (number)
#define OUT(number) IN(CODE_FRAME_OUT + (number))
/* CF, PF, AF, ZF, SF, DF and OF. */
#define PLAIN_FLAGS 0xcd5

.macro each_register operation
	.set .Lnumber, 0
	.irp register, AX, CX, DX, BX, SP, BP, SI, DI
	\operation .Lnumber, \register
	.set .Lnumber, .Lnumber + 1
	.endr
	.if WORD_SIZE == 8
	.irp n, 8, 9, 10, 11, 12, 13, 14, 15
	\operation \n, %r\n
	.endr
	.endif
.endm

.macro load number, register
	mov IN(\number), \register
.endm

.macro store number, register
	mov \register, OUT(\number)
.endm

	.section .rodata
	.globl code_way_in, code_way_out, code_keeping_way_out, code_ways_end
code_way_in:
	mov SP, IN(CODE_FRAME_STACK)
	mov IN(CODE_GENERAL_REGISTERS), AX
	pushf
	andl $~PLAIN_FLAGS, (SP)
	or AX, (SP)
	popf
	each_register load
code_way_out:
	mov IN(CODE_FRAME_STACK), SP
code_keeping_way_out:
	each_register store
	mov IN(CODE_FRAME_STACK), SP
	pushf
	pop AX
	and $PLAIN_FLAGS, AX
	mov AX, OUT(CODE_GENERAL_REGISTERS)
code_ways_end:
