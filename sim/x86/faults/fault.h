/* A planted fault is one more layer over a healthy model, which knows nothing of it. */
#pragma once

#include "lib/random.h"
#include "sim/x86/machine.h"

struct fault {
	const char *name;
	const char *targets;
	unsigned min_version, min_counters, min_cpus;
	bool needs_global_registers, needs_pebs, needs_adaptive_pebs, needs_lbr;
	struct layer layer;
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

/* Returns NULL, with the reason in `why`, if there is no such fault or this machine cannot have it. */
const struct layer *find_fault(const struct sim_machine *machine, const char *name, char *why, size_t why_size);

/* Most faults go in the last general counter, which a careless test reaches last. */
static inline struct counter *last_counter(struct sim_cpu *cpu)
{
	return &cpu->counters[63 - __builtin_clzll(cpu->present & GENERAL_COUNTERS)];
}

static inline bool one_in(struct sim_cpu *cpu, u64 chances)
{
	return random_next(&cpu->random) % chances == 0;
}
