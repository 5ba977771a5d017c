/*
 * The registers of Intel's architectural PMU that experiments use. Sections are those of Intel SDM vol. 3
 * (325384-059US).
 */
#pragma once

#include "lib/types.h"

#define MSR_SMI_COUNT 0x34
#define IA32_DEBUGCTL 0x1d9
#define IA32_PERF_CAPABILITIES 0x345
#define IA32_FIXED_CTR_CTRL 0x38d
#define IA32_PERF_GLOBAL_INUSE 0x392

#define DEBUGCTL_LBR BIT(0)		       /* 17.4.1 */
#define DEBUGCTL_FREEZE_LBRS_ON_PMI BIT(11)    /* 17.4.7 */
#define DEBUGCTL_FREEZE_PERFMON_ON_PMI BIT(12) /* 17.4.7 */
#define DEBUGCTL_FREEZE_WHILE_SMM BIT(14)      /* 18.18.1 */
#define PERF_CAPABILITIES_SMM_FREEZE BIT(12)   /* 18.18.1 */
#define PERF_CAPABILITIES_FW_WRITE BIT(13)     /* 18.2.5 */
#define PERF_CAPABILITIES_METRICS BIT(15)
#define GLOBAL_STATUS_CTR_FRZ BIT(59) /* 18.2.4.1 */
#define PERFEVTSEL_IN_TX BIT(32)      /* 18.11.5 */
#define PERFEVTSEL_IN_TXCP BIT(33)    /* 18.11.5 */

/* These bits of RDPMC's index select the top-down metrics, a fixed counter, and Netburst's 32-bit read. */
#define RDPMC_METRICS 0x20000000U
#define RDPMC_FIXED 0x40000000U
#define RDPMC_FAST 0x80000000U
/* No index has any of bits 5 to 28 or 31, but for bit 16, which VMware's clocks use (Linux, is_vmware_backdoor_pmc). */
#define RDPMC_BAD_BITS 0x9ffeffe0U

struct pmu;

bool pmu_is_intel(const struct pmu *pmu);
/* Returns IA32_PERF_CAPABILITIES, or 0 if the CPU has no such register. */
u64 intel_capabilities(void);
/* Returns whether the CPU has HLE or RTM, and so IN_TX and IN_TXCP. */
bool intel_has_transactions(void);
