/* The first instructions, at any address. They keep r3 to r5 for boot_main(). */
#include "kernel/power/asm.h"

.set OPAL_RETURN_CPU, 69
.set STACK_SIZE, 256 * 1024

	.section .head, "ax"
global boot_entry
.Lhead:
	b start

/* kexec sends the other threads here. They wait for good, or until they can be given back to OPAL. */
	.org 0x60
	bl 1f
1:	mflr %r11
2:	or %r1, %r1, %r1 /* low priority: leaves the core to the thread that measures */
	ld %r12, HEAD_OPAL_ENTRY - (1b - .Lhead)(%r11)
	cmpdi %r12, 0
	beq 2b
	isync
	or %r2, %r2, %r2
	ld %r2, HEAD_OPAL_BASE - (1b - .Lhead)(%r11)
	li %r0, OPAL_RETURN_CPU
	mtctr %r12
	bctrl
	b .

/* kexec may load the image at 0, where the vectors go. */
	.org LOW_END
start:
	enter_64_bit_mode %r11, %r12
	bl 1f
1:	mflr %r11
	addis %r2, %r11, (.TOC. - 1b)@ha
	addi %r2, %r2, (.TOC. - 1b)@l
	addi %r11, %r11, .Lhead - 1b

	/* The image is linked at 0, and has only relative relocations. */
	address_of %r6, relocations_start
	address_of %r7, relocations_end
2:	ld %r8, 0(%r6)
	ld %r9, 16(%r6)
	add %r9, %r9, %r11
	stdx %r9, %r8, %r11
	addi %r6, %r6, 24
	cmpld %r6, %r7
	blt 2b

	address_of %r6, bss_start
	address_of %r7, pool_start
	subf %r7, %r6, %r7
	srdi %r7, %r7, 3
	mtctr %r7
	li %r0, 0
	addi %r6, %r6, -8
3:	stdu %r0, 8(%r6)
	bdnz 3b

	address_of %r1, stack_top
	stdu %r0, -LINKAGE(%r1)
	bl boot_main
	nop

	.bss
	.balign 16
global stack_guard
	.skip STACK_GUARD_SIZE
	.skip STACK_SIZE
stack_top:
