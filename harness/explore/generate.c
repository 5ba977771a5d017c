/* Makes random sequences from the driver's facts. They lean towards edges, and towards counters that overflow. */
#include "harness/explore/sequence.h"

#include "harness/crowding.h"
#include "harness/patience.h"
#include "lib/random.h"
#include "pmu/counter.h"
#include "pmu/counter_math.h"
#include "pmu/driver.h"

struct generator {
	struct sequence *sequence;
	struct pmu *pmu;
	u64 random;
	unsigned shared_rings;
	struct sequence_step settings[PMU_COUNTERS_MAX]; /* each counter's latest ACT_CONFIGURE */
	counter_set configured;
	u8 shut[PMU_COUNTERS_MAX]; /* a bit for each gate */
};

static unsigned below(struct generator *g, u64 limit)
{
	return (unsigned)(random_next(&g->random) % MAX(limit, 1));
}

static bool one_in(struct generator *g, unsigned chances)
{
	return below(g, chances) == 0;
}

/* Returns one of the set's bits, or 0 if it has none. */
static u64 any_bit(struct generator *g, u64 bits)
{
	for (unsigned skipped = bits ? below(g, (unsigned)__builtin_popcountll(bits)) : 0; skipped; skipped--)
		bits &= bits - 1;
	return bits & -bits;
}

static struct pmu_counter *any_counter(struct generator *g, counter_set set)
{
	return pmu_first(g->pmu, (counter_set)any_bit(g, set));
}

/* Routes and gates both begin with their name, and a list of either ends with NULL. */
#define any_way(g, list)                                                                                               \
	({                                                                                                             \
		unsigned ways = 0;                                                                                     \
		while ((list)[ways].name)                                                                              \
			ways++;                                                                                        \
		below(g, ways);                                                                                        \
	})

static void add(struct generator *g, struct sequence_step step)
{
	step.by_alias = one_in(g, 4);
	if (g->sequence->count < SEQUENCE_STEPS_MAX)
		g->sequence->steps[g->sequence->count++] = step;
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

static unsigned any_rings(struct generator *g)
{
	static const u8 rings[] = {RING_ALL, RING_ALL, RING_USER, RING_USER, RING_KERNEL};

	return g->pmu->features & PMU_FILTERS ? rings[below(g, sizeof(rings))] : RING_ALL;
}

static enum event_id any_event(struct generator *g, const struct pmu_counter *counter)
{
	unsigned events = events_of(g->pmu, counter), exact = events & ~(1U << EVENT_CYCLES);

	return (enum event_id)__builtin_ctzll(any_bit(g, exact && !one_in(g, 3) ? exact : events));
}

static void add_setting(struct generator *g, struct pmu_counter *counter, struct sequence_step step)
{
	step.action = ACT_CONFIGURE;
	step.counters = counter_bit(counter);
	/* A shared selector holds one event, so there a counter keeps the first that fits beside the others. */
	if (g->pmu->driver->shared_selector &&
	    ((g->configured & step.counters) || !pmu_fits_beside(counter, &g->pmu->events[step.event], g->configured)))
		return;
	counter->setting.event = g->pmu->events[step.event];
	g->settings[counter->index] = step;
	g->configured |= step.counters;
	add(g, step);
}

/* Gives the counter its first setting, or changes one part of it. */
static void add_configure(struct generator *g, struct pmu_counter *counter)
{
	const struct sequence *sequence = g->sequence;
	struct sequence_step step = g->settings[counter->index];
	bool first = !step.rings;
	unsigned part = sequence->shares_controls ? 0 : below(g, 3);

	if (first || part == 0)
		step.event = any_event(g, counter);
	if (first || part == 1)
		step.rings = sequence->shares_controls ? g->shared_rings : any_rings(g);
	if (first || part == 2)
		step.interrupt =
			sequence->interrupts && (first ? sequence->shares_controls || !one_in(g, 3) : !step.interrupt);
	add_setting(g, counter, step);
}

static u64 any_period(struct generator *g)
{
	const u64 periods[] = {2, 3, 16, 200, 2000, g->sequence->skid / 2, g->sequence->skid, g->sequence->skid};

	return random_between(&g->random, 1, periods[below(g, ARRAY_SIZE(periods))]);
}

/* Returns the bits that a write by this route may set without a fault. */
static u64 bits_taken(const struct pmu_counter *counter, unsigned way)
{
	return low_bits(counter->drops_excess && !counter->writes[way].excess_faults ? 64 : counter->width);
}

static void add_value(struct generator *g, const struct pmu_counter *counter, u64 value)
{
	unsigned way = any_way(g, counter->writes);
	u64 step = MAX(g->pmu->period_step, 1);
	u64 period =
		(u64)-pmu_past_overflow(counter, counter_sign_extend(value, counter->writes[way].bits, counter->width));

	/* Linux keeps to a period of 2 everywhere, but only a longer least period rests on an erratum. */
	if (g->pmu->least_period > 2 && period && period < pmu_longest_period(counter))
		value = pmu_load_value(counter, MAX(period / step * step, g->pmu->least_period));
	add(g, (struct sequence_step){
		       .action = ACT_WRITE, counter_bit(counter), way, .value = value & bits_taken(counter, way)});
}

/* Writes a value that is short of an overflow, or at or round a carry, or a pattern. */
static void add_write(struct generator *g, struct pmu_counter *counter)
{
	const unsigned carries[] = {31, 32, counter->width - 1, counter->width};
	const u64 top = low_bits(carries[below(g, ARRAY_SIZE(carries))]), period = any_period(g);
	const u64 values[] = {0, top + below(g, 3), top - period, random_next(&g->random)};
	unsigned choice = below(g, 2 * ARRAY_SIZE(values));

	add_value(g, counter, choice < ARRAY_SIZE(values) ? values[choice] : pmu_load_value(counter, period));
}

/* Chooses a gate of this counter, and may add the counters that have one like it in the same register. */
static struct sequence_step any_gate(struct generator *g, const struct pmu_counter *counter, enum action action)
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

/* Makes at least so many of the counter's event, and of an exact one few more. For 0, it is any short workload. */
static struct sequence_step any_run(struct generator *g, const struct pmu_counter *counter, u64 events)
{
	const struct sequence_step *setting = &g->settings[counter->index];
	struct sequence_step step = {
		.action = ACT_RUN, .workload = &workload_loop, .value = passes_for(setting->event, events)};

	if (!events) {
		step.workload = any_workload(g);
		step.value = 1 + below(g, step.workload->special ? 6 : BIT(below(g, 10)));
	} else if (setting->event == EVENT_INSTRUCTIONS && events > g->sequence->skid) {
		step.workload = &workload_straight;
		step.value = events / workload_straight.instructions + 1;
	}
	step.user = user_may_run(g->pmu, step.workload) &&
		    (setting->rings == RING_ALL ? one_in(g, 4) : (setting->rings == RING_USER) != one_in(g, 8));
	return step;
}

static void add_run(struct generator *g, const struct pmu_counter *counter, u64 events)
{
	struct sequence_step step = any_run(g, counter, events);

	if (g->shut[counter->index] ? !one_in(g, 8) : one_in(g, 6)) {
		struct sequence_step gate = any_gate(g, counter, ACT_GATED);

		step.action = ACT_GATED;
		step.counters = gate.counters;
		step.way = gate.way;
	}
	add(g, step);
}

/* Returns a register that holds a setting or a gate of the counter. */
static const struct pmu_register *any_control(struct generator *g, const struct pmu_counter *counter)
{
	return pmu_register_at(g->pmu, counter->gates[any_way(g, counter->gates)].number);
}

static void add_short_run(struct generator *g, struct pmu_counter *counter)
{
	add_run(g, counter, 0);
}

/* This takes the counter well past most of the overflows that a write has put near. */
static void add_long_run(struct generator *g, struct pmu_counter *counter)
{
	add_run(g, counter, 3 * g->sequence->skid / 2);
}

static void add_read(struct generator *g, struct pmu_counter *counter)
{
	add(g, (struct sequence_step){.action = ACT_READ, counter_bit(counter), any_way(g, counter->reads)});
}

static void add_overflow_readings(struct generator *g)
{
	if (g->pmu->global_status)
		add(g, (struct sequence_step){.action = ACT_READ_STATUS});
	if (g->pmu->features & PMU_INTERRUPTS)
		add(g, (struct sequence_step){.action = ACT_COUNT_INTERRUPTS});
}

static void add_gate(struct generator *g, struct pmu_counter *counter)
{
	bool opens = g->shut[counter->index] && !one_in(g, 6);

	add(g, any_gate(g, counter, opens ? ACT_OPEN : ACT_SHUT));
	if (opens || one_in(g, 2))
		return;
	/* A counter that is written now must keep that very value. */
	add_write(g, counter);
	add(g, any_run(g, counter, 0));
	add_read(g, counter);
}

static void add_brief_count(struct generator *g, struct pmu_counter *counter)
{
	add_write(g, counter);
	add_short_run(g, counter);
	add_read(g, counter);
	add_overflow_readings(g);
}

/* Returns this counter, and any of the others. */
static counter_set with_others(struct generator *g, const struct pmu_counter *counter)
{
	return counter_bit(counter) | (g->sequence->counters & (counter_set)random_next(&g->random));
}

/* Does what a handler does for the counter, but may leave out any part. */
static void add_service(struct generator *g, struct pmu_counter *counter)
{
	if (!one_in(g, 3))
		add_write(g, counter);
	if (g->pmu->driver->acknowledge && !one_in(g, 6))
		add(g, (struct sequence_step){.action = ACT_ACKNOWLEDGE,
					      one_in(g, 2) ? g->sequence->counters : with_others(g, counter)});
	if (g->sequence->interrupts && pmi_has_mask && !one_in(g, 6))
		add(g, (struct sequence_step){.action = ACT_UNMASK});
}

static void add_overflow(struct generator *g, struct pmu_counter *counter)
{
	u64 period = any_period(g), just_short = EXPLORE_WINDOW_EVENTS + 8 + period / (EVENTS_BETWEEN_DISTURBANCES / 2);

	add_value(g, counter, pmu_load_value(counter, period));
	if (period > just_short && one_in(g, 3)) {
		add_run(g, counter, period - just_short);
		add_overflow_readings(g);
	}
	/* A hypervisor may give up the counters of a guest that idles for some milliseconds. */
	if (one_in(g, 20))
		add(g, (struct sequence_step){.action = ACT_HALT, .value = 12000});
	add_run(g, counter, period + g->sequence->skid + EXPLORE_COARSE_EVENTS);
	add_overflow_readings(g);
	if (!one_in(g, 4))
		add_service(g, counter);
}

static void add_change(struct generator *g, struct pmu_counter *counter)
{
	add_configure(g, counter);
	if (one_in(g, 2))
		add_overflow(g, counter);
}

static void add_halt(struct generator *g, struct pmu_counter *counter)
{
	add(g, (struct sequence_step){.action = ACT_HALT, .value = 50});
	add_read(g, counter);
}

static void add_set_status(struct generator *g, struct pmu_counter *counter)
{
	if (!g->pmu->global_status_set)
		return;
	add(g, (struct sequence_step){.action = ACT_SET_STATUS,
				      one_in(g, 2) ? g->sequence->counters : counter_bit(counter)});
	add(g,
	    (struct sequence_step){.action = ACT_ACKNOWLEDGE, with_others(g, any_counter(g, g->sequence->counters))});
}

static void add_control_access(struct generator *g, struct pmu_counter *counter)
{
	add(g, (struct sequence_step){.action = one_in(g, 2) ? ACT_REWRITE : ACT_READ_REGISTER,
				      .reg = any_control(g, counter)});
}

static void add_scribble(struct generator *g, struct pmu_counter *counter)
{
	const struct pmu_counter *bystander =
		any_counter(g, pmu_counters_with(g->pmu, PMU_GENERAL) & ~g->sequence->counters);
	const struct pmu_register *reg = bystander ? pmu_register_at(g->pmu, bystander->selector) : NULL;

	if (!reg || g->sequence->shares_controls || counter->selector == reg->number)
		return;
	u64 bits = (reg->inert | reg->optional) & ~reg->doubtful & random_next(&g->random);

	add(g, (struct sequence_step){.action = ACT_SCRIBBLE, .value = reg->idle | bits, .reg = reg});
}

static void add_refused_write(struct generator *g, struct pmu_counter *counter)
{
	const struct pmu_register *clear = pmu_register_at(g->pmu, g->pmu->global_status_clear);
	const struct pmu_register *reg = clear && one_in(g, 3) ? clear : any_control(g, counter);
	u64 bit = any_bit(g, reg->unconfirmed || reg->lenient ? 0 : reg->reserved & ~reg->doubtful);
	unsigned way = any_way(g, counter->writes);

	if (counter->writes[way].excess_faults && counter->width < 64 && one_in(g, 2))
		add(g, (struct sequence_step){.action = ACT_WRITE_EXCESS,
					      counter_bit(counter),
					      way,
					      .value = any_bit(g, ~low_bits(counter->width)) | 1});
	else if (bit)
		add(g, (struct sequence_step){.action = ACT_SET_RESERVED,
					      .value = bit | any_bit(g, reg->inert & ~reg->doubtful),
					      .reg = reg});
	if (reg != clear)
		add(g, (struct sequence_step){.action = ACT_READ_REGISTER, .reg = reg});
}

static void add_refused_read(struct generator *g, struct pmu_counter *counter)
{
	u32 bits = g->pmu->bad_index_bits & (one_in(g, 2) ? ~0U << 30 : ~0U);

	if (bits && counter->reads[0].direct)
		add(g, (struct sequence_step){.action = ACT_READ_ABSENT,
					      .value = counter->reads[0].number | any_bit(g, bits)});
}

static void add_any(struct generator *g, struct pmu_counter *counter)
{
	static const struct {
		unsigned weight;
		void (*add)(struct generator *g, struct pmu_counter *counter);
	} choices[] = {
		{3, add_change},    {5, add_brief_count},   {2, add_write},	   {5, add_gate},
		{2, add_short_run}, {2, add_long_run},	    {4, add_overflow},	   {2, add_read},
		{1, add_service},   {1, add_halt},	    {1, add_set_status},   {1, add_control_access},
		{2, add_scribble},  {2, add_refused_write}, {1, add_refused_read},
	};
	unsigned chosen = 0, total = 0;

	for (unsigned i = 0; i < ARRAY_SIZE(choices); i++) {
		total += choices[i].weight;
		chosen = below(g, total) < choices[i].weight ? i : chosen;
	}
	choices[chosen].add(g, counter);
}

/* A twin has the setting and the value of the counter before it, so that the two overflow together. */
static bool add_twin(struct generator *g, struct pmu_counter *counter)
{
	struct sequence_step write = g->sequence->steps[g->sequence->count - 1];
	const struct pmu_counter *first = step_counter(g->sequence, &write);
	const struct sequence_step *setting = &g->settings[first->index];

	if (write.action != ACT_WRITE || !setting->rings || first->width != counter->width ||
	    !pmu_can_count(counter, setting->event) || !counter->writes[write.way].name)
		return false;
	add_setting(g, counter, *setting);
	write.counters = counter_bit(counter);
	write.value &= bits_taken(counter, write.way);
	add(g, write);
	return true;
}

static void choose_counters(struct trial *t, struct generator *g, unsigned number)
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

void sequence_generate(struct trial *t, struct sequence *sequence, u64 seed, unsigned number, unsigned length)
{
	struct generator g = {.sequence = sequence,
			      .pmu = sequence->pmu,
			      .random = random_next(&seed) + ((u64)length << 32) + number};

	g.random = random_next(&g.random);
	choose_counters(t, &g, number);
	sequence->count = 0;
	sequence->interrupts = !(sequence->counters & ~pmu_counters_with(g.pmu, PMU_INTERRUPTS)) && !one_in(&g, 5);
	sequence->delivery = one_in(&g, 2) || pmi_obstacle(PMI_VECTOR) ? PMI_USUAL : PMI_VECTOR;
	g.shared_rings = any_rings(&g);
	for_each_in_set(g.pmu, counter, sequence->counters) {
		g.shut[counter->index] = 1;
		if (sequence->count && one_in(&g, 3) && add_twin(&g, counter))
			continue;
		add_configure(&g, counter);
		if (!one_in(&g, 5))
			add_write(&g, counter);
	}
	if (!one_in(&g, 3))
		add(&g, any_gate(&g, any_counter(&g, sequence->counters), ACT_OPEN));
	for (length += sequence->count; sequence->count < MIN(length, SEQUENCE_STEPS_MAX);)
		add_any(&g, any_counter(&g, sequence->counters));
	add_long_run(&g, any_counter(&g, sequence->counters));
	add_overflow_readings(&g);
	for_each_in_set(g.pmu, counter, sequence->counters) {
		add_read(&g, counter);
		counter->setting = (struct pmu_setting){0};
	}
}
