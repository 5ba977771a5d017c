/*
 * smp.siblings: two threads of a core each count their own events.
 *
 * 1. On this thread, count user instructions, of which it runs none.
 * 2. On its sibling, run a loop under the counter of the same number, and expect next to nothing here.
 * 3. Repeat that with each event that the family is known to leak. Those only warn.
 * 4. Count a loop here, alone and then while the sibling counts one too, and expect the same count.
 *
 * Each logical processor has its own counters: Intel SDM vol. 3 (2016), 18.2.1.1.
 */
#include "experiments/smp.h"
#include "harness/cpus.h"
#include "harness/measure.h"
#include "harness/patience.h"
#include "harness/setup.h"
#include "kernel/time.h"

#define PASSES 20000
#define TOLERANCE (PASSES / SIBLING_NOISE_PARTS)

static struct {
	unsigned counter;
	struct pmu_event event;
	const struct workload *workload;
	volatile bool stop;
} request;

static void work(struct pmu *pmu)
{
	struct pmu_counter *counter = &pmu->counters[request.counter];

	pmu_configure(counter, (struct pmu_setting){.event = request.event, .rings = RING_ALL});
	workload_run_counted(request.workload, PASSES, counter_bit(counter), true);
	pmu_release(counter);
}

static s64 leak_from(struct trial *t, unsigned sibling, struct pmu_counter *counter)
{
	unsigned tries = 0;
	u64 leaked;

	configure_event(counter, EVENT_INSTRUCTIONS, RING_USER);
	do {
		pmu_write(counter, 0);
		pmu_run(counter_bit(counter));
		smp_run_on(t, sibling, work);
		pmu_run(0);
		leaked = pmu_read(counter);
	} while (leaked > TOLERANCE && try_again(t, &tries));
	return (s64)leaked;
}

static void check_memory_event(struct trial *t, unsigned sibling, struct pmu_counter *counter, u16 code)
{
	request.event = pmu_raw_event(code, 0);
	request.workload = &workload_memory;
	trial_case(t, .counter = counter, VALUE(code));
	trial_label(t, "%s, event %#x on CPU %u", counter->name, code, sibling);
	check_advise(t, "memory-events-stay",
		     "Memory events on one thread corrupt its sibling's counts. Count them with SMT off, or on a "
		     "kernel that keeps the two apart.");
	check_at_most(t, "memory-events-stay", leak_from(t, sibling, counter), TOLERANCE);
}

static void check_leaks(struct trial *t, unsigned sibling, struct pmu_counter *counter)
{
	request.event = t->pmu->events[EVENT_INSTRUCTIONS];
	request.workload = &workload_loop;
	check_at_most(t, "instructions-stay", leak_from(t, sibling, counter), TOLERANCE);
	for_each_registered(leaky_event_lists, list)
		for (unsigned i = 0; list->apply_to(t->pmu) && i < list->count; i++)
			check_memory_event(t, sibling, counter, list->codes[i]);
}

/* This stops by itself after a second, in case the experiment's thread is abandoned. */
static void keep_busy(void *unused)
{
	struct pmu_counter *counter = &pmu_here()->counters[request.counter];
	u64 start = ticks_now();

	(void)unused;
	pmu_start(counter, EVENT_INSTRUCTIONS);
	while (!request.stop && ticks_now() - start < ticks_per_second) {
		workload_run(&workload_loop, PASSES);
		cpu_relax();
	}
	pmu_release(counter);
}

static void check_side_by_side(struct trial *t, unsigned sibling, struct pmu_counter *counter)
{
	unsigned tries = 0;
	s64 alone, together;

	configure_event(counter, EVENT_INSTRUCTIONS, RING_ALL);
	do {
		alone = measure_one(t, counter, &workload_loop, PASSES, false);
		request.stop = false;
		if (!cpu_begin_call(sibling, keep_busy, NULL)) {
			trial_error(t, "CPU %u does not answer", sibling);
			return;
		}
		together = measure_one(t, counter, &workload_loop, PASSES, false);
		request.stop = true;
		cpu_finish_call(sibling);
	} while (MAX(alone, together) - MIN(alone, together) > TOLERANCE && try_again(t, &tries));
	trial_case(t, .counter = counter);
	trial_label(t, "%s, beside CPU %u", counter->name, sibling);
	check_at_least(t, "counts-alone", alone, PASSES);
	check_between(t, "same-beside-sibling", together, alone - TOLERANCE, alone + TOLERANCE);
}

static void siblings(struct trial *t)
{
	bool found = false;

	for_each_taking_part(t, sibling) {
		counter_set both = t->pmu->events[EVENT_INSTRUCTIONS].counters &
				   pmu_of(sibling)->events[EVENT_INSTRUCTIONS].counters;
		struct pmu_counter *counter =
			pmu_first(t->pmu, both & pmu_counters_with(t->pmu, PMU_GENERAL | PMU_WRITABLE | PMU_FILTERS));

		if (!counter || !cpus_are_siblings(t->cpu, sibling))
			continue;
		found = true;
		request.counter = counter->index;
		trial_case(t, .counter = counter);
		trial_label(t, "%s, beside CPU %u", counter->name, sibling);
		smp_run_on(t, sibling, smp_reset);
		check_leaks(t, sibling, counter);
		check_side_by_side(t, sibling, counter);
	}
	if (!found)
		trial_skip(t, "%s",
			   cpu_count() == 1 ? "one CPU" : "this CPU has no sibling thread with counters of its own");
}

static void conclude(struct trial *t)
{
	request.stop = true;
	smp_conclude(t);
}

EXPERIMENT("smp.siblings", siblings, "The threads of a core do not disturb each other's counts", .once = true,
	   .conclude = conclude, .needs = PMU_GENERAL, .bears = BEARS_COUNTING | BEARS_REPLAY,
	   .meaning = "A thread's counts depend on what its sibling does.");
