/* Recovery from faults, hangs and interrupt storms. */
#pragma once

#include "kernel/cpu.h"
#include "kernel/interrupt.h"

/* An address below this is taken for NULL, or for a member of a structure there. */
#define NULL_ZONE_SIZE 0x10000

enum abort_kind {
	ABORT_FAULT,
	ABORT_HANG,
	ABORT_STORM,
};

struct abort_reason {
	enum abort_kind kind;
	fault_code fault;
	uintptr_t address;
	struct refusal refusal; /* if the fault was a refused access */
};

/* "#GP at 0x1234, in wrmsr(0x38f, 0x10)". The text lasts until the next call. */
const char *abort_fault_text(const struct abort_reason *aborted);
/* Adds only the last part of that to a text. */
void abort_append_refusal(const struct abort_reason *aborted, char *text, size_t size);

/* Returns false if the function was abandoned. Guards nest: a fault ends the innermost, a hang or a storm all. */
bool guard_call(void (*function)(void *), void *argument, struct abort_reason *aborted);
/* Sets the function that hears of a fault outside any guard. It must not return. */
void guard_set_last_resort(void (*last_resort)(const struct abort_reason *));

/* Trap handlers call this. If it returns true, they must return to guard_escape(), privileged, on any sound stack. */
bool guard_trip(enum abort_kind kind, fault_code fault, uintptr_t address);
_Noreturn void guard_escape(void);
/* Spoils the machine if an abort came from outside the image. What ran there may have done anything. */
void guard_check_address(uintptr_t address);
/* Says that code is meant to run in this memory too. */
void guard_admit(const void *start, size_t size);
/* After a jump to NULL: an address within the call that would return here, or `otherwise` if that is not our code. */
uintptr_t guard_call_site(uintptr_t return_address, uintptr_t otherwise);

/* Late NMIs come only a few at a time, and a sampler stops too short a period long before this many interrupts. */
#define STORM_LENGTH 2000

extern struct streak {
	uintptr_t address; /* of the CPU's latest PMI */
	unsigned long passes;
	unsigned long fruitless; /* how many in a row */
	unsigned long unused;	 /* so that an index takes one shift */
} guard_streaks[CPUS_MAX];

/* Returns whether the interrupted code is just where it was at the last PMI to end. */
static inline bool guard_sees_no_progress(const struct interrupted *at)
{
	const struct streak *streak = &guard_streaks[at->cpu];

	return !((at->address ^ streak->address) | (at->passes ^ streak->passes));
}

/*
 * PMI entry code calls this after the handler. It returns true for a storm: a long run of interrupts that had no cause,
 * or between which the code made no progress. It has no branch, so that it adds the same events to every interrupt.
 */
static inline bool guard_sees_storm(bool had_cause, const struct interrupted *at)
{
	struct streak *streak = &guard_streaks[at->cpu];
	unsigned long in_vain = guard_sees_no_progress(at) | (unsigned long)!had_cause;

	/* Without CMOV, a compiler that knew this for 0 or 1 would branch on it. */
	__asm__("" : "+r"(in_vain));
	streak->address = at->address;
	streak->passes = at->passes;
	streak->fruitless = (streak->fruitless + 1) * in_vain;
	return seldom(streak->fruitless >= STORM_LENGTH);
}

/* Tells the guard that the calling CPU gets on, though its interrupts may all come at one place. */
void guard_deny_storm(void);

/*
 * Each architecture supplies the hang alarm. It trips the calling CPU's guard after `seconds`, or up to one more,
 * unless it is started again. Returns false if the machine has no timer for it.
 */
bool alarm_start(unsigned seconds);
void alarm_stop(void);
/* Set this on making progress. An alarm whose own clock has outrun the CPU's clears it, and starts again. */
extern volatile bool guard_progressed;
