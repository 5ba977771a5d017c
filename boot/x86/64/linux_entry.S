/*
 * The 32- and 64-bit entry points of Linux's boot protocol, with the zero page at SI. The loader has put the flat kernel
 * anywhere from 1 MiB up, so this code moves it to its own address. Until then it runs at any.
 */
#include "boot/x86/64/linux.h"
#include "boot/x86/handover.h"
#include "kernel/x86/paging.h"

#define TABLES 12
#define SETUP_EFI 4
#define SETUP_DATA_TYPE 8
#define SETUP_EFI_TABLES 32

/* In these macros, `r` is the letter of the registers' width, and BP is how far the kernel lies above its address. */

/* Copies the zero page from SI, and the command line from DX. */
.macro keep r
	lea kept(%\r\()bp), %\r\()di
	mov $ZERO_PAGE_SIZE, %ecx
	rep movsb
	xor %eax, %eax
	stosl
	stosl
	mov %\r\()dx, %\r\()si
	mov $KEPT_LINE_MAX, %ecx
	test %\r\()si, %\r\()si
	jz 2f
1:	lodsb
	stosb
	test %al, %al
	loopnz 1b
2:	movb $0, (%\r\()di)
.endm

/* The two places may overlap, so this page is moved first, and the copy of it moves the rest. */
.macro move r
	lea image_start(%\r\()bp), %\r\()si
	mov $image_start, %edi
	mov $PAGE / 4, %ecx
	rep movsl
	mov $1f, %eax
	jmp *%\r\()ax
1:	mov $kept + KEPT_SIZE, %ecx
	sub %edi, %ecx
	shr $2, %ecx
	rep movsl
.endm

	.section .entry, "ax"
	.code32
entry_32:
	cli
	cld
	mov %ds, %eax
	mov %eax, %ss
	lea SCRATCH + 4(%esi), %esp
	call 1f
1:	pop %ebp
	sub $1b, %ebp
	mov CMD_LINE_PTR(%esi), %edx
	keep e
	move e
moved:
	lgdt gdt_pointer
	mov $0x10, %eax
	mov %eax, %ds
	mov %eax, %es
	mov %eax, %ss
	leave_paging
	mov $kept, %ebx
	mov $LINUX_MAGIC, %edx
	jmp clear_and_enter

	.code64
/* Maps the large page round RSI to itself. R8 is the top table, R9 the last one in use, R10 the top one's shift. */
map:
	mov %r8, %rdx
	mov %r10d, %ecx
1:	mov %rsi, %rax
	shr %cl, %rax
	and $511, %eax
	lea (%rdx, %rax, 8), %rdi
	cmp $LARGE_PAGE_BITS, %ecx
	je 3f
	cmpq $0, (%rdi)
	jne 2f
	add $PAGE, %r9
	lea PTE_RW_P(%r9), %rax
	mov %rax, (%rdi)
2:	mov (%rdi), %rdx
	and $-PAGE, %rdx
	sub $9, %ecx
	jmp 1b
3:	mov %rsi, %rax
	and $-(1 << LARGE_PAGE_BITS), %rax
	or $PDE_PS | PTE_RW_P, %rax
	mov %rax, (%rdi)
	ret

	.balign 8
gdt:	.quad 0, 0x00cf9b000000ffff, 0x00cf93000000ffff
gdt_pointer:
	.word 23
	.quad gdt
to_32_bits:
	.long moved
	.word 0x08

	.org 0x200
entry_64:
	cli
	cld
	lea entry_32(%rip), %rbp
	sub $image_start, %rbp
	lea boot_stack_top(%rbp), %rsp
	mov SETUP_DATA(%rsi), %rbx
	mov EXT_CMD_LINE_PTR(%rsi), %edx
	shl $32, %rdx
	mov CMD_LINE_PTR(%rsi), %eax
	or %rax, %rdx
	mov TYPE_OF_LOADER(%rsi), %r8b
	keep r

	/* Linux has made the pointers in EFI's system table virtual, so kexec, which maps all memory, passes this one. */
	shr $4, %r8b
	cmp $LOADER_KEXEC, %r8b
	jne 3f
	jmp 2f
1:	mov (%rbx), %rbx
2:	test %rbx, %rbx
	jz 3f
	cmpl $SETUP_EFI, SETUP_DATA_TYPE(%rbx)
	jne 1b
	mov SETUP_EFI_TABLES(%rbx), %rax
	mov %rax, kept + KEPT_EFI_TABLES(%rbp)

	/* The loader's page tables may lie where the kernel goes, or not map it. Ours take the bottom of the stack. */
3:	lea boot_stack(%rbp), %r8
	mov %r8, %r9
	mov %r8, %rdi
	mov $TABLES * PAGE / 8, %ecx
	xor %eax, %eax
	rep stosq
	mov $39, %r10d
	mov %cr4, %rax
	bt $CR4_LA57_BIT, %eax
	jnc 1f
	mov $48, %r10d
1:	and $~CR4_PCIDE_CET, %rax
	mov %rax, %cr4
	mov $IMAGE_LIMIT, %ebx
1:	mov %rbx, %rsi
	call map
	add %rbp, %rsi
	call map
	sub $1 << LARGE_PAGE_BITS, %ebx
	jnc 1b
	mov %r8, %cr3

	move r
	lgdt gdt_pointer
	ljmpl *to_32_bits

	.section .kept, "aw", @nobits
	.balign 8
kept:	.skip KEPT_SIZE
