/* The usual overflow handler: it finds the counters that overflowed, reloads them, and keeps count. */
#pragma once

#include "kernel/interrupt.h"
#include "pmu/counter_math.h"
#include "pmu/pmu.h"

struct sampler {
	/* The caller sets these before sampler_attach(). Any may be left 0. */
	enum pmi_delivery delivery;
	bool leave_masked; /* never unmask; the handler sets it if a counter's flag is stuck */
	bool carry;	   /* take the skid off the next period, so that overflows stay a period apart */
	bool steady;	   /* the code may be interrupted at one place each time, which is no storm below the limit */
	u64 limit;	   /* after so many overflows a counter gets its longest period, which ends a storm */
	/*
	 * The handler calls this for each overflow, before the reload. It returns true if it has reloaded the counter.
	 */
	bool (*on_overflow)(struct sampler *sampler, struct pmu_counter *counter, const struct interrupted *at);
	/* The handler calls this at each interrupt, to serve other sources. It returns whether one was the cause. */
	bool (*on_interrupt)(struct sampler *sampler, const struct interrupted *at);
	void *context;

	/* The handler maintains the rest. */
	counter_set counters;
	volatile u64 interrupts; /* those with a cause */
	volatile u64 causeless;
	u64 echoes;	   /* causeless interrupts straight after another, whose handler had served their cause too */
	bool found_masked; /* whether LVTPC was masked at the first overflow */
	struct interrupted first;     /* where its interrupt came */
	const struct interrupted *at; /* while the handler runs */
	bool other_cause;	      /* what on_interrupt() last returned */

	/* These are the PMU's facts, in the form that the handler needs. */
	bool asks_driver;		/* to acknowledge */
	bool looks_again;		/* since an overflow during the handler may raise no interrupt */
	uintptr_t status, status_clear; /* as <quick.h> reaches the global registers, or 0 */
	u64 bits;			/* of all its counters */
	u64 carry_mask;
	struct sampled_counter {
		u64 period;
		u64 loaded;	/* the period now running */
		u64 overflows;	/* that the handler found */
		s64 past;	/* events past the latest overflow when the handler read the counter */
		u64 events_due; /* the total at the next overflow */
		/* Before this overflow, and up to this skid, a reload takes only a subtraction and a write. */
		u64 plain_until, plain_skid;
		/* These are the counter's facts, likewise. */
		struct sampled_counter *next;
		struct pmu_counter *counter;
		u64 bit; /* in the global status if there is one, and otherwise in a counter_set */
		struct overflow_point point;
		uintptr_t reader, writer;
		bool direct;
		bool spanned;	    /* a skid was longer than the period into which it was to be carried */
		u8 false_overflows; /* past the limit: flagged, though the value was well short */
	} * added, of[PMU_COUNTERS_MAX];
};

/* Makes this the calling CPU's handler. */
void sampler_attach(struct sampler *sampler);
/* Configures a counter to interrupt, and loads its period. It stays stopped. */
void sampler_add(struct sampler *sampler, struct pmu_counter *counter, struct pmu_setting setting, u64 period);
/* Returns the counter's total since sampler_add(). Events between the handler's read and its reload are lost. */
u64 sampler_events(const struct sampler *sampler, const struct pmu_counter *counter);
/* Releases the counters and detaches the handler. */
void sampler_detach(struct sampler *sampler);
