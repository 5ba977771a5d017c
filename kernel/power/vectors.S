/* The interrupt vectors, which vectors_install() copies to address 0, and the way from them to C. */
#include "kernel/power/asm.h"

#define PMI(offset) (LOW_PMI_FRAME + (offset))

.macro vector number
	.org .Lzero + \number
	std %r0, LOW_R0(0)
	li %r0, \number
	b to_trap_entry
.endm

/* These come only in hypervisor state, where rfid can return from them too. */
.macro hypervisor_vector number
	.org .Lzero + \number
	std %r0, LOW_R0(0)
	mfspr %r0, SPR_HSRR0
	mtsrr0 %r0
	mfspr %r0, SPR_HSRR1
	mtsrr1 %r0
	li %r0, \number
	b to_trap_entry
.endm

.macro leave_low_memory pointer, r12_place, ctr_place
	std %r12, \r12_place(0)
	mfctr %r12
	std %r12, \ctr_place(0)
	ld %r12, \pointer(0)
	mtctr %r12
	bctr
.endm

	.text
	.balign 256
global vectors_start
.Lzero:
	.irp number,0x100,0x200,0x300,0x380,0x400,0x480,0x500,0x600,0x700,0x800,0x900
	vector \number
	.endr
	hypervisor_vector 0x980
	vector 0xa00

/* From problem state a system call ends the window; otherwise it does nothing. It may change r12 and CR0. */
	.org .Lzero + VECTOR_SYSTEM_CALL
	mfsrr1 %r12
	andi. %r12, %r12, MSR_PR
	bne 1f
	rfid
1:	ld %r12, LOW_USER_EXIT(0)
	mtctr %r12
	bctr

	vector 0xd00
	.irp number,0xe00,0xe20,0xe40,0xe60,0xe80,0xea0
	hypervisor_vector \number
	.endr
	.org .Lzero + VECTOR_PMI
	leave_low_memory LOW_PMI_ENTRY, PMI(FRAME_GPR(12)), PMI(FRAME_CTR)
	.irp number,0xf20,0xf40,0xf60
	vector \number
	.endr
	hypervisor_vector 0xf80
to_trap_entry:
	leave_low_memory LOW_TRAP_ENTRY, LOW_R12, LOW_CTR
global vectors_end

.set FRAME, LINKAGE
.set SPARE_STACK_SIZE, 16384
.set PMI_STACK_SIZE, 32768

/* The vector is in r0; r0, r12 and CTR are in low memory. */
global trap_entry
	mfcr %r12
	std %r12, LOW_CR(0)
	mtctr %r2
	ld %r2, LOW_TOC(0)
	/* Every stack lies in .bss. A script's code may have put anything in r1. */
	address_of %r12, bss_start
	cmpld %r1, %r12
	blt 1f
	address_of %r12, image_end
	cmpld %r1, %r12
	mr %r12, %r1
	ble 2f
1:	address_of %r12, spare_stack_top
2:	addi %r12, %r12, -(RED_ZONE + FRAME_SIZE + FRAME)
	clrrdi %r12, %r12, 4
	.irp n,1,3,4,5,6,7,8,9,10,11
	std \n, FRAME + FRAME_GPR(\n)(%r12)
	.endr
	mr %r1, %r12
	mfctr %r3
	ld %r4, LOW_R0(0)
	ld %r5, LOW_R12(0)
	ld %r6, LOW_CR(0)
	mflr %r7
	ld %r8, LOW_CTR(0)
	mfxer %r9
	mfsrr0 %r10
	mfsrr1 %r11
	std %r3, FRAME + FRAME_GPR(2)(%r1)
	std %r4, FRAME + FRAME_GPR(0)(%r1)
	std %r5, FRAME + FRAME_GPR(12)(%r1)
	std %r6, FRAME + FRAME_CR(%r1)
	std %r7, FRAME + FRAME_LR(%r1)
	std %r8, FRAME + FRAME_CTR(%r1)
	std %r9, FRAME + FRAME_XER(%r1)
	std %r10, FRAME + FRAME_ADDRESS(%r1)
	std %r11, FRAME + FRAME_MSR(%r1)

	addi %r3, %r1, FRAME
	mr %r4, %r0
	bl trap_handle
	nop
	b restore

/* r12 and CTR are in the frame already. A handler has a stack of its own, as an NMI's has on x86. */
global pmi_entry
	.irp n,0,1,2,3,4,5,6,7,8,9,10,11
	std \n, PMI(FRAME_GPR(\n))(0)
	.endr
	mfcr %r6
	mflr %r7
	mfxer %r9
	mfsrr0 %r10
	mfsrr1 %r11
	std %r6, PMI(FRAME_CR)(0)
	std %r7, PMI(FRAME_LR)(0)
	std %r9, PMI(FRAME_XER)(0)
	std %r10, PMI(FRAME_ADDRESS)(0)
	std %r11, PMI(FRAME_MSR)(0)
	extrdi %r11, %r11, 1, 49 /* MSR[PR] */
	stb %r11, PMI(FRAME_USER)(0)
	ld %r2, LOW_TOC(0)
	address_of %r1, pmi_stack_top

	/* The interrupt stays pending while MMCR0[PMAO] is set. The next one needs PMAE, which the handler must set. */
	mfspr %r0, SPR_MMCR0
	addis %r3, %r2, pmi_mmcr0@toc@ha
	std %r0, pmi_mmcr0@toc@l(%r3)
	ori %r0, %r0, MMCR0_PMAO
	xori %r0, %r0, MMCR0_PMAO
	mtspr SPR_MMCR0, %r0

	addis %r12, %r2, pmi_attached@toc@ha
	ld %r12, pmi_attached@toc@l(%r12)
	mtctr %r12
	li %r3, PMI(FRAME_ADDRESS)
	bctrl
	bl trap_end_pmi
	li %r1, LOW_PMI_FRAME - FRAME
restore:
	ld %r6, FRAME + FRAME_CR(%r1)
	ld %r7, FRAME + FRAME_LR(%r1)
	ld %r8, FRAME + FRAME_CTR(%r1)
	ld %r9, FRAME + FRAME_XER(%r1)
	ld %r10, FRAME + FRAME_ADDRESS(%r1)
	ld %r11, FRAME + FRAME_MSR(%r1)
	mtcr %r6
	mtlr %r7
	mtctr %r8
	mtxer %r9
	mtsrr0 %r10
	mtsrr1 %r11
	.irp n,0,2,3,4,5,6,7,8,9,10,11,12,1
	ld \n, FRAME + FRAME_GPR(\n)(%r1)
	.endr
	rfid

/* The minimal handler, entered as pmi_entry is. pmi_attach_minimal() writes the middle of it. */
global minimal_entry
	std %r0, LOW_R0(0)
	mfspr %r0, SPR_TB
	ld %r12, LOW_MINIMAL_STATE(0)
	std %r0, 0(%r12)
	mfcr %r0
	mtctr %r0
	lwz %r12, MINIMAL_BUDGET(%r12)
	cmpwi %r12, 0
	addi %r0, %r12, -1
	ld %r12, LOW_MINIMAL_STATE(0)
	stw %r0, MINIMAL_BUDGET(%r12)
	mfctr %r0
	ble 1f
	mtcr %r0
global minimal_code
	.fill MINIMAL_CODE_WORDS, 4, 0
	/* MMCR0 also starts and stops the counters, so only the alert's two bits may change. */
	mfspr %r0, SPR_MMCR0
	ori %r0, %r0, MMCR0_PMAO
	xori %r0, %r0, MMCR0_PMAO
	oris %r0, %r0, MMCR0_PMAE >> 16
	mtspr SPR_MMCR0, %r0
	ld %r0, PMI(FRAME_CTR)(0)
	mtctr %r0
	mfspr %r0, SPR_TB
	std %r0, MINIMAL_LEFT(%r12)
	ld %r0, LOW_R0(0)
	ld %r12, PMI(FRAME_GPR(12))(0)
	rfid
1:	mtcr %r0
	ld %r0, LOW_R0(0)
	b pmi_entry

	.bss
	.balign 16
	.skip SPARE_STACK_SIZE
spare_stack_top:
	.skip PMI_STACK_SIZE
pmi_stack_top:
	.skip LINKAGE
