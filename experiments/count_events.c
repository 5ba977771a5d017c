/*
 * count.events: each advertised inexact event works on every counter that may take it. Such events depend on the
 * microarchitecture, so it only warns.
 *
 * 1. On each counter, count a plain loop and then a workload that provokes the event. Expect over twice as many.
 * 2. On one counter, expect the event to keep to each ring, and its overflow to interrupt.
 * 3. On Intel and AMD, reread ever more memory until it fits the last cache alone. Expect references that do not miss.
 *
 * Sources: Intel SDM vol. 3 (2016), 18.2.1.2; check_gp_counters() in kvm-unit-tests' x86/pmu.c.
 */
#include "harness/bounds.h"
#include "harness/experiment.h"
#include "harness/listener.h"
#include "harness/setup.h"
#include "kernel/cpu.h"
#include "lib/text.h"
#include "pmu/counter_math.h"

#define PASSES 2000
/* A cold run and a warm one settle most cases. Once an event has worked, they are also so many times shorter. */
#define FIRST_RUNS 2
#define SHORTER 4
#define LINE_BYTES 64
/* The blocks double from 16 KiB to 8 MiB, which is over twice any cache below the last. */
#define FIRST_BLOCK_LINES 256U
#define BLOCKS 10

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
		if (counters_able(pmu, provocations[i].event, 0))
			return true;
	return false;
}

/* Returns the count of the provoking workload, and in `least` what it should reach. */
static s64 provoke(struct trial *t, const struct pmu_counter *counter, const struct provocation *provocation,
		   unsigned runs, unsigned shorter, s64 *least)
{
	const struct job provoking = {provocation->provoking, provocation->passes / shorter,
				      .counters = counter_bit(counter)};
	struct job plain = {&workload_loop, BASELINE_PASSES / shorter, .counters = provoking.counters};

	/* The unpredictable loop loads and stores one word, which stays in the cache. */
	if (provocation->event == EVENT_CACHE_MISSES) {
		plain.workload = &workload_unpredictable;
		plain.passes = PASSES / shorter;
	}
	*least = least_provoked(measure_single(t, &plain, runs));
	return measure_single(t, &provoking, runs);
}

static void check_ring(struct trial *t, struct pmu_counter *counter, const struct provocation *provocation, bool user,
		       s64 provoked)
{
	const struct job job = {provocation->provoking, provocation->passes, user, .counters = counter_bit(counter)};

	configure_event(counter, provocation->event, user ? RING_KERNEL : RING_USER);
	trial_case(t, .counter = counter, .event = event_name(provocation->event),
		   .access = user ? "user code" : "the kernel");
	check_within(t, "other-ring", &job, INT64_MIN, provoked / 2);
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

		check_advise(t, event_name(provocation->event),
			     "This event does not follow the work that should provoke it. Distrust perf's figures for "
			     "it here.");
		for_each_counter(t, counter, 0) {
			if (!pmu_can_count(counter, provocation->event))
				continue;
			configure_event(counter, provocation->event, RING_ALL);
			s64 least, provoked = provoke(t, counter, provocation, FIRST_RUNS, controls_tried ? SHORTER : 1,
						      &least);

			if (provoked < least)
				provoked = provoke(t, counter, provocation, MEASURE_RUNS, 1, &least);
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

EXPERIMENT("count.events", alone, "Each inexact event follows a workload that provokes it, on every counter",
	   .needs = PMU_COUNTS, .bears = BEARS_COUNTING);
