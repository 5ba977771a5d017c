/*
 * The model of Arm's PMUv3, from v3 to v3p5, as Non-secure EL1 and EL0 see it. It also keeps the guest's clock, in
 * which an instruction takes one tick unless it is an access to the PMU.
 *
 * Sources: Linux 6.12, include/linux/perf/arm_pmuv3.h, arch/arm64/include/asm/sysreg.h and arch/arm64/kvm/pmu-emul.c.
 */
#pragma once

#include "lib/sim_settings.h"

#define ARM_MAX_CPUS 8
#define ARM_NEVER (~0ULL)
#define ARM_CYCLE_COUNTER 31

/* A system register, laid out as in the syndrome of a trapped MRS or MSR. */
#define ARM_REGISTER(op0, op1, crn, crm, op2) ((op0) << 20 | (op2) << 17 | (op1) << 14 | (crn) << 10 | (crm) << 1)
#define ARM_REGISTER_CRM(number) ((number) >> 1 & 15)
#define ARM_REGISTER_OP2(number) ((number) >> 17 & 7)

enum arm_event {
	ARM_NOTHING,
	ARM_SOFTWARE_INCREMENTS,
	ARM_CHAIN,
	ARM_INSTRUCTIONS,
	ARM_CYCLES,
	ARM_BRANCHES,
	ARM_IMMEDIATE_BRANCHES,
	/* An overflow on any later one is found up to ARM_INEXACT_SKID instructions late. */
	ARM_EXCEPTION_RETURNS,
	/* The rest are counted only while `needs_detail` asks for them. */
	ARM_EXCEPTIONS,
	ARM_MISPREDICTIONS,
	ARM_ACCESSES,
	ARM_REFILLS,
	ARM_EVENTS,
};

#define ARM_INEXACT_SKID 256

enum arm_fault {
	FAULT_NONE,
	FAULT_SHORT_CYCLES_NEVER_OVERFLOW,
	FAULT_INTERRUPT_NEEDS_ENABLE,
	FAULT_INCREMENTS_WHILE_OFF,
	FAULT_INCREMENTS_DO_NOT_CHAIN,
	FAULT_STOP_TRUNCATES_CYCLES,
	FAULT_STILL_AFTER_RESTORE,
	FAULT_SAVES_STALE_VALUES,
	FAULT_BRANCHES_OVERCOUNT,
	FAULT_FILTERS_BY_DESTINATION,
	FAULT_BARRIERS_ARE_BRANCHES,
	FAULT_PERIOD_LATE,
	FAULT_CYCLES_IN_WFI,
	FAULT_WRONG_INTERRUPT,
};

struct arm_machine {
	u64 clock; /* the system counter, which all CPUs share */
	u64 counter_read_cost, read_cost, write_cost, interrupt_cost, skid, noise_seed;
	unsigned version; /* ID_AA64DFR0_EL1.PMUVer */
	unsigned counters;
	enum arm_fault fault;
};

struct arm_counter {
	u64 value;
	u32 type;
	enum arm_event event;
	unsigned levels; /* bit n is set if it counts at ELn */
	/* Only faults read the rest. */
	u64 loaded, period; /* as of the last write */
	u64 owed;	    /* events, until a late flag is set */
};

struct arm_noise {
	u64 random;
	u64 longest_skid, host_interval, firmware_interval, stall_interval;
	u64 host_due, firmware_due, stall_due;
	bool firmware_counts;
};

struct arm_pmu {
	struct arm_machine *machine;
	unsigned level; /* the exception level, which the caller keeps up to date */
	u32 control, enables, interrupt_enables, overflows, selected, user_enables;
	u32 running; /* the counters that count at some level */
	u32 watched; /* those of them whose overflow may lead to an interrupt */
	/* The caller must end each run at a change of level; it must report the detailed events. */
	bool needs_levels, needs_detail;
	bool stuck; /* only a fault sets this */
	unsigned cycles_per_mille;
	u64 spare_cycles, undivided_cycles, fault_events;
	u64 skid_left;
	struct arm_noise noise;
	struct arm_counter counters[ARM_CYCLE_COUNTER + 1];
};

/* What the guest did in one run, at pmu->level. */
struct arm_work {
	u64 instructions;
	u64 immediate_branches, indirect_branches, barriers, exception_returns;
	u64 exceptions[2]; /* by the level from which they were taken */
	u64 mispredictions, accesses, refills;
};

enum arm_outcome {
	ARM_DONE,
	ARM_UNDEFINED,
	ARM_DENIED, /* PMUSERENR_EL0 makes it trap to EL1 */
};

/* Returns false, with the reason, for a model, fault or key that it does not have. */
bool arm_machine_create(struct arm_machine *machine, const struct sim_settings *settings, char *why, size_t why_size);
void arm_reset(struct arm_pmu *pmu, struct arm_machine *machine, unsigned cpu);
void arm_migrated(struct arm_pmu *pmu);

void arm_run(struct arm_pmu *pmu, const struct arm_work *work);
/* The CPU has waited in WFI for so many ticks, by which the caller has moved the clock. */
void arm_rest(struct arm_pmu *pmu, u64 ticks);
/* Returns how many instructions may run before the model must look again. It is at least 1. */
u64 arm_budget(const struct arm_pmu *pmu);
/* Returns the level of the interrupt's line. */
bool arm_interrupts(const struct arm_pmu *pmu);
/* Spends the time of the interrupt's delivery. */
void arm_deliver(struct arm_pmu *pmu);

/* These perform a whole MRS or MSR. Any register that is not the PMU's is undefined. */
enum arm_outcome arm_read(struct arm_pmu *pmu, u32 number, u64 *value);
enum arm_outcome arm_write(struct arm_pmu *pmu, u32 number, u64 value);
