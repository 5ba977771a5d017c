/* The workloads' code. Passes count down in DI, and workloads.c says what one pass retires. */
#include <mode.h>

#include "harness/x86/loops.h"

.macro workload name
	.balign 64
	.globl \name\()_code
\name\()_code:
1:
.endm

.macro nops count
	.fill \count, 1, 0x90
.endm

	.text
workload empty
	ret

workload loop
	dec DI
	.globl loop_branch
loop_branch:
	jnz 1b
	ret

workload straight
	nops 30
	next_pass

/* A pass has an untaken and a taken branch, a jump, a call, an indirect call and their returns. */
workload branchy
	xor %eax, %eax
	jnz 1b
	jz 2f
	nop
2:	jmp 3f
	nop
3:	call empty_code
	mov $empty_code, %eax
	call *AX
	next_pass

/* Both ways are equally long. A predictor would learn a repeated sequence, so the generator keeps its state. */
workload unpredictable
	imul $1664525, workload_seed, %eax
	add $1013904223, %eax
	mov %eax, workload_seed
	nops 2
	test %eax, %eax
	js 2f
	jmp 3f
2:	jmp 3f
	nop
3:	next_pass

workload memory
	missing_load
	next_pass

workload locked
	lock incl workload_line
	next_pass

.macro trapped_cpuid
	xor %eax, %eax
	cpuid
.endm

/* There are more nops than a hypervisor looks ahead, or a core retires at once. */
workload cpuid
	trapped_cpuid
	nops 20
	next_pass

workload rdmsr
	mov workload_register, %ecx
	rdmsr
	nops 20
	next_pass

workload wrmsr
	mov workload_register, %ecx
	rdmsr
	nops 10
	wrmsr
	nops 10
	next_pass

workload rdpmc
	mov workload_direct, %ecx
	rdpmc
	nops 20
	next_pass

/* Every PC has the NMI status port, and reading it changes nothing. */
workload port
	in $0x61, %al
	nops 20
	next_pass

workload exits
	mov workload_register, %ecx
	rdmsr
	wrmsr
	rdmsr
	in $0x61, %al
	trapped_cpuid
	next_pass

/* Traps come back to back and one instruction apart, since AMD counts the entry between two as an instruction. */
workload cpuids
	trapped_cpuid
	trapped_cpuid
	cpuid
	next_pass

.macro far_return
	push $KERNEL_CODE
	push $2f
	FAR_RETURN
2:
.endm

.macro iret_to_self
	push_same_ring_stack
	pushf
	push $KERNEL_CODE
	push $2f
	IRET
2:
.endm

workload far_return
	far_return
	nops 20
	next_pass

workload iret
	iret_to_self
	nops 20
	next_pass

workload far_mix
	far_return
	iret_to_self
	far_return
	next_pass

workload int
	int $VECTOR_NOTHING
	nops 20
	next_pass

workload int_twice
	int $VECTOR_NOTHING
	int $VECTOR_NOTHING
	next_pass

	.bss
	.balign 64
workload_line:
	.skip 64
workload_seed:
	.skip 4
