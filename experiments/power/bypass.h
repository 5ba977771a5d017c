/* Helpers for the experiments that bypass the driver and write MMCR0 themselves. */
#pragma once

#include "harness/experiment.h"
#include "harness/patience.h"
#include "harness/workload.h"
#include "pmu/power/processor.h"
#include "pmu/power/registers.h"

/* This many passes of workload_loop run well past this period, in any steady event. */
#define BYPASS_PERIOD 2000
#define BYPASS_PASSES (2 * BYPASS_PERIOD + SKID_ALLOWANCE)

/* Resets the PMU and selects the event. Returns the MMCR0 that makes the counter run, with no alerts. */
u64 bypass_select(struct trial *t, struct pmu_counter *counter, enum event_id event);
/* Does the same for the counter's steady event, which every POWER counter has. */
u64 bypass_select_steady(struct trial *t, struct pmu_counter *counter);
/* Does the same for all counters at once. */
u64 bypass_select_all(struct trial *t);
/* Returns MMCR0[PMAE] and this counter's condition enable, PMC1CE or PMCjCE. */
u64 bypass_alert_bits(const struct pmu_counter *counter);

/* Returns the register's bits that may hold anything without starting a counter or changing who may reach it. */
u64 bypass_safe_bits(const struct pmu_register *reg);
/* Resets the PMU, and gives each counter and those bits of each register a pattern of its own, XOR `inverse`. */
void bypass_fill(struct trial *t, u64 inverse);

/* Returns BYPASS_PASSES, or more on a machine whose register accesses are slow. */
unsigned long bypass_passes(void);
/* Runs so many passes under this MMCR0, and freezes the counters. */
void bypass_run(u64 mmcr0, bool user);
/* Returns what the counter gains over that. */
s64 bypass_gain(const struct pmu_counter *counter, u64 mmcr0, bool user);
/* Runs the passes with MSR[EE] clear, and returns MMCR0 as it then is. Leaves the counters frozen, with no alert. */
u64 bypass_poll(u64 mmcr0, unsigned long passes);
/* Does the same after a write to any register. */
u64 bypass_poll_after(u32 number, u64 value, unsigned long passes);
/* Shuts the gate, and sets MMCR0 so that only the gate holds the counter back. Returns the value that opens it. */
u64 bypass_shut_gate(const struct pmu_gate *gate, u64 mmcr0);

/* Attaches a handler that only counts, from 0. */
void bypass_count_interrupts(void);
extern volatile unsigned bypass_interrupts;

/* Gives a check its meaning, and makes it only warn on an ISA older than any for which a source confirms it. */
void check_explain_since(struct trial *t, const char *name, enum isa confirmed_since, const char *meaning);
bool check_flag(struct trial *t, const char *name, u64 mmcr0, u64 flag, bool expected);
