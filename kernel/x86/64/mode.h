/* What differs between the x86-64 and i586 kernels, for C and assembly that serve both. */
#pragma once

#include "kernel/x86/layout.h"

#define WORD_SIZE 8

#ifdef __ASSEMBLER__
/* clang-format off */
#define AX %rax
#define BX %rbx
#define CX %rcx
#define DX %rdx
#define SI %rsi
#define DI %rdi
#define BP %rbp
#define SP %rsp
#define WORD .quad
#define IRET iretq
#define FAR_RETURN lretq

/* Saves what a C function must keep, and puts its first two arguments in DI and SI. */
.macro enter_from_c
	.irp register, rbx, rbp, r12, r13, r14, r15
	push %\register
	.endr
.endm

.macro return_to_c
	.irp register, r15, r14, r13, r12, rbp, rbx
	pop %\register
	.endr
	cld
	ret
.endm

/* Saves what a C function may change. */
.macro push_all
	.irp register, r11, r10, r9, r8, rax, rcx, rdx, rsi, rdi
	push %\register
	.endr
.endm

.macro pop_all
	.irp register, rdi, rsi, rdx, rcx, rax, r8, r9, r10, r11
	pop %\register
	.endr
.endm

.macro call_with_stack_pointer function
	mov %rsp, %rdi
	call \function
.endm

/* AMD's LFENCE may not wait for earlier instructions, and Intel's MFENCE does not hold back later ones. */
.macro fence
	mfence
	lfence
.endm

/* What IRET takes besides flags and address, to stay in ring 0. */
.macro push_same_ring_stack
	mov %rsp, %rax
	push $KERNEL_DATA
	push %rax
.endm

/* Reads memory so that it misses every cache. */
.macro missing_load
	clflush workload_line
	mfence
	mov workload_line, %eax
	lfence
.endm
/* clang-format on */
#else
#include "lib/types.h"

#define SAME_RING_FRAME_INSTRUCTIONS 3
#define CODE_DESCRIPTOR_SIZE_BITS BIT(53)

struct trap_frame {
	unsigned long di, si, dx, cx, ax, r8_to_r11[4];
	unsigned long vector, error, ip, cs, flags, sp, ss;
};

struct __attribute__((packed, aligned(4))) task_state {
	u32 reserved;
	u64 ring0_stack, other_stacks[3];
	u64 interrupt_stacks[7];
	u8 reserved_too[10];
	u16 io_map;
};

struct gate {
	u64 low, high;
};

static inline struct gate make_gate(u64 low, uintptr_t handler, unsigned stack)
{
	return (struct gate){low | (u64)stack << 32, (u64)handler >> 32};
}

static inline void set_stacks(struct task_state *task, uintptr_t ring0, uintptr_t nmi, uintptr_t fault)
{
	task->ring0_stack = ring0;
	task->interrupt_stacks[0] = nmi;
	task->interrupt_stacks[1] = fault;
}

/* In long mode a double fault runs on the same stack as any other fault, so its gate needs no change. */
static inline void set_double_fault_gate(struct gate *gate)
{
	(void)gate;
}

static inline uintptr_t interrupted_stack(const struct trap_frame *frame)
{
	return frame->sp;
}

/* The faulting code may have lost its stack. */
static inline void return_on_stack(struct trap_frame *frame, uintptr_t top)
{
	frame->sp = top - WORD_SIZE;
	frame->ss = 0;
}
#endif
