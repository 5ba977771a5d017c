/* The steps with which most experiments choose a counter, set it up and give it events. */
#pragma once

#include "pmu/counter.h"
#include "pmu/sampler.h"

/* Returns the counters that are ours, have these features and can count the event. */
counter_set counters_able(const struct pmu *pmu, enum event_id event, unsigned features);
/* Returns the first of them, or NULL. */
struct pmu_counter *first_able(struct pmu *pmu, enum event_id event, unsigned features);

/* Stops the counter, and sets it to count the event in these rings, without an interrupt. */
void configure_event(struct pmu_counter *counter, enum event_id event, unsigned rings);
/* Does the same for a code of the driver's own, in all rings. */
void configure_raw(struct pmu_counter *counter, u64 code);
/* Shuts each of the counter's gates, and opens it again. */
void cycle_gates(const struct pmu_counter *counter);

/* Attaches the sampler with this one counter, which counts the event in all rings and stays stopped. */
void sampler_begin(struct sampler *sampler, struct pmu_counter *counter, enum event_id event, u64 period);
/* Puts the minimal handler in front of the sampler, to give the counter this period after each overflow. */
void attach_minimal(const struct pmu_counter *counter, u64 period);

/* A core retires at most a dozen instructions in a cycle, so a straight pass outlasts this many of the tight loop. */
#define LOOP_PASSES_IN_A_STRAIGHT_ONE 5

/* Returns a workload, and its passes, that make at least so many of an event that steady_event() gave. */
const struct workload *workload_for(enum event_id event, u64 events, unsigned long *passes);
/* Runs that workload, with these stopped counters running meanwhile. */
void run_events(enum event_id event, u64 events, counter_set counters, bool user);
