/* Where another CPU starts: in real mode, in a copy of this code below 1 MiB. */
#include "kernel/x86/paging.h"

#define CR0_ET_PE 0x11
#define CODE_32 0x08
#define DATA 0x10
#define CODE_64 0x18

	.text
	.code16
	.globl trampoline_start, trampoline_end
trampoline_start:
	cli
	cld
	lgdtl %cs:gdt_pointer - trampoline_start
	mov $CR0_ET_PE, %eax	/* Clearing CD and NW turns the caches on. */
	mov %eax, %cr0
	ljmpl $CODE_32, $protected_mode
gdt_pointer:
	.word 31
	.long gdt
trampoline_end:

	.code32
protected_mode:
	mov $DATA, %eax
	mov %eax, %ds
	mov %eax, %es
	mov %eax, %ss
	/* Each CPU swaps the stack out atomically, so one that starts after its time-out finds none and halts. */
	xor %esp, %esp
	xchg %esp, launch_stack
	test %esp, %esp
	jnz 2f
1:	hlt
	jmp 1b
2:
#ifdef __x86_64__
	enter_long_mode launch_page_table
	ljmp $CODE_64, $long_mode
	.code64
long_mode:
	mov %esp, %esp
#endif
	call launch_main

	.section .rodata
	.balign 8
gdt:	.quad 0, 0x00cf9b000000ffff, 0x00cf93000000ffff, 0x00af9b000000ffff
