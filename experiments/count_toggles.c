/*
 * count.toggles: the thousandth start and stop counts as the first did.
 *
 * 1. Start two counters, run a short loop and stop them, 1,024 times. Before every third pass, release the second
 *    counter, configure it again and write back its value.
 * 2. Read both after every 32 passes, and expect 32 times what one pass counts.
 *
 * perf does as much at each switch of task, and a hypervisor makes, pauses and frees an event of its host's each time
 * (KVM's reprogram_counter()). A leak or a narrow count of those shows only after many.
 */
#include "harness/experiment.h"
#include "harness/measure.h"
#include "harness/patience.h"
#include "pmu/counter_math.h"

#define BATCHES 32
#define TOGGLES_IN_A_BATCH 32
#define PASSES 40
/* A host's interrupts add an event to a few passes. An error in every pass, or one lost pass, is more than this. */
#define SLACK (TOGGLES_IN_A_BATCH / 2)

static s64 magnitude(s64 value)
{
	return value < 0 ? -value : value;
}

static void reprogram(struct pmu_counter *counter)
{
	struct pmu_setting setting = counter->setting;
	u64 value = pmu_read(counter);

	pmu_release(counter);
	pmu_configure(counter, setting);
	pmu_write(counter, value);
}

/* Keeps each batch's least error. A fault that comes every 2^n passes falls in the same batch of each run. */
static s64 run_batches(struct trial *t, const struct job *job, const struct measurement *one, s64 errors[BATCHES])
{
	struct pmu_counter *second = pmu_first(t->pmu, job->counters & (job->counters - 1) ?: job->counters);
	u64 values[PMU_COUNTERS_MAX] = {0};
	unsigned worst = 0;

	for_each_in_set(t->pmu, counter, job->counters)
		pmu_write(counter, 0);
	for (unsigned batch = 0; batch < BATCHES; batch++) {
		s64 error = 0;

		trial_progress(t);
		for (unsigned toggle = 0; toggle < TOGGLES_IN_A_BATCH; toggle++) {
			if (toggle % 3 == 0)
				reprogram(second);
			workload_run_counted(job->workload, job->passes, job->counters, false);
		}
		for_each_in_set(t->pmu, counter, job->counters) {
			const struct counted *counted = &one->of[counter->index];
			u64 before = values[counter->index];

			values[counter->index] = pmu_read(counter);
			s64 off = counter_gain(before, values[counter->index], counter->width) -
				  TOGGLES_IN_A_BATCH * (counted->count + counted->overhead);

			error = magnitude(off) > magnitude(error) ? off : error;
		}
		errors[batch] = magnitude(error) < magnitude(errors[batch]) ? error : errors[batch];
		worst = magnitude(errors[batch]) > magnitude(errors[worst]) ? batch : worst;
	}
	trial_label(t, "32 passes from number %u", worst * TOGGLES_IN_A_BATCH);
	return errors[worst];
}

static void toggles(struct trial *t)
{
	counter_set able = trial_exact_counters(t, PMU_WRITABLE | PMU_FREEZABLE), pair = 0;
	enum event_id events[PMU_COUNTERS_MAX];
	struct measurement one;
	s64 errors[BATCHES], error;
	unsigned tries = 0;

	/* The last two are a general and a fixed counter, where there are both. */
	for_each_in_set(t->pmu, counter, able)
		pair = set_size(able >> counter->index) <= 2 ? pair | counter_bit(counter) : 0;
	const struct job job = {.workload = &workload_loop,
				.passes = PASSES,
				.counters = configure_exact(t, pair, EVENT_INSTRUCTIONS, RING_ALL, events)};

	if (!job.counters) {
		trial_skip(t, "no counter that can be written and stopped has an exact event");
		return;
	}
	for (unsigned batch = 0; batch < BATCHES; batch++)
		errors[batch] = INT64_MAX;
	trial_case(t, .counters = job.counters);
	measure_runs(t, &job, MEASURE_RUNS, &one);
	while (magnitude(error = run_batches(t, &job, &one, errors)) > SLACK && try_again(t, &tries))
		continue;
	check_between(t, "error", error, -SLACK, SLACK);
}

EXPERIMENT("count.toggles", toggles, "A thousand starts and stops, and hundreds of reprogrammings, lose nothing",
	   .needs = PMU_WRITABLE | PMU_FREEZABLE, .bears = BEARS_COUNTING,
	   .meaning = "Counts go wrong after many starts and stops. perf miscounts tasks that are switched often.");
