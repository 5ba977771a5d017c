/* The interrupt controller, a GICv2 or a GICv3. Interrupts are "off" while the priority mask is low. */
#pragma once

#include "kernel/arm64/cpu.h"
#include "kernel/arm64/layout.h"
#include "kernel/arm64/memory.h"

#define GIC_WAKE_ID 1
#define GIC_FIRST_PPI 16
#define GIC_FIRST_SPI 32
#define GIC_FIRST_SPECIAL 1020

/*
 * A lower number is more urgent. Where firmware has a Secure world, the GIC may halve a priority and add 0x80, yet take
 * the mask as it is. These keep their order either way.
 */
#define PRIORITY_ALARM 0x20
#define PRIORITY_NMI 0x40
#define MASK_CLOSED 0xb0
#define PRIORITY_IRQ 0xc0
#define MASK_OPEN 0xf0

#define GICC_PMR 0x04

/* A GICv2's, or 0. */
extern uintptr_t gic_cpu_interface;

void gic_start(void);
/* Sets the calling CPU's gic_private, if it can take interrupts. */
void gic_start_here(void);
/* Puts the calling CPU's interface as the kernel needs it, with the mask closed. */
void gic_reset_interface(void);

bool gic_has(unsigned id);
/* Makes it a level, and sends it to the calling CPU. */
void gic_claim(unsigned id);
void gic_enable(unsigned id, unsigned priority);
void gic_disable(unsigned id);
void gic_set_pending(unsigned id);

static inline void gic_end(u32 acknowledged)
{
	if (gic_cpu_interface)
		device_write(gic_cpu_interface + GICC_EOIR, acknowledged);
	else
		msr(icc_eoir1_el1, acknowledged);
}

static inline u32 gic_mask(void)
{
	return gic_cpu_interface ? device_read(gic_cpu_interface + GICC_PMR) : (u32)mrs(icc_pmr_el1);
}

static inline void gic_set_mask(u32 mask)
{
	if (gic_cpu_interface)
		device_write(gic_cpu_interface + GICC_PMR, mask);
	else
		msr(icc_pmr_el1, mask);
	__asm__ volatile("dsb sy" ::: "memory");
}
