/* Macros for the arm64 assembly files. */
#pragma once

#include "kernel/arm64/layout.h"

/* clang-format off */
.macro global name
	.globl \name
	.hidden \name
\name:
.endm

.macro address_of register, symbol
	adrp \register, \symbol
	add \register, \register, :lo12:\symbol
.endm

.macro keep_registers
	stp x19, x20, [sp, #-KEPT_SIZE]!
	stp x21, x22, [sp, #16]
	stp x23, x24, [sp, #32]
	stp x25, x26, [sp, #48]
	stp x27, x28, [sp, #64]
	stp x29, x30, [sp, #80]
.endm

.macro return_with_kept_registers
	ldp x21, x22, [sp, #16]
	ldp x23, x24, [sp, #32]
	ldp x25, x26, [sp, #48]
	ldp x27, x28, [sp, #64]
	ldp x29, x30, [sp, #80]
	ldp x19, x20, [sp], #KEPT_SIZE
	ret
.endm

/* Cleans and invalidates the data caches for these addresses, to the point of coherency. It changes x9, x10 and `from`. */
.macro flush_data from, to
	mrs x9, ctr_el0
	ubfx x9, x9, #16, #4
	mov x10, #4
	lsl x10, x10, x9
	sub x9, x10, #1
	bic \from, \from, x9
	dsb sy
9:	dc civac, \from
	add \from, \from, x10
	cmp \from, \to
	b.lo 9b
	dsb sy
.endm
	/* clang-format on */
