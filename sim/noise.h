/* The untidiness that noise=SEED gives the x86 and Arm models alike. A tick is taken to be a nanosecond. */
#pragma once

#include "lib/random.h"

#define MILLISECOND 1000000ULL

/* Each seed has a longest usual skid, of up to 2 to this power. Now and then an interrupt is far later. */
#define LONGEST_SKID_BITS 12
#define LATE_INTERRUPT_CHANCES 50
#define LATEST_INTERRUPT 5000

#define LONG_TAIL_CHANCES 1000
#define JITTER_PARTS 32

static inline bool one_in(u64 *random, u64 chances)
{
	return random_next(random) % chances == 0;
}

/* Jitter is nearly always small and symmetric, so the median stays the set cost. Rarely it is 64 to 65,536 ticks. */
static inline u64 jittered(u64 *random, u64 ticks)
{
	u64 spread = ticks > 1 ? ticks / JITTER_PARTS + 1 : 0;

	if (one_in(random, LONG_TAIL_CHANCES))
		return ticks + BIT(16) / random_between(random, 1, 1024);
	return random_between(random, ticks - spread, ticks + spread);
}
