/* Runs the code of an asm(): from known registers, with scratch memory and a stack of its own. */
#pragma once

/* For assembly: struct code_frame, in words. */
#define CODE_GENERAL_REGISTERS 32
#define CODE_REGISTERS (CODE_GENERAL_REGISTERS + 4)
#define CODE_FRAME_OUT CODE_REGISTERS
#define CODE_FRAME_STACK (2 * CODE_REGISTERS)

#ifndef __ASSEMBLER__
#include "harness/script/job.h"
#include "kernel/guard.h"
#include "lib/script/program.h"

struct code_registers {
	unsigned long general[CODE_GENERAL_REGISTERS];		       /* by their numbers in an instruction */
	unsigned long others[CODE_REGISTERS - CODE_GENERAL_REGISTERS]; /* the flags and their like */
};

extern struct code_frame {
	struct code_registers in, out; /* as the code starts, and as run() or an init left them */
	unsigned long stack;	       /* the harness's own, meanwhile */
} code_frame;

/* Call this as a script's experiment starts. It clears the scratch memory and the registers. */
void script_code_start(const struct script_program *program);

/* For the rest of the experiment, code starts with this value in the general register of that number. */
void code_set_register(u32 number, u64 value);

/* Makes the request's code the job's workload, with room for its copies and twice as many. */
enum script_outcome code_choose(struct script_job *job, const struct script_measurement *request,
				struct script_reply *reply);

enum code_slot {
	CODE_INIT,
	CODE_SHORTER,
	CODE_LONGER,
	CODE_EMPTY,
	CODE_SLOTS,
};

/* Lays out copies from the start of a page, and returns them as a workload's code. The later slots are lost. */
const void *code_place(const struct script_job *job, enum code_slot slot, unsigned copies, bool keeps_registers);
/* Sets the registers for one run, and runs the init. It does nothing for a built-in workload. */
void code_ready(const struct script_job *job);
/* These make one run of what code_place() gave, and return the job's events or the ticks, the window included. */
s64 code_count(const struct script_job *job, const void *placed);
s64 code_time(const struct script_job *job, const void *placed);

/* Like abort_fault_text(), but names the statement and the sweep's point if the job has code. */
const char *code_fault_text(const struct script_job *job, const struct abort_reason *aborted);

/* Each architecture supplies the rest. */

#define CODE_SCRATCH_AREAS 5
#define CODE_WAY_MAX 512

/* The registers that point to scratch memory, with the stack pointer. */
extern const u8 code_scratch_registers[CODE_SCRATCH_AREAS];
/* Makes a store to this memory fault, if the machine can. */
void code_protect(u8 *start, size_t size);
/* Turns this CPU's floating-point and vector registers on, for both privilege levels, and clears them. */
void code_reset_vectors(void);
/*
 * Writes the way in just before the code, and the way out after it, each of at most CODE_WAY_MAX bytes, and returns
 * both with the code. The way in keeps the stack pointer and loads code_frame.in. The way out stores code_frame.out if
 * asked to, takes the stack pointer back, and may run on into a return.
 */
struct code_bytes code_wrap(u8 *code, size_t size, bool user, bool keeps_registers);
#endif
