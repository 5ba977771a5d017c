/* Recovery from faults, hangs and interrupt storms. */
#pragma once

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

/*
 * PMI entry code calls this. It returns true for a storm: a long run of interrupts that had no cause, or between which
 * the interrupted code made no progress.
 */
bool guard_sees_storm(bool had_cause, const struct interrupted *at);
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
