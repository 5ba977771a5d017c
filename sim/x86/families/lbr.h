/* Last branch records: Intel's legacy and architectural ones, and AMD's LbrExtV2. */
#pragma once

#include "sim/x86/machine.h"

#define MSR_LBR_SELECT 0x1c8
#define MSR_LASTBRANCH_TOS 0x1c9
#define IA32_LBR_CTL 0x14ce
#define IA32_LBR_DEPTH 0x14cf
#define MSR_AMD_LBR_SELECT 0xc000010e
#define MSR_AMD_DBG_EXTN_CFG 0xc000010f

#define ARCHITECTURAL_LBR_LEAF 0x1c
#define AMD_LBR_DEPTH 16
#define DEBUGCTL_LBR BIT(0)
#define DEBUGCTL_FREEZE_LBRS_ON_PMI BIT(11)
#define GLOBAL_STATUS_LBR_FRZ BIT(58)
#define LBR_CTL_LBREN BIT(0)
#define LBR_INFO_TYPE_SHIFT 56
#define AMD_LBR_TO_VALID BIT(63)

/* These are the values of --set lbr=. */
enum lbr_kind {
	LBR_NONE,
	LBR_LEGACY,
	LBR_MODERN, /* architectural, or LbrExtV2 */
};

/* No CPUID leaf describes a legacy LBR. */
struct legacy_lbr {
	u32 format, depth;
	u32 from, to; /* the first MSR of each */
	bool filters;
};

/* What the registers will hold for one branch. AMD has none for `info`, which there only tells layers the type. */
struct lbr_entry {
	u64 from, to, info;
};

extern const struct layer lbr_layer;
extern const struct legacy_lbr nehalem_lbr, skylake_lbr;

bool lbr_is_amds(const struct sim_cpu *cpu);
void lbr_push(struct sim_cpu *cpu, const struct lbr_entry *entry);
/* The newest entry has age 0. Those beyond the depth are empty. */
struct lbr_entry lbr_entry_of_age(const struct sim_cpu *cpu, u64 age);
/* A PMI has been raised. */
void lbr_freeze(struct sim_cpu *cpu);
/* Returns leaf 0x1c of the generic model. */
struct sim_cpuid lbr_leaf(void);
