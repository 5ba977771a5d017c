/* The minimal NMI handler: straight-line code, with no access but those that the PMU and the APIC require. */
#include <mode.h>

#include "kernel/x86/minimal_pmi.h"

#define LVT_NMI_UNMASKED 0x400

	.section .rodata
	.balign WORD_SIZE
	.globl minimal_slot_code
minimal_slot_code:

.macro jump_target
7:	.pushsection .rodata
	WORD 7b
	.popsection
.endm

	.text
	.globl minimal_entry
minimal_entry:
	subl $1, minimal_pmi + MINIMAL_BUDGET
	js nmi_entry
	push AX
	push DX
	rdtsc
	mov %eax, minimal_pmi + MINIMAL_ENTERED
	mov %edx, minimal_pmi + MINIMAL_ENTERED + 4
	push CX
	jmp *minimal_first

	.set slot, 0
	.rept MINIMAL_SLOTS
	jump_target
	mov minimal_slots + slot * MINIMAL_SLOT_SIZE, %ecx
	mov minimal_slots + slot * MINIMAL_SLOT_SIZE + 4, %eax
	mov minimal_slots + slot * MINIMAL_SLOT_SIZE + 8, %edx
	wrmsr
	.set slot, slot + 1
	.endr

	jump_target
	mov minimal_unmask_at, AX
	movl $LVT_NMI_UNMASKED, (AX)
	pop CX
	rdtsc
	mov %eax, minimal_pmi + MINIMAL_LEFT
	mov %edx, minimal_pmi + MINIMAL_LEFT + 4
	pop DX
	pop AX
	IRET
