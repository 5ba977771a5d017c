/* What differs between the x86-64 and i586 kernels, for C and assembly that serve both. */
#pragma once

#include "kernel/x86/layout.h"

#define WORD_SIZE 4

#ifdef __ASSEMBLER__
/* clang-format off */
#define AX %eax
#define BX %ebx
#define CX %ecx
#define DX %edx
#define SI %esi
#define DI %edi
#define BP %ebp
#define SP %esp
#define WORD .long
#define IRET iretl
#define FAR_RETURN lretl

/* Saves what a C function must keep, and puts its first two arguments in DI and SI. */
.macro enter_from_c
	.irp register, ebx, ebp, esi, edi
	push %\register
	.endr
	mov 20(%esp), %edi
	mov 24(%esp), %esi
.endm

.macro return_to_c
	.irp register, edi, esi, ebp, ebx
	pop %\register
	.endr
	cld
	ret
.endm

.macro push_all
	pusha
.endm

.macro pop_all
	popa
.endm

.macro call_with_stack_pointer function
	push %esp
	call \function
	pop %eax
.endm

/* LFENCE came with SSE2. */
.macro fence
	pusha
	xor %eax, %eax
	cpuid
	popa
.endm

.macro push_same_ring_stack
.endm

/* A Pentium has no CLFLUSH, so we walk the 8 MiB above the first, going on where the last run stopped. */
.macro missing_load
	addl $4160, workload_line
	mov workload_line, %eax
	and $0x7fffc0, %eax
	mov 0x100000(%eax), %eax
.endm
/* clang-format on */
#else
#include "lib/types.h"

#define SAME_RING_FRAME_INSTRUCTIONS 0
#define CODE_DESCRIPTOR_SIZE_BITS BIT(54)

struct trap_frame {
	unsigned long di, si, bp, unused, bx, dx, cx, ax;
	unsigned long vector, error, ip, cs, flags;
};

struct task_state {
	u32 link, ring0_stack, ring0_stack_segment;
	u32 other_stacks[4], cr3, ip, flags, ax, cx, dx, bx, sp, bp, si, di;
	u32 es, cs, ss, ds, fs, gs, ldt;
	u16 trap;
	u16 io_map;
};

struct gate {
	u64 low;
};

/* A stack of their own would take a task switch, so here NMIs and faults run on the stack that they find. */
static inline struct gate make_gate(u64 low, uintptr_t handler, unsigned stack)
{
	(void)handler, (void)stack;
	return (struct gate){low};
}

static inline void set_stacks(struct task_state *task, uintptr_t ring0, uintptr_t nmi, uintptr_t fault)
{
	(void)nmi, (void)fault;
	task->ring0_stack = ring0;
	task->ring0_stack_segment = KERNEL_DATA;
}

void set_double_fault_gate(struct gate *gate);

/* The processor pushes ESP only for a trap from another ring. Otherwise the frame lies on the stack that it found. */
static inline uintptr_t interrupted_stack(const struct trap_frame *frame)
{
	return frame->cs & 3 ? *(const uintptr_t *)(frame + 1) : (uintptr_t)(frame + 1);
}

static inline void return_on_stack(struct trap_frame *frame, uintptr_t top)
{
	(void)frame, (void)top;
}
#endif
