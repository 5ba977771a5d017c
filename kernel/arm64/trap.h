/* How the parts of the arm64 kernel reach each other. */
#pragma once

#include "kernel/arm64/cpu.h"
#include "kernel/arm64/layout.h"
#include "kernel/cpu.h"
#include "kernel/interrupt.h"

/* The registers that C code may change. */
struct trap_frame {
	u64 x[19], lr;
	u64 address, pstate;
};

/* TPIDR_EL1 points to it. */
struct cpu_block {
	uintptr_t stacks; /* the top of its slot */
	u64 mpidr;
	uintptr_t gic_private;	 /* the frame of its SGIs and PPIs, or 0 if it takes no interrupts */
	uintptr_t redistributor; /* 0 with a GICv2 */
	pmi_handler *volatile pmi_handler;
	void (*timer_handler)(const struct interrupted *);
	u64 timer_period;
	unsigned index, pmi_id;
	u32 midr, gic_target; /* that is its bit in a GICv2's lists */
	bool pmi_maskable, pmi_active, pmi_can_be_posted;
	u8 launch;
};

/* The first block is the boot CPU's. The pointers go by the CPU's number. */
extern struct cpu_block cpu_blocks[CPUS_MAX], *running_cpus[CPUS_MAX];

static inline struct cpu_block *cpu_here(void)
{
	return (struct cpu_block *)mrs(tpidr_el1);
}

/* Sets up the calling CPU, and fills in its block. */
void cpu_start(void);
/* Sets the system registers that the kernel relies on. */
void cpu_set_modes(void);
void identity_read(void);

void trap_fault(struct trap_frame *frame);
void trap_interrupt(struct trap_frame *frame, u32 acknowledged);

/* Writes the code that reads and writes each system register. */
void accessors_build(void);
/* Code that reads the register into x0 and returns. */
const void *register_reader(u32 number);
/* Code that writes x1 to the register, makes an isb and returns. */
const void *register_writer(u32 number);
/* Notes a refused access. Returns whether it was a register_try_read() or register_try_write(), which now goes on. */
bool register_catch(struct trap_frame *frame, fault_code fault);

void timers_start_here(void);
/* Both say whether that timer was due, and quieten it. */
bool timer_rang(void);
bool alarm_rang(void);

/* Takes the option pmu-irq over the firmware's word. */
void pmi_read_option(void);
void pmi_start_here(void);
