/* From the loader's protected mode to long mode, with the first 4 GiB mapped to themselves for both rings. */
#include "kernel/x86/paging.h"

#define COM1 0x3f8

	.text
	.code32
	.globl clear_and_enter, boot_entry
/* For loaders that do not zero the rest of the image. EDX holds the protocol's magic number. */
clear_and_enter:
	cld
	mov $image_bss, %edi
	mov $image_end + 3, %ecx
	sub %edi, %ecx
	shr $2, %ecx
	xor %eax, %eax
	rep stosl
	mov %edx, %eax
boot_entry:
	cli
	cld
	mov $boot_stack_top, %esp
	mov %eax, %edi
	mov %ebx, %esi
	leave_paging

	mov $0x80000000, %eax
	cpuid
	cmp $0x80000001, %eax
	jb no_long_mode
	mov $0x80000001, %eax
	cpuid
	bt $29, %edx
	jnc no_long_mode

	movl $pointers + PTE_US_RW_P, top_table
	.irp gigabyte, 0, 1, 2, 3
	movl $page_directory + \gigabyte * 4096 + PTE_US_RW_P, pointers + \gigabyte * 8
	.endr
	xor %ecx, %ecx
	mov $PDE_PS | PTE_US_RW_P, %eax
1:	mov %eax, page_directory(, %ecx, 8)
	inc %ecx
	add $0x200000, %eax
	jnc 1b

	enter_long_mode $top_table
	lgdt gdt_pointer
	ljmp $8, $long_mode

no_long_mode:
	mov $uart_set_up, %esi
1:	lodsw
	mov $COM1, %edx
	add %al, %dl
	xchg %al, %ah
	out %al, %dx
	cmp $refusal, %esi
	jne 1b
2:	mov $100000, %ecx
	mov $COM1 + 5, %edx
3:	in %dx, %al
	test $0x20, %al
	loopz 3b
	lodsb
	test %al, %al
	jz 4f
	mov $COM1, %edx
	out %al, %dx
	jmp 2b
4:	hlt
	jmp 4b

	.code64
long_mode:
	mov %edi, %edi
	mov %esi, %esi
	mov $boot_stack_top, %esp
	call boot_main

	.section .rodata
	.balign 8
gdt:	.quad 0, 0x00af9b000000ffff
gdt_pointer:
	.word 15
	.long gdt
/* Register and value: 115200 baud, 8N1. */
uart_set_up:
	.byte 3, 0x80, 0, 1, 1, 0, 3, 3, 1, 0, 4, 3
refusal:
	.asciz "Bail out! This is barepmu's 64-bit image, and this CPU is 32-bit: boot barepmu-i586.elf.\r\n"

	.bss
	.balign 4096
top_table:
	.skip 4096
pointers:
	.skip 4096
	.globl page_directory
page_directory:
	.skip 4 * 4096
