/* Sets up a count that software puts together across interrupts. check_total() judges it. */
#pragma once

#include "harness/surplus.h"

/* Returns a setting for instructions, in user code only if the counter can filter, which leaves handlers out. */
struct pmu_setting total_setting(const struct pmu_counter *counter);
/* Returns a stopped second counter with the same setting and a value far from any wrap, or NULL if none fits. */
struct pmu_counter *total_companion(struct trial *t, const struct pmu_counter *beside, struct pmu_setting setting);

/*
 * A write to a running counter may stop it until its enable is next written. So an experiment that has lost events runs
 * once more, with total_rewrite_enables() after each write. If that is exact, the loss has this as its case's workload.
 */
#define LOST_BY_WRITES "a write while running"
/* Returns whether that further run has a point. */
bool total_may_be_lost_by_writes(const struct total *total);
void total_rewrite_enables(void);

/* Returns a timer period, from 50 microseconds up, that leaves most of the time free although `handler` runs. */
u64 total_timer_period(void (*handler)(void));
/* Returns the passes of workload_loop that take about so many ticks. */
unsigned long total_passes_in(u64 ticks);
