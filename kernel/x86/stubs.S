/* The stubs behind kernel/window.h and kernel/task.h. What they need after the code has run waits on the stack. */
#include <mode.h>

#define W WORD_SIZE

	.text
/* window_stub(words): code, passes, the code's own argument; then register, low and high of the two writes. */
	.globl window_stub
window_stub:
	enter_from_c
	push 8 * W(DI)
	push 7 * W(DI)
	push 6 * W(DI)
	mov 3 * W(DI), CX
	mov 4 * W(DI), AX
	mov 5 * W(DI), DX
	mov (DI), BX
	mov 2 * W(DI), SI
	mov W(DI), DI
	wrmsr
	call *BX
	pop CX
	pop AX
	pop DX
	wrmsr
	return_to_c

/* The same without the writes. */
	.globl plain_stub
plain_stub:
	enter_from_c
	mov (DI), BX
	mov 2 * W(DI), SI
	mov W(DI), DI
	call *BX
	return_to_c

/* Code that runs the code at SI in ring 3, on the same stack. */
	.globl user_trampoline
user_trampoline:
	mov SP, AX
	push $USER_DATA
	push AX
	pushf
	push $USER_CODE
	push $1f
	IRET
1:	call *SI
	int $VECTOR_LEAVE_USER

	.globl leave_user_entry
leave_user_entry:
	mov 3 * W(SP), SP
	ret

/* Calls the code at DI, with the five registers that are listed at SI. */
.macro call_with_registers
	mov (SI), AX
	mov W(SI), BX
	mov 2 * W(SI), CX
	mov 3 * W(SI), DX
	mov 4 * W(SI), SI
	call *DI
.endm

/* stopwatch_stub(code, words): five registers, then room for the two halves of the ticks. */
	.globl stopwatch_stub
stopwatch_stub:
	enter_from_c
	push SI
	fence
	rdtsc
	push DX
	push AX
	fence
	call_with_registers
	fence
	rdtsc
	pop BX
	pop CX
	sub %ebx, %eax
	sbb %ecx, %edx
	pop SI
	mov AX, 5 * W(SI)
	mov DX, 6 * W(SI)
	return_to_c

/* The same, for another clock than the TSC. */
	.globl untimed_stub
untimed_stub:
	enter_from_c
	call_with_registers
	return_to_c

/* task_stub(save, load): changes stacks between saving a C function's registers and restoring them. */
	.globl task_stub
task_stub:
	enter_from_c
	mov SP, (DI)
	mov SI, SP
	return_to_c

	.globl code_fence
code_fence:
	fence
	ret
