/* The PMU's system registers. */
#include "sim/arm64/parts.h"

#define PMINTENSET_EL1 ARM_REGISTER(3, 0, 9, 14, 1)
#define PMINTENCLR_EL1 ARM_REGISTER(3, 0, 9, 14, 2)
#define PMMIR_EL1 ARM_REGISTER(3, 0, 9, 14, 6)
#define PMCR_EL0 ARM_REGISTER(3, 3, 9, 12, 0)
#define PMCNTENSET_EL0 ARM_REGISTER(3, 3, 9, 12, 1)
#define PMCNTENCLR_EL0 ARM_REGISTER(3, 3, 9, 12, 2)
#define PMOVSCLR_EL0 ARM_REGISTER(3, 3, 9, 12, 3)
#define PMSWINC_EL0 ARM_REGISTER(3, 3, 9, 12, 4)
#define PMSELR_EL0 ARM_REGISTER(3, 3, 9, 12, 5)
#define PMCEID0_EL0 ARM_REGISTER(3, 3, 9, 12, 6)
#define PMCEID1_EL0 ARM_REGISTER(3, 3, 9, 12, 7)
#define PMCCNTR_EL0 ARM_REGISTER(3, 3, 9, 13, 0)
#define PMXEVTYPER_EL0 ARM_REGISTER(3, 3, 9, 13, 1)
#define PMXEVCNTR_EL0 ARM_REGISTER(3, 3, 9, 13, 2)
#define PMUSERENR_EL0 ARM_REGISTER(3, 3, 9, 14, 0)
#define PMOVSSET_EL0 ARM_REGISTER(3, 3, 9, 14, 3)
/* These two are arrays, indexed by op2 and the low bits of CRm. PMCCFILTR_EL0 is the last of the second. */
#define PMEVCNTR_EL0 ARM_REGISTER(3, 3, 14, 8, 0)
#define PMEVTYPER_EL0 ARM_REGISTER(3, 3, 14, 12, 0)
#define ARRAY_INDEX_BITS ((u32)ARM_REGISTER(0, 0, 0, 3, 7))

#define PMCR_N_SHIFT 11
#define PMSELR_SEL 31U

#define FILTER_P 31
#define FILTER_U 30
#define FILTER_NSK 29
#define FILTER_NSU 28
#define FILTER_BITS 0xfc000000U

#define PMUSERENR_EN 1U
#define PMUSERENR_SW 2U
#define PMUSERENR_CR 4U
#define PMUSERENR_ER 8U

/* By their common event numbers. */
static const u8 events[64] = {
	[0x00] = ARM_SOFTWARE_INCREMENTS,
	[0x03] = ARM_REFILLS,
	[0x04] = ARM_ACCESSES,
	[0x08] = ARM_INSTRUCTIONS,
	[0x09] = ARM_EXCEPTIONS,
	[0x0a] = ARM_EXCEPTION_RETURNS,
	[0x0d] = ARM_IMMEDIATE_BRANCHES,
	[0x10] = ARM_MISPREDICTIONS,
	[0x11] = ARM_CYCLES,
	[0x13] = ARM_ACCESSES,
	[0x1e] = ARM_CHAIN,
	[0x21] = ARM_BRANCHES,
	[0x22] = ARM_MISPREDICTIONS,
};

/* A register, with an array's index split off. PMCCNTR_EL0 counts as a member of PMEVCNTR_EL0. */
struct place {
	u32 number, index;
	enum arm_outcome outcome;
};

static u32 present(const struct arm_pmu *pmu)
{
	return (u32)low_bits(pmu->machine->counters) | CYCLE_COUNTER_BIT;
}

static bool exists(const struct arm_pmu *pmu, u32 number, bool writing)
{
	switch (number) {
	case PMINTENSET_EL1:
	case PMINTENCLR_EL1:
		return pmu->level;
	case PMMIR_EL1:
		return pmu->level && !writing && pmu->machine->version >= PMUV3P4;
	case PMUSERENR_EL0:
		return pmu->level || !writing;
	case PMSWINC_EL0:
		return writing;
	case PMCEID0_EL0:
	case PMCEID1_EL0:
		return !writing;
	case PMCR_EL0:
	case PMCNTENSET_EL0:
	case PMCNTENCLR_EL0:
	case PMOVSCLR_EL0:
	case PMOVSSET_EL0:
	case PMSELR_EL0:
	case PMCCNTR_EL0:
	case PMXEVTYPER_EL0:
	case PMXEVCNTR_EL0:
		return true;
	default:
		return false;
	}
}

static bool user_may(const struct arm_pmu *pmu, u32 number, bool writing)
{
	u32 enough = PMUSERENR_EN;

	if (number == PMSWINC_EL0)
		enough |= PMUSERENR_SW;
	if (number == PMCCNTR_EL0 && !writing)
		enough |= PMUSERENR_CR;
	if (number == PMSELR_EL0 || ((number == PMEVCNTR_EL0 || number == PMXEVCNTR_EL0) && !writing))
		enough |= PMUSERENR_ER;
	return pmu->user_enables & enough || number == PMUSERENR_EL0;
}

static struct place find(const struct arm_pmu *pmu, u32 number, bool writing)
{
	u32 array = number & ~ARRAY_INDEX_BITS;
	struct place place = {number, pmu->selected, ARM_DONE};
	bool defined;

	if (array == PMEVCNTR_EL0 || array == PMEVTYPER_EL0) {
		place = (struct place){array, (ARM_REGISTER_CRM(number) & 3) * 8 + ARM_REGISTER_OP2(number), ARM_DONE};
		defined = place.index < pmu->machine->counters ||
			  (place.index == ARM_CYCLE_COUNTER && array == PMEVTYPER_EL0);
	} else {
		defined = exists(pmu, number, writing);
	}
	if (!defined)
		place.outcome = ARM_UNDEFINED;
	else if (!pmu->level && !user_may(pmu, place.number, writing))
		place.outcome = ARM_DENIED;
	if (number == PMCCNTR_EL0)
		return (struct place){PMEVCNTR_EL0, ARM_CYCLE_COUNTER, place.outcome};
	return place;
}

static u64 events_from(unsigned first)
{
	u64 bits = 0;

	for (unsigned i = 0; i < 32; i++)
		bits |= (u64)(events[first + i] != ARM_NOTHING) << i;
	return bits;
}

/* Through PMSELR_EL0, a counter that is absent reads as 0 and ignores writes. That is one of Arm's choices. */
static u64 contents(const struct arm_pmu *pmu, struct place place)
{
	const struct arm_counter *counter = &pmu->counters[place.index];

	switch (place.number) {
	case PMCR_EL0:
		return pmu->control | pmu->machine->counters << PMCR_N_SHIFT;
	case PMCNTENSET_EL0:
	case PMCNTENCLR_EL0:
		return pmu->enables;
	case PMINTENSET_EL1:
	case PMINTENCLR_EL1:
		return pmu->interrupt_enables;
	case PMOVSSET_EL0:
	case PMOVSCLR_EL0:
		return pmu->overflows;
	case PMSELR_EL0:
		return pmu->selected;
	case PMUSERENR_EL0:
		return pmu->user_enables;
	case PMCEID0_EL0:
		return events_from(0);
	case PMCEID1_EL0:
		return events_from(32);
	case PMEVCNTR_EL0:
		return counter->value;
	case PMXEVCNTR_EL0:
		return place.index == ARM_CYCLE_COUNTER ? 0 : counter->value;
	case PMEVTYPER_EL0:
	case PMXEVTYPER_EL0:
		return counter->type;
	default:
		return 0;
	}
}

enum arm_outcome arm_read(struct arm_pmu *pmu, u32 number, u64 *value)
{
	struct place place = find(pmu, number, false);

	if (place.outcome == ARM_DONE) {
		*value = contents(pmu, place);
		retire_access(pmu,
			      place.number == PMEVCNTR_EL0 ? pmu->machine->counter_read_cost : pmu->machine->read_cost);
	}
	return place.outcome;
}

static void load(struct arm_pmu *pmu, u32 index, u64 value)
{
	struct arm_counter *counter = &pmu->counters[index];

	counter->loaded = counter->value = value & counter_mask(pmu, index);
	counter->period = counter_headroom(pmu, index) + 1;
	counter->owed = 0;
}

/* In Non-secure state a level is counted if its two filter bits are equal. */
static void set_type(struct arm_pmu *pmu, u32 index, u32 type)
{
	struct arm_counter *counter = &pmu->counters[index];
	u32 event = index == ARM_CYCLE_COUNTER ? 0 : type & (u32)low_bits(pmu->machine->version >= PMUV3P1 ? 16 : 10);

	counter->type = (type & FILTER_BITS) | event;
	counter->levels =
		(~(type >> FILTER_U ^ type >> FILTER_NSU) & 1) | (~(type >> FILTER_P ^ type >> FILTER_NSK) & 1) << 1;
	if (index != ARM_CYCLE_COUNTER)
		counter->event = event < ARRAY_SIZE(events) ? events[event] : ARM_NOTHING;
}

static void set_control(struct arm_pmu *pmu, u32 value)
{
	pmu->control = value & (PMCR_E | PMCR_D | PMCR_X | PMCR_DP | PMCR_LC |
				(pmu->machine->version >= PMUV3P5 ? PMCR_LP : 0));
	for_each_bit(index, (value & PMCR_P ? present(pmu) & ~CYCLE_COUNTER_BIT : 0) |
				    (value & PMCR_C ? CYCLE_COUNTER_BIT : 0))
		load(pmu, index, 0);
}

static void increment(struct arm_pmu *pmu, u32 counters)
{
	for_each_bit(index, counters & (has_fault(pmu, FAULT_INCREMENTS_WHILE_OFF) ? pmu->enables : pmu->running))
		if (pmu->counters[index].event == ARM_SOFTWARE_INCREMENTS &&
		    pmu->counters[index].levels >> pmu->level & 1)
			counter_add(pmu, index, 1);
}

static void store(struct arm_pmu *pmu, struct place place, u64 value)
{
	u32 counters = (u32)value & present(pmu);

	switch (place.number) {
	case PMCR_EL0:
		set_control(pmu, (u32)value);
		pmu->stuck = false;
		break;
	case PMCNTENSET_EL0:
		pmu->enables |= counters;
		pmu->stuck = false;
		break;
	case PMCNTENCLR_EL0:
		pmu->enables &= ~counters;
		break;
	case PMINTENSET_EL1:
		pmu->interrupt_enables |= counters;
		break;
	case PMINTENCLR_EL1:
		pmu->interrupt_enables &= ~counters;
		break;
	case PMOVSSET_EL0:
		pmu->overflows |= counters;
		break;
	case PMOVSCLR_EL0:
		pmu->overflows &= ~counters;
		break;
	case PMSWINC_EL0:
		increment(pmu, counters);
		break;
	case PMSELR_EL0:
		pmu->selected = value & PMSELR_SEL;
		break;
	case PMUSERENR_EL0:
		pmu->user_enables = value & (PMUSERENR_EN | PMUSERENR_SW | PMUSERENR_CR | PMUSERENR_ER);
		break;
	case PMEVCNTR_EL0:
	case PMXEVCNTR_EL0:
		if (place.number == PMEVCNTR_EL0 || place.index < pmu->machine->counters)
			load(pmu, place.index, value);
		break;
	default:
		if (present(pmu) >> place.index & 1)
			set_type(pmu, place.index, (u32)value);
	}
}

/* The write that causes an overflow, by a software increment, is no part of that overflow's skid. */
enum arm_outcome arm_write(struct arm_pmu *pmu, u32 number, u64 value)
{
	struct place place = find(pmu, number, true);
	bool skidding = pmu->skid_left;

	if (place.outcome == ARM_DONE) {
		store(pmu, place, value);
		reprogram(pmu);
		pmu->skid_left += !skidding && pmu->skid_left;
		retire_access(pmu, pmu->machine->write_cost);
	}
	return place.outcome;
}

/* Most of this state is unknown at a real reset. Zero is one of its values. */
void arm_reset(struct arm_pmu *pmu, struct arm_machine *machine, unsigned cpu)
{
	*pmu = (struct arm_pmu){.machine = machine, .level = 1, .cycles_per_mille = PER_MILLE};
	pmu->counters[ARM_CYCLE_COUNTER].event = ARM_CYCLES;
	for_each_bit(index, present(pmu))
		set_type(pmu, index, 0);
	noise_reset(pmu, cpu);
}
