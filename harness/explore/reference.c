/*
 * Sources: Intel SDM vol. 3 (2016), 18.2.1.1, 18.2.2, 18.2.4.2 and 18.2.5, and 10.5.1 for LVTPC's mask; Microwatt's
 * pmu.vhdl for POWER's alerts; Linux commit 54bbee190d42 for Arm's level.
 */
#include "harness/explore/reference.h"

#include "harness/listener.h"
#include "harness/setup.h"
#include "lib/memory.h"
#include "pmu/counter.h"
#include "pmu/counter_math.h"
#include "pmu/driver.h"

#define for_each_explored(r, counter) for_each_in_set((r)->sequence->pmu, counter, (r)->sequence->counters)

/* Shutting one gate also shuts any other that lies within it, even another counter's. */
static bool encloses(const struct pmu_gate *outer, const struct pmu_gate *inner)
{
	return outer->number == inner->number && !(inner->mask & ~outer->mask);
}

static bool is_gated(const struct reference *r, const struct pmu_counter *counter)
{
	for_each_explored(r, owner)
		for (unsigned shut = r->of[owner->index].shut; shut; shut &= shut - 1)
			for (const struct pmu_gate *gate = counter->gates; gate->name; gate++)
				if (encloses(&owner->gates[__builtin_ctz(shut)], gate))
					return true;
	return false;
}

/* Returns a bit for each of this counter's gates that the step works. */
static u8 gates_worked(const struct reference *r, const struct sequence_step *step, const struct pmu_counter *counter)
{
	u8 gates = 0;

	for_each_in_set(r->sequence->pmu, named, step ? step->counters : 0)
		for (unsigned i = 0; counter->gates[i].name; i++)
			if (encloses(&named->gates[step->way], &counter->gates[i]) &&
			    encloses(&counter->gates[i], &named->gates[step->way]))
				gates |= (u8)BIT(i);
	return gates;
}

u64 reference_gated(const struct reference *r, u32 number, u64 value, const struct sequence_step *opened)
{
	for_each_explored(r, counter) {
		for (unsigned shut = r->of[counter->index].shut & ~gates_worked(r, opened, counter); shut;
		     shut &= shut - 1) {
			const struct pmu_gate *gate = &counter->gates[__builtin_ctz(shut)];

			if (gate->number == number)
				value = gate->stops_when_set ? value | gate->mask : value & ~gate->mask;
		}
	}
	return value;
}

static void find_running(struct reference *r)
{
	r->running = 0;
	for_each_explored(r, counter) {
		if (r->of[counter->index].rings && !is_gated(r, counter))
			r->running |= counter_bit(counter);
		else
			r->of[counter->index].disturbed = true;
	}
}

static void write_control(struct reference *r)
{
	for_each_explored(r, counter) {
		if (overflow_is_level(counter) && r->of[counter->index].overflow == OVERFLOW_NEAR)
			r->traits |= TRAIT_NEGATIVE;
	}
}

/* Netburst's overflow flag is in the selector, so a write there may cancel an interrupt that awaits the next event. */
static void rewrite(struct reference *r, u32 number)
{
	write_control(r);
	for_each_explored(r, counter) {
		if ((r->sequence->pmu->features & PMU_PMI_AT_NEXT) && counter->selector == number)
			r->of[counter->index].disturbed = true;
	}
}

static void work_gates(struct reference *r, const struct sequence_step *step, bool open)
{
	rewrite(r, step_counter(r->sequence, step)->gates[step->way].number);
	for_each_explored(r, counter) {
		u8 *shut = &r->of[counter->index].shut, gates = gates_worked(r, step, counter);

		*shut = open ? *shut & (u8)~gates : *shut | gates;
	}
	find_running(r);
}

static bool may_interrupt(const struct reference *r, const struct pmu_counter *counter)
{
	return r->of[counter->index].interrupt || (r->sequence->shares_controls && r->sequence->interrupts);
}

static void foresee_interrupt(struct reference *r)
{
	r->possible_interrupts++;
	r->deliverable = false;
}

/* Another counter's interrupt may take the place of this one's, or mask it. Either way one more has come. */
static void settle(struct reference *r, const struct pmu_counter *counter)
{
	struct reference_counter *c = &r->of[counter->index];

	c->overflow = OVERFLOW_PAST;
	if (!overflow_is_level(counter) && !r->unpaced)
		r->unsettled &= ~counter_bit(counter);
	if (c->disturbed)
		return;
	if (c->interrupt || !(r->sequence->pmu->features & PMU_STATUS_BY_PMI))
		r->must_be_set |= counter_bit(counter);
	if (c->interrupt && !r->unpaced)
		r->least_interrupts = MAX(r->least_interrupts, c->floor + 1);
}

static void gain(struct reference *r, const struct pmu_counter *counter, u64 least, u64 most)
{
	struct reference_counter *c = &r->of[counter->index];

	c->least += least;
	c->most += most;
	if (c->overflow == OVERFLOW_AHEAD && c->most >= c->distance) {
		c->overflow = OVERFLOW_NEAR;
		c->disturbed = !c->distance;
		c->foreseen = false;
		c->floor = r->floor;
		r->unsettled |= counter_bit(counter);
	}
	if (c->least < c->distance && c->distance - c->least <= EXPLORE_WINDOW_EVENTS && c->most + 2 >= c->distance)
		r->traits |= TRAIT_ONE_SHORT;
	if (!(r->unsettled & counter_bit(counter)))
		return;
	r->may_be_set |= counter_bit(counter);
	if (may_interrupt(r, counter) && !c->foreseen)
		foresee_interrupt(r);
	c->foreseen |= may_interrupt(r, counter);
	if (c->overflow == OVERFLOW_NEAR && c->least >= c->distance && c->least - c->distance >= r->sequence->skid)
		settle(r, counter);
}

static bool is_exact(const struct reference *r, const struct reference_counter *c)
{
	return r->sequence->pmu->events[c->event].exact;
}

/* Returns the most events that the counter can see of so many instructions in these rings. */
static u64 most_seen(const struct reference *r, const struct reference_counter *c, unsigned rings, u64 instructions)
{
	return !(c->rings & rings) ? 0 : is_exact(r, c) ? instructions : EXPLORE_UNKNOWN_EVENTS;
}

/* A handler's events may bring on another overflow, and so another handler. */
static void count_handlers(struct reference *r)
{
	for (u64 counted = 0; counted != r->possible_interrupts;) {
		counted = r->possible_interrupts;
		for_each_in_set(r->sequence->pmu, counter, r->running) {
			struct reference_counter *c = &r->of[counter->index];
			u64 unpaid = counted - c->paid;

			c->paid = counted;
			gain(r, counter, 0,
			     unpaid * most_seen(r, c, RING_ALL,
						c->rings & RING_KERNEL ? EXPLORE_STEP_EVENTS : EVENTS_PER_INTERRUPT));
		}
	}
}

static void count_harness(struct reference *r, u64 instructions)
{
	for_each_explored(r, counter) {
		struct reference_counter *c = &r->of[counter->index];

		/* Any write to MMCR0 may allow one more alert. */
		c->foreseen &= !overflow_is_level(counter);
		gain(r, counter, 0, r->running & counter_bit(counter) ? most_seen(r, c, RING_KERNEL, instructions) : 0);
	}
	count_handlers(r);
}

/* Of an inexact event we know only the least that a loop makes. Reference cycles may come in lumps. */
static u64 least_made(const struct reference *r, const struct reference_counter *c, const struct sequence_step *step)
{
	if (is_exact(r, c))
		return (u64)workload_events(step->workload, c->event, (unsigned long)step->value);
	u64 passes = step->value * (step->workload == &workload_straight ? LOOP_PASSES_IN_A_STRAIGHT_ONE : 1);
	u64 events = passes / passes_for(c->event, 1);

	return events - MIN(events, EXPLORE_COARSE_EVENTS);
}

static void count_workload(struct reference *r, const struct sequence_step *step)
{
	u64 instructions = step->value * step->workload->instructions;
	/* A trapped instruction may count as a branch, and the entry to the guest after it as both. */
	u64 surplus = EXPLORE_WINDOW_EVENTS + 2 * step->value * step->workload->special +
		      instructions / EVENTS_BETWEEN_DISTURBANCES;
	unsigned ring = step->user ? RING_USER : RING_KERNEL;

	if (r->running && step->workload->special)
		r->traits |= TRAIT_TRAPPED;
	for_each_in_set(r->sequence->pmu, counter, r->running) {
		const struct reference_counter *c = &r->of[counter->index];
		u64 least = c->rings & ring ? least_made(r, c, step) : 0;

		/* The way to user code and back is the kernel's. */
		gain(r, counter, least,
		     least + most_seen(r, c, ring, surplus) +
			     (step->user ? most_seen(r, c, RING_KERNEL, EXPLORE_STEP_EVENTS) : 0));
		if ((r->sequence->pmu->features & PMU_LEVEL) && (c->rings & ring) == RING_USER &&
		    c->overflow != OVERFLOW_AHEAD)
			r->traits |= TRAIT_USER_OVERFLOW;
	}
	count_handlers(r);
	for_each_explored(r, counter) {
		const struct reference_counter *c = &r->of[counter->index];

		if (instructions >= r->sequence->skid && c->overflow == OVERFLOW_AHEAD)
			r->unsettled &= ~counter_bit(counter);
	}
}

static void configure(struct reference *r, const struct pmu_counter *counter, const struct sequence_step *step)
{
	struct reference_counter *c = &r->of[counter->index];

	write_control(r);
	c->event = step->event;
	c->rings = step->rings;
	if ((r->sequence->pmu->features & PMU_LEVEL) && step->interrupt && !c->interrupt &&
	    (r->may_be_set & counter_bit(counter)))
		foresee_interrupt(r);
	c->interrupt = step->interrupt;
	c->disturbed = true;
	find_running(r);
	/* No vendor says what a counter counts while its event changes. */
	if (r->running & counter_bit(counter))
		gain(r, counter, 0, most_seen(r, c, RING_ALL, EXPLORE_STEP_EVENTS));
}

static void write(struct reference *r, const struct pmu_counter *counter, u64 value)
{
	struct reference_counter *c = &r->of[counter->index];
	u64 short_by = counter_delta(value, pmu_load_value(counter, 0), counter->width);

	c->base = value;
	c->least = c->most = 0;
	c->overflow = OVERFLOW_AHEAD;
	if (overflow_is_level(counter))
		c->distance = value >> counter->overflow_bit ? 0 : short_by;
	else
		c->distance = short_by ? short_by : low_bits(counter->width);
	/* A handler that is still to come would now count from the new value. */
	if (r->unsettled)
		c->paid = 0;
	if (r->running & counter_bit(counter))
		r->traits |= TRAIT_RUNNING_WRITE;
	if (value >> 32 == INT32_MAX)
		r->traits |= TRAIT_HALF_WAY;
}

static void acknowledge(struct reference *r, counter_set counters)
{
	write_control(r);
	r->must_be_set &= ~counters;
	r->may_be_set &= ~counters | r->unsettled;
	for_each_in_set(r->sequence->pmu, counter, counters)
		r->of[counter->index].disturbed = true;
}

static struct expectation allowed_count(const struct reference *r, const struct pmu_counter *counter, unsigned way)
{
	const struct reference_counter *c = &r->of[counter->index];
	u64 mask = low_bits(MIN(counter->reads[way].bits, counter->width));

	if (!c->most)
		return (struct expectation){0, ~0ULL, c->base & mask, c->base & mask, true};
	if (c->most > mask / 2)
		return (struct expectation){0};
	return (struct expectation){c->base & mask, mask, c->least, c->most, false};
}

static struct expectation allowed_status(const struct reference *r)
{
	const struct pmu *pmu = r->sequence->pmu;

	return (struct expectation){0, global_bits(pmu, pmu_counters_with(pmu, 0)), global_bits(pmu, r->must_be_set),
				    global_bits(pmu, r->may_be_set), true};
}

static struct expectation allowed_interrupts(const struct reference *r)
{
	bool masks = r->sequence->pmu->features & PMU_MASKS_ON_PMI;

	return (struct expectation){0, ~0ULL, r->least_interrupts,
				    masks ? MIN(r->possible_interrupts, r->unmasks + 1) : r->possible_interrupts,
				    false};
}

void reference_start(struct reference *r, const struct sequence *sequence)
{
	memset(r, 0, sizeof(*r));
	r->sequence = sequence;
	r->deliverable = true;
	for_each_explored(r, counter) {
		r->of[counter->index].shut = 1;
		write(r, counter, 0);
	}
}

struct expectation reference_step(struct reference *r, const struct sequence_step *step)
{
	const struct pmu *pmu = r->sequence->pmu;
	const struct pmu_counter *counter = step_counter(r->sequence, step);
	bool quiet = !r->unsettled && !(r->may_be_set && pmu->driver->acknowledge);

	r->deliverable |= quiet && !(pmu->features & PMU_MASKS_ON_PMI);
	r->floor = r->deliverable ? r->least_interrupts : r->floor;
	count_harness(r, EXPLORE_STEP_EVENTS);
	/* The handler of a level clears the status bits that interrupt. */
	for_each_in_set(pmu, flagged, pmu->features & PMU_LEVEL ? r->must_be_set : 0)
		if (r->of[flagged->index].interrupt)
			r->must_be_set &= ~counter_bit(flagged);
	switch (step->action) {
	case ACT_CONFIGURE:
		configure(r, counter, step);
		break;
	case ACT_WRITE:
		write(r, counter, counter_sign_extend(step->value, counter->writes[step->way].bits, counter->width));
		break;
	case ACT_OPEN:
	case ACT_SHUT:
		work_gates(r, step, step->action == ACT_OPEN);
		break;
	case ACT_RUN:
		count_workload(r, step);
		break;
	case ACT_GATED:
		work_gates(r, step, true);
		/* No pacer fits in this window. PMCR.E then shows the overflow only as it withdraws the interrupt. */
		r->unpaced = pmu->pacer && counter->gates[step->way].shared;
		count_workload(r, step);
		count_harness(r, 0);
		r->unpaced = false;
		work_gates(r, step, false);
		break;
	case ACT_HALT:
		count_harness(r, EXPLORE_UNKNOWN_EVENTS);
		break;
	case ACT_ACKNOWLEDGE:
		acknowledge(r, step->counters);
		break;
	case ACT_SET_STATUS:
		r->traits |= TRAIT_STATUS_SET;
		r->may_be_set |= step->counters;
		r->must_be_set |= step->counters;
		if (r->sequence->interrupts)
			foresee_interrupt(r);
		break;
	case ACT_UNMASK:
		r->unmasks++;
		/* An overflow that is not acknowledged may interrupt again: Netburst's does, and Haswell's. */
		if (r->may_be_set)
			foresee_interrupt(r);
		r->deliverable = quiet && !r->unsettled;
		break;
	case ACT_REWRITE:
		rewrite(r, step->reg->number);
		break;
	case ACT_READ_ABSENT:
		r->traits |= step->value >> 30 ? TRAIT_BAD_INDEX : 0;
		break;
	case ACT_READ:
		return allowed_count(r, counter, step->way);
	case ACT_READ_STATUS:
		return allowed_status(r);
	case ACT_COUNT_INTERRUPTS:
		return allowed_interrupts(r);
	default:
		break;
	}
	return (struct expectation){0};
}
