/* A chain of branches of every type, and a table of them. User code may run it. */
#include <mode.h>

#include "experiments/x86/lbr.h"

/* Each row is a struct link. The types are those of enum lbr_type. */
.macro link type, to, instruction:vararg
.Lfrom\@:
	\instruction
	.pushsection .rodata
	.long .Lfrom\@, \to, \type
	.popsection
.endm

	.section .rodata
	.balign 4
	.globl chain_links
chain_links:

	.text
	.globl chain_code, chain_return
chain_code:
	xor %eax, %eax
	jnz chain_code
	link 0, .Ljump, jz .Ljump
	nop
.Ljump:
	link 2, .Lcall, jmp .Lcall
.Lcallee:
	nop
.Lreturn:
	ret
.Lcall:
	link 4, .Lcallee, call .Lcallee
.Lcalled:
	.pushsection .rodata
	.long .Lreturn, .Lcalled, 5
	.popsection
	mov $.Lcallee, %eax
	link 3, .Lcallee, call *AX
.Lcalled_again:
	.pushsection .rodata
	.long .Lreturn, .Lcalled_again, 5
	.popsection
	mov $.Lfar, %eax
	link 1, .Lfar, jmp *AX
	nop
.Lfar:
	mov %cs, %eax
	push AX
	push $.Lnext
	link 6, .Lnext, FAR_RETURN
	nop
.Lnext:
	dec DI
	link 0, chain_code, jnz chain_code
chain_return:
	ret

	.section .rodata
	.if . - chain_links != 12 * CHAIN_LINKS
	.error "lbr.h gives another number of links"
	.endif
