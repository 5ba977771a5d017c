/* What the smp experiments share. Each runs once, and uses the other CPUs from there. */
#pragma once

#include "harness/experiment.h"
#include "kernel/cpu.h"

/* Returns false, after trial_skip(), if no other CPU takes part. */
bool smp_applies(struct trial *t);
/* Whether the CPU has counters to use. Of threads that share one set of registers, only one takes part. */
bool smp_takes_part(const struct trial *t, unsigned cpu);

/* NOLINTBEGIN(bugprone-macro-parentheses): the argument is a declarator. */
#define for_each_taking_part(t, cpu)                                                                                   \
	for_each_cpu(cpu)                                                                                              \
		if (!smp_takes_part(t, cpu)) {                                                                         \
		} else
/* NOLINTEND(bugprone-macro-parentheses) */

/* Runs the function on that CPU, with that CPU's PMU. A fault there, or no answer, is the trial's error. */
void smp_run_on(struct trial *t, unsigned cpu, void (*function)(struct pmu *pmu));
void smp_run_on_all(struct trial *t, void (*function)(struct pmu *pmu));
/* The runner resets only the PMU of its own CPU, so an experiment runs this on the others. */
void smp_reset(struct pmu *pmu);
/* For .conclude: resets every CPU that takes part. */
void smp_conclude(struct trial *t);

/* Events that a family is known to leak into a sibling thread's counter. smp.siblings tries each. */
struct leaky_events {
	bool (*apply_to)(const struct pmu *pmu);
	const u16 *codes;
	unsigned count;
};

DECLARE_REGISTRY(leaky_event_lists, struct leaky_events);
