/* A model, made over to be the real processor of a CPUID dump. */
#pragma once

#include "lib/sim_dump.h"
#include "sim/x86/machine.h"

#define BRAND_LEAF (CPUID_EXTENDED + 2)
#define FEATURE_X2APIC (1U << 21)	    /* CPUID 1, ECX */
#define FEATURE_HYPERVISOR (1U << 31)	    /* CPUID 1, ECX */
#define FEATURE_MULTIPLE_THREADS (1U << 28) /* CPUID 1, EDX */

/* Each vendor's parts, for the models that take their counters from CPUID. */
struct dump_vendor {
	/* Sets the part's counters and width. Returns false, with the reason in `why`, if they do not fit. */
	bool (*describe)(const struct sim_dump *dump, struct part *part, char *why, size_t why_size);
	struct layer layer;
};

extern const struct dump_vendor intel_dumps, amd_dumps;

/*
 * Replaces machine->model, and sets machine->dump and machine->dump_layers. Returns false, with the reason in `why`,
 * if the model cannot be that processor.
 */
bool adopt_dump(struct sim_machine *machine, const struct sim_dump *dump, char *why, size_t why_size);

/* Returns the leaf as this CPU's type of core gives it. */
struct sim_cpuid dumped(const struct sim_cpu *cpu, u32 leaf, u32 subleaf);
/* Returns the counters that this CPU really has. */
u64 intel_dump_counters(const struct sim_cpu *cpu);
/* The CPUs are shared out evenly among the types of core, in the dump's order. */
unsigned core_type_of(const struct sim_cpu *cpu);

/* Gives `to` these bits of `from`. */
static inline void copy_bits(u32 *to, u32 from, u32 bits)
{
	*to = (*to & ~bits) | (from & bits);
}
