#include "harness/measure.h"

#include "harness/bounds.h"
#include "harness/crowding.h"
#include "harness/disagreement.h"
#include "kernel/time.h"
#include "lib/stats.h"
#include "pmu/counter.h"
#include "pmu/counter_math.h"

struct meter {
	struct window window;
	u64 readings[PMU_COUNTERS_MAX]; /* the latest */
	/* The counters stood still between the first two windows, so one window's last reading is the next one's first.
	 */
	bool rests;
};

/*
 * Runs the code in the window, and gives each counter's gain. Returns whether they were all as last read. A counter
 * that cannot be stopped counts this path too, so the compiler must not inline or specialise it.
 */
static __attribute__((noinline)) bool count_window(struct pmu *pmu, counter_set counters, struct meter *meter,
						   const void *code, s64 *gains)
{
	u64 before[PMU_COUNTERS_MAX], after[PMU_COUNTERS_MAX];
	bool rested = true;

	meter->window.code = code;
	for_each_in_set(pmu, counter, counters)
		before[counter->index] = meter->rests ? meter->readings[counter->index] : pmu_read(counter);
	window_run(&meter->window);
	for_each_in_set(pmu, counter, counters)
		after[counter->index] = pmu_read(counter);
	for_each_in_set(pmu, counter, counters) {
		gains[counter->index] = counter_gain(before[counter->index], after[counter->index], counter->width);
		rested &= before[counter->index] == meter->readings[counter->index];
		meter->readings[counter->index] = after[counter->index];
	}
	return rested;
}

static void add_run(struct trial *t, const struct job *job, struct meter *meter, struct measurement *result)
{
	s64 empty_gains[PMU_COUNTERS_MAX], full_gains[PMU_COUNTERS_MAX];

	trial_progress(t);
	count_window(t->pmu, job->counters, meter, workload_empty.code, empty_gains);
	bool rested = count_window(t->pmu, job->counters, meter,
				   job->passes ? job->workload->code : workload_empty.code, full_gains);

	if (!result->runs)
		meter->rests = rested && !(job->counters & ~pmu_counters_with(t->pmu, PMU_FREEZABLE));
	for_each_in_set(t->pmu, counter, job->counters) {
		struct counted *counted = &result->of[counter->index];
		s64 empty = empty_gains[counter->index], full = full_gains[counter->index];
		s64 least = counted->count + counted->overhead, most = counted->most + counted->overhead;

		if (!result->runs) {
			*counted = (struct counted){full - empty, full - empty, 1, empty};
			continue;
		}
		counted->times = full < least ? 1 : counted->times + (full == least);
		counted->overhead = MIN(counted->overhead, empty);
		counted->count = MIN(least, full) - counted->overhead;
		counted->most = MAX(most, full) - counted->overhead;
	}
	result->runs++;
}

static void prepare(const struct job *job, struct meter *meter, struct measurement *result)
{
	*meter = (struct meter){0};
	if (job->gate)
		meter->window = *job->gate;
	else
		pmu_open_window(job->counters, &meter->window);
	meter->window.passes = job->passes;
	meter->window.user = job->user;
	*result = (struct measurement){0};
}

void measure_runs(struct trial *t, const struct job *job, unsigned runs, struct measurement *result)
{
	struct meter meter;

	prepare(job, &meter, result);
	while (result->runs < runs)
		add_run(t, job, &meter, result);
}

/* Only exact events are expected to repeat, so only their spread is noted. */
static void note_spread(struct trial *t, const struct job *job, const struct measurement *result)
{
	for_each_in_set(t->pmu, counter, job->counters) {
		const struct counted *counted = &result->of[counter->index];

		if (counter->setting.event.exact && counted->most != counted->count) {
			disagreement_note(t, "%lld to %lld in %u runs", counted->count, counted->most, result->runs);
			return;
		}
	}
}

void measure_against(struct trial *t, const struct job *job, const s64 *expected, struct measurement *result)
{
	struct meter meter;
	bool agreed = false;

	prepare(job, &meter, result);
	while (result->runs < STUBBORN_RUNS && !agreed) {
		add_run(t, job, &meter, result);
		agreed = true;
		for_each_in_set(t->pmu, counter, job->counters)
			agreed &= expected[counter->index] == ANY_COUNT ||
				  result->of[counter->index].count == expected[counter->index];
	}
	note_spread(t, job, result);
}

s64 measure_one(struct trial *t, const struct pmu_counter *counter, const struct workload *workload,
		unsigned long passes, bool user)
{
	const struct job job = {.workload = workload, .passes = passes, .user = user, .counters = counter_bit(counter)};

	return measure_single(t, &job, MEASURE_RUNS);
}

struct counted measure_one_against(struct trial *t, const struct job *job, s64 expected)
{
	s64 expectations[PMU_COUNTERS_MAX] = {0};
	unsigned index = (unsigned)__builtin_ctzl(job->counters);
	struct measurement result;

	expectations[index] = expected;
	measure_against(t, job, expectations, &result);
	return result.of[index];
}

s64 measure_running(const struct pmu_counter *counter, unsigned long passes)
{
	u64 before = pmu_read(counter);

	workload_run(&workload_loop, passes);
	return (s64)counter_delta(before, pmu_read(counter), counter->width);
}

s64 measure_advance(struct trial *t, struct pmu_counter *counter)
{
	enum event_id event;
	bool steady = steady_event(counter, &event);

	/* A plain loop may lose no slot, but a mispredicted branch loses some to both of these causes. */
	if (!steady)
		event = pmu_can_count(counter, EVENT_BAD_SPECULATION) ? EVENT_BAD_SPECULATION : EVENT_FRONT_END_BOUND;
	if (!pmu_can_count(counter, event))
		return ANY_COUNT;
	trial_event(t, event);
	pmu_configure(counter, pmu_setting_for(event));
	const struct job job = {steady ? &workload_loop : &workload_unpredictable, 20000,
				.counters = counter_bit(counter)};

	return measure_within(t, &job, 1, INT64_MAX);
}

counter_set configure_exact(struct trial *t, counter_set counters, enum event_id preferred, unsigned rings,
			    enum event_id events[PMU_COUNTERS_MAX])
{
	const enum event_id choices[] = {preferred, preferred == EVENT_BRANCHES ? EVENT_INSTRUCTIONS : EVENT_BRANCHES};
	counter_set configured = 0;

	counters = uncrowded(t, counters, preferred);
	for_each_in_set(t->pmu, counter, counters) {
		for (unsigned i = 0; i < (preferred == EVENT_CONDITIONAL_BRANCHES ? 1 : ARRAY_SIZE(choices)); i++) {
			struct pmu_setting setting = {.event = t->pmu->events[choices[i]], .rings = rings};

			if (setting.event.exact && pmu_fits_beside(counter, &setting.event, configured)) {
				pmu_configure(counter, setting);
				events[counter->index] = choices[i];
				configured |= counter_bit(counter);
			}
		}
	}
	return configured;
}

void release_all(struct trial *t, counter_set counters)
{
	for_each_in_set(t->pmu, counter, counters)
		pmu_release(counter);
}

/*
 * Reading a counter takes ticks, and on bare metal cycles too, but a hypervisor leaves its own cycles out. We therefore
 * subtract a short stretch, which has one reading as the long one does. Of two short stretches we take the quicker,
 * since it was disturbed less.
 */
s64 measure_cycles_in(struct trial *t, u64 ticks)
{
	struct pmu_counter *counter = pmu_first(t->pmu, t->pmu->events[EVENT_CYCLES].counters & ~t->pmu->running);
	struct {
		u64 cycles, ticks;
	} stretches[4], last = {0}, *base = &stretches[1], *whole = &stretches[3];

	if (!counter)
		return 0;
	pmu_start(counter, EVENT_CYCLES);
#pragma nounroll
	for (unsigned i = 0; i < ARRAY_SIZE(stretches); i++) {
		workload_run(&workload_loop, &stretches[i] == whole ? 200000 : 1000);
		u64 cycles = pmu_read(counter), now = ticks_now();

		stretches[i].cycles = counter_delta(last.cycles, cycles, counter->width);
		stretches[i].ticks = now - last.ticks;
		last.cycles = cycles;
		last.ticks = now;
	}
	pmu_release(counter);
	base += base[1].ticks < base[0].ticks;
	if (whole->ticks <= base->ticks || whole->cycles <= base->cycles)
		return 0;
	return divide_rounded((s64)((whole->cycles - base->cycles) * ticks), (s64)(whole->ticks - base->ticks));
}
