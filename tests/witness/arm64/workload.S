/* Exactly 20,000,004 instructions and 10,000,000 branches at EL0, and then the SVC that ends it. */
	.globl _start
_start:
	movz x1, #10000000 >> 16, lsl 16
	movk x1, #10000000 & 0xffff
1:	subs x1, x1, #1
	b.ne 1b
	mov x8, #93
	mov x0, #0
	svc #0
