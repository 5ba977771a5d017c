/* What Arm's own experiments share. They write the registers themselves, so no pacer helps them. */
#pragma once

#include "harness/experiment.h"
#include "harness/listener.h"
#include "pmu/arm64/pmuv3.h"

/* Returns whether PMCR is ours to change, and skips if firmware's counters depend on it. */
bool raw_owns_pmcr(struct trial *t);
/* Gives PMCR its idle value, with these bits set and cleared. */
void raw_pmcr(const struct trial *t, u64 set, u64 cleared);
/* Returns whether these bits of PMCR can be changed. */
bool raw_pmcr_has(const struct trial *t, u64 bits);
/* Gives a counter an event, rings and a value, and clears its flag. */
void raw_set_up(const struct pmu_counter *counter, u64 code, unsigned rings, u64 value);
/* Runs what code_from_bytes() gave, with the argument in x0. Returns the fault that ended it, if any did. */
fault_code raw_run_at_el0(const void *code, void *argument);

/* From now on the interrupt is counted in raw_interrupts. The handler clears the flags that raised it. */
void raw_listen(enum pmi_delivery delivery);
extern volatile unsigned raw_interrupts;
/* Runs for as long as an interrupt may skid, or until one has come. Returns whether one has. */
bool raw_await(void);
