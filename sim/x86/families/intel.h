/* Intel's architectural PMU, and the registers that its ancestors also have. */
#pragma once

#include "sim/x86/families/lbr.h"
#include "sim/x86/families/select.h"

#define INTEL "GenuineIntel"
/* No real part is family 6, model 0xff, so no driver applies a real part's errata or event list. */
#define INTEL_GENERIC_SIGNATURE 0xf06f0

#define MSR_SMI_COUNT 0x34
#define IA32_BIOS_SIGN_ID 0x8b
#define IA32_PMC0 0xc1
#define IA32_PERFEVTSEL0 0x186
#define IA32_MISC_ENABLE 0x1a0
#define IA32_DEBUGCTL 0x1d9
#define IA32_FIXED_CTR0 0x309
#define IA32_PERF_METRICS 0x329
#define IA32_PERF_CAPABILITIES 0x345
#define IA32_FIXED_CTR_CTRL 0x38d
#define IA32_PERF_GLOBAL_STATUS 0x38e
#define IA32_PERF_GLOBAL_CTRL 0x38f
#define IA32_PERF_GLOBAL_STATUS_RESET 0x390
#define IA32_PERF_GLOBAL_STATUS_SET 0x391
#define IA32_PERF_GLOBAL_INUSE 0x392
#define IA32_A_PMC0 0x4c1
#define IA32_PMC_GP0_CTR 0x1900
#define IA32_PMC_FX0_CTR 0x1980

#define PERFEVTSEL_IN_TX BIT(32)
#define PERFEVTSEL_IN_TXCP BIT(33)
#define MISC_PERFMON_AVAILABLE BIT(7)
#define MISC_PEBS_UNAVAILABLE BIT(12)
#define DEBUGCTL_FREEZE_PERFMON_ON_PMI BIT(12)
#define DEBUGCTL_FREEZE_WHILE_SMM BIT(14)
#define GLOBAL_PERF_METRICS BIT(48)
#define GLOBAL_STATUS_CTR_FRZ BIT(59)
#define GLOBAL_STATUS_OVF_UNCORE BIT(61)
#define GLOBAL_STATUS_OVF_DS_BUFFER BIT(62)
#define GLOBAL_STATUS_COND_CHGD BIT(63)
#define PERF_CAPABILITIES_SMM_FREEZE BIT(12)
#define PERF_CAPABILITIES_FW_WRITE BIT(13)
#define PERF_CAPABILITIES_METRICS BIT(15)
#define RDPMC_METRICS (1U << 29)
#define RDPMC_FIXED (1U << 30)
#define RDPMC_FAST (1U << 31)

#define FEATURE_DTES64 (1U << 2)	     /* CPUID 1, ECX */
#define FEATURE_PDCM (1U << 15)		     /* CPUID 1, ECX */
#define FEATURE_DS (1U << 21)		     /* CPUID 1, EDX */
#define FEATURE_HYBRID (1U << 15)	     /* CPUID 7, EDX */
#define FEATURE_ARCHITECTURAL_LBR (1U << 19) /* CPUID 7, EDX */
#define FEATURE_PERFMON_LEAF (1U << 8)	     /* CPUID 7, subleaf 1, EAX */
#define ANY_THREAD_DEPRECATED (1U << 15)     /* CPUID 0xa, EDX */
#define CORE_TYPE_LEAF 0x1a
#define CORE_TYPE_CORE 0x40U

/*
 * The model has no pipeline. For top-down analysis, a mispredict wastes one slot, the front end leaves one empty at
 * each branch, and an instruction fills one.
 */
#define SLOTS_OF_BAD_SPECULATION EVENT_MISPREDICTS
#define SLOTS_OF_FRONT_END EVENT_BRANCHES
#define SLOTS_RETIRING EVENT_INSTRUCTIONS

extern const struct layer intel_layer, metrics_layer;

void intel_add_microcode(struct sim_cpu *cpu);
void intel_add_misc_enable(struct sim_cpu *cpu);
void intel_add_full_width_writes(struct sim_cpu *cpu);
/* HLE alone gives the selects IN_TX and IN_TXCP (SDM 18.11.5), and unlike RTM needs no instruction that QEMU lacks. */
void intel_add_tsx(struct sim_cpu *cpu);

/* A PMI has been raised. */
void intel_freeze_counters(struct sim_cpu *cpu);

/* Directs an RDPMC at the counter that its index names. */
void intel_choose_counter(struct sim_cpu *cpu, struct access *access, u32 index);

/* Returns this CPU's general and fixed counters. On a hybrid part they depend on its kind of core. */
u64 intel_counters(const struct sim_cpu *cpu);
bool intel_has_capabilities(const struct sim_cpu *cpu);
bool intel_has_full_width_writes(const struct sim_cpu *cpu);
bool intel_has_tsx(const struct sim_cpu *cpu);
void intel_cpuid(const struct sim_cpu *cpu, u32 leaf, u32 subleaf, struct sim_cpuid *result);
