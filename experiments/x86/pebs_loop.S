/* The code that PEBS samples. It gives each register a value that tells it from the others. See pebs.h. */
#include <mode.h>

#include "experiments/x86/pebs.h"

.macro mark number, register
	mov $REGISTER_MARK(\number), \register
.endm

	.text
	.globl marked_xmm_code, marked_code, marked_decrement, marked_filler, marked_branch
/* The 32-bit image holds no SSE instruction. */
marked_xmm_code:
#if WORD_SIZE == 8
	.irp number, 0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15
	mark \number, %eax
	movd %eax, %xmm\number
	pshufd $XMM_SHUFFLE, %xmm\number, %xmm\number
	.endr
#endif
marked_code:
	mark 0, AX
	mark 1, CX
	mark 2, DX
	mark 3, BX
	lea BP_ABOVE_SP(SP), BP
	mark 6, SI
#if WORD_SIZE == 8
	.irp number, 8, 9, 10, 11, 12, 13, 14, 15
	mark \number, %r\number
	.endr
#endif
	stc
/* The filler keeps a core from fusing the other two into one operation. */
marked_decrement:
1:	dec DI
marked_filler:
	nop
marked_branch:
	jnz 1b
	ret
