/* Implements a script's count(): the least of several runs, however often the counter wraps in one. */
#include "harness/patience.h"
#include "harness/script/code.h"
#include "kernel/time.h"
#include "pmu/counter.h"
#include "pmu/counter_math.h"

struct run {
	s64 events, empty; /* round the workload and round an empty one, modulo the counter's width */
	u64 ticks;
	bool known; /* `events` includes its wraps, or there were none */
};

static struct {
	const struct pmu_counter *counter;
	u64 value, when, longest_gap;
	s64 events;
} poll;

/* Returns the fewest ticks in which a counter can gain 2^bits events. */
static u64 ticks_to_gain(unsigned bits)
{
	return low_bits(bits) / most_events_in_a_tick();
}

static struct run run_once(const struct script_job *job)
{
	struct measurement result;
	struct run run;
	u64 start = ticks_now();

	if (job->code.bytes) {
		run.empty = code_count(job, job->empty);
		run.events = code_count(job, job->work.passes ? job->work.workload->code : job->empty);
	} else {
		measure_runs(job->t, &job->work, 1, &result);
		run.empty = result.of[job->counter->index].overhead;
		run.events = result.of[job->counter->index].count + run.empty;
	}
	run.ticks = ticks_now() - start;
	run.known = run.ticks < ticks_to_gain(job->counter->width - 1);
	return run;
}

static void read_on(const struct interrupted *at)
{
	u64 value = pmu_read(poll.counter), now = ticks_now();

	(void)at;
	poll.events += (s64)counter_delta(poll.value - ROLL_BACK_MAX, value, poll.counter->width) - ROLL_BACK_MAX;
	poll.longest_gap = MAX(poll.longest_gap, now - poll.when);
	poll.value = value;
	poll.when = now;
}

static void add_wraps(struct run *run, s64 about, unsigned width)
{
	run->events = about + (s64)counter_sign_extend((u64)(run->events - about), width, 64);
	run->known = true;
}

/* A timer reads the counter before it can wrap twice. The handler's own events are in the result. */
static struct run run_polled(const struct script_job *job)
{
	unsigned width = job->counter->width;

	poll = (__typeof__(poll)){.counter = job->counter, .value = pmu_read(job->counter), .when = ticks_now()};
	timer_start(MIN(ticks_to_gain(width - 1), ticks_per_second / 10), read_on);

	struct run run = run_once(job);

	timer_stop();
	read_on(NULL);
	if (poll.longest_gap < ticks_to_gain(width))
		add_wraps(&run, poll.events, width);
	return run;
}

/* A run that took about as long as the polled one counted about as much, which tells how often it wrapped. */
static struct run find_wraps(const struct script_job *job, struct run *runs, unsigned count)
{
	unsigned width = job->counter->width;
	struct run polled = {0};

	for (unsigned tries = 0; tries < SCRIPT_POLLED_TRIES && !polled.known; tries++)
		polled = run_polled(job);

	u64 rate = (u64)MAX(polled.events, 0) / MAX(polled.ticks, 1) + 1;

	for (struct run *run = runs; polled.known && run < runs + count; run++)
		if (MAX(run->ticks, polled.ticks) - MIN(run->ticks, polled.ticks) < low_bits(width - 2) / rate)
			add_wraps(run, polled.events, width);
	return polled;
}

/* Makes the least of the runs the result, and returns how often it came up. */
static unsigned take_least(struct script_job *job, const struct run *runs, unsigned count)
{
	unsigned times = 0;

	job->runs = 0;
	job->overhead = INT64_MAX;
	for (const struct run *run = runs; run < runs + count; run++)
		job->overhead = run->known ? MIN(job->overhead, run->empty) : job->overhead;
	for (const struct run *run = runs; run < runs + count; run++)
		if (run->known)
			script_job_add_run(job, run->events - job->overhead);
	for (const struct run *run = runs; run < runs + count; run++)
		times += run->known && run->events - job->overhead == job->least;
	job->result = job->least;
	return times;
}

/* Disturbances only add events, so a count that is no more than the workload is known to make was not disturbed. */
static bool has_no_surplus(const struct script_job *job)
{
	const struct pmu_event *events = job->t->pmu->events;

	if (job->code.bytes || !(job->setting.rings & (job->work.user ? RING_USER : RING_KERNEL)))
		return false;
	for (enum event_id id = 0; id < EVENT_KINDS; id++)
		if (events[id].exact && events[id].code == job->setting.event.code)
			return job->result <= workload_events(job->work.workload, id, job->work.passes);
	return false;
}

static bool is_far_above_spread(const struct script_job *job)
{
	return job->result >= SCRIPT_LARGE_COUNT && job->most - job->least <= job->result / SCRIPT_SPREAD_PARTS;
}

/* Under a hypervisor the accesses round the workload may take long, so they are left out of its time. */
static bool is_brief(const struct script_job *job, u64 ticks)
{
	struct script_job idle = *job;

	idle.work.passes = 0;

	u64 first = run_once(&idle).ticks, second = run_once(&idle).ticks;

	return ticks < MIN(first, second) + ticks_in_microseconds(SCRIPT_UNDISTURBED_MICROSECONDS);
}

void script_job_count(void *argument)
{
	static struct run runs[SCRIPT_RUNS_MOST];
	struct script_job *job = argument;
	u64 start = ticks_now(), quickest = UINT64_MAX;
	unsigned count = 0, times = 0;

	pmu_configure(job->counter, job->setting);
	for (unsigned wanted = MEASURE_RUNS; count < wanted;) {
		runs[count] = run_once(job);
		quickest = MIN(quickest, runs[count].ticks);
		times = take_least(job, runs, ++count);
		if (count == MEASURE_RUNS && times && times < SCRIPT_CONVINCING_TIMES &&
		    ticks_now() - start < ticks_in_microseconds(SCRIPT_SHORT_MICROSECONDS))
			wanted = SCRIPT_RUNS_MOST;
	}
	if (!times) {
		struct run polled = find_wraps(job, runs, count);

		times = take_least(job, runs, count);
		times = times ? times : take_least(job, &polled, 1);
	}
	job->may_have_wrapped = !times;
	job->exact = job->setting.event.exact && !job->setting.event.caveat &&
		     (has_no_surplus(job) || is_far_above_spread(job) ||
		      (times >= SCRIPT_CONVINCING_TIMES && is_brief(job, quickest)));
}
