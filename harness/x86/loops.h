/* A workload's loop begins at the label 1, and its passes count down in DI. */
/* clang-format off */
.macro next_pass
	dec DI
	jnz 1b
	ret
.endm
