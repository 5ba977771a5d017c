/* How an interrupt finds out that the hang alarm has gone off. kernel/guard.h starts and stops it. */
#pragma once

#include "kernel/interrupt.h"
#include "kernel/x86/pit.h"

extern u64 alarm_last_look, alarm_ticks_to_next_look;

/* This is part of every interrupt's cost, so it only reads the TSC. */
static inline bool alarm_may_be_due(void)
{
	return seldom(pit_is_clock) || seldom(__builtin_ia32_rdtsc() - alarm_last_look >= alarm_ticks_to_next_look);
}

/* Returns whether it has gone off for this CPU. Ask if it may be due, and at an NMI that had no cause. */
bool alarm_is_due(const struct interrupted *at, bool had_cause);
