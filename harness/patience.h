/* Waits and retries. A healthy machine may disturb one attempt, or throttle interrupts for a while. */
#pragma once

#include "harness/trial.h"
#include "lib/allowances.h"
#include "pmu/sampler.h"

/* Halts for about so long, or spins if there is no timer. Returns whether it halted. */
bool halt_for(u64 microseconds);

/* Returns that period, or a longer one if timer interrupts cost so much here that little time would be left. */
u64 timer_period_from(u64 ticks);
/* Estimates the ticks that a sampler takes for one overflow of this stopped counter, for choosing a period. */
u64 overflow_cost(struct pmu_counter *counter, struct pmu_setting setting);

/* Each pause between tries is four times as long as the one before. */
#define FIRST_PAUSE_MICROSECONDS 1000ULL

/* Counts a try. If another is due, it pauses and returns true. */
bool pause_between_tries(unsigned *tries);
/*
 * Use it as `do { ... } while (!clean && try_again(t, &tries))`, with tries starting at 0. It waits for longer each
 * time, which outlasts a host's throttling. Returns false once a bad outcome cannot be chance.
 */
bool try_again(struct trial *t, unsigned *tries);

/* Returns the passes of workload_loop that make at least so many of an event that steady_event() gave. */
unsigned long passes_for(enum event_id event, u64 events);

/*
 * Returns a setting under which the harness's own register accesses add next to nothing, whatever they cost: an exact
 * event in all rings, or any other in user code only. run_steadily() makes at least so many of the event in the right
 * ring. It starts and stops the counter, unless that is running.
 */
struct pmu_setting steady_setting(const struct pmu_counter *counter, enum event_id event);
void run_steadily(const struct pmu_counter *counter, enum event_id event, u64 events);
/* Returns the ticks for a write to this stopped counter, a read of it and a read of the interrupt's mask. */
u64 access_cost(const struct pmu_counter *counter);
/*
 * Returns `usual` events or, where no setting keeps the harness's accesses out, so many `times` their cost if that is
 * more. If the span would be too long, it logs that the counter is not tested and returns 0.
 */
u64 steady_span(struct trial *t, const struct pmu_counter *counter, enum event_id event, u64 usual, unsigned times);

/* Runs a workload until the counter has had so many overflows served. Returns false if they do not come. */
bool await_overflows(const struct sampler *sampler, const struct pmu_counter *counter, u64 overflows);
/* Runs a workload for long enough that a skidding interrupt arrives. */
void await_stragglers(void);
