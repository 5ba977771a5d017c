#include "harness/explore/choices.h"

#include "harness/crowding.h"
#include "harness/patience.h"
#include "harness/setup.h"
#include "lib/random.h"
#include "pmu/counter.h"
#include "pmu/driver.h"

unsigned below(struct generator *g, u64 limit)
{
	return (unsigned)(random_next(&g->random) % MAX(limit, 1));
}

bool one_in(struct generator *g, unsigned chances)
{
	return below(g, chances) == 0;
}

u64 any_bit(struct generator *g, u64 bits)
{
	for (unsigned skipped = bits ? below(g, (unsigned)__builtin_popcountll(bits)) : 0; skipped; skipped--)
		bits &= bits - 1;
	return bits & -bits;
}

struct pmu_counter *any_counter(struct generator *g, counter_set set)
{
	return pmu_first(g->pmu, (counter_set)any_bit(g, set));
}

/* Returns a bit for each event whose least count we know: the exact ones, and one that any work keeps raising. */
static unsigned events_of(const struct pmu *pmu, const struct pmu_counter *counter)
{
	enum event_id steady;
	unsigned events = steady_event(counter, &steady) && steady != EVENT_WATCHDOG ? 1U << steady : 0;

	for (enum event_id id = 0; id < EVENT_KINDS; id++)
		if ((pmu->events[id].exact || id == EVENT_CYCLES) && pmu_can_count(counter, id) &&
		    !pmu->events[id].doubt)
			events |= 1U << id;
	return events;
}

counter_set sequence_counters(const struct pmu *pmu)
{
	counter_set able = 0;

	for_each_in_set(pmu, counter, pmu_counters_with(pmu, PMU_WRITABLE | PMU_FREEZABLE))
		able |= counter->gates[0].name && events_of(pmu, counter) ? counter_bit(counter) : 0;
	return able;
}

unsigned any_rings(struct generator *g)
{
	static const u8 rings[] = {RING_ALL, RING_ALL, RING_USER, RING_USER, RING_KERNEL};

	return g->pmu->features & PMU_FILTERS ? rings[below(g, sizeof(rings))] : RING_ALL;
}

enum event_id any_event(struct generator *g, const struct pmu_counter *counter)
{
	unsigned events = events_of(g->pmu, counter), exact = events & ~(1U << EVENT_CYCLES);

	return (enum event_id)__builtin_ctzll(any_bit(g, exact && !one_in(g, 3) ? exact : events));
}

u64 any_period(struct generator *g)
{
	const u64 periods[] = {2, 3, 16, 200, 2000, g->sequence->skid / 2, g->sequence->skid, g->sequence->skid};

	return random_between(&g->random, 1, periods[below(g, ARRAY_SIZE(periods))]);
}

struct sequence_step any_gate(struct generator *g, const struct pmu_counter *counter, enum action action)
{
	u8 shut = g->shut[counter->index];
	struct sequence_step step = {.action = action,
				     counter_bit(counter),
				     shut && action != ACT_SHUT ? (unsigned)__builtin_ctzll(any_bit(g, shut))
								: any_way(g, counter->gates)};

	for_each_in_set(g->pmu, other, ALL_COUNTERS)
		if (!one_in(g, 3) && (g->sequence->counters & counter_bit(other)) && other->gates[step.way].name &&
		    other->gates[step.way].number == counter->gates[step.way].number)
			step.counters |= counter_bit(other);
	for_each_in_set(g->pmu, other, step.counters)
		g->shut[other->index] = (u8)(action == ACT_OPEN ? g->shut[other->index] & ~BIT(step.way)
								: g->shut[other->index] | BIT(step.way));
	return step;
}

static const struct workload *any_workload(struct generator *g)
{
	const struct workload *chosen = one_in(g, 2) ? &workload_straight : &workload_branchy;
	unsigned seen = 0;

	if (one_in(g, 3))
		return one_in(g, 2) ? chosen : &workload_loop;
	for_each_registered(workloads, workload)
		if (workload->kind == WORKLOAD_TRAPPED && workload_ready(workload) && one_in(g, ++seen))
			chosen = workload;
	return chosen;
}

struct sequence_step any_run(struct generator *g, const struct pmu_counter *counter, u64 events)
{
	const struct sequence_step *setting = &g->settings[counter->index];
	struct sequence_step step = {
		.action = ACT_RUN, .workload = &workload_loop, .value = passes_for(setting->event, events)};

	if (!events) {
		step.workload = any_workload(g);
		step.value = 1 + below(g, step.workload->special ? 6 : BIT(below(g, 10)));
	} else if (events > g->sequence->skid) {
		unsigned long passes;

		step.workload = workload_for(setting->event, events, &passes);
		step.value = passes;
	}
	step.user = user_may_run(g->pmu, step.workload) &&
		    (setting->rings == RING_ALL ? one_in(g, 4) : (setting->rings == RING_USER) != one_in(g, 8));
	return step;
}

const struct pmu_register *any_control(struct generator *g, const struct pmu_counter *counter)
{
	return pmu_register_at(g->pmu, counter->gates[any_way(g, counter->gates)].number);
}

counter_set with_others(struct generator *g, const struct pmu_counter *counter)
{
	return counter_bit(counter) | (g->sequence->counters & (counter_set)random_next(&g->random));
}

void choose_counters(struct trial *t, struct generator *g, unsigned number)
{
	struct sequence *sequence = g->sequence;
	counter_set able = sequence_counters(g->pmu), fixed = pmu_counters_with(g->pmu, PMU_FIXED), turn = able;

	for (unsigned skipped = number % set_size(able); skipped; skipped--)
		turn &= turn - 1;
	sequence->counters = turn & -turn;
	sequence->shares_controls = g->pmu->driver->shared_selector || pmu_first(g->pmu, able)->gates[0].shared;
	for (unsigned more = below(g, SEQUENCE_COUNTERS_MAX); more; more--) {
		/* Before POWER8, PMC5 and PMC6 only start together. */
		bool no_fixed = sequence->shares_controls && (sequence->counters & fixed);

		sequence->counters |= (counter_set)any_bit(g, able & ~(no_fixed ? fixed : 0));
	}
	sequence->counters = uncrowded(t, sequence->counters, number);
}
