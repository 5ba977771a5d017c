/* A planted fault is one more layer over a healthy model, which knows nothing of it. */
#pragma once

#include "sim/noise.h"
#include "sim/x86/faults/kinds.h"

struct fault {
	const char *name;
	const char *targets;
	unsigned min_version, min_counters, min_cpus;
	bool needs_global_registers, needs_pebs, needs_adaptive_pebs, needs_lbr;
	struct layer layer;

	/* Faults that differ only in a constant share a hook, which finds the constant here. */
	u64 counters; /* that have the fault; a machine that lacks a fixed one of them is refused */
	u64 amount;
	struct misreport misreport;
	struct alteration alteration;
	struct misreading misreading;
	struct miscount miscount;
};

DECLARE_REGISTRY(sim_faults, struct fault);

/* `experiment` must notice the fault on each of `fault_targets`, with the `verdict` "fail" or "warn". */
#define FAULT(fault_name, fault_targets, experiment, verdict, summary, ...)                                            \
	REGISTER(sim_faults, (&(const struct fault){.name = fault_name, .targets = fault_targets, __VA_ARGS__}));      \
	CATALOG("fault", fault_name, fault_targets "\t" experiment "\t" verdict "\t" summary)

#define ON_INTEL "sim:intel"
#define ON_AMD "sim:amd"
#define ON_BOTH "sim:intel,sim:amd"
#define ON_KVM "sim:kvm-intel,sim:kvm-amd"

#define LAST_GENERAL BIT(63)
#define FIXED(number) BIT(FIRST_FIXED + (number))
#define EVERY_COUNTER (LAST_GENERAL - 1)

/* This is the fault that find_fault() last gave. */
extern const struct fault *planted;

/* Returns NULL, with the reason in `why`, if there is no such fault or this machine cannot have it. */
const struct layer *find_fault(const struct sim_machine *machine, const char *name, char *why, size_t why_size);

/* Most faults go in the last general counter, which a careless test reaches last. */
static inline struct counter *last_counter(struct sim_cpu *cpu)
{
	return &cpu->counters[63 - __builtin_clzll(cpu->present & GENERAL_COUNTERS)];
}

/* Returns those of the fault's `counters` that this CPU has. */
static inline u64 faulty_counters(struct sim_cpu *cpu)
{
	return planted->counters == LAST_GENERAL ? BIT(counter_index(cpu, last_counter(cpu)))
						 : planted->counters & cpu->present;
}

static inline bool reads(const struct access *access, u32 msr)
{
	return access->kind == ACCESS_RDMSR && access->address == msr;
}

static inline bool writes(const struct access *access, u32 msr)
{
	return access->kind == ACCESS_WRMSR && access->address == msr;
}
