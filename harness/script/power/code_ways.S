/* The ways into and out of an asm(), which are copied round it, and the clearing of vector registers. */
#include "harness/script/code.h"
#include "kernel/power/asm.h"

#define IN(number) 8 * (number)(%r31)
#define OUT(number) IN(CODE_FRAME_OUT + (number))
#define CR CODE_GENERAL_REGISTERS
#define CTR (CR + 1)
#define XER (CR + 2)

.macro each_of_31 instruction
	.irp n,0,1,2,3,4,5,6,7,8,9,10,11,12,13,14,15,16,17,18,19,20,21,22,23,24,25,26,27,28,29,30
	\instruction \n
	.endr
.endm

.macro load n
	ld \n, IN(\n)
.endm

.macro store n
	std \n, OUT(\n)
.endm

	.text
global code_way_in
	address_of %r31, code_frame
	std %r1, IN(CODE_FRAME_STACK)
	ld %r0, IN(CR)
	mtcr %r0
	ld %r0, IN(CTR)
	mtctr %r0
	ld %r0, IN(XER)
	mtxer %r0
	li %r0, 0
	mtlr %r0
	each_of_31 load
	load 31

/* code_wrap() has put the code's r31 in LR, and the frame in r31. */
global code_keeping_way_out
	each_of_31 store
	mflr %r0
	std %r0, OUT(31)
	mfcr %r0
	std %r0, OUT(CR)
	mfctr %r0
	std %r0, OUT(CTR)
	mfxer %r0
	std %r0, OUT(XER)
global code_way_out
	ld %r1, IN(CODE_FRAME_STACK)
global code_ways_end

/* The kernel is built for a processor that has none of these instructions, so they are spelt as numbers. */
.macro clear_scalar n
	.long 0xc8030000 | \n << 21 /* lfd n, 0(r3) */
.endm

.macro clear_vmx n
	.long 0x100004c4 | \n << 21 | \n << 16 | \n << 11 /* vxor n, n, n */
.endm

.macro clear_vsx n
	.long 0xf00004d0 | \n << 21 | \n << 16 | \n << 11 /* xxlxor n, n, n */
.endm

/* Each takes the address of a doubleword of zeros. */
global code_clear_scalars
	each_of_31 clear_scalar
	clear_scalar 31
	.long 0xfdfe058e /* mtfsf 0xff, f0 */
	blr

global code_clear_vmx
	each_of_31 clear_vmx
	clear_vmx 31
	.long 0x10000644 /* mtvscr v0 */
	blr

global code_clear_vsx
	each_of_31 clear_vsx
	clear_vsx 31
	blr
