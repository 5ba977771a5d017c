/*
 * Every advertised event works on every counter that may take it, alone and beside others.
 *
 * count.events takes each inexact event. Such events depend on the microarchitecture, so it only warns.
 * 1. On each counter, count a plain loop and then a workload that provokes the event. Expect over twice as many.
 * 2. On one counter, expect the event to keep to each ring, and its overflow to interrupt.
 * 3. On Intel and AMD, reread ever more memory until it fits the last cache alone. Expect references that do not miss.
 *
 * count.together:
 * 1. Check that no counter which works alone stands still when all run. A host's NMI watchdog causes that in a guest.
 * 2. Give all counters one event, and then different events in rotation, and run them at once.
 * 3. Expect the exact events to be exact, and the others to advance.
 *
 * Sources: Intel SDM vol. 3 (2016), 18.2.1.2; check_gp_counters() and check_counters_many() in kvm-unit-tests'
 * x86/pmu.c, and its commit 8158fede on the watchdog.
 */
#include "harness/crowding.h"
#include "harness/experiment.h"
#include "harness/listener.h"
#include "harness/measure.h"
#include "kernel/cpu.h"
#include "kernel/options.h"
#include "lib/format.h"
#include "lib/text.h"
#include "pmu/counter_math.h"

#define PASSES 2000
/* A cold run and a warm one settle most cases. */
#define FIRST_RUNS 2
#define LINE_BYTES 64
/* The blocks double from 16 KiB to 8 MiB, which is over twice any cache below the last. */
#define FIRST_BLOCK_LINES 256U
#define BLOCKS 10

static const char *const inexact_meaning =
	"This event does not follow the work that should provoke it. Distrust perf's figures for it here.";

static const struct provocation {
	enum event_id event;
	const struct workload *provoking;
	unsigned long passes;
} provocations[] = {
	{EVENT_CYCLES, &workload_loop, 20 * PASSES},
	{EVENT_REFERENCE_CYCLES, &workload_loop, 20 * PASSES},
	{EVENT_BRANCH_MISSES, &workload_unpredictable, PASSES},
	{EVENT_CACHE_REFERENCES, &workload_memory, PASSES},
	{EVENT_CACHE_MISSES, &workload_memory, PASSES},
	{EVENT_SLOTS, &workload_loop, 20 * PASSES},
	{EVENT_RETIRING, &workload_loop, 20 * PASSES},
	{EVENT_BAD_SPECULATION, &workload_unpredictable, PASSES},
};

/* The plain loop runs as many instructions as a provoking workload, and more branches, but provokes nothing. */
#define BASELINE_PASSES (5 * PASSES)

/* The margin is the least that any workload provokes: a 25 MHz reference clock over 20,000 core cycles at 5 GHz. */
static s64 least_provoked(s64 baseline)
{
	return 2 * MAX(baseline, 0) + PASSES / 40;
}

static bool has_inexact_event(const struct pmu *pmu)
{
	for (unsigned i = 0; i < ARRAY_SIZE(provocations); i++)
		if (pmu->events[provocations[i].event].counters & pmu_counters_with(pmu, 0))
			return true;
	return false;
}

static s64 count(struct trial *t, const struct pmu_counter *counter, const struct workload *workload,
		 unsigned long passes, bool user, unsigned runs)
{
	const struct job job = {.workload = workload, .passes = passes, .user = user, .counters = counter_bit(counter)};
	struct measurement result;

	measure_runs(t, &job, runs, &result);
	return result.of[counter->index].count;
}

/* Returns the count of the provoking workload, and in `least` what it should reach. */
static s64 provoke(struct trial *t, const struct pmu_counter *counter, const struct provocation *provocation,
		   unsigned runs, s64 *least)
{
	/* The unpredictable loop loads and stores one word, which stays in the cache. */
	*least = least_provoked(provocation->event == EVENT_CACHE_MISSES
					? count(t, counter, &workload_unpredictable, PASSES, false, runs)
					: count(t, counter, &workload_loop, BASELINE_PASSES, false, runs));
	return count(t, counter, provocation->provoking, provocation->passes, false, runs);
}

static void check_ring(struct trial *t, struct pmu_counter *counter, const struct provocation *provocation, bool user,
		       s64 provoked)
{
	pmu_configure(counter, (struct pmu_setting){.event = t->pmu->events[provocation->event],
						    .rings = user ? RING_KERNEL : RING_USER});
	s64 strayed = count(t, counter, provocation->provoking, provocation->passes, user, 1);

	if (strayed > provoked / 2)
		strayed = count(t, counter, provocation->provoking, provocation->passes, user, STUBBORN_RUNS);
	trial_case(t, .counter = counter, .event = event_name(provocation->event),
		   .access = user ? "user code" : "the kernel");
	check_at_most(t, "other-ring", strayed, provoked / 2);
}

/* The count may have been a disturbed one, so the workload has several runs in which to reach half of it. */
static void check_interrupt(struct trial *t, struct pmu_counter *counter, const struct provocation *provocation,
			    s64 provoked)
{
	struct listener listener = {counter, provocation->event, RING_ALL, .handling = HANDLER_USUAL};
	unsigned tries = 0;

	trial_case(t, .counter = counter, .event = event_name(provocation->event));
	do {
		listener_arm(&listener, MAX((u64)MIN(provoked / 2, PASSES), t->pmu->least_period));
		listener_start(&listener);
		for (unsigned run = 0; run < STUBBORN_RUNS && !listener.interrupts; run++)
			workload_run(provocation->provoking, provocation->passes);
		listener_await(t, &listener);
		listener_end(&listener);
	} while (!listener.interrupts && case_again(t, &tries));
	check_that(t, "interrupts", listener.interrupts, "an interrupt", listener.interrupts ? "an interrupt" : "none");
}

static void check_controls(struct trial *t, struct pmu_counter *counter, const struct provocation *provocation,
			   s64 provoked)
{
	if (counter->features & PMU_FILTERS) {
		check_ring(t, counter, provocation, false, provoked);
		check_ring(t, counter, provocation, true, provoked);
	}
	if ((counter->features & PMU_SAMPLES) == PMU_SAMPLES)
		check_interrupt(t, counter, provocation, provoked);
}

/* Counts the second reading of a block. Each line is on another page than the last, which prefetchers do not follow. */
static s64 count_rereading(struct pmu_counter *counter, enum event_id event, const volatile u8 *block, unsigned lines)
{
	u64 before = 0;

	pmu_start(counter, event);
	for (unsigned round = 0; round < 2; round++) {
		before = pmu_read(counter);
		for (unsigned i = 0; i < lines; i++)
			(void)block[(size_t)(i * 67 & (lines - 1)) * LINE_BYTES];
	}
	s64 count = counter_gain(before, pmu_read(counter), counter->width);

	pmu_release(counter);
	return count;
}

/* Some cores of a hybrid part have no way to its last cache, so all their references may miss. */
static void check_hits(struct trial *t)
{
	static const u8 *blocks[BLOCKS];
	struct pmu_counter *references = trial_counter(t, EVENT_CACHE_REFERENCES, 0);
	struct pmu_counter *misses = trial_counter(t, EVENT_CACHE_MISSES, 0);
	bool hit = false;

	if (!references || !misses || cpu_core_type(cpu_index()) ||
	    !(text_equal(t->pmu->name, "intel-arch") || text_equal(t->pmu->name, "amd")))
		return;
	for (unsigned i = 0, lines = FIRST_BLOCK_LINES; i < BLOCKS && !hit; i++, lines *= 2) {
		if (!blocks[i])
			blocks[i] = memory_take((size_t)lines * LINE_BYTES);
		if (!blocks[i]) {
			trial_fact(t, "cache-hits", "not tested: there is too little memory");
			return;
		}
		s64 missed = count_rereading(misses, EVENT_CACHE_MISSES, blocks[i], lines);

		hit = count_rereading(references, EVENT_CACHE_REFERENCES, blocks[i], lines) - missed >= lines / 8;
		trial_progress(t);
	}
	check_advise(t, "cache-hits",
		     "Cache references leave out the hits, so perf shows a miss rate near 100% for any program.");
	trial_case(t, .counter = references, .event = event_name(EVENT_CACHE_REFERENCES));
	check_that(t, "cache-hits", hit, "references that hit", hit ? "references that hit" : "none, up to 8 MiB");
}

static void alone(struct trial *t)
{
	if (!has_inexact_event(t->pmu)) {
		trial_skip(t, "this PMU has no inexact event that the harness knows");
		return;
	}
	bool references_work = false;

	check_advise(t, "other-ring", "This event is counted in a ring that was left out. Distrust perf's :u and :k.");
	check_advise(t, "interrupts",
		     "An overflow on this event does not interrupt. perf record gets no samples of it.");
	for (const struct provocation *provocation = provocations;
	     provocation < provocations + ARRAY_SIZE(provocations); provocation++) {
		/* count.rings and overflow.delivery try the controls on cycles. */
		bool controls_tried = provocation->event == EVENT_CYCLES;

		check_advise(t, event_name(provocation->event), inexact_meaning);
		for_each_counter(t, counter, 0) {
			if (!pmu_can_count(counter, provocation->event))
				continue;
			pmu_configure(counter, pmu_setting_for(provocation->event));
			s64 least, provoked = provoke(t, counter, provocation, FIRST_RUNS, &least);

			if (provoked < least)
				provoked = provoke(t, counter, provocation, MEASURE_RUNS, &least);
			if (check_at_least(t, event_name(provocation->event), provoked, least) && !controls_tried) {
				check_controls(t, counter, provocation, provoked);
				controls_tried = true;
			}
			references_work |= provocation->event == EVENT_CACHE_REFERENCES && provoked >= least;
			pmu_release(counter);
		}
		if (provocation->event == EVENT_CACHE_MISSES && references_work)
			check_hits(t);
	}
}

/* Counter i takes the event `first + i * stride`, or the next that fits. */
static counter_set assign_events(struct trial *t, unsigned first, unsigned stride, enum event_id *events)
{
	const unsigned kinds = EVENT_CACHE_MISSES + 1;
	counter_set usable = uncrowded(t, pmu_counters_with(t->pmu, 0), first), busy = 0;

	for_each_in_set(t->pmu, counter, usable) {
		for (unsigned next = 0; next < kinds; next++) {
			enum event_id event = (first + counter->index * stride + next) % kinds;

			if (pmu_fits_beside(counter, &t->pmu->events[event], busy)) {
				pmu_configure(counter, pmu_setting_for(event));
				events[counter->index] = event;
				busy |= counter_bit(counter);
			}
		}
	}
	return busy;
}

static bool provokes(const struct workload *workload, enum event_id event)
{
	return event >= EVENT_CACHE_REFERENCES ? workload == &workload_memory : workload == &workload_unpredictable;
}

static void run_together(struct trial *t, counter_set busy, const enum event_id *events,
			 const struct workload *workload)
{
	s64 expected[PMU_COUNTERS_MAX] = {0};
	struct measurement result;

	for_each_in_set(t->pmu, counter, busy)
		expected[counter->index] = counter->setting.event.exact
						   ? workload_events(workload, events[counter->index], PASSES)
						   : ANY_COUNT;
	measure_against(t, &(struct job){.workload = workload, .passes = PASSES, .counters = busy}, expected, &result);
	for_each_in_set(t->pmu, counter, busy) {
		enum event_id event = events[counter->index];
		struct counted counted = result.of[counter->index];

		trial_case(t, .counter = counter, .event = event_name(event));
		if (counter->setting.event.exact)
			check_count(t, "exact", counted, expected[counter->index]);
		else if (event == EVENT_CYCLES && provokes(workload, event))
			check_at_least(t, "advances", counted.most + counted.overhead, 1);
		else if (provokes(workload, event))
			check_at_least(t, "inexact", counted.most + counted.overhead, 1);
	}
}

static void check_all_run(struct trial *t)
{
	counter_set still = crowded_out(t);
	unsigned count = set_size(still);
	const char *watchdog = option_text("host.nmi_watchdog");
	char names[sizeof(t->label)] = "";

	check_explain(t, "all-run",
		      count == 1 && !(watchdog && text_equal(watchdog, "0"))
			      ? "A counter that works alone stands still when all run, so perf stat with that many "
				"events gives 0 for one. In a guest, the host's NMI watchdog is the usual cause: boot "
				"the host with nmi_watchdog=0, or run sysctl kernel.nmi_watchdog=0 there."
			      : "Counters that work alone stand still when all run, so perf stat with several events "
				"gives 0 for some. In a guest, look for other users of the host's PMU.");
	for_each_in_set(t->pmu, counter, still)
		format_append(names, sizeof(names), "%s%s", names[0] ? " and " : "", counter->name);
	trial_case(t, .counters = still);
	trial_label(t, "%s%s", names, count == 1 ? " only" : "");
	check_that(t, "all-run", !still, "a count on each", still ? "no count" : "a count on each");
}

static void together(struct trial *t)
{
	check_all_run(t);
	check_advise(t, "inexact", inexact_meaning);
	for (unsigned stride = 0; stride <= 1; stride++) {
		for (unsigned first = 0; first <= (stride ? EVENT_CACHE_MISSES : EVENT_CYCLES); first++) {
			enum event_id events[PMU_COUNTERS_MAX] = {0};
			counter_set busy = assign_events(t, first, stride, events);

			run_together(t, busy, events, &workload_unpredictable);
			if (stride)
				run_together(t, busy, events, &workload_memory);
			release_all(t, busy);
		}
	}
}

EXPERIMENT("count.events", alone, "Each inexact event follows a workload that provokes it, on every counter",
	   .needs = PMU_COUNTS, .bears = BEARS_COUNTING);
EXPERIMENT("count.together", together, "All counters count at once, on one event and on different ones",
	   .needs = PMU_COUNTS, .bears = BEARS_COUNTING,
	   .meaning = "A counter miscounts beside the others. perf stat with several events gives wrong figures.");
