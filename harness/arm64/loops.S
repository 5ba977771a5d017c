/* The workloads' code. Passes count down in x0, and workloads.c says what one pass retires. */

/* The PMU counts misses of the level 1 cache, so the buffer is sixteen times the largest such cache. */
.set MEMORY_SIZE, 1 << 21
/* In SPSR_EL1 this is EL1 on SP_EL0, where the kernel runs. */
.set MODE_EL1T, 4

.macro workload name
	.balign 64
	.globl \name\()_code
	.hidden \name\()_code
\name\()_code:
1:
.endm

.macro next_pass
	subs x0, x0, #1
	b.ne 1b
	ret
.endm

/* A core may discard a nop, so the fillers are real instructions. */
.macro fillers count
	.rept \count
	add x1, x1, #1
	.endr
.endm

	.text
workload empty
	ret

workload loop
	next_pass

workload straight
	fillers 30
	next_pass

/* A pass has an untaken and a taken branch, a jump, a call, an indirect call and their returns. */
workload branchy
	mov x9, x30
	cbz x0, 1b
	cbnz x0, 2f
	nop
2:	b 3f
	nop
3:	bl empty_code
	adr x1, empty_code
	blr x1
	mov x30, x9
	next_pass

/* Both ways are equally long. A predictor would learn a repeated sequence, so the generator keeps its state. */
workload unpredictable
	adrp x1, seed
	ldr w2, [x1, :lo12:seed]
	mov w3, #0x9e35
	madd w2, w2, w3, w3
	str w2, [x1, :lo12:seed]
	tbnz w2, #31, 2f
	b 3f
2:	b 3f
	nop
3:	next_pass

/* The stride is odd in cache lines, and too long for a prefetcher to follow. */
workload memory
	add x2, x0, x0, lsl #6
	add x2, x2, x0, lsl #5
	ubfiz x2, x2, #6, #15
	adrp x1, memory
	ldr x3, [x1, x2]
	next_pass

/* A hypervisor traps these registers. Writing PMSELR back changes nothing. */
workload mrs
	mrs x2, pmselr_el0
	fillers 20
	next_pass

workload msr
	mrs x2, pmselr_el0
	fillers 10
	msr pmselr_el0, x2
	fillers 10
	next_pass

workload exits
	mrs x2, pmselr_el0
	msr pmselr_el0, x2
	mrs x2, id_aa64dfr0_el1
	next_pass

/* An interrupt would overwrite ELR_EL1 and SPSR_EL1, so they stay masked until the return. */
workload eret
	mrs x2, daif
	msr daifset, #3
	adr x3, 2f
	msr elr_el1, x3
	add x2, x2, #MODE_EL1T
	msr spsr_el1, x2
	eret
2:	fillers 15
	next_pass

/* Each of these has one kind of instruction that some core miscounts. */
workload jumps
	.rept 8
	b 2f
2:
	.endr
	next_pass

workload barriers
	dmb sy
	dsb sy
	mrs x2, tpidr_el0
	msr tpidr_el0, x2
	next_pass

workload isb
	isb
	next_pass

workload increment
	mov x1, #0x7fffffff
	msr pmswinc_el0, x1
	next_pass

	.bss
	.balign 4096
memory:
	.skip MEMORY_SIZE
seed:
	.skip 4
