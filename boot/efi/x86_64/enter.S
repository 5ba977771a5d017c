/* Copies the kernel to its address and enters it in 32-bit code. The firmware's stack may be overwritten on the way. */
#include "boot/x86/multiboot2.h"
#include "kernel/x86/paging.h"

	.text
	.globl enter_kernel, enter_kernel_end
/* RCX points to a struct kernel_entry. */
enter_kernel:
	cli
	cld
	mov %cr4, %rax
	and $~CR4_PCIDE_CET, %rax
	mov %rax, %cr4
	mov (%rcx), %rax
	mov 8(%rcx), %rbx
	mov 16(%rcx), %rsi
	mov 24(%rcx), %rdi
	mov 40(%rcx), %r8
	mov 48(%rcx), %r9d
	mov 32(%rcx), %rcx
	mov %rax, %cr3
	rep movsb
	/* The kernel's copy is spent, so its end serves as the stack, and holds the descriptors. */
	mov %rsi, %rsp
	and $~15, %rsp
	mov %r8, %rcx
	xor %eax, %eax
	rep stosb

	mov $0x00cf93000000ffff, %rax
	push %rax
	mov $0x00cf9b000000ffff, %rax
	push %rax
	push $0
	mov %rsp, %rax
	push %rax
	pushw $23
	lgdt (%rsp)
	mov $0x10, %eax
	mov %eax, %ds
	mov %eax, %es
	mov %eax, %ss
	mov $MULTIBOOT2_LOADER_MAGIC, %eax
	push $0x08
	push %r9
	lretq
enter_kernel_end:

	.section .rdata, "dr"
	.balign 16
	.globl kernel_image, kernel_image_end
kernel_image:
	.incbin "barepmu-x86_64.bin"
kernel_image_end:
