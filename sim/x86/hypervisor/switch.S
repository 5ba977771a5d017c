/* Into the guest and back, and the hypervisor's own interrupt entries. */
#include "sim/x86/plugin/shared.h"

#define VMCB_TSC_OFFSET 0x50

/* struct crossing, in world.c */
#define TIMER_REGISTER crossing + 0(%rip)
#define TIMER_COUNT crossing + 8(%rip)
#define TSC_TARGET crossing + 16(%rip)
#define TSC_MASK crossing + 24(%rip)
#define ENTERED crossing + 32(%rip)
#define LEFT crossing + 40(%rip)

#define PAGE_WATCHING plugin_page + 0(%rip)
#define PAGE_WANTED plugin_page + 4(%rip)

/* The general registers by their number, but for RAX and RSP, which the VMCB holds, and RDI, which points to them. */
.macro each_register operation
	\operation 1, %rcx
	\operation 2, %rdx
	\operation 3, %rbx
	\operation 5, %rbp
	\operation 6, %rsi
	.irp n, 8, 9, 10, 11, 12, 13, 14, 15
	\operation \n, %r\n
	.endr
.endm

.macro load number, register
	mov 8 * \number(%rdi), \register
.endm

.macro store number, register
	mov \register, 8 * \number(%rdi)
.endm

.macro marker number, distance:vararg
	.byte 0x48, 0xb8
	.long \distance, \number
.endm

.macro read_clock
	rdtsc
	shl $32, %rdx
	or %rdx, %rax
.endm

/*
 * void name(u64 *registers, struct vmcb *vmcb). From the timer's start to the second reading of the clock there is no
 * branch, so the path costs a constant number of instructions, which the self-test measures.
 */
.macro world_switch name, first, second
	.globl \name
\name:
	.irp register, %rbx, %rbp, %r12, %r13, %r14, %r15, %rdi
	push \register
	.endr
1:	marker PLUGIN_ENTRY_MARKER, plugin_page - 1b

	mov TIMER_REGISTER, %rax
	mov TIMER_COUNT, %ecx
	mov %ecx, (%rax)
	read_clock
	mov %rax, ENTERED
	and TSC_MASK, %rax
	mov TSC_TARGET, %rcx
	sub %rax, %rcx
	mov %rcx, VMCB_TSC_OFFSET(%rsi)
	mov PAGE_WANTED, %eax
	mov %eax, PAGE_WATCHING

	mov %rsi, %rax
	each_register load
	load 7, %rdi
	\first
	\second
	vmrun %rax
	cli
	movl $0, PAGE_WATCHING
	marker PLUGIN_EXIT_MARKER, 0
	mov %rdi, %rax
	pop %rdi
	store 7, %rax
	each_register store
	read_clock
	mov %rax, LEFT
	.irp register, %r15, %r14, %r13, %r12, %rbp, %rbx
	pop \register
	.endr
	ret
.endm

	.section .text.switch, "ax"
	world_switch switch_plain, sti, nop
/* Before QEMU 9.1, VMRUN does not restore the guest's interrupt shadow, but that of an STI here leaks into it. */
	world_switch switch_in_shadow, nop, sti

/*
 * int accept_interrupt(bool wait): the vector of one pending interrupt or NMI, or -1. Nothing else runs with the global
 * interrupt flag set, so any other way into the entries below is a fault in the hypervisor.
 */
	.globl accept_interrupt
accept_interrupt:
	mov $-1, %eax
	test %dil, %dil
	jz 1f
	sti
	stgi
accepting:
	hlt
	jmp accepted
1:	sti
	stgi
	nop
accepted:
	clgi
	cli
	ret

/* 256 entries of 16 bytes. */
	.text
	.balign 16
	.globl interrupt_entries
interrupt_entries:
	vector = 0
	.rept 256
	.balign 16
	clgi
	mov $vector, %eax
	jmp entered
	vector = vector + 1
	.endr

entered:
	lea accepting(%rip), %rdx
	cmp %rdx, (%rsp)
	jb 1f
	lea accepted(%rip), %rdx
	cmp %rdx, (%rsp)
	ja 1f
	mov %rdx, (%rsp)
	iretq
1:	mov %eax, %edi
	mov %rsp, %rsi
	call hypervisor_faulted
