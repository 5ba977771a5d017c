/* The code of count.classes. Passes count down in DI, and count_classes.c says what one pass retires. */
#include <mode.h>

.macro class name
	.balign 64
	.globl \name\()_class
\name\()_class:
1:
.endm

.macro next_pass
	dec DI
	jnz 1b
	ret
.endm

/* The kernel goes on after the instruction, as kernel/x86/trap.h arranges. */
.macro faulting instruction:vararg
8:	\instruction
9:	.pushsection fixups, "a"
	.balign 4
	.long 8b, 9b
	.popsection
.endm

	.text
class arithmetic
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

class memory
	mov %eax, scratch
	mov scratch, %ebx
	addl $1, scratch
	movzbl scratch + 1, %ecx
	mov %eax, scratch + 62
	btsl $3, scratch
	next_pass

/* A core fuses each test with its branch, taken or not, and drops the XOR and the MOV at renaming. */
class fused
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
class jumps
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

class calls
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

class stack
	push BP
	mov SP, BP
	push $1
	push (SP)
	pop (SP)
	pop AX
	leave
	next_pass

class nops
	nop
	.byte 0x66, 0x90
	nopl (AX)
	nopw %cs:0x100(AX, AX)
	cmovz %eax, %ebx
	next_pass

class loops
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

class strings
	point_at_scratch
	movsb
	lodsb
	stosb
	scasb
	cmpsb
	mov BX, DI
	next_pass

class rep
	point_at_scratch
	mov $200, %ecx
	rep movsb
	mov $3, %ecx
	rep stosl
	mov BX, DI
	next_pass

class rep_compare
	point_at_scratch
	mov SI, DI
	mov $5, %ecx
	repe cmpsb
	mov BX, DI
	next_pass

class rep_empty
	xor %ecx, %ecx
	rep movsb
	next_pass

class x87
	fld1
	fld1
	fxch
	faddp
	fsqrt
	fistpl scratch
	next_pass

class x87_control
	fninit
	fnstcw scratch
	fldcw scratch
	fnstsw %ax
	fnclex
	next_pass

class fwait
	fwait
	next_pass

class fxsave
	fxsave scratch
	fxrstor scratch
	next_pass

class mmx
	movd %eax, %mm0
	paddw %mm0, %mm0
	movq %mm0, scratch
	emms
	next_pass

class sse
	xorps %xmm0, %xmm0
	addps %xmm0, %xmm0
	movaps %xmm0, scratch
	stmxcsr scratch
	ldmxcsr scratch
	next_pass

class prefetch
	prefetcht0 scratch
	prefetchnta scratch
	next_pass

class fences
	movnti %eax, scratch
	sfence
	lfence
	mfence
	clflush scratch
	next_pass

class locked
	lock xadd %eax, scratch
	lock cmpxchg %ebx, scratch
	xchg %eax, scratch
	next_pass

class flags
	pushf
	popf
	std
	cld
	next_pass

class segments
	mov %es, %eax
	mov %eax, %es
	verw %ax
	lsl %ax, %ebx
	next_pass

class mov_ss
	mov %ss, %eax
	mov %eax, %ss
	next_pass

class sti
	cli
	sti
	next_pass

class pause
	pause
	next_pass

class rdtsc
	rdtsc
	next_pass

class control_registers
	mov %cr0, AX
	mov AX, %cr0
	mov %cr3, AX
	mov AX, %cr3
	mov %cr4, AX
	mov AX, %cr4
	clts
	next_pass

class debug_registers
	mov %dr7, AX
	mov AX, %dr7
	next_pass

class tables
	sidt scratch
	lidt scratch
	str %eax
	next_pass

class invlpg
	invlpg scratch
	next_pass

/* Port 0x80 takes firmware's progress codes, and Linux writes it to pass time. */
class port_write
	out %al, $0x80
	next_pass

class mmio
	mov class_device, AX
	mov (AX), %eax
	next_pass

class apic
	mov class_apic, AX
	mov (AX), %edx
	mov %edx, (AX)
	next_pass

class system_call
	int $VECTOR_NOTHING
	next_pass

class invalid_opcode
	faulting ud2
	next_pass

class privileged
	faulting rdmsr
	next_pass

class absent_counter
	mov $0x1000, %ecx
	faulting rdpmc
	next_pass

class divide_error
	xor %ecx, %ecx
	faulting div %ecx
	next_pass

	.bss
	.balign 64
scratch:
	.skip 512
