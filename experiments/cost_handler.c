/*
 * cost.handler: what each part of an overflow handler costs.
 *
 * 1. Sample instructions with a handler that scans the general counters, records an address, reloads, and times itself.
 * 2. Let its variants take turns, so that drift cancels in their differences: each read route, a scan of one counter or
 *    of all, and three ways to unmask LVTPC.
 * 3. Report each variant and the differences. Fail if a route misses the overflow more than half of the time, or if
 *    each unmask brings another interrupt.
 * 4. Report how much a loop slows down when it is sampled every 10,000, 100,000 and 1,000,000 cycles.
 *
 * The handler is modelled on oprofile's ppro_check_ctrs(). The variants and the published figures, in cycles, are from
 * the oprofile list's thread of 2004 on the Pentium M's LVTPC.
 */
#include "harness/bounds.h"
#include "harness/experiment.h"
#include "harness/patience.h"
#include "harness/pricing.h"
#include "harness/setup.h"
#include "kernel/guard.h"
#include "kernel/machine.h"
#include "kernel/time.h"
#include "lib/format.h"
#include "lib/memory.h"
#include "lib/stats.h"
#include "lib/text.h"

#define PERIOD 5000
#define VARIANTS_MAX (PMU_ROUTES_MAX + 4)
#define ROUNDS_LEAST 9
#define ROUNDS_MAX 512
#define SLOWDOWN_SAMPLES 5
#define CALIBRATION_PASSES 4000

static const struct {
	const char *pmu;
	unsigned family;
	const char *metric, *figure;
} published[] = {
	{"p6", 6, "unmask-always", "626 (Pentium II)"},
	{"p6", 6, "by-rdmsr", "575 (Pentium II)"},
	{"p6", 6, "by-rdpmc", "505 (Pentium II)"},
	{"p6", 6, "unmask-adds", "51 (Pentium II)"},
	{"p6", 6, "rdpmc-saves", "70 (Pentium II)"},
	{"p6", 6, "slowdown-100000", "18090 (Pentium II, without the time after the reload)"},
	{"p6-mobile", 6, "unmask-always", "686 (Pentium M)"},
	{"amd", 6, "by-rdmsr", "676 (Athlon)"},
	{"amd", 6, "by-rdpmc", "451 (Athlon)"},
	{"amd", 6, "rdpmc-saves", "225 (Athlon)"},
	{"netburst", 15, "unmask-always", "about 3600 to 3770 (Pentium 4, 8 counters)"},
};

enum unmasking {
	UNTIMED, /* The unmask comes after the timed part. */
	ALWAYS,
	BY_FLAG,
	BY_POINTER,
};

struct variant {
	char name[24];
	const struct pmu_route *route;
	enum unmasking unmasking;
	u32 numbers[PMU_COUNTERS_MAX]; /* the first is the counter in use */
	unsigned scanned;
	unsigned missed; /* overflows that its route did not show */
	s64 ticks[ROUNDS_MAX];
};

static struct table {
	struct pmu_counter *counter;
	u32 overflow_value;
	struct unmask_store store;
	s64 fence_ticks;
	bool must_unmask;
	void (*volatile unmask_if_needed)(void);
	volatile uintptr_t last_sample;
	struct variant variants[VARIANTS_MAX];
	unsigned variant_count, wanted;
	volatile unsigned taken;
	volatile unsigned causeless; /* in a row */
} table;

static inline __attribute__((always_inline)) void unmask(void)
{
	if (table.store.address)
		*table.store.address = table.store.value;
	else
		pmi_unmask();
}

static void unmask_nothing(void)
{
}

static void rearm(void)
{
	pmu_load(table.counter, PERIOD);
	pmu_acknowledge(counter_bit(table.counter));
}

/*
 * Netburst's fast RDPMC gives only 32 bits, so every variant compares only those. All variants share this one copy,
 * since a compiler would pad and spill each copy in its own way.
 */
static __attribute__((noinline)) bool scan(const struct variant *variant, const struct interrupted *at)
{
	u64 (*read)(u32) = variant->route->direct ? direct_read : register_read;
	bool found = false;

	for (unsigned i = 0; i < variant->scanned; i++) {
		if ((s32)((u32)read(variant->numbers[i]) - table.overflow_value) >= 0 && i == 0) {
			table.last_sample = at->address;
			rearm();
			found = true;
		}
	}
	return found;
}

/* An xAPIC's unmask is a store, and RDTSC does not wait for an earlier store, so we fence first. */
static inline __attribute__((always_inline)) s64 settled_ticks_since(u64 start)
{
	code_fence();
	return (s64)(ticks_now() - start);
}

/* Returns what that fence adds to the time of every body. */
static s64 fence_ticks(void)
{
	s64 ticks[9];

	for (unsigned i = 0; i < ARRAY_SIZE(ticks); i++)
		ticks[i] = settled_ticks_since(ticks_now());
	return stats_middle_mean(ticks, ARRAY_SIZE(ticks));
}

/* Each way to unmask has its own copy of the timed body, so that none pays for the choice among them. */
#define TIMED_BODY(name, unmasking)                                                                                    \
	static __attribute__((noinline)) s64 name(const struct variant *variant, const struct interrupted *at)         \
	{                                                                                                              \
		u64 entered = ticks_now();                                                                             \
		bool found = scan(variant, at);                                                                        \
                                                                                                                       \
		unmasking;                                                                                             \
		s64 ticks = settled_ticks_since(entered);                                                              \
                                                                                                                       \
		return found ? ticks : -1;                                                                             \
	}

TIMED_BODY(body_untimed, (void)0)
TIMED_BODY(body_always, unmask())
TIMED_BODY(body_by_flag, if (table.must_unmask) unmask())
TIMED_BODY(body_by_pointer, table.unmask_if_needed())

static bool handle(const struct interrupted *at)
{
	static s64 (*const bodies[])(const struct variant *,
				     const struct interrupted *) = {[UNTIMED] = body_untimed,
								    [ALWAYS] = body_always,
								    [BY_FLAG] = body_by_flag,
								    [BY_POINTER] = body_by_pointer};
	struct variant *variant = &table.variants[table.taken % table.variant_count];

	/* Leaving the interrupt masked ends a storm. */
	if (table.causeless == LISTENER_STORM)
		return false;
	s64 ticks = bodies[variant->unmasking](variant, at);
	bool had_cause = ticks >= 0;

	/* The first variant reads the register itself, so it shows an overflow that another route missed. */
	if (!had_cause && scan(table.variants, at)) {
		had_cause = true;
		variant->missed += table.taken < table.wanted;
	}
	/* A late interrupt may come between a reload and its acknowledgement, and a level stays up until that. */
	if (!had_cause && (pmu_here()->features & PMU_LEVEL))
		pmu_acknowledge(counter_bit(table.counter));
	if (had_cause && table.taken < table.wanted)
		variant->ticks[table.taken++ / table.variant_count] = ticks;
	table.causeless = had_cause ? 0 : table.causeless + 1;
	pmi_unmask();
	return had_cause;
}

static const struct pmu_route *route_named(const struct pmu_counter *counter, const char *name)
{
	for_each_route(route, counter->reads)
		if (text_equal(route->name, name))
			return route;
	return NULL;
}

/* Returns NULL if some counter lacks the route. */
static struct variant *add_variant(struct trial *t, const char *name, const struct pmu_route *route,
				   enum unmasking unmasking, counter_set others)
{
	struct variant *variant = &table.variants[table.variant_count];

	variant->route = route;
	variant->unmasking = unmasking;
	variant->numbers[0] = route->number;
	variant->scanned = 1;
	for_each_in_set(t->pmu, other, others) {
		if (!route_named(other, route->name))
			return NULL;
		variant->numbers[variant->scanned++] = route_named(other, route->name)->number;
	}
	format(variant->name, sizeof(variant->name), "%s%s", name ? name : "by-", name ? "" : route->name);
	table.variant_count++;
	return variant;
}

static void choose_variants(struct trial *t)
{
	counter_set others = pmu_counters_with(t->pmu, PMU_GENERAL) & ~counter_bit(table.counter);
	const struct pmu_route *plain = pmu_plain_route(table.counter);

	add_variant(t, NULL, plain, UNTIMED, others);
	for_each_route(route, table.counter->reads)
		if (route->direct && route != plain)
			add_variant(t, NULL, route, UNTIMED, others);
	add_variant(t, "in-use-only", plain, UNTIMED, 0);
	if (!pmi_has_mask)
		return;
	add_variant(t, "unmask-always", plain, ALWAYS, others);
	add_variant(t, "unmask-by-flag", plain, BY_FLAG, others);
	add_variant(t, "unmask-by-pointer", plain, BY_POINTER, others);
}

static void take_samples(struct trial *t)
{
	struct pmu_setting setting = pmu_setting_for(EVENT_INSTRUCTIONS);

	/* KVM reprograms its event when it completes a counted instruction, so we keep the handler's own out. */
	if (table.counter->features & PMU_FILTERS)
		setting.rings = RING_USER;
	setting.interrupt = true;
	pmi_attach(PMI_USUAL, handle);
	pmu_configure(table.counter, setting);
	for (unsigned tries = 0, skids = 4; table.taken < table.wanted;) {
		unsigned before = table.taken;

		trial_progress(t);
		rearm();
		table.causeless = 0;
		pmi_unmask();
		workload_run_counted(&workload_loop, passes_for(EVENT_INSTRUCTIONS, (u64)skids * SKID_ALLOWANCE),
				     counter_bit(table.counter), setting.rings == RING_USER);
		if (table.taken != before && table.causeless < LISTENER_STORM)
			tries = 0;
		else if (try_again(t, &tries))
			skids = MIN(2 * skids, OVERFLOW_WAITS);
		else
			break;
	}
	pmu_release(table.counter);
	rearm();
	pmi_detach();
}

static void report(struct trial *t, const char *name, const char *unit, s64 *samples, unsigned count)
{
	const char *figure = NULL;

	for (unsigned i = 0; i < ARRAY_SIZE(published); i++)
		if (text_equal(published[i].pmu, t->pmu->name) && published[i].family == machine.family &&
		    text_equal(published[i].metric, name))
			figure = published[i].figure;
	metric_report_with(t, name, unit, samples, count, (struct metric_notes){.published = figure});
}

/* Copies the variant's times, leaving out the rounds in which it saw no overflow. */
static unsigned valid_ticks(const struct variant *variant, s64 *ticks)
{
	unsigned count = 0;

	for (unsigned round = 0; round < table.taken / table.variant_count; round++)
		if (variant->ticks[round] >= 0)
			ticks[count++] = variant->ticks[round];
	return count;
}

/* Reports each round of `of` minus the usual time of `less`, or minus that of the fence if `less` is NULL. */
static void report_difference(struct trial *t, const char *name, const struct variant *of, const struct variant *less)
{
	static s64 samples[ROUNDS_MAX];
	unsigned count = less ? valid_ticks(less, samples) : 0;

	if (less && !count)
		return;
	s64 base = less ? stats_middle_mean(samples, count) : table.fence_ticks;

	count = valid_ticks(of, samples);
	for (unsigned i = 0; i < count; i++)
		samples[i] -= base;
	report(t, name, less ? "ticks-apart" : "ticks", samples, count);
}

static void report_table(struct trial *t)
{
	const struct variant *plain = table.variants, *end = plain + table.variant_count;
	char name[32];

	table.fence_ticks = fence_ticks();
	for (const struct variant *variant = plain; variant < end; variant++)
		report_difference(t, variant->name, variant, NULL);
	for (const struct variant *variant = plain; variant < end; variant++) {
		format(name, sizeof(name), "%s-saves", variant->route->name);
		if (variant->route != plain->route)
			report_difference(t, name, plain, variant);
		else if (variant->unmasking == ALWAYS)
			report_difference(t, "unmask-adds", variant, plain);
		/* A foreign NMI can arrive just before the overflow, so some misses are allowed, but not half. */
		trial_case(t, .access = variant->route->name);
		check_at_most(t, "overflows-missed", variant->missed, table.wanted / table.variant_count / 2);
	}
}

static s64 loop_ticks(unsigned long passes)
{
	u64 start = ticks_now();

	workload_run(&workload_straight, passes);
	return (s64)(ticks_now() - start);
}

static s64 ticks_while_sampled(struct sampler *sampler, unsigned long period, unsigned long passes)
{
	sampler_begin(sampler, table.counter, EVENT_CYCLES, period);
	/* The first period is halved, so that the run does not end just short of its last interrupt. */
	pmu_load(table.counter, period / 2);
	pmu_run(counter_bit(table.counter));
	s64 ticks = loop_ticks(passes);

	sampler_detach(sampler);
	return ticks;
}

/* Returns how many passes take so many cycles. No core makes a pass in fewer than two, whatever its counter says. */
static unsigned long passes_in(struct trial *t, u64 cycles)
{
	const struct job job = {&workload_straight, CALIBRATION_PASSES, .counters = counter_bit(table.counter)};

	configure_event(table.counter, EVENT_CYCLES, RING_ALL);
	s64 counted = measure_single(t, &job, CALIBRATION_RUNS);

	return (unsigned long)(cycles * job.passes / (u64)MAX(counted, 2 * CALIBRATION_PASSES));
}

/* Whether the interrupt takes so long that the workload stands still between one and the next. */
static bool period_is_too_short(unsigned long period, unsigned long passes)
{
	struct sampler sampler = {.limit = 4};

	ticks_while_sampled(&sampler, period, passes);
	return sampler.of[table.counter->index].overflows >= sampler.limit && guard_sees_no_progress(&sampler.first);
}

static void report_slowdown(struct trial *t, unsigned long period, unsigned long periods)
{
	static struct sampler sampler;
	unsigned long passes = passes_in(t, period * periods);
	s64 samples[SLOWDOWN_SAMPLES], alone = INT64_MAX;
	u64 interrupts = 0;
	char name[32];
	bool too_short = period_is_too_short(period, passes / periods);

	format(name, sizeof(name), "slowdown-%lu", period);
	for (unsigned i = 0; i < SLOWDOWN_SAMPLES && !too_short; i++) {
		s64 ticks = i < CALIBRATION_RUNS ? loop_ticks(passes) : alone;

		alone = MAX(MIN(alone, ticks), 1);
		trial_progress(t);
		/* The limit ends a run in which interrupts take nearly all of the time. */
		sampler = (struct sampler){.limit = 50 * periods};
		samples[i] = ticks_while_sampled(&sampler, period, passes);
		interrupts += sampler.interrupts;
		too_short = sampler.of[table.counter->index].overflows >= sampler.limit;
	}
	if (too_short) {
		trial_fact(t, name, "not measured: an interrupt takes about the whole period, or longer");
		return;
	}
	/* A counter that stands still would seem to cost nothing. */
	if (!interrupts)
		return;
	for (unsigned i = 0; i < SLOWDOWN_SAMPLES; i++)
		samples[i] = (samples[i] - alone) * 1000000 / alone;
	report(t, name, "ppm", samples, SLOWDOWN_SAMPLES);
}

static void handler_costs(struct trial *t)
{
	memset(&table, 0, sizeof(table));
	table.counter = trial_counter(t, EVENT_INSTRUCTIONS, PMU_GENERAL | PMU_SAMPLES);
	if (!table.counter)
		return;
	table.overflow_value = (u32)pmu_load_value(table.counter, 0);
	table.store = pmi_unmask_store();
	table.must_unmask = t->pmu->features & PMU_MASKS_ON_PMI;
	table.unmask_if_needed = table.must_unmask ? unmask : unmask_nothing;
	choose_variants(t);
	/* A round takes an interrupt for each variant, so there are half as many rounds as other costs have samples. */
	table.wanted =
		MIN(MAX(metric_samples() / 2, MIN(metric_samples(), ROUNDS_LEAST)), ROUNDS_MAX) * table.variant_count;
	take_samples(t);
	check_explain(
		t, "no-storm",
		"The interrupt comes again at each unmask, though its overflow was acknowledged. perf record locks "
		"the CPU up.");
	if (!check_at_most(t, "no-storm", table.causeless, LISTENER_STORM - 1) ||
	    !check_equal(t, "interrupts", table.taken, table.wanted))
		return;
	report_table(t);
	table.counter = first_able(t->pmu, EVENT_CYCLES, PMU_SAMPLES);
	if (!table.counter)
		return;
	pricing_report_clock(t);
	report_slowdown(t, 10000, 16);
	report_slowdown(t, 100000, 8);
	report_slowdown(t, 1000000, 2);
}

EXPERIMENT("cost.handler", handler_costs, "The 2004 table: what each part of an overflow handler costs",
	   .needs = PMU_SAMPLES, .bears = BEARS_SAMPLING,
	   .meaning = "A handler that reads the counters this way misses overflows, so sampling stalls.");
