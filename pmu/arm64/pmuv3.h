/* What the PMUv3 driver shares with Arm's own experiments. */
#pragma once

#include "pmu/arm64/registers.h"
#include "pmu/pmu.h"

/* pmu->version is 300 plus the number after the p: 300 for PMUv3, and 305 for PMUv3p5. */
#define PMUV3(minor) (300 + (minor))

/* Returns whether PMCEID0 or PMCEID1 has this event. They cover 0 to 0x3f, and 0x4000 to 0x403f. */
bool pmuv3_advertises(u64 code);
/* Returns the bits of PMEVTYPER that count in just these rings. */
u64 pmuv3_filter(unsigned rings);

/* Returns whether an event counter's interrupt waits until the PMU is next touched. It leaves the PMU to be reset. */
bool pmuv3_needs_pacer(struct pmu *pmu);
