/* The registers of Intel's architectural PMU, for its driver. */
#pragma once

#include "pmu/x86/intel_cpuid.h"

#define IA32_PMC0 0xc1
#define IA32_PERFEVTSEL0 0x186
#define IA32_A_PMC0 0x4c1
#define IA32_FIXED_CTR0 0x309
#define IA32_PERF_GLOBAL_STATUS 0x38e
#define IA32_PERF_GLOBAL_CTRL 0x38f
#define IA32_PERF_GLOBAL_OVF_CTRL 0x390 /* IA32_PERF_GLOBAL_STATUS_RESET from version 4 */
#define IA32_PERF_GLOBAL_STATUS_SET 0x391
#define IA32_PEBS_ENABLE 0x3f1
/* Version 6 gives every counter a second address, and its further counters only that one (Linux, intel_pmu_init). */
#define IA32_PMC_GPn_CTR(slot) (0x1900 + 4 * (slot))
#define IA32_PMC_GPn_CFG_A(slot) (0x1901 + 4 * (slot))
#define IA32_PMC_FXn_CTR(slot) (0x1980 + 4 * (slot))

#define CPUID_1_EDX_DS BIT(21)
#define CPUID_7_EDX_ARCH_LBR BIT(19)
#define PERF_CAPABILITIES_LBR_FORMAT 0x3fULL
#define PERF_CAPABILITIES_PEBS_BASELINE BIT(14)
#define PERFEVTSEL_ADAPTIVE BIT(34)
#define GLOBAL_CTRL_EN_PERF_METRICS BIT(48)
#define GLOBAL_STATUS_LBR_FRZ BIT(58)
#define GLOBAL_STATUS_OVF_DS_BUFFER BIT(62)

/* Each fixed counter has four bits of IA32_FIXED_CTR_CTRL (SDM 18.2.2 and 18.2.3). */
#define FIXED_CTRL_OS 1ULL
#define FIXED_CTRL_USR 2ULL
#define FIXED_CTRL_ANY_THREAD 4ULL
#define FIXED_CTRL_PMI 8ULL
#define FIXED_CTRL_FIELD(slot, bits) ((u64)(bits) << 4 * (slot))

/* A reset writes the registers in the order added, so call these three in this order. */
void intel_add_global_control(struct pmu *pmu, const struct layout *layout);
void intel_add_selector(struct pmu *pmu, const struct layout *layout, const struct pmu_counter *counter);
void intel_add_other_registers(struct pmu *pmu, const struct layout *layout);

void intel_add_untested(struct pmu *pmu, const struct layout *layout);
