/* AMD's core counters, from the K7 to PerfMonV2. */
#pragma once

#include "sim/x86/families/select.h"

#define AMD "AuthenticAMD"
#define AMD_ZEN2_SIGNATURE 0x830f10
#define AMD_ZEN4_SIGNATURE 0xa10f11

enum amd_version {
	AMD_LEGACY = 1,
	AMD_CORE_EXTENSION,
	AMD_PERFMON_V2,
};

#define PERF_LEGACY_CTL0 0xc0010000 /* PerfEvtSel0 */
#define PERF_LEGACY_CTR0 0xc0010004 /* PerfCtr0 */
#define PERF_CTL0 0xc0010200
#define PERF_CTR0 0xc0010201
#define PERF_CNTR_GLOBAL_STATUS 0xc0000300
#define PERF_CNTR_GLOBAL_CTL 0xc0000301
#define PERF_CNTR_GLOBAL_STATUS_CLR 0xc0000302
#define PERF_CNTR_GLOBAL_STATUS_SET 0xc0000303
#define MSR_AMD_NB_CFG 0xc001001f
#define MSR_AMD_LS_CFG 0xc0011020
#define MSR_AMD_DE_CFG 0xc0011029
#define IBS_FETCH_CTL 0xc0011030
#define IBS_FETCH_LIN_AD 0xc0011031
#define IBS_OP_CTL 0xc0011033
#define IBS_OP_RIP 0xc0011034
#define IBS_CTL 0xc001103a

#define PERF_CTL_EVENT_11_8 (0xfULL << 32)
#define PERF_CTL_GUEST_ONLY BIT(40)
#define PERF_CTL_HOST_ONLY BIT(41)
#define LS_CFG_NO_LOCK_SPECULATION BIT(54)
#define IBS_FETCH_CNT (0xffffULL << 16)
#define IBS_FETCH_EN BIT(48)
#define IBS_FETCH_VAL BIT(49)
#define IBS_RAND_EN BIT(57)
#define IBS_OP_EN BIT(17)
#define IBS_OP_VAL BIT(18)
#define IBS_OP_CNT_CTL BIT(19)
#define IBS_CTL_LVT_OFFSET_VALID BIT(8)

#define FEATURE_IBS (1U << 10)		    /* CPUID 0x80000001, ECX */
#define FEATURE_PERFCTR_EXT_CORE (1U << 23) /* CPUID 0x80000001, ECX */
#define FEATURE_LBR_EXT_V2 2U		    /* CPUID 0x80000022, EAX */
#define FEATURE_LBR_FREEZE 4U		    /* CPUID 0x80000022, EAX */

extern const struct layer amd_layer;

bool amd_speculates_past_locks(struct sim_cpu *cpu);
