/* Where traps and interrupts come in. */
#include <mode.h>

#define VECTORS_WITH_ERROR_CODE 0x60227d00

.macro call_and_unwind function
	push_all
	cld
	call_with_stack_pointer \function
	pop_all
	add $2 * WORD_SIZE, SP
.endm

	.text
	.balign TRAP_STUB_SIZE
	.globl trap_stubs
trap_stubs:
	.set vector, 0
	.rept VECTOR_OTHER + 1
	.balign TRAP_STUB_SIZE
	.if vector >= VECTOR_EXCEPTIONS || ((VECTORS_WITH_ERROR_CODE >> (vector & 31)) & 1) == 0
	push $0
	.endif
	push $vector
	jmp trap_common
	.set vector, vector + 1
	.endr

/* Nothing reads an NMI's vector or error code. */
	.globl nmi_entry
nmi_entry:
	sub $2 * WORD_SIZE, SP
	call_and_unwind trap_nmi
	IRET

trap_common:
	call_and_unwind trap_dispatch
	.globl nothing_entry
nothing_entry:
	IRET

	.globl segments_load
segments_load:
	mov $KERNEL_DATA, %eax
	mov %eax, %ss
	/* Ring 3 keeps these, so entering and leaving it loads no data segment. */
	mov $USER_DATA, %eax
	mov %eax, %ds
	mov %eax, %es
	xor %eax, %eax
	mov %eax, %fs
	mov %eax, %gs
	pop AX
	push $KERNEL_CODE
	push AX
	FAR_RETURN
