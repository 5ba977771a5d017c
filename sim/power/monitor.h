/* What the files of the POWER model share. Counters are numbered from 0 here, so counter 0 is PMC1. */
#pragma once

#include "sim/power/model.h"

#define MMCR0_FC IBM_BIT(32)
#define MMCR0_FCS IBM_BIT(33)
#define MMCR0_FCP IBM_BIT(34)
#define MMCR0_FCM1 IBM_BIT(35)
#define MMCR0_FCM0 IBM_BIT(36)
#define MMCR0_PMAE IBM_BIT(37)
#define MMCR0_FCECE IBM_BIT(38)
#define MMCR0_TBEE IBM_BIT(41)
#define MMCR0_PMC1CE IBM_BIT(48)
#define MMCR0_PMCJCE IBM_BIT(49)
#define MMCR0_TRIGGER IBM_BIT(50)
#define MMCR0_PMCCEXT IBM_BIT(54)
#define MMCR0_C56RUN IBM_BIT(55)
#define MMCR0_PMAO IBM_BIT(56)
#define MMCR0_FC14 IBM_BIT(58)
#define MMCR0_FC56 IBM_BIT(59)
#define MMCR0_FC14WAIT IBM_BIT(62)

#define SIER_SAMPLED_PR IBM_BIT(38)
#define SIER_SIAR_VALID IBM_BIT(41)

#define SIGN 0x80000000U

static inline u64 ibm_field(u64 value, unsigned first, unsigned last)
{
	return bit_field(value, 63 - first, 63 - last);
}

/* Returns MMCR0[PMCC], which controls access from problem state, or 0 before POWER8. */
static inline unsigned mmcr0_pmcc(const struct power_model *model)
{
	return model->cpu->generation >= 8 ? (unsigned)ibm_field(model->mmcr0, 44, 45) : 0;
}

static inline bool is_limited(const struct power_model *model, unsigned counter)
{
	return counter >= 4 && has(model, TRAIT_LIMITED_5_6);
}

/* Works out what each counter counts, after a change to a control register, the run latch or the MSR. */
void monitor_decode(struct power_model *model);
bool monitor_speculates(const struct power_model *model, unsigned counter);
/* Acts on any counter that is negative, after a register has been written. */
void monitor_examine(struct power_model *model);
