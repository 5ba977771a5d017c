/* Ticks are those of the TSC or the time base: neither instructions nor core cycles. */
#pragma once

#include "lib/types.h"

extern u64 ticks_per_second;
/* The clock was found stopped at boot. ticks_now() then counts its own calls, so that waits end. */
extern bool ticks_stand_still;

/* This reading is not ordered against the instructions around it. */
u64 ticks_now(void);

static inline u64 ticks_in_microseconds(u64 microseconds)
{
	return ticks_per_second * microseconds / 1000000;
}

/* Returns the most events that a core can count in one tick. */
u64 most_events_in_a_tick(void);

void ticks_wait(u64 ticks);
