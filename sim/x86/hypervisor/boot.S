/*
 * From a multiboot loader to the top of RAM, which leaves the guest one block, and into long mode, with the first 4 GiB
 * mapped to themselves.
 */
#include "sim/x86/plugin/shared.h"

#define MULTIBOOT_MAGIC 0x1badb002
#define MULTIBOOT_FLAGS 0x10003 /* aligned modules, a memory map, the address fields below */
#define INFO_KIB_ABOVE_1_MIB 8
#define RELOCATION_ADDEND 16
#define RELOCATION_SIZE 24
#define TABLE 0x3
#define LARGE_PAGE 0x83

/* The header starts the image. EBP holds where that goes. */
#define LOADED(symbol) symbol - header + HYPERVISOR_LOADED_AT
#define MOVED(symbol) symbol - header(%ebp)

	.globl hypervisor_max_size
	hypervisor_max_size = HYPERVISOR_MAX_SIZE

	.section .multiboot, "ax"
header:
	.long MULTIBOOT_MAGIC, MULTIBOOT_FLAGS, -(MULTIBOOT_MAGIC + MULTIBOOT_FLAGS)
	.long LOADED(header), LOADED(header), LOADED(bss_start), LOADED(image_end), LOADED(start)

	.code32
	.globl start
start:
	cld
	/* The last large page that has room. A module that reaches so far is refused later. */
	mov INFO_KIB_ABOVE_1_MIB(%ebx), %ebp
	shl $10, %ebp
	mov $image_end - header, %ecx
	add $0x100000, %ebp
	sub %ecx, %ebp
	and $-HYPERVISOR_MAX_SIZE, %ebp
	mov $HYPERVISOR_LOADED_AT, %esi
	mov %ebp, %edi
	shr $2, %ecx
	rep movsl

	/* The image is linked at 0, and all its relocations are R_X86_64_RELATIVE. */
	lea MOVED(relocations), %esi
	lea MOVED(relocations_end), %edi
1:	mov (%esi), %eax
	mov RELOCATION_ADDEND(%esi), %edx
	add %ebp, %edx
	mov %edx, (%ebp, %eax)
	add $RELOCATION_SIZE, %esi
	cmp %edi, %esi
	jb 1b

	mov %ebx, %edi
	lea MOVED(stack_top), %esp

	mov $0x80000001, %eax
	cpuid
	bt $29, %edx
	jnc no_long_mode

	/* QEMU takes pages of 1 GiB whatever its CPUID says, and each level less saves it work after every exit. */
	.irp gibibyte, 0, 1, 2, 3
	movl $\gibibyte << 30 | LARGE_PAGE, MOVED(pointers + 8 * \gibibyte)
	.endr
	lea MOVED(pointers + TABLE), %eax
	mov %eax, MOVED(root)

	lea MOVED(root), %eax
	mov %eax, %cr3
	mov $0x220, %eax		/* PAE, OSFXSR */
	mov %eax, %cr4
	mov $0xc0000080, %ecx		/* EFER.LME */
	rdmsr
	or $0x100, %eax
	wrmsr
	mov $0x80000011, %eax
	mov %eax, %cr0
	lgdt MOVED(gdt_pointer)
	lea MOVED(long_mode), %eax
	push $8
	push %eax
	lret

no_long_mode:
	lea MOVED(message), %esi
	mov $message_end - message, %ecx
	mov $0xe9, %dx
	rep outsb
	mov $0xcf9, %dx
	mov $6, %al
	out %al, %dx
	hlt

	.code64
long_mode:
	mov $16, %eax
	mov %eax, %ds
	mov %eax, %es
	mov %eax, %ss
	mov %edi, %edi
	mov %esp, %esp
	call hypervisor_main

	.section .rodata
message:
	.ascii "error: the simulator needs a 64-bit processor from QEMU (-cpu qemu64)\n"
message_end:

	.data
	.balign 8
gdt:
	.quad 0, 0x00af9b000000ffff, 0x00cf93000000ffff
gdt_pointer:
	.word gdt_pointer - gdt - 1
	.quad gdt

	.bss
	.balign 4096
root:
	.skip 4096
pointers:
	.skip 4096
