/* How the parts of the POWER kernel reach each other. */
#pragma once

#include "kernel/interrupt.h"
#include "kernel/power/cpu.h"

/* The registers that C code may change. */
struct trap_frame {
	u64 gpr[13];
	u64 cr, lr, xer, msr;
	struct interrupted at; /* its address and passes are SRR0 and CTR */
};

/* PMIs do not nest, so theirs has a fixed place, which takes no register to reach. */
#define PMI_FRAME ((struct trap_frame *)LOW_PMI_FRAME)

/* spr.S has an accessor of this size for each register. */
#define ACCESSOR_SIZE 8
extern const char spr_readers[], spr_writers[];

static inline volatile u64 *low_memory(uintptr_t address)
{
	return (volatile u64 *)address;
}

void trap_entry(void);
void trap_handle(struct trap_frame *frame, unsigned vector);
/* A PMI comes in by the first, which calls the attached handler and then the second. */
void pmi_entry(void);
void trap_end_pmi(bool had_cause);

/* Whether this fault belongs to a register_try_read() or register_try_write(), which will return it. */
bool register_catch(fault_code fault, uintptr_t address, u64 operand);
/* Returns whether the hang alarm has run out. */
bool decrementer_interrupt(const struct interrupted *at);

/* A hypervisor may drop the SLB's entries, so this loads them again. Returns false if there are none. */
bool user_mode_load_segments(void);
