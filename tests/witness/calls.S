/* A loop of four instructions, three of them branches. tests/soak/witness-facilities.bats reads its labels. */
	.globl _start
_start:
	mov $2000000, %ecx
call:	call return
decrement:
	dec %ecx
branch:	jnz call
	mov $60, %eax
	xor %edi, %edi
	syscall
return:	ret

	.section .note.GNU-stack, "", @progbits
