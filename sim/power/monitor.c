/* How the POWER model counts, raises alerts and interrupts. model.h names its sources. */
#include "sim/power/monitor.h"

#include "lib/random.h"
#include "sim/bits.h"

#define PERFORMANCE_MONITOR_VECTOR 0xf00
#define DECREMENTER_VECTOR 0x900
/* KVM answers the calls of its default list itself, and sends the others on to QEMU. The costs are invented. */
#define KVM_EXIT_TICKS 400
#define QEMU_EXIT_TICKS 4000
#define NOISY_SKID_MAX 2000
/* Two faults use these: the longest block that an emulator translates, and how often a host takes the processor. */
#define BLOCK_INSTRUCTIONS 64
#define TICKS_BETWEEN_EXITS 50000
/* Linux says only that POWER9 "can" wake with PMAO set. */
#define WAKINGS_PER_ALERT 16

static bool is_fixed(const struct power_model *model, unsigned counter)
{
	return counter >= 4 && model->counters == 6;
}

/* PMC5 and PMC6 obey only the run latch, and raise no alert, if they are limited or MMCR0[PMCC] is 3 (Microwatt). */
static bool is_outside_monitor(const struct power_model *model, unsigned counter)
{
	return is_limited(model, counter) || (counter >= 4 && mmcr0_pmcc(model) == 3);
}

/* A counter's bits of MMCR2 are FCnS, FCnP0, one that we ignore, FCnM1, FCnM0, FCnWAIT, FCnH and two more. */
static bool is_frozen_by_mmcr2(const struct power_model *model, unsigned counter)
{
	bool problem = model->state & MSR_PR, marked = model->state & MSR_PMM;
	unsigned first = 9 * counter;

	if (has(model, TRAIT_FCH_FREEZES_GUEST) && !problem && (model->mmcr2 & IBM_BIT(first + 6)))
		return true;
	if (has(model, TRAIT_MMCR0_HIDES_MMCR2) && (model->mmcr0 & (MMCR0_FCS | MMCR0_FCP)))
		return false;
	return model->mmcr2 &
	       (IBM_BIT(first + problem) | IBM_BIT(first + 4 - marked) | (model->run_latch ? 0 : IBM_BIT(first + 5)));
}

static bool is_frozen(const struct power_model *model, unsigned counter)
{
	bool problem = model->state & MSR_PR, marked = model->state & MSR_PMM;
	bool ignores_latch =
		model->cpu->generation >= 9 && (model->mmcr0 & MMCR0_C56RUN) && !has(model, TRAIT_IGNORES_C56RUN);
	u64 freezes = (model->overlooks_fc ? 0 : MMCR0_FC) | (problem ? MMCR0_FCP : MMCR0_FCS) |
		      (marked ? MMCR0_FCM1 : MMCR0_FCM0) | (counter ? MMCR0_TRIGGER : 0);

	if (is_outside_monitor(model, counter))
		return !model->run_latch;
	if (has(model, TRAIT_OBEYS_ONLY_FC))
		return model->mmcr0 & MMCR0_FC;
	if (is_fixed(model, counter))
		freezes |= MMCR0_FC56;
	else if (model->counters == 6)
		freezes |= MMCR0_FC14 | (model->run_latch ? 0 : MMCR0_FC14WAIT);
	return model->stuck || (model->mmcr0 & freezes) ||
	       (model->counters == 6 && is_frozen_by_mmcr2(model, counter)) ||
	       (is_fixed(model, counter) && !model->run_latch && !ignores_latch);
}

/* A select is a byte of MMCR1, but POWER4 has 5-bit ones in MMCR0, MMCR1 and MMCRA (Linux 3.6, p4_compute_mmcr). */
static u64 select_of(const struct power_model *model, unsigned counter)
{
	if (model->cpu->generation > 4)
		return ibm_field(model->mmcr1, 32 + 8 * counter, 39 + 8 * counter);
	if (counter < 2)
		return counter ? ibm_field(model->mmcr0, 58, 62) : ibm_field(model->mmcr0, 51, 55);
	u64 select = ibm_field(model->mmcr1, 22 + 5 * counter, 26 + 5 * counter);

	return counter < 7 ? select : (select & ~1ULL) | ibm_field(model->mmcra, 46, 46);
}

static enum power_event event_now(const struct power_model *model, enum power_event selected)
{
	if (selected != POWER_RUN_CYCLES && selected != POWER_RUN_INSTRUCTIONS)
		return selected;
	if (has(model, TRAIT_MIXES_UP_EVENTS))
		return selected == POWER_RUN_CYCLES ? POWER_NOTHING : POWER_CYCLES;
	if (!model->run_latch && !has(model, TRAIT_OBEYS_ONLY_FC))
		return POWER_NOTHING;
	return selected == POWER_RUN_CYCLES ? POWER_CYCLES : POWER_INSTRUCTIONS;
}

static enum power_event event_of(const struct power_model *model, unsigned counter)
{
	if (is_frozen(model, counter))
		return POWER_NOTHING;
	if (is_fixed(model, counter))
		return counter == 4 ? POWER_INSTRUCTIONS : POWER_CYCLES;
	u64 select = select_of(model, counter);
	u64 unit = model->cpu->generation >= 7 ? ibm_field(model->mmcr1, 4 * counter, 4 * counter + 3) : 0;

	for (const struct power_selection *known = model->cpu->selections; known->counters; known++)
		if (known->select == select && known->unit == unit && (known->counters >> counter & 1))
			return event_now(model, known->event);
	return POWER_NOTHING;
}

void monitor_decode(struct power_model *model)
{
	model->running = 0;
	model->needs_walk = false;
	for (unsigned counter = 0; counter < model->counters; counter++) {
		model->events[counter] = event_of(model, counter);
		model->running |= (unsigned)(model->events[counter] != POWER_NOTHING) << counter;
		model->needs_walk |= model->events[counter] >= POWER_BRANCHES;
	}
}

bool monitor_speculates(const struct power_model *model, unsigned counter)
{
	return model->events[counter] >= POWER_DISPATCHES && model->events[counter] != POWER_BRANCHES;
}

static bool is_enabled(const struct power_model *model, unsigned counter)
{
	u64 own = counter ? MMCR0_PMCJCE : MMCR0_PMC1CE;

	return (model->enables & (has(model, TRAIT_SHARES_ENABLES) ? ~0ULL : own)) &&
	       !is_outside_monitor(model, counter) && !model->unarmed;
}

/* Returns the value that the alert logic sees, which on POWER7 includes speculative events. */
static u32 value_for_alert(const struct power_model *model, unsigned counter)
{
	u32 ahead = model->speculative[counter];

	return model->pmc[counter] + (ahead && monitor_speculates(model, counter) ? ahead : 0);
}

/* An enabled condition sets FC if FCECE asks, clears TRIGGER, and trades PMAE for PMAO (Microwatt). */
static void condition_occurs(struct power_model *model)
{
	bool alerts = (model->mmcr0 & MMCR0_PMAE) ||
		      (has(model, TRAIT_IGNORES_PMAE) && (model->mmcr0 & MMCR0_FCECE) && !(model->mmcr0 & MMCR0_FC));

	if ((model->mmcr0 & (MMCR0_FCECE | MMCR0_TRIGGER | MMCR0_FC)) == MMCR0_FCECE &&
	    !has(model, TRAIT_IGNORES_FCECE) && (alerts || !has(model, TRAIT_FREEZE_NEEDS_PMAE))) {
		model->mmcr0 |= MMCR0_FC;
		model->overlooks_fc = has(model, TRAIT_FREEZES_LATE);
	}
	model->mmcr0 &= ~MMCR0_TRIGGER;
	monitor_decode(model);
	if (alerts || has(model, TRAIT_SAMPLES_ON)) {
		model->siar = model->address;
		model->sier[0] = SIER_SIAR_VALID |
				 ((model->state & MSR_PR) && !has(model, TRAIT_SAMPLES_NO_STATE) ? SIER_SAMPLED_PR : 0);
	}
	if (!alerts)
		return;
	model->mmcr0 = (model->mmcr0 & ~(has(model, TRAIT_KEEPS_PMAE) ? 0 : MMCR0_PMAE)) | MMCR0_PMAO;
	model->interrupting = true;
	model->skid_left = model->skid + (model->noisy ? random_between(&model->random, 0, NOISY_SKID_MAX) : 0);
}

void monitor_examine(struct power_model *model)
{
	if ((model->mmcr0 & MMCR0_TRIGGER) && (model->pmc[0] & SIGN)) {
		model->mmcr0 &= ~MMCR0_TRIGGER;
		monitor_decode(model);
	}
	if (!model->enables || has(model, TRAIT_ALERTS_ON_EDGE))
		return;
	for (unsigned counter = 0; counter < model->counters; counter++)
		if (model->pmc[counter] >= SIGN - has(model, TRAIT_ALERTS_ONE_SHORT) && is_enabled(model, counter))
			condition_occurs(model);
}

/* A time-base event occurs when the bit that MMCR0[TBSEL] selects goes from 0 to 1. ISA 3.0 reversed the order. */
static u64 ticks_to_time_base_event(const struct power_model *model)
{
	static const u8 bits[] = {63, 55, 51, 47};
	u64 select = has(model, TRAIT_IGNORES_TBSEL) ? 2 : ibm_field(model->mmcr0, 39, 40);
	u64 bit = IBM_BIT(bits[model->cpu->generation >= 9 ? 3 - select : select]);

	return 2 * bit - (model->time_base + bit) % (2 * bit);
}

/* Returns a lower bound, which holds because no event but cycles occurs more often than instructions. */
static u64 instructions_to_condition(const struct power_model *model)
{
	u64 least = POWER_NEVER;

	if (!(model->mmcr0 & (MMCR0_PMAE | MMCR0_FCECE | MMCR0_TRIGGER)))
		return least;
	if (model->mmcr0 & MMCR0_TBEE)
		least = ticks_to_time_base_event(model);
	for_each_bit(counter, model->running) {
		u64 rate = model->events[counter] == POWER_CYCLES ? POWER_CYCLES_PER_TICK : 1;

		if (is_enabled(model, counter) || (!counter && (model->mmcr0 & MMCR0_TRIGGER)))
			least = MIN(least, (SIGN - value_for_alert(model, counter) % SIGN + rate - 1) / rate);
	}
	return least;
}

static void count(struct power_model *model, const u64 *amounts, u64 ticks)
{
	bool condition = (model->mmcr0 & MMCR0_TBEE) && ticks >= ticks_to_time_base_event(model);

	model->skid_left -= MIN(model->skid_left, amounts[POWER_INSTRUCTIONS]);
	for_each_bit(counter, model->running) {
		u32 before = value_for_alert(model, counter);

		model->pmc[counter] += (u32)amounts[model->events[counter]];
		if (((before ^ value_for_alert(model, counter)) & SIGN) && is_enabled(model, counter) &&
		    (!(before & SIGN) || has(model, TRAIT_ALERTS_ON_EDGE))) {
			model->speculative[counter] = 0;
			condition = true;
		}
	}
	if (condition)
		condition_occurs(model);
	monitor_examine(model);
}

static void forget(struct power_model *model)
{
	for (unsigned counter = 0; counter < model->counters; counter++)
		model->pmc[counter] = 0;
	model->mmcr1 = model->mmcr2 = model->mmcra = 0;
	monitor_decode(model);
}

/* Half of the branches that depend on data are mispredicted, and every indexed load misses. */
static void pass(struct power_model *model, u64 instructions, u64 ticks, struct walk_tally tally)
{
	const u64 amounts[] = {
		[POWER_CYCLES] = ticks * POWER_CYCLES_PER_TICK,
		[POWER_INSTRUCTIONS] = instructions,
		[POWER_DISPATCHES] = instructions,
		[POWER_BRANCHES] = tally.branches,
		[POWER_BRANCHES_FINISHED] = tally.branches,
		[POWER_MISPREDICTIONS] = tally.undecided ? (tally.undecided + random_next(&model->random) % 2) / 2 : 0,
		[POWER_LOADS] = tally.loads,
		[POWER_LOAD_MISSES] = tally.indexed_loads,
	};

	if (!(model->mmcr0 & MMCR0_FC) || model->overlooks_fc || model->skid_left || is_outside_monitor(model, 4) ||
	    (model->mmcr0 & MMCR0_TBEE))
		count(model, amounts, ticks);
	if (has(model, TRAIT_FORGETS_AT_EXIT) && model->time_base % TICKS_BETWEEN_EXITS + ticks >= TICKS_BETWEEN_EXITS)
		forget(model);
	model->time_base += ticks;
}

void power_spend(struct power_model *model, u64 ticks, bool completes)
{
	pass(model, completes, ticks, (struct walk_tally){0});
}

void power_run(struct power_model *model, struct walk *walk, u64 instructions, bool ends_in_trap)
{
	u64 lost = ends_in_trap && has(model, TRAIT_LOSES_BLOCK_AT_TRAP) ? MIN(instructions, BLOCK_INSTRUCTIONS) : 0;

	for (instructions -= lost; instructions;) {
		u64 some = instructions_to_condition(model);

		some = MIN(some, instructions);
		pass(model, some, some, walk ? walk_on(walk, some) : (struct walk_tally){0});
		instructions -= some;
	}
	if (lost)
		power_spend(model, lost, false);
}

void power_set_state(struct power_model *model, u64 state)
{
	u64 changed = model->state ^ state;

	model->state = state;
	if (changed & (MSR_PR | MSR_PMM))
		monitor_decode(model);
	model->enables = model->mmcr0 & (MMCR0_PMC1CE | MMCR0_PMCJCE);
	monitor_examine(model);
}

static u64 instructions_to_monitor_interrupt(const struct power_model *model)
{
	if (has(model, TRAIT_NEVER_INTERRUPTS))
		return POWER_NEVER;
	if (model->interrupting)
		return model->skid_left;
	return model->mmcr0 & MMCR0_PMAE ? instructions_to_condition(model) : POWER_NEVER;
}

/* The decrementer interrupts for as long as it is negative. */
static u64 ticks_to_decrementer(const struct power_model *model)
{
	u32 value = (u32)(model->decrementer_zero - model->time_base);

	return value & SIGN ? 0 : value + 1ULL;
}

unsigned power_interrupt(const struct power_model *model)
{
	bool enabled = model->state & MSR_EE;

	if ((enabled || has(model, TRAIT_IGNORES_EE)) && model->interrupting &&
	    !instructions_to_monitor_interrupt(model))
		return PERFORMANCE_MONITOR_VECTOR;
	return enabled && !ticks_to_decrementer(model) ? DECREMENTER_VECTOR : 0;
}

void power_deliver(struct power_model *model, unsigned vector)
{
	if (vector != PERFORMANCE_MONITOR_VECTOR)
		return;
	if (has(model, TRAIT_INTERRUPT_CLEARS_PMAO))
		model->mmcr0 &= ~MMCR0_PMAO;
	model->interrupting =
		model->mmcr0 & MMCR0_PMAO && !has(model, TRAIT_LATCHES_INTERRUPT) && !has(model, TRAIT_IGNORES_EE);
	power_spend(model, model->interrupt_cost, false);
}

u64 power_quiet_instructions(const struct power_model *model)
{
	if (!(model->state & MSR_EE))
		return POWER_NEVER;
	u64 to_monitor = instructions_to_monitor_interrupt(model);

	return MIN(to_monitor, ticks_to_decrementer(model));
}

enum power_access power_rest(struct power_model *model)
{
	if (model->state & MSR_PR)
		return POWER_PRIVILEGED;
	power_set_state(model, model->state | MSR_EE);
	model->skid_left = 0;
	if (!power_interrupt(model))
		model->time_base += ticks_to_decrementer(model);
	model->stuck = has(model, TRAIT_STUCK_AFTER_WAKING);
	monitor_decode(model);
	if (has(model, TRAIT_ALERTS_AT_WAKING) && ++model->wakings % WAKINGS_PER_ALERT == 0) {
		model->mmcr0 |= MMCR0_PMAO;
		model->interrupting = true;
	}
	return POWER_ALLOWED;
}

/* The numbers are those of Linux's default_hcall_list, in kvm/book3s_hv.c, but for I/O and interrupt controllers. */
void power_hypercall(struct power_model *model, u64 number)
{
	static const u16 kvm_answers[] = {0x04, 0x08, 0x0c, 0x18, 0x28, 0xdc, 0xe0, 0xe4, 0xe8, 0x124, 0x134};
	u64 ticks = QEMU_EXIT_TICKS;

	for (unsigned i = 0; i < ARRAY_SIZE(kvm_answers); i++)
		ticks = number == kvm_answers[i] ? KVM_EXIT_TICKS : ticks;
	power_spend(model, 1, true);
	model->time_base += has(model, TRAIT_UNDER_RADIX_KVM) ? ticks - 1 : 0;
	if (has(model, TRAIT_COUNTS_HOST))
		power_run(model, NULL, ticks, false);
	model->run_latch |= has(model, TRAIT_EXIT_SETS_LATCH);
	monitor_decode(model);
	if (has(model, TRAIT_FORGETS_SIER))
		model->sier[0] = 0;
	if (has(model, TRAIT_FORGETS_ALERT))
		model->interrupting = false;
}
