/* The code of count.classes. Each class begins with what one pass retires. */
#include <mode.h>

#include "experiments/x86/count_classes.h"
#include "harness/x86/loops.h"

/* Adds a struct class_row to the table, and begins its loop. */
.macro class name, instructions, branches=0, unconditional=0, exits=0, flags=0, features=0
	.pushsection .rodata.class_names, "a"
2:	.asciz "\name"
	.popsection
	.pushsection .rodata
	.dc.a 2b, 1f
	.long \features, \flags
	.short \instructions, \branches, \unconditional, \exits
	.popsection
\name\()_class:
1:
.endm

/* The kernel goes on after the instruction, as kernel/x86/trap.h arranges. */
.macro faulting instruction:vararg
8:	\instruction
9:	.pushsection fixups, "a"
	.balign 4
	.long 8b, 9b
	.popsection
.endm

	.section .rodata
	.balign WORD_SIZE
	.globl class_rows
class_rows:

	.text
class arithmetic, 10, flags=PLAIN
	mov $7, %ecx
	lea 3(CX, CX, 4), AX
	imul %ecx, %eax
	cltd
	div %ecx
	rcl %cl, %eax
	bsf %eax, %edx
	bswap %eax
	xchg %ecx, %edx
	setc %bl
	next_pass

class memory, 6, flags=PLAIN
	mov %eax, scratch
	mov scratch, %ebx
	addl $1, scratch
	movzbl scratch + 1, %ecx
	mov %eax, scratch + 62
	btsl $3, scratch
	next_pass

/* A core fuses each test with its branch, taken or not, and drops the XOR and the MOV at renaming. */
class fused, 10, branches=4, flags=PLAIN
	xor %eax, %eax
	mov %eax, %ebx
	cmp %eax, %ebx
	jne 1b
	test %eax, %eax
	je 2f
	nop
2:	add $1, %eax
	jnz 3f
	nop
3:	cmpl $0, scratch
	jo 1b
	next_pass

/* The fills make the jumps long ones. */
class jumps, 9, branches=5, unconditional=3, flags=PLAIN
	xor %eax, %eax
	jz 2f
	.fill 130, 1, 0x90
2:	jnz 1b
	jmp 3f
	.fill 130, 1, 0x90
3:	mov $4f, %eax
	jmp *AX
4:	mov $5f, %eax
	mov AX, scratch
	jmp *scratch
5:	next_pass

class calls, 9, branches=5, unconditional=5, flags=PLAIN
	call 2f
2:	pop AX
	push AX
	call 3f
	mov $4f, %eax
	mov AX, scratch
	call *scratch
	next_pass
3:	ret $WORD_SIZE
4:	rep ret

class stack, 7, flags=PLAIN
	push BP
	mov SP, BP
	push $1
	push (SP)
	pop (SP)
	pop AX
	leave
	next_pass

class nops, 5, flags=PLAIN, features=SSE
	nop
	.byte 0x66, 0x90
	nopl (AX)
	nopw %cs:0x100(AX, AX)
	cmovz %eax, %ebx
	next_pass

class loops, 7, branches=5
	mov $2, %ecx
	jecxz 1b
2:	loop 2b
	jecxz 3f
	nop
3:	inc %ecx
	loope 1b
	next_pass

.macro point_at_scratch
	mov DI, BX
	mov $scratch, %esi
	mov $scratch + 256, %edi
.endm

class strings, 9
	point_at_scratch
	movsb
	lodsb
	stosb
	scasb
	cmpsb
	mov BX, DI
	next_pass

class rep, 8
	point_at_scratch
	mov $200, %ecx
	rep movsb
	mov $3, %ecx
	rep stosl
	mov BX, DI
	next_pass

class rep_compare, 7
	point_at_scratch
	mov SI, DI
	mov $5, %ecx
	repe cmpsb
	mov BX, DI
	next_pass

class rep_empty, 2
	xor %ecx, %ecx
	rep movsb
	next_pass

/* This comes first of the x87 classes, since it resets the FPU. */
class x87_control, 5, features=FPU
	fninit
	fnstcw scratch
	fldcw scratch
	fnstsw %ax
	fnclex
	next_pass

class x87, 6, features=FPU
	fld1
	fld1
	fxch
	faddp
	fsqrt
	fistpl scratch
	next_pass

class fwait, 1, features=FPU
	fwait
	next_pass

class fxsave, 2, features=FXSR
	fxsave scratch
	fxrstor scratch
	next_pass

class mmx, 4, features=MMX
	movd %eax, %mm0
	paddw %mm0, %mm0
	movq %mm0, scratch
	emms
	next_pass

class sse, 5, features=SSE
	xorps %xmm0, %xmm0
	addps %xmm0, %xmm0
	movaps %xmm0, scratch
	stmxcsr scratch
	ldmxcsr scratch
	next_pass

class prefetch, 2, features=SSE
	prefetcht0 scratch
	prefetchnta scratch
	next_pass

class fences, 5, features=SSE2|CLFSH
	movnti %eax, scratch
	sfence
	lfence
	mfence
	clflush scratch
	next_pass

class locked, 3
	lock xadd %eax, scratch
	lock cmpxchg %ebx, scratch
	xchg %eax, scratch
	next_pass

class flags, 4
	pushf
	popf
	std
	cld
	next_pass

class segments, 4
	mov %es, %eax
	mov %eax, %es
	verw %ax
	lsl %ax, %ebx
	next_pass

class mov_ss, 2
	mov %ss, %eax
	mov %eax, %ss
	next_pass

class sti, 2, flags=ONLY_KERNEL
	cli
	sti
	next_pass

class pause, 1, exits=1
	pause
	next_pass

class rdtsc, 1, exits=1, features=TSC
	rdtsc
	next_pass

class control_registers, 7, exits=7, flags=ONLY_KERNEL
	mov %cr0, AX
	mov AX, %cr0
	mov %cr3, AX
	mov AX, %cr3
	mov %cr4, AX
	mov AX, %cr4
	clts
	next_pass

class debug_registers, 2, exits=2, flags=ONLY_KERNEL
	mov %dr7, AX
	mov AX, %dr7
	next_pass

class tables, 3, exits=3, flags=ONLY_KERNEL
	sidt scratch
	lidt scratch
	str %eax
	next_pass

class invlpg, 1, exits=1, flags=ONLY_KERNEL
	invlpg scratch
	next_pass

/* Port 0x80 takes firmware's progress codes, and Linux writes it to pass time. */
class port_write, 1, exits=1, flags=ONLY_KERNEL
	out %al, $0x80
	next_pass

class mmio, 2, exits=1, flags=ONLY_KERNEL|NEEDS_DEVICE
	mov class_device, AX
	mov (AX), %eax
	next_pass

class apic, 3, exits=2, flags=ONLY_KERNEL|NEEDS_APIC
	mov class_apic, AX
	mov (AX), %edx
	mov %edx, (AX)
	next_pass

class system_call, 1, branches=1, unconditional=1, exits=1, flags=ONLY_USER
	int $VECTOR_NOTHING
	next_pass

class invalid_opcode, 0, exits=2, flags=ONLY_USER
	faulting ud2
	next_pass

class privileged, 0, exits=2, flags=ONLY_USER
	faulting rdmsr
	next_pass

class absent_counter, 1, exits=2, flags=ONLY_USER, features=SSE2
	mov $0x1000, %ecx
	faulting rdpmc
	next_pass

class divide_error, 1, exits=2, flags=ONLY_USER
	xor %ecx, %ecx
	faulting div %ecx
	next_pass

	.section .rodata
	.dc.a 0

	.bss
	.balign 64
scratch:
	.skip 512
