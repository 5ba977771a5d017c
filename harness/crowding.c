#include "harness/crowding.h"

#include "harness/disagreement.h"
#include "harness/measure.h"
#include "harness/setup.h"
#include "kernel/cpu.h"
#include "pmu/counter.h"

#define PASSES 20000

static counter_set configure_steady(struct trial *t)
{
	counter_set busy = 0;

	for_each_in_set(t->pmu, counter, pmu_counters_with(t->pmu, 0)) {
		enum event_id event;

		if (steady_event(counter, &event) && pmu_fits_beside(counter, &t->pmu->events[event], busy)) {
			configure_event(counter, event, RING_ALL);
			busy |= counter_bit(counter);
		}
	}
	return busy;
}

/* KVM still adds the few instructions that it emulates to a crowded-out counter, so we look for a small gain, not 0. */
static counter_set find_crowded_out(struct trial *t)
{
	const struct job job = {.workload = &workload_loop, .passes = PASSES, .counters = configure_steady(t)};
	struct measurement together;
	counter_set still = 0;

	measure_runs(t, &job, 1, &together);
	for_each_in_set(t->pmu, counter, job.counters) {
		s64 gain = together.of[counter->index].count + together.of[counter->index].overhead;

		if (gain < PASSES / 20 && measure_one(t, counter, job.workload, PASSES, false) > 10 * MAX(gain, 1))
			still |= counter_bit(counter);
	}
	release_all(t, job.counters);
	return still;
}

counter_set crowded_out(struct trial *t)
{
	static struct {
		unsigned attempts;
		counter_set still;
	} found[CPUS_MAX];

	while (found[t->cpu].attempts < (found[t->cpu].still ? CROWDING_TRIES : 1)) {
		counter_set still = find_crowded_out(t);

		if (found[t->cpu].attempts++ && still != found[t->cpu].still)
			disagreement_note(t, "a counter stood still beside the others in one run, and not in the next");
		found[t->cpu].still = still;
	}
	return found[t->cpu].still;
}

counter_set uncrowded(struct trial *t, counter_set counters, unsigned turn)
{
	counter_set general = pmu_counters_with(t->pmu, PMU_GENERAL);
	int room = (int)set_size(general) - (int)set_size(crowded_out(t));

	while ((int)set_size(counters & general) > MAX(room, 1))
		counters &= ~set_end(counters & general, turn % 2 == 0);
	return counters;
}
