/*
 * The event-select register that P6, Intel's architectural PMU and AMD have in common: IA32_PERFEVTSELx in Intel SDM
 * vol. 3 (325384-059US), 18.2.1.1, and PerfEvtSel or PERF_CTL in AMD's manuals.
 */
#pragma once

#include "pmu/driver.h"

#define CPUID_1_ECX_HYPERVISOR BIT(31)

#define PERFEVTSEL_EVENT 0xffULL
#define PERFEVTSEL_USR BIT(16)
#define PERFEVTSEL_OS BIT(17)
#define PERFEVTSEL_EDGE BIT(18)
#define PERFEVTSEL_PC BIT(19)
#define PERFEVTSEL_INT BIT(20)
#define PERFEVTSEL_ANY_THREAD BIT(21)
#define PERFEVTSEL_EN BIT(22)
#define PERFEVTSEL_INV BIT(23)
#define PERFEVTSEL_CMASK_SHIFT 24
/* PC toggles a pin that the board may use, so we never set it. */
#define SELECT_COMMON_BITS (0xffffffffULL & ~(PERFEVTSEL_PC | PERFEVTSEL_ANY_THREAD))

#define SELECTOR_FEATURES (PMU_GENERAL | PMU_SAMPLES | PMU_FILTERS | PMU_QUALIFIERS)

/* Returns the selector for this setting, with EN clear. */
u64 selector_value(const struct pmu_setting *setting);

/* Adds the ways to stop such a counter: clear USR and OS, clear the whole selector, or with `own_enable` clear EN. */
void selector_add_gates(struct pmu_counter *counter, bool own_enable);
/* Adds a later version's register. Nothing promises that a read of it faults, so an answer only warns. */
void add_later_register(struct pmu *pmu, u32 number, const char *name);
/* Does the same for the register of a counter that it lacks, which is named by `prefix` and its slot. */
void add_further_register(struct pmu *pmu, u32 number, const char *prefix, unsigned slot);
/* Adds one of the other vendor's. KVM lets a guest read some of those, as 0. */
void add_foreign_register(struct pmu *pmu, u32 number, const char *name);
/* For find_held(): holds each counter whose selector was enabled at boot. */
void selector_find_held(struct pmu *pmu);

/* These serve as a driver's configure() and transition() if each selector has its own EN. */
void selector_configure(const struct pmu *pmu, const struct pmu_counter *counter, struct register_list *out);
void selector_transition(const struct pmu *pmu, counter_set from, counter_set to, struct register_list *out);

/* Returns the bits that every write to this register must keep, because firmware's counters need them. */
u64 held_bits(const struct pmu *pmu, u32 number);

bool cpu_vendor_is(const char *vendor);
