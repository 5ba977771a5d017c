/* What CPUID says of Intel's architectural PMU, for its driver. */
#pragma once

#include "kernel/x86/cpu.h"
#include "pmu/x86/intel_events.h"

#define CPUID_1_ECX_PDCM BIT(15)

/* Beyond these counts, the addresses that follow IA32_PERFEVTSEL0 and IA32_FIXED_CTR0 may belong to other registers. */
#define OLD_GENERAL_SLOTS 8
#define OLD_FIXED_SLOTS 7
#define SLOTS_MAX 16

struct layout {
	u32 general, fixed; /* bitmaps of slots */
	u64 advertised;	    /* as in the global control: these, and any that have no address that we know */
	unsigned general_width, fixed_width;
	u32 events; /* bit n is set if the event that CPUID numbers n is available */
	bool any_thread;
	u64 more_selector_bits;
};

/* `leaf` is the result of CPUID leaf 0xA. */
struct layout intel_read_layout(struct cpuid leaf, unsigned version);
u64 intel_least_period(void);
enum intel_core intel_this_core(void);
bool intel_is_core_duo(void);
bool intel_is_hybrid(void);
/* Gives the PMU a stand-in for each architectural event that an erratum spoils. */
void intel_replace_flawed_events(struct pmu *pmu);

/* intel.c has these, for the drivers of PMUs that differ little from its own. The first is a probe() for any vendor. */
bool intel_describe(struct pmu *pmu);
void intel_find_held(struct pmu *pmu);
void intel_constrain(const struct pmu *pmu, struct pmu_event *event);
void intel_configure(const struct pmu *pmu, const struct pmu_counter *counter, struct register_list *out);
/* This is the part of intel_constrain() that gives a portable event's code that event's counters and exactness. */
void intel_match_known_event(const struct pmu *pmu, struct pmu_event *event);
/* Returns all general counters or none, and the fixed one in that slot. */
counter_set intel_counters_for(const struct pmu *pmu, bool general, int fixed_slot);
/* Returns the IA32_FIXED_CTR_CTRL that gives these counters their settings, and stops our other fixed ones. */
u64 intel_fixed_control(const struct pmu *pmu, counter_set counters);
