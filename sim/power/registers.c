/* How the POWER model answers mfspr and mtspr. The registers' numbers are those of Linux's asm/reg.h. */
#include "sim/noise.h"
#include "sim/power/monitor.h"

enum {
	DEC = 22,
	SRR0 = 26,
	SRR1 = 27,
	CTRL_FOR_READING = 136,
	CTRL_FOR_WRITING = 152,
	TIME_BASE = 268,
	SPRG3 = 275, /* written just before each workload, which lets a walk start there */
	PVR = 287,
	SIER2 = 752,
	SIER3,
	MMCR3,
	SIER = 784,
	MMCR2,
	MMCRA,
	PMC1,
	MMCR0 = 795,
	SIAR,
	SDAR,
	MMCR1,
};

/* This bit of an SPR's number makes it privileged. Each monitor register also has a user number, with the bit clear. */
#define PRIVILEGED 16
#define SPECULATION_MAX 256

static bool in_monitor(unsigned spr)
{
	spr |= PRIVILEGED;
	return (spr >= SIER2 && spr <= MMCR3) || (spr >= SIER && spr <= MMCR1);
}

bool power_models_spr(unsigned spr)
{
	return in_monitor(spr) || spr == DEC || spr == SRR0 || spr == SRR1 || spr == CTRL_FOR_READING ||
	       spr == CTRL_FOR_WRITING || spr == TIME_BASE || spr == SPRG3 || spr == PVR;
}

/* Returns the index of the counter with this SPR number. For any other SPR the result is past the last counter. */
static unsigned counter_at(unsigned spr)
{
	return (spr | PRIVILEGED) - PMC1;
}

/* Returns the storage of a register that simply holds what was written, or NULL. */
static u64 *plain_register(struct power_model *model, unsigned spr)
{
	unsigned generation = has(model, TRAIT_LACKS_ISA_31_REGISTERS) ? 9 : model->cpu->generation;

	switch (spr | PRIVILEGED) {
	case SRR0:
	case SRR1:
		return &model->srr[spr & 1];
	case SPRG3:
		return &model->sprg3;
	case MMCR0:
		return &model->mmcr0;
	case MMCR1:
		return &model->mmcr1;
	case MMCRA:
		return &model->mmcra;
	case SIAR:
		return &model->siar;
	case SDAR:
		return &model->sdar;
	case MMCR2:
		return generation >= 8 ? &model->mmcr2 : NULL;
	case SIER:
		return generation >= 8 ? &model->sier[0] : NULL;
	case SIER2:
	case SIER3:
		return generation >= 10 ? &model->sier[1 + (spr & 1)] : NULL;
	case MMCR3:
		return generation >= 10 ? &model->mmcr3 : NULL;
	default:
		return NULL;
	}
}

/* Group A is the counters, MMCR0, MMCR2 and MMCRA. Problem state may at most read the rest, which are group B. */
static enum power_access permission(const struct power_model *model, unsigned spr, bool writes)
{
	unsigned access = mmcr0_pmcc(model), counter = counter_at(spr), own = spr | PRIVILEGED;
	bool group_a = counter < model->counters || own == MMCR0 || own == MMCR2 || own == MMCRA;
	bool extended =
		model->cpu->generation >= 10 && (model->mmcr0 & MMCR0_PMCCEXT) && !has(model, TRAIT_IGNORES_PMCCEXT);

	if (!(model->state & MSR_PR) || (in_monitor(spr) && has(model, TRAIT_TRUSTS_PROBLEM_STATE)))
		return POWER_ALLOWED;
	if (spr & PRIVILEGED)
		return POWER_PRIVILEGED;
	if (!in_monitor(spr))
		return writes ? POWER_ILLEGAL : POWER_ALLOWED;
	if (writes && (group_a ? access == 0 : !has(model, TRAIT_GROUP_B_WRITABLE)))
		return POWER_ILLEGAL;
	if (access == 1 || (access == 3 && (counter == 4 || counter == 5)) || (access == 0 && extended && !group_a) ||
	    (access >= 2 && (own == MMCR1 || own == MMCR3)))
		return has(model, TRAIT_REFUSES_AS_ILLEGAL) ? POWER_ILLEGAL : POWER_UNAVAILABLE;
	return POWER_ALLOWED;
}

/* Where problem state may write MMCR0 and MMCR2, it reaches only FC, PMAE and PMAO, and each FCnP0. */
static u64 reachable_bits(const struct power_model *model, unsigned spr)
{
	u64 problem_freezes = 0;

	if (!(model->state & MSR_PR) || mmcr0_pmcc(model) < 2 || has(model, TRAIT_IGNORES_USER_MASKS))
		return ~0ULL;
	for (unsigned counter = 0; counter < model->counters; counter++)
		problem_freezes |= IBM_BIT(9 * counter + 1);
	spr |= PRIVILEGED;
	return spr == MMCR0 ? MMCR0_FC | MMCR0_PMAE | MMCR0_PMAO : spr == MMCR2 ? problem_freezes : ~0ULL;
}

/* One fault gives the control registers' user numbers no storage. */
static bool leads_nowhere(const struct power_model *model, unsigned spr)
{
	return has(model, TRAIT_USER_NUMBERS_APART) && in_monitor(spr) && !(spr & PRIVILEGED) &&
	       counter_at(spr) >= model->counters;
}

/* With one fault, an access to MMCR1 loses the cycles since the access before it. */
static void settle(struct power_model *model, bool loses)
{
	for (unsigned counter = 0; counter < model->counters; counter++) {
		if (loses && model->events[counter] == POWER_CYCLES)
			model->pmc[counter] = model->settled[counter];
		model->settled[counter] = model->pmc[counter];
	}
}

static void charge(struct power_model *model, unsigned spr, u64 cost)
{
	if (has(model, TRAIT_WRITE_DROPS_CYCLES) && in_monitor(spr))
		settle(model, spr == MMCR1);
	if (!in_monitor(spr))
		cost = 1;
	else if (model->noisy && one_in(&model->random, 64))
		cost += random_between(&model->random, 1, 4 * cost);
	power_spend(model, cost, true);
}

/* Returns the events of a path that will be flushed: seldom any, and at most 256 (Linux, check_and_compute_delta). */
static u32 events_in_flight(struct power_model *model)
{
	if (!one_in(&model->random, 8))
		return 0;
	if (!one_in(&model->random, 16))
		return (u32)random_between(&model->random, 1, 12);
	return (u32)(SPECULATION_MAX >> random_between(&model->random, 0, 3));
}

enum power_access power_read(struct power_model *model, unsigned spr, u64 *value)
{
	enum power_access access = permission(model, spr, false);
	unsigned counter = counter_at(spr);

	if (access != POWER_ALLOWED)
		return access;
	if (spr == TIME_BASE) {
		*value = model->time_base;
	} else if (counter < model->counters) {
		bool speculating = has(model, TRAIT_ROLLS_BACK) && monitor_speculates(model, counter);

		*value = model->pmc[counter] + (speculating ? events_in_flight(model) : 0);
	} else if (spr == DEC) {
		*value = (u32)(model->decrementer_zero - model->time_base);
	} else if (spr == CTRL_FOR_READING) {
		*value = model->run_latch;
	} else if (spr == PVR) {
		*value = model->cpu->pvr;
	} else if (leads_nowhere(model, spr)) {
		*value = 0;
	} else {
		const u64 *plain = plain_register(model, spr);

		*value = plain ? *plain & reachable_bits(model, spr) : *value;
	}
	charge(model, spr, spr & PRIVILEGED ? model->read_cost : model->user_read_cost);
	return POWER_ALLOWED;
}

static void write_counter(struct power_model *model, unsigned counter, u32 value)
{
	if (is_limited(model, counter))
		return;
	model->pmc[counter] = model->settled[counter] = value;
	model->speculative[counter] = 0;
	if (has(model, TRAIT_ALERTS_EARLY) && value < SIGN - SPECULATION_MAX && one_in(&model->random, 4))
		model->speculative[counter] = (u32)random_between(&model->random, 1, SPECULATION_MAX);
}

static void write_mmcr0(struct power_model *model, u32 value)
{
	u64 enables = value & (MMCR0_PMC1CE | MMCR0_PMCJCE);

	model->mmcr0 = value;
	model->unarmed = model->overlooks_fc = false;
	if (has(model, TRAIT_ENABLES_LATE))
		enables &= model->enables | MMCR0_PMC1CE;
	model->enables = enables;
	if (!(value & MMCR0_PMAO)) {
		model->interrupting &= has(model, TRAIT_LATCHES_INTERRUPT);
		model->skid_left = 0;
	} else if (!has(model, TRAIT_IGNORES_WRITTEN_ALERT)) {
		model->interrupting = true;
	}
}

/* The mtspr itself is counted under the settings from before it. */
enum power_access power_write(struct power_model *model, unsigned spr, u64 value)
{
	enum power_access access = permission(model, spr, true);

	if (access != POWER_ALLOWED)
		return access;
	charge(model, spr, model->write_cost);
	/* Before POWER8, the user numbers are read-only. */
	if ((!(spr & PRIVILEGED) && model->cpu->generation < 8) || leads_nowhere(model, spr))
		return POWER_ALLOWED;
	u64 *plain = plain_register(model, spr);

	if (plain)
		value = *plain ^ ((*plain ^ value) & reachable_bits(model, spr));
	if (counter_at(spr) < model->counters)
		write_counter(model, counter_at(spr), (u32)value);
	else if ((spr | PRIVILEGED) == MMCR0)
		write_mmcr0(model, (u32)value);
	else if (spr == DEC)
		model->decrementer_zero = model->time_base + (u32)value;
	else if (spr == CTRL_FOR_WRITING)
		model->run_latch = value & 1;
	else if (plain)
		*plain = value;
	model->unarmed |= spr == MMCR1 && has(model, TRAIT_SELECT_DOES_NOT_ARM);
	model->stuck &= spr != MMCRA;
	if ((in_monitor(spr) && counter_at(spr) >= model->counters) || spr == CTRL_FOR_WRITING)
		monitor_decode(model);
	monitor_examine(model);
	return POWER_ALLOWED;
}
