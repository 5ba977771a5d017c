/* The way into the guest and out of it. Under -icount shift=0 the real counter gains a tick for each instruction. */
#pragma once

#define WORLD_PC 248
#define WORLD_ALARM 264
#define WORLD_ARMED 280
#define WORLD_ENTERED 288
#define WORLD_EXITED 296
#define STACK_SIZE 16384

#ifndef __ASSEMBLER__

#include "lib/types.h"

#define READ(name)                                                                                                     \
	({                                                                                                             \
		u64 value_;                                                                                            \
		__asm__ volatile("mrs %0, " #name : "=r"(value_));                                                     \
		value_;                                                                                                \
	})
/* QEMU needs no barrier after it. */
#define WRITE(name, value) __asm__ volatile("msr " #name ", %0" : : "r"((u64)(value)) : "memory")

#define ZERO_REGISTER 31
#define PSTATE_EL1H 5
#define PSTATE_DAIF 0x3c0
#define PSTATE_I 0x80

/* The classes of ESR_EL2. No instruction has the first, which stands for the shim's own interrupt. */
enum exit_class {
	EXIT_ALARM = 0x00,
	EXIT_WFI = 0x01,
	EXIT_HVC = 0x16,
	EXIT_SMC = 0x17,
	EXIT_REGISTER = 0x18,
	EXIT_FETCH = 0x20,
	EXIT_DATA = 0x24,
};

struct world {
	u64 x[31], pc, pstate;
	/* What entry.S adds to the real counter to set the alarm (0 leaves it), and takes off to get CNTVOFF_EL2. */
	u64 alarm, clock;
	/* Readings of the real counter. */
	u64 armed, entered, exited;
	u64 syndrome;
};

_Static_assert(offsetof(struct world, pc) == WORLD_PC && offsetof(struct world, alarm) == WORLD_ALARM &&
		       offsetof(struct world, armed) == WORLD_ARMED && offsetof(struct world, exited) == WORLD_EXITED,
	       "entry.S has these offsets");

/* What the way in and out adds, which self_test() measures. */
struct world_habits {
	u64 overhead, alarm_lead, clock_lead;
	bool counts_whole_block; /* QEMU counts the instructions that follow a trapped read in its block */
};

extern struct world_habits world_habits;

/*
 * Runs at most `budget` instructions, with CNTVCT_EL0 starting at `clock`, and then updates the plugin's page. Returns
 * the instructions that ran, which take in a trapped one, but not one that aborted.
 */
u64 world_run(struct world *world, u64 clock, u64 budget);
void world_cancel_alarm(struct world *world);

static inline enum exit_class world_exit(const struct world *world)
{
	return (enum exit_class)bit_field(world->syndrome, 31, 26);
}

static inline unsigned world_level(const struct world *world)
{
	return (unsigned)bit_field(world->pstate, 3, 2);
}

#endif
