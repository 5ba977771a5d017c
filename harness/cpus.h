/* Chooses the CPUs that the suite runs on. */
#pragma once

#include "kernel/cpu.h"

struct pmu;

/* Starts the CPUs and finds each one's PMU. Fills in the chosen numbers, and returns their count: at least one. */
unsigned choose_cpus(unsigned chosen[CPUS_MAX]);

/* Returns a CPU's PMU, or NULL if that CPU did not answer. */
const struct pmu *pmu_of(unsigned cpu);
/* Returns the lowest-numbered CPU of the same core type. */
unsigned first_of_core_type(unsigned cpu);
