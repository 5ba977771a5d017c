/*
 * count.together: all counters count at once.
 *
 * 1. Check that no counter which works alone stands still when all run. A host's NMI watchdog causes that in a guest.
 * 2. Give all counters one event, and then different events in rotation, and run them at once.
 * 3. Expect the exact events to be exact, and the others to advance.
 *
 * Source: check_counters_many() in kvm-unit-tests' x86/pmu.c, and its commit 8158fede on the watchdog.
 */
#include "harness/crowding.h"
#include "harness/experiment.h"
#include "harness/measure.h"
#include "harness/setup.h"
#include "kernel/options.h"
#include "lib/format.h"
#include "lib/text.h"

#define PASSES 2000

/* Counter i takes the event `first + i * stride`, or the next that fits. */
static counter_set assign_events(struct trial *t, unsigned first, unsigned stride, enum event_id *events)
{
	const unsigned kinds = EVENT_CACHE_MISSES + 1;
	counter_set usable = uncrowded(t, pmu_counters_with(t->pmu, 0), first), busy = 0;

	for_each_in_set(t->pmu, counter, usable) {
		for (unsigned next = 0; next < kinds; next++) {
			enum event_id event = (first + counter->index * stride + next) % kinds;

			if (pmu_fits_beside(counter, &t->pmu->events[event], busy)) {
				configure_event(counter, event, RING_ALL);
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
	check_advise(
		t, "inexact",
		"This event does not follow the work that should provoke it. Distrust perf's figures for it here.");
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

EXPERIMENT("count.together", together, "All counters count at once, on one event and on different ones",
	   .needs = PMU_COUNTS, .bears = BEARS_COUNTING,
	   .meaning = "A counter miscounts beside the others. perf stat with several events gives wrong figures.");
