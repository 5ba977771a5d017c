/* What the model's files share. */
#pragma once

#include "sim/arm64/model.h"
#include "sim/bits.h"

#define PMUV3 1
#define PMUV3P1 4
#define PMUV3P4 5
#define PMUV3P5 6

#define PMCR_E 0x01U
#define PMCR_P 0x02U
#define PMCR_C 0x04U
#define PMCR_D 0x08U
#define PMCR_X 0x10U
#define PMCR_DP 0x20U
#define PMCR_LC 0x40U
#define PMCR_LP 0x80U

#define CYCLE_COUNTER_BIT (1U << ARM_CYCLE_COUNTER)
#define BOTH_LEVELS 3
#define PER_MILLE 1000

/* A stretch of the CPU's life, at one level. */
struct step {
	unsigned level;
	u64 ticks, retired;
	u64 events[ARM_EVENTS];
};

static inline bool has_fault(const struct arm_pmu *pmu, enum arm_fault fault)
{
	return pmu->machine->fault == fault;
}

/* counting.c */
u64 counter_mask(const struct arm_pmu *pmu, u32 index);
/* Returns the events that a counter can take without overflowing. */
u64 counter_headroom(const struct arm_pmu *pmu, u32 index);
void counter_add(struct arm_pmu *pmu, u32 index, u64 events);
/* Works out which counters run, after a change to a control register. */
void reprogram(struct arm_pmu *pmu);
/* Counts the step's events, with a cycle count that follows from its ticks. */
void take_step(struct arm_pmu *pmu, struct step *step);
void retire_access(struct arm_pmu *pmu, u64 cost);

/* noise.c. Without a seed these change nothing. */
void noise_reset(struct arm_pmu *pmu, unsigned cpu);
u64 noise_jitter(struct arm_pmu *pmu, u64 ticks);
u64 noise_skid(struct arm_pmu *pmu);
u64 noise_budget(const struct arm_pmu *pmu);
void noise_disturb(struct arm_pmu *pmu);
