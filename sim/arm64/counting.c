/* Counters count steps, overflow and raise the interrupt. */
#include "sim/arm64/parts.h"

#define CYCLE_DIVISOR 64
#define BRANCHES_PER_OVERCOUNT 8
#define OVERFLOWS_PER_LATE_ONE 16

u64 counter_mask(const struct arm_pmu *pmu, u32 index)
{
	return low_bits(index == ARM_CYCLE_COUNTER || pmu->machine->version >= PMUV3P5 ? 64 : 32);
}

static bool overflows_at_64(const struct arm_pmu *pmu, u32 index)
{
	return pmu->control & (index == ARM_CYCLE_COUNTER ? PMCR_LC : PMCR_LP);
}

u64 counter_headroom(const struct arm_pmu *pmu, u32 index)
{
	u64 left = ~pmu->counters[index].value;

	return overflows_at_64(pmu, index) ? left : (u32)left;
}

static bool is_chained(const struct arm_pmu *pmu, u32 index)
{
	return index % 2 == 0 && !overflows_at_64(pmu, index) && pmu->running >> index & 2 &&
	       pmu->counters[index + 1].event == ARM_CHAIN;
}

static bool divides_cycles(const struct arm_pmu *pmu)
{
	return (pmu->control & (PMCR_D | PMCR_LC)) == PMCR_D;
}

/* The request is a level, whatever PMCNTENSET_EL0 says (Linux commit 54bbee190d42). */
static bool requests_interrupt(const struct arm_pmu *pmu)
{
	u32 causes = pmu->overflows & pmu->interrupt_enables;

	if (causes && has_fault(pmu, FAULT_INTERRUPT_NEEDS_ENABLE))
		causes &= pmu->enables;
	return causes && pmu->control & PMCR_E;
}

bool arm_interrupts(const struct arm_pmu *pmu)
{
	return requests_interrupt(pmu) && !pmu->skid_left;
}

void reprogram(struct arm_pmu *pmu)
{
	u32 before = pmu->running;

	pmu->running = pmu->watched = 0;
	pmu->needs_levels = pmu->needs_detail = false;
	for_each_bit(index, pmu->control & PMCR_E && !pmu->stuck ? pmu->enables : 0) {
		const struct arm_counter *counter = &pmu->counters[index];

		if (!counter->levels || counter->event == ARM_NOTHING)
			continue;
		pmu->running |= 1U << index;
		pmu->needs_levels |= counter->levels != BOTH_LEVELS;
		pmu->needs_detail |= counter->event >= ARM_EXCEPTIONS;
	}
	for_each_bit(index, pmu->running)
		if (pmu->counters[index].event > ARM_CHAIN &&
		    pmu->interrupt_enables >> index & (is_chained(pmu, index) ? 3 : 1))
			pmu->watched |= 1U << index;
	if (!requests_interrupt(pmu))
		pmu->skid_left = 0;
	if (before & ~pmu->running & CYCLE_COUNTER_BIT && has_fault(pmu, FAULT_STOP_TRUNCATES_CYCLES))
		pmu->counters[ARM_CYCLE_COUNTER].value &= low_bits(32);
}

/* The flag is set at once. Only the interrupt skids. */
static void set_flag(struct arm_pmu *pmu, u32 index)
{
	bool requested = requests_interrupt(pmu);

	pmu->overflows |= 1U << index;
	if (!requested && requests_interrupt(pmu))
		pmu->skid_left = pmu->machine->skid + noise_skid(pmu);
}

static void overflow(struct arm_pmu *pmu, u32 index)
{
	struct arm_counter *counter = &pmu->counters[index];

	if (has_fault(pmu, FAULT_SHORT_CYCLES_NEVER_OVERFLOW) && index == ARM_CYCLE_COUNTER &&
	    !overflows_at_64(pmu, index))
		return;
	if (has_fault(pmu, FAULT_PERIOD_LATE) && pmu->interrupt_enables >> index & 1 &&
	    ++pmu->fault_events % OVERFLOWS_PER_LATE_ONE == 0)
		counter->owed = counter->period;
	else
		set_flag(pmu, index);
	if (is_chained(pmu, index) && counter[1].levels >> pmu->level & 1 &&
	    !(has_fault(pmu, FAULT_INCREMENTS_DO_NOT_CHAIN) && counter->event == ARM_SOFTWARE_INCREMENTS))
		counter_add(pmu, index + 1, 1);
}

void counter_add(struct arm_pmu *pmu, u32 index, u64 events)
{
	struct arm_counter *counter = &pmu->counters[index];
	bool overflows = events > counter_headroom(pmu, index);

	counter->value = (counter->value + events) & counter_mask(pmu, index);
	if (counter->owed && !(counter->owed -= MIN(events, counter->owed)))
		set_flag(pmu, index);
	if (overflows)
		overflow(pmu, index);
}

/* Returns amount / divisor, and carries the remainder to the next call. */
static u64 divide(u64 amount, u64 divisor, u64 *spare)
{
	amount += *spare;
	*spare = amount % divisor;
	return amount / divisor;
}

static void count(struct arm_pmu *pmu, u32 counters, struct step *step)
{
	step->events[ARM_CYCLES] = divide(step->ticks * pmu->cycles_per_mille, PER_MILLE, &pmu->spare_cycles);
	for_each_bit(index, counters) {
		u64 events = step->events[pmu->counters[index].event];

		if (!events || !(pmu->counters[index].levels >> step->level & 1))
			continue;
		if (index == ARM_CYCLE_COUNTER && divides_cycles(pmu))
			events = divide(events, CYCLE_DIVISOR, &pmu->undivided_cycles);
		counter_add(pmu, index, events);
	}
}

void take_step(struct arm_pmu *pmu, struct step *step)
{
	pmu->machine->clock += step->ticks;
	pmu->skid_left -= MIN(pmu->skid_left, step->retired);
	if (pmu->running)
		count(pmu, pmu->running, step);
}

/* An access retires after its effect, so the write that starts a counter is counted, and the one that stops it not. */
void retire_access(struct arm_pmu *pmu, u64 cost)
{
	take_step(pmu, &(struct step){pmu->level, noise_jitter(pmu, cost), 1, .events[ARM_INSTRUCTIONS] = 1});
}

void arm_deliver(struct arm_pmu *pmu)
{
	take_step(pmu, &(struct step){.level = pmu->level, .ticks = noise_jitter(pmu, pmu->machine->interrupt_cost)});
}

/* An exception belongs to the level from which it is taken. */
static void count_exceptions(struct arm_pmu *pmu, const u64 exceptions[2])
{
	for (unsigned level = 0; level < 2; level++)
		take_step(pmu, &(struct step){.level = has_fault(pmu, FAULT_FILTERS_BY_DESTINATION) ? 1 : level,
					      .events[ARM_EXCEPTIONS] = exceptions[level]});
}

/* Whether SVC, ERET and ISB are branches differs between cores. Here only ERET is, since it writes the PC. */
void arm_run(struct arm_pmu *pmu, const struct arm_work *work)
{
	struct step step = {
		.level = pmu->level,
		.ticks = work->instructions,
		.retired = work->instructions,
		.events[ARM_INSTRUCTIONS] = work->instructions,
		.events[ARM_BRANCHES] = work->immediate_branches + work->indirect_branches + work->exception_returns,
		.events[ARM_IMMEDIATE_BRANCHES] = work->immediate_branches,
		.events[ARM_EXCEPTION_RETURNS] = work->exception_returns,
		.events[ARM_MISPREDICTIONS] = work->mispredictions,
		.events[ARM_ACCESSES] = work->accesses,
		.events[ARM_REFILLS] = work->refills,
	};

	if (has_fault(pmu, FAULT_BRANCHES_OVERCOUNT))
		step.events[ARM_INSTRUCTIONS] +=
			divide(work->immediate_branches, BRANCHES_PER_OVERCOUNT, &pmu->fault_events);
	if (has_fault(pmu, FAULT_BARRIERS_ARE_BRANCHES))
		step.events[ARM_BRANCHES] += work->barriers;
	take_step(pmu, &step);
	if (pmu->needs_detail)
		count_exceptions(pmu, work->exceptions);
	noise_disturb(pmu);
}

/* Skid is measured in instructions, and a waiting CPU retires none, so it gets its interrupt at once. */
void arm_rest(struct arm_pmu *pmu, u64 ticks)
{
	pmu->skid_left = 0;
	if (has_fault(pmu, FAULT_CYCLES_IN_WFI))
		count(pmu, pmu->running & CYCLE_COUNTER_BIT, &(struct step){.level = pmu->level, .ticks = ticks});
}

/* This never overshoots, so asking again after each run converges on the instruction that overflows. */
static u64 instructions_to_overflow(const struct arm_pmu *pmu, u32 index)
{
	const struct arm_counter *counter = &pmu->counters[index];
	u64 events = counter->owed ? counter->owed : MIN(counter_headroom(pmu, index), low_bits(32)) + 1;

	if (index == ARM_CYCLE_COUNTER && divides_cycles(pmu))
		events = events * CYCLE_DIVISOR - pmu->undivided_cycles;
	if (counter->event == ARM_CYCLES)
		return (events * PER_MILLE - pmu->spare_cycles - 1) / pmu->cycles_per_mille + 1;
	return counter->event < ARM_EXCEPTION_RETURNS ? events : MAX(events, ARM_INEXACT_SKID);
}

u64 arm_budget(const struct arm_pmu *pmu)
{
	u64 budget = noise_budget(pmu);

	if (pmu->skid_left)
		budget = MIN(budget, pmu->skid_left);
	for_each_bit(index, pmu->watched) {
		const struct arm_counter *counter = &pmu->counters[index];

		/* An exception from EL0 is seen only once its handler runs. */
		if (counter->levels >> pmu->level & 1 || counter->event == ARM_EXCEPTIONS) {
			u64 instructions = instructions_to_overflow(pmu, index);

			budget = MIN(budget, instructions);
		}
	}
	return budget;
}

void arm_migrated(struct arm_pmu *pmu)
{
	for_each_bit(index, has_fault(pmu, FAULT_SAVES_STALE_VALUES) ? pmu->running : 0)
		pmu->counters[index].value = pmu->counters[index].loaded;
	pmu->stuck = has_fault(pmu, FAULT_STILL_AFTER_RESTORE);
	reprogram(pmu);
}
