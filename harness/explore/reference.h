/*
 * The reference says what the documents allow after each step of a sequence. It knows counts only between bounds,
 * since a running counter also counts the harness, and it knows of an overflow only that it may, or must, have shown.
 */
#pragma once

#include "harness/explore/sequence.h"

/* What a sequence has done that some known deviation needs. */
enum trait {
	TRAIT_TRAPPED = 1,	 /* a running counter met a trapped workload */
	TRAIT_RUNNING_WRITE = 2, /* a running counter was written */
	TRAIT_ONE_SHORT = 4,	 /* a counter may have rested one or two events short of its overflow */
	TRAIT_STATUS_SET = 8,
	TRAIT_BAD_INDEX = 16,	   /* it has one of the two top bits */
	TRAIT_NEGATIVE = 32,	   /* a control was written while a counter of POWER's may just have turned negative */
	TRAIT_HALF_WAY = 64,	   /* a counter was loaded a little below 2^63 */
	TRAIT_USER_OVERFLOW = 128, /* a counter of Arm's may have overflowed, and was to count user code */
	TRAIT_SETS = 256,
};

struct reference {
	const struct sequence *sequence;
	struct reference_counter {
		u64 base;	 /* the value last written */
		u64 distance;	 /* from there to the overflow */
		u64 least, most; /* the events since */
		u64 paid;	 /* how many of the possible interrupts `most` has the events of */
		u64 floor;	 /* the interrupts that had surely come before this overflow's could */
		enum {
			OVERFLOW_AHEAD,
			OVERFLOW_NEAR, /* it may have happened, and need not show yet */
			OVERFLOW_PAST,
		} overflow;
		enum event_id event;
		unsigned rings;
		u8 shut; /* a bit for each gate */
		bool interrupt;
		bool disturbed; /* it was touched near its overflow, which a hypervisor may then miss */
		bool foreseen;	/* its interrupt is among the possible ones */
	} of[PMU_COUNTERS_MAX];
	counter_set running;
	counter_set unsettled; /* their overflow may show at any moment */
	counter_set may_be_set, must_be_set;
	u64 least_interrupts, possible_interrupts, unmasks;
	u64 floor;
	bool deliverable; /* nothing is masked or left to acknowledge, so the next overflow must interrupt */
	bool unpaced;	  /* an interrupt from the present workload may come at any later time */
	unsigned traits;
};

/* The bits `mask` of a reading, less `base`, must lie from `least` to `most`. */
struct expectation {
	u64 base, mask, least, most;
	bool bitwise; /* `least` is then the bits that must be set, and `most` those that may */
};

void reference_start(struct reference *r, const struct sequence *sequence);
/* Takes the step. For a reading of a counter, the status or the interrupts, it returns what is allowed. */
struct expectation reference_step(struct reference *r, const struct sequence_step *step);
/* Returns the register's value with the gates in it shut, but for those that `opened` opens, if it is not NULL. */
u64 reference_gated(const struct reference *r, u32 number, u64 value, const struct sequence_step *opened);
