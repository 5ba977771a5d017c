/*
 * Software can make an exact 64-bit counter of a narrow one (pmu/counter64.h). virtual.extend carries it by the
 * overflow interrupt, and virtual.poll by a timer. On each counter of instructions:
 *
 * 1. Set the 64-bit value half a workload short of 2^64.
 * 2. Run the workload, with the hardware counter made to wrap many times.
 * 3. Expect an exact total, and one notification, for the 64-bit overflow alone.
 * 4. On one counter, repeat this without asking to be notified, and expect no notification.
 *
 * The scheme is the one that the perfmon2 list proposed in 2007 for POWER6's PMC5 and PMC6, which cannot interrupt.
 * Linux's x86_perf_event_update() extends its counters in the same way.
 */
#include "pmu/counter64.h"

#include "harness/bounds.h"
#include "harness/disagreement.h"
#include "harness/experiment.h"
#include "harness/patience.h"
#include "harness/setup.h"
#include "harness/totals.h"
#include "harness/workload.h"
#include "pmu/counter_math.h"

#define WRAPS 16
/* A late interrupt or timer makes for fewer wraps, though it loses no event. */
#define WRAPS_LEAST 6
/* The span between two wraps must outlast a skid and a handler. */
#define FIRST_SPAN 8192

struct run {
	struct pmu_counter *hardware;
	struct counter64_options options;
	unsigned slowness;

	struct total total;
	s64 most; /* for a counter that sees the harness too: the total lies between total.expected and this */
	u32 wraps, notifications;
	bool early, by_interrupt;
	bool fell_short; /* so many events were lost that the 64-bit value did not overflow */
};

static struct counter64_set set;

static void on_overflow(struct counter64_set *from, struct counter64 *counter, const struct interrupted *at)
{
	struct run *run = from->context;

	(void)at;
	run->early |= (s64)counter64_read(counter) < 0;
	run->by_interrupt = from->interrupts > 0;
}

static struct counter64 *begin(struct run *run)
{
	run->early = false;
	run->most = 0;
	set = (struct counter64_set){.on_overflow = on_overflow, .context = run};
	counter64_attach(&set);
	return counter64_add(&set, run->hardware, total_setting(run->hardware), run->options);
}

static void end(struct run *run, const struct counter64 *counter)
{
	await_stragglers();
	counter64_detach(&set);
	run->wraps = counter->wraps;
	run->notifications = counter->notifications;
	run->total.interrupts = set.interrupts + set.polls;
}

static bool start_polling(struct trial *t, u64 period)
{
	if (counter64_start_polling(period))
		return true;
	counter64_detach(&set);
	trial_skip(t, "this machine has no timer to poll from");
	return false;
}

/* The counter is reloaded near its overflow again and again, and counts user code only. */
static bool run_reloaded(struct trial *t, struct run *run)
{
	struct pmu_setting setting = total_setting(run->hardware);
	struct pmu_counter *companion = total_companion(t, run->hardware, setting);

	pmu_configure(run->hardware, setting);
	pmu_write(run->hardware, 0);
	s64 overhead = measure_overhead(t, run->hardware, true);

	run->options.bits = 0;
	run->options.span = run->options.polled ? FIRST_SPAN / 8 : FIRST_SPAN * run->slowness;
	struct counter64 *counter = begin(run);
	u64 period = run->options.polled ? total_timer_period(counter64_poll) * run->slowness : 0;
	unsigned long passes = period ? total_passes_in(WRAPS * period) : (unsigned long)run->options.span * WRAPS / 2;
	u64 start = -(u64)passes;

	counter64_write(counter, start);
	if (period && !start_polling(t, period))
		return false;
	workload_run_counted(&workload_loop, passes,
			     counter_bit(run->hardware) | (companion ? counter_bit(companion) : 0), true);
	run->total.counted = (s64)(counter64_read(counter) - start);
	run->total.expected = workload_events(&workload_loop, EVENT_INSTRUCTIONS, passes) + overhead;
	run->fell_short = run->total.counted < (s64)passes;
	run->total.by_companion = companion ? (s64)pmu_read(companion) : 0;
	end(run, counter);
	if (companion)
		pmu_release(companion);
	return true;
}

/*
 * A counter that cannot be written, or that counts the handlers too, is made narrow by a mask instead. Its own full
 * readings bracket the total, far more closely than one wrap.
 */
static bool run_narrowed(struct trial *t, struct run *run)
{
	const struct pmu_counter *hardware = run->hardware;

	run->options.bits = hardware->width;
	begin(run);
	u64 period = total_timer_period(counter64_poll);
	/* Each wrap must last for at least four polls. */
	u64 range =
		4 * run->slowness * (u64)workload_events(&workload_loop, EVENT_INSTRUCTIONS, total_passes_in(period));

	for (run->options.bits = 1; BIT(run->options.bits) < range;)
		run->options.bits++;
	unsigned long passes = (unsigned long)BIT(run->options.bits) * (WRAPS_LEAST + 1) / 2;
	u64 start = -(u64)passes, outer, inner;

	if (hardware->features & PMU_WRITABLE)
		pmu_load(hardware, passes / 2);
	struct counter64 *counter = counter64_add(&set, run->hardware, total_setting(hardware), run->options);

	pmu_run(counter_bit(hardware));
	outer = pmu_read(hardware);
	counter64_write(counter, start);
	inner = pmu_read(hardware);
	if (!start_polling(t, period))
		return false;
	workload_run_counted(&workload_loop, passes, 0, true);
	timer_stop();
	run->total.expected = (s64)counter_delta(inner, pmu_read(hardware), hardware->width);
	run->total.counted = (s64)(counter64_read(counter) - start);
	run->most = (s64)counter_delta(outer, pmu_read(hardware), hardware->width);
	/* A counter that missed the workload would fit its own bracket, so the workload sets a floor. */
	run->total.expected = MAX(run->total.expected, workload_events(&workload_loop, EVENT_INSTRUCTIONS, passes));
	end(run, counter);
	return true;
}

static bool is_notified_rightly(const struct run *run)
{
	return run->notifications == run->options.notify && !run->early;
}

static bool went_well(const struct run *run)
{
	bool exact = run->most ? run->total.counted >= run->total.expected && run->total.counted <= run->most
			       : total_is_exact(&run->total);

	return exact && run->wraps >= WRAPS_LEAST && is_notified_rightly(run);
}

static bool is_lost_by_writes(struct trial *t, struct run run)
{
	run.slowness = 1;
	run.options.after_load = total_rewrite_enables;
	return total_may_be_lost_by_writes(&run.total) && run_reloaded(t, &run) && total_is_exact(&run.total);
}

static bool run_and_check(struct trial *t, struct run *run)
{
	unsigned reloadable = PMU_WRITABLE | PMU_FILTERS | PMU_FREEZABLE;
	bool narrowed = (run->hardware->features & reloadable) != reloadable;

	run->slowness = 1;
	for (unsigned attempt = 1;; attempt++, run->slowness *= COUNTER64_SLOWDOWN) {
		trial_progress(t);
		if (!(narrowed ? run_narrowed(t, run) : run_reloaded(t, run)))
			return false;
		if (went_well(run) || attempt == COUNTER64_TRIES)
			break;
		disagreement_retry(t, attempt);
	}
	if (!narrowed && is_lost_by_writes(t, *run))
		trial_case(t, .counter = run->hardware, .workload = LOST_BY_WRITES);
	if (narrowed)
		check_between(t, "total", run->total.counted, run->total.expected, MAX(run->most, run->total.expected));
	else
		check_total(t, &run->total);
	check_at_least(t, "wraps", run->wraps, WRAPS_LEAST);
	if (!run->fell_short || run->notifications)
		trial_case(t, .counter = run->hardware);
	if (run->options.notify)
		check_that(t, "notified", is_notified_rightly(run), "once", "%u time(s)%s", run->notifications,
			   run->early ? ", before the overflow" : "");
	else if (run->notifications) /* No PMU can cause this: counter64 alone decides whom it tells. */
		trial_error(t, "a 64-bit counter notified an owner that had not asked");
	return went_well(run);
}

/* The slower tries take long, so this stops at the first counter that goes wrong. */
static void on_each_counter(struct trial *t, unsigned features, struct run *run)
{
	counter_set able = counters_able(t->pmu, EVENT_INSTRUCTIONS, features);

	if (!trial_counter(t, EVENT_INSTRUCTIONS, features))
		return;
	run->options.notify = true;
	for (run->hardware = NULL; (run->hardware = trial_next_counter(t, run->hardware, able)) != NULL;)
		if (!run_and_check(t, run))
			return;
	run->hardware = trial_next_counter(t, NULL, able);
	run->options.notify = false;
	run_and_check(t, run);
}

static void extend(struct trial *t)
{
	on_each_counter(t, PMU_SAMPLES | PMU_FILTERS, &(struct run){0});
}

static void poll(struct trial *t)
{
	struct run run = {.options.polled = true};

	on_each_counter(t, PMU_COUNTS, &run);
	if (run.notifications || run.wraps)
		trial_fact(t, "posted",
			   run.by_interrupt ? "as the PMU's interrupt" : "by a call: there is no interrupt to post");
}

EXPERIMENT("virtual.extend", extend, "A 64-bit counter, extended by the overflow interrupt, is exact across wraps",
	   .needs = PMU_SAMPLES | PMU_FILTERS, .bears = BEARS_COUNTING,
	   .meaning = "Counts that outlast the hardware counter, as perf stat's do, come out wrong.");
EXPERIMENT(
	"virtual.poll", poll, "A 64-bit counter, polled by a timer, is exact across wraps and still notifies",
	.needs = PMU_COUNTS, .bears = BEARS_COUNTING,
	.meaning = "A counter that wraps without an interrupt gains or loses events, so long counts come out wrong.");
