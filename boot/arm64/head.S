/* The first instructions, at any page's address, with the MMU off. They keep x0 and x1 for boot_main(). */
#include "kernel/arm64/asm.h"

#define FLAGS_4K_PAGES_ANYWHERE 0xa

	.section .head, "ax"
/* The header of Linux's Image (Documentation/arch/arm64/booting.rst). */
global boot_entry
	b start
	.long 0
	.quad 0, image_size, FLAGS_4K_PAGES_ANYWHERE, 0, 0, 0
	.ascii "ARM\x64"
	.long 0

/* Stores go past the caches for now, so no line of the loader's may be written over them, or be read in their place. */
.macro flush_image
	mov x2, x21
	address_of x3, image_end
	flush_data x2, x3
.endm

start:
	mov x19, x0
	mov x20, x1
	adr x21, boot_entry
	mrs x22, CurrentEL
	bl enter_el1
	flush_image

	/* The image is linked at 0, and has only relative relocations. */
	address_of x0, relocations_start
	address_of x1, relocations_end
1:	ldr x3, [x0, #16]
	ldr x2, [x0], #24
	add x3, x3, x21
	str x3, [x21, x2]
	cmp x0, x1
	b.lo 1b

	address_of x0, bss_start
	address_of x1, image_end
2:	.rept 8
	stp xzr, xzr, [x0], #16
	.endr
	cmp x0, x1
	b.lo 2b

	address_of x0, boot_stacks + STACK_SIZE
	mov sp, x0
	bl memory_map_image
	mov x23, x0
	flush_image
	mov x0, x23
	bl enter_mapped

	mov x0, x19
	mov x1, x20
	lsr x2, x22, #2
	b boot_main
