/* Macros for the POWER assembly files. */
#pragma once

#include "kernel/power/layout.h"

/* clang-format off */
.abiversion 2

/* The ABI's least stack frame, and what a function may use below its stack pointer. */
.set LINKAGE, 32
.set RED_ZONE, 288

.macro global name
	.globl \name
	.hidden \name
\name:
.endm

.macro address_of register, symbol
	addis \register, %r2, \symbol@toc@ha
	addi \register, \register, \symbol@toc@l
.endm

/* A frame for calling code that keeps no register but r1. LOCAL and the 24 bytes after it are free. */
.set LOCAL, 112
.set KEPT, 144

.macro keep_registers
	mflr %r0
	std %r0, 16(%r1)
	mfcr %r0
	stw %r0, 8(%r1)
	stdu %r1, -KEPT_FRAME(%r1)
	std %r2, KEPT(%r1)
	.irp n,13,14,15,16,17,18,19,20,21,22,23,24,25,26,27,28,29,30,31
	std \n, KEPT + 8 * (\n - 12)(%r1)
	.endr
.endm

.macro return_with_kept_registers
	ld %r2, KEPT(%r1)
	.irp n,13,14,15,16,17,18,19,20,21,22,23,24,25,26,27,28,29,30,31
	ld \n, KEPT + 8 * (\n - 12)(%r1)
	.endr
	addi %r1, %r1, KEPT_FRAME
	lwz %r0, 8(%r1)
	mtcr %r0
	ld %r0, 16(%r1)
	mtlr %r0
	blr
.endm

.macro enter_64_bit_mode scratch, other
	mfmsr \scratch
	li \other, 1
	rldimi \scratch, \other, 63, 0
	mtmsrd \scratch
	isync
.endm
	/* clang-format on */
