/* Arithmetic on counters that are narrower than 64 bits. */
#pragma once

#include "lib/types.h"

/* Events between two readings, right across one wrap. */
static inline u64 counter_delta(u64 before, u64 after, unsigned width)
{
	return (after - before) & low_bits(width);
}

/* What a counter of `width` bits holds after a write that takes `bits` bits and extends their sign. */
static inline u64 counter_sign_extend(u64 value, unsigned bits, unsigned width)
{
	u64 sign = BIT(bits - 1);

	return (((value & low_bits(bits)) ^ sign) - sign) & low_bits(width);
}

/* The difference of two readings with its sign, so that a counter that went back shows as negative. */
static inline s64 counter_gain(u64 before, u64 after, unsigned width)
{
	return (s64)counter_sign_extend(after - before, width, 64);
}

/* Where a counter overflows, in the form that a handler needs. */
struct overflow_point {
	u64 value;	/* a power of 2, which may be one more than the counter can hold */
	u64 opposite;	/* half a wrap before that */
	u64 half, mask; /* of a wrap */
};

static inline struct overflow_point overflow_point_at(unsigned bit, unsigned width)
{
	u64 value = low_bits(bit) + 1, half = BIT(width - 1);

	return (struct overflow_point){value, value - half, half, low_bits(width)};
}

/* The events since the overflow. It is negative if that is still to come. */
static inline s64 events_past(const struct overflow_point *point, u64 reading)
{
	return (s64)(((reading - point->opposite) & point->mask) - point->half);
}

/* POWER7 takes back at most this many speculative events. */
#define ROLL_BACK_MAX 256

enum step_kind {
	STEP_FORWARD,
	STEP_WRAP,
	STEP_ROLL_BACK,
	STEP_CORRUPTION,
};

struct step {
	enum step_kind kind;
	u64 size; /* events gained or taken back; for corruption, the distance the shorter way round */
};

/* Classes the step between two readings, between which at most `plausible` events can have happened. */
struct step counter_step(u64 before, u64 after, unsigned width, u64 plausible);
