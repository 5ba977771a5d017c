/* Enters the kernel as Linux's protocol has it, at the firmware's level. UEFI maps memory to its own address. */
#include "kernel/arm64/asm.h"

#define CURRENT_EL2 8
#define SCTLR_M_C 0x5

	.text
	.globl enter_kernel
/* (kernel, hand-over, the kernel's end). With the MMU off, the kernel and these last instructions come from memory. */
enter_kernel:
	msr daifset, #0xf
	mov x3, x0
	flush_data x3, x2
	adr x3, 1f
	adr x2, 4f
	flush_data x3, x2
	mov x3, #SCTLR_M_C
1:	mrs x2, CurrentEL
	cmp x2, #CURRENT_EL2
	b.eq 2f
	mrs x2, sctlr_el1
	bic x2, x2, x3
	msr sctlr_el1, x2
	b 3f
2:	mrs x2, sctlr_el2
	bic x2, x2, x3
	msr sctlr_el2, x2
3:	isb
	ic iallu
	dsb nsh
	isb
	mov x2, x0
	mov x0, #0
	br x2
4:

	.section .rdata, "dr"
	.balign 16
	.globl kernel_image, kernel_image_end
kernel_image:
	.incbin "barepmu-arm64.img"
kernel_image_end:
