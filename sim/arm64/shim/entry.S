/* The shim's start, its vectors, and the switch to the guest. Both ways of the switch have a fixed length. */
#include "sim/arm64/plugin/shared.h"
#include "sim/arm64/shim/world.h"

	.globl shim_probes, shim_code, shim_end
	.set shim_probes, SHIM_PROBES
	.set shim_code, SHIM_CODE
	.set shim_end, SHIM_BLOCK + SHIM_BLOCK_SIZE

	.text
/* Every CPU starts here, at EL2. The MMU stays off, which costs nothing under QEMU. */
	.globl start
start:
	mrs x0, mpidr_el1
	and x0, x0, #0xff
	ldr x1, =stacks + STACK_SIZE
	mov x2, #STACK_SIZE
	madd x1, x0, x2, x1
	mov sp, x1
	adr x1, vectors
	msr vbar_el2, x1
	b shim_main

.macro guest_registers op
	\op x2, x3, [x0, #16]
	\op x4, x5, [x0, #32]
	\op x6, x7, [x0, #48]
	\op x8, x9, [x0, #64]
	\op x10, x11, [x0, #80]
	\op x12, x13, [x0, #96]
	\op x14, x15, [x0, #112]
	\op x16, x17, [x0, #128]
	\op x18, x19, [x0, #144]
	\op x20, x21, [x0, #160]
	\op x22, x23, [x0, #176]
	\op x24, x25, [x0, #192]
	\op x26, x27, [x0, #208]
	\op x28, x29, [x0, #224]
.endm

/* void world_switch(struct world *), which keeps no register but x30. */
	.globl world_switch
world_switch:
	stp x0, x30, [sp, #-16]!
	ldp x1, x2, [x0, #WORLD_PC]
	msr elr_el2, x1
	msr spsr_el2, x2
	ldp x1, x3, [x0, #WORLD_ALARM]
	cbz x1, 1f
	mrs x2, cntpct_el0
	add x1, x1, x2
	str x1, [x0, #WORLD_ARMED]
	msr cnthp_cval_el2, x1
1:	mrs x2, cntpct_el0
	str x2, [x0, #WORLD_ENTERED]
	sub x2, x2, x3
	msr cntvoff_el2, x2
	guest_registers ldp
	ldr x30, [x0, #240]
	ldp x0, x1, [x0]
	eret

/* x1 is the syndrome, and the guest's x0 and x1 are on the stack. */
leave:
	ldr x0, [sp, #16]
	guest_registers stp
	str x30, [x0, #240]
	ldp x2, x3, [sp]
	stp x2, x3, [x0]
	mrs x2, elr_el2
	mrs x3, spsr_el2
	stp x2, x3, [x0, #WORLD_PC]
	hint #PLUGIN_HINT
	mrs x2, cntpct_el0
	stp x2, x1, [x0, #WORLD_EXITED]
	ldr x30, [sp, #24]
	add sp, sp, #32
	ret

.macro unexpected count
.rept \count
	.balign 0x80
	b shim_fault
.endr
.endm

.macro exit_with syndrome:vararg
	.balign 0x80
	stp x0, x1, [sp, #-16]!
	\syndrome
	b leave
.endm

	.balign 0x800
vectors:
	unexpected 8
	exit_with mrs x1, esr_el2
	unexpected 1
	exit_with mov x1, #0
	unexpected 5

/* The guests of self_test.c. */
	.section .probes, "ax"
.macro probe name
	.globl probe_\name
probe_\name:
.endm

probe clock
	mrs x0, cntvct_el0
	hvc #0
probe loop
	add x0, x0, #1
	b probe_loop
probe read
	mrs x0, pmselr_el0
	nop
	nop
	hvc #0
probe store
	nop
	str wzr, [x1]
	nop
	hvc #0
probe wait
	wfi
probe descend
	adr x0, probe_loop
	msr elr_el1, x0
	msr spsr_el1, xzr
	eret
