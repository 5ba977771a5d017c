/* Strings steps together into random sequences, which lean towards counters that overflow. */
#include "harness/explore/choices.h"
#include "lib/allowances.h"
#include "lib/random.h"
#include "pmu/counter.h"
#include "pmu/counter_math.h"
#include "pmu/driver.h"

static void add(struct generator *g, struct sequence_step step)
{
	step.by_alias = one_in(g, 4);
	if (g->sequence->count < SEQUENCE_STEPS_MAX)
		g->sequence->steps[g->sequence->count++] = step;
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
