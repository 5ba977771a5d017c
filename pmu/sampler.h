/* The usual overflow handler: it finds the counters that overflowed, reloads them, and keeps count. */
#pragma once

#include "kernel/interrupt.h"
#include "pmu/pmu.h"

struct sampler {
	/* The caller sets these before sampler_attach(). Any may be left 0. */
	enum pmi_delivery delivery;
	bool leave_masked; /* never unmask */
	bool carry;	   /* take the skid off the next period, so that overflows stay a period apart */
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
	u64 echoes; /* causeless interrupts straight after another, whose handler had served their cause too */
	uintptr_t latest_address;
	unsigned long latest_passes;
	bool found_masked;	  /* whether LVTPC was masked at the first interrupt with a cause */
	struct interrupted first; /* where that interrupt came */
	struct sampled_counter {
		u64 period;
		u64 loaded;	   /* the period now running */
		u64 overflows;	   /* that the handler found */
		s64 past;	   /* events past the latest overflow when the handler read the counter */
		u64 events_before; /* counted up to the latest reload */
		/* These are the counter's facts, in the form that the handler needs. */
		struct sampled_counter *next;
		struct pmu_counter *counter;
		u64 bit; /* in the global status if there is one, and otherwise in a counter_set */
		u64 overflow_value, mask;
		u64 (*read)(u32 number);
		u32 read_number, write_number;
		unsigned spare_bits; /* 64 less the width */
		bool spanned;	     /* a skid was longer than the period into which it was to be carried */
	} of[PMU_COUNTERS_MAX], *added;
	/* These are the PMU's, likewise. */
	u64 bits, least_period;
	u32 status, status_clear;
	bool may_miss;	 /* an overflow during the handler may raise no interrupt */
	bool roundabout; /* a reload is more than one write */
};

/* Makes this the calling CPU's handler. */
void sampler_attach(struct sampler *sampler);
/* Configures a counter to interrupt, and loads its period. It stays stopped. */
void sampler_add(struct sampler *sampler, struct pmu_counter *counter, struct pmu_setting setting, u64 period);
/* Returns the counter's total since sampler_add(). Events between the handler's read and its reload are lost. */
u64 sampler_events(const struct sampler *sampler, const struct pmu_counter *counter);
/* Releases the counters and detaches the handler. */
void sampler_detach(struct sampler *sampler);
