/*
 * Writable 64-bit counters, built on narrower hardware. The overflow interrupt extends a counter that can interrupt,
 * and a timer polls the others. The owner is notified only when the 64-bit value overflows, and only on request. The
 * notification always comes from the PMU's interrupt: a poll that finds an overflow raises it in software.
 */
#pragma once

#include "kernel/interrupt.h"
#include "pmu/pmu.h"

struct counter64_options {
	bool notify;
	bool polled; /* poll the counter even if it could interrupt */
	/* Either of these makes wraps frequent. With 0 the hardware keeps its full width. */
	u64 span;		  /* a writable counter is loaded no further than this from its overflow */
	unsigned bits;		  /* only this many bits are read, and the counter is polled and never written */
	void (*after_load)(void); /* if set, it follows each write to the hardware counter */
};

struct counter64 {
	struct pmu_counter *hardware;
	struct counter64_options options;
	/* The counter was worth `value` when the hardware read `baseline`. Handlers change both, then `generation`. */
	volatile u64 value, baseline;
	volatile unsigned generation;
	volatile bool seized, disturbed; /* a write or a poll is in progress; an NMI came meanwhile */
	volatile u32 undelivered;	 /* overflows of the 64-bit value */
	volatile u32 wraps;		 /* of the hardware */
	volatile u32 notifications;
};

struct counter64_set {
	/* The PMU's interrupt calls this, if set before counter64_attach(), once for each 64-bit overflow. */
	void (*on_overflow)(struct counter64_set *set, struct counter64 *counter, const struct interrupted *at);
	void *context;

	volatile counter_set extended, polled;
	volatile u32 interrupts, polls, posts;
	struct counter64 of[PMU_COUNTERS_MAX];
};

/* Makes this zeroed set the calling CPU's handler of the PMU's interrupt. */
void counter64_attach(struct counter64_set *set);
/* Configures the hardware counter and leaves it stopped, with the value 0. pmu_run() or a window starts it. */
struct counter64 *counter64_add(struct counter64_set *set, struct pmu_counter *hardware, struct pmu_setting setting,
				struct counter64_options options);
/* Starts polling by the timer, or returns false if there is none. The period must be under half a counter's wrap. */
bool counter64_start_polling(u64 period_ticks);
/* Polls once, as the timer does. Do not call it in the PMU's interrupt. */
void counter64_poll(void);
/* Stops the timer, releases the counters and detaches the handler. */
void counter64_detach(struct counter64_set *set);

/*
 * Both work on a running counter, and in on_overflow() on the counter that overflowed. A write does not cancel the
 * notification of an earlier overflow.
 */
u64 counter64_read(const struct counter64 *counter);
void counter64_write(struct counter64 *counter, u64 value);
