/* Implements a script's sample(), with the harness left out of the result. */
#include "harness/patience.h"
#include "harness/script/code.h"
#include "kernel/time.h"
#include "lib/stats.h"
#include "pmu/counter.h"
#include "pmu/sampler.h"

#define SPINS_PER_LOOK 2000
#define PILOT_OVERFLOWS 16
/* The pilot does not know the handler's events yet, so its periods leave room for more than any handler makes. */
#define PILOT_MARGIN 20000

struct sampling {
	u64 first_period, period, limit;
	u64 pause_ticks;    /* how long each handler pauses */
	s64 events;	    /* the window's count when no interrupt comes */
	s64 handler_events; /* the events that each interrupt adds, as the last round found */
	bool skidded;	    /* the last round skidded past a whole period, which explains missing interrupts */
	bool lost;	    /* the last round ended with an overflow whose interrupt never came */
};

/* This comes between the handler's read and its reload, so the counter keeps nothing of it. */
static bool pause(struct sampler *sampler, struct pmu_counter *counter, const struct interrupted *at)
{
	const struct sampling *sampling = sampler->context;

	(void)counter, (void)at;
	for (u64 start = ticks_now(); ticks_now() - start < sampling->pause_ticks;)
		for (volatile unsigned i = 0; i < SPINS_PER_LOOK; i++)
			continue;
	return false;
}

static bool has_lost_interrupt(const struct sampler *sampler, const struct pmu_counter *counter)
{
	u64 served = sampler->of[counter->index].overflows;

	return pmu_past_overflow(counter, pmu_read(counter)) > 0 && !await_overflows(sampler, counter, served + 1);
}

/* Each period but the first has a handler in it, so we lengthen it by that. Returns the number of interrupts. */
static s64 sample_once(const struct script_job *job, struct sampling *sampling)
{
	static struct sampler sampler;
	const struct pmu_counter *counter = job->counter;
	struct sampled_counter *state = &sampler.of[counter->index];
	u64 longest = pmu_longest_period(counter);

	sampler = (struct sampler){.carry = true,
				   .limit = sampling->limit,
				   .steady = sampling->pause_ticks || job->code.bytes,
				   .on_overflow = sampling->pause_ticks ? pause : NULL,
				   .context = sampling};
	trial_progress(job->t);
	code_ready(job);
	sampler_attach(&sampler);
	sampler_add(&sampler, job->counter, job->setting, MIN(sampling->first_period, longest));
	state->period = MIN(sampling->period + (u64)sampling->handler_events, longest);
	workload_run_counted(job->work.workload, job->work.passes, job->work.counters, job->work.user);
	await_stragglers();
	sampling->lost = has_lost_interrupt(&sampler, counter);
	sampling->skidded = state->spanned || state->overflows > sampler.interrupts;

	/* The last interrupt may have come after the stop. The counter then still holds what its handler loaded. */
	s64 counted = (s64)sampler.interrupts - (pmu_read(counter) == pmu_load_value(counter, state->loaded));
	s64 excess = (s64)sampler_events(&sampler, counter) - sampling->events;

	if (counted > 0 && state->overflows == sampler.interrupts)
		sampling->handler_events = divide_rounded(MAX(excess, 0), counted);
	sampler_detach(&sampler);
	return (s64)sampler.interrupts;
}

static void slow_down(struct sampling *sampling)
{
	u64 longer = sampling->pause_ticks ? 4 * sampling->pause_ticks
					   : ticks_in_microseconds(SCRIPT_FIRST_PAUSE_MICROSECONDS);

	sampling->pause_ticks = MIN(longer, 2 * ticks_per_second / sampling->limit);
	halt_for(SCRIPT_REST_MICROSECONDS);
}

/*
 * A counter that counts ring 0 counts the handler too. A pilot run finds the handler's share, as the excess over a
 * plain count. A disturbed round is made again, more slowly if a host may have throttled it, and the result is that of
 * the round nearest to the interrupts due.
 */
void script_job_sample(void *argument)
{
	struct script_job *job = argument;

	script_job_count(job);
	if (job->may_have_wrapped)
		return;

	s64 count = job->result, least_error = INT64_MAX, missing = 0;
	u64 events = (u64)MAX(count, 0), due = events / job->period;
	struct sampling sampling = {
		.first_period = MAX(events / PILOT_OVERFLOWS, job->t->pmu->least_period),
		.period = events / PILOT_OVERFLOWS + PILOT_MARGIN,
		.limit = 2 * PILOT_OVERFLOWS,
		.events = count + job->overhead,
	};

	sample_once(job, &sampling);
	/* The window holds the harness's own events too, and the first period makes up for them. */
	sampling.first_period = job->period + (u64)MAX(job->overhead, 0);
	sampling.period = job->period;
	/* The limit ends a storm, and leaves room to show interrupts that come twice. */
	sampling.limit = 4 * due + 64;
	job->runs = 0;
	job->lossy_runs = sampling.lost;
	for (unsigned round = 0; round < SCRIPT_SAMPLING_ROUNDS && least_error > (s64)due / SCRIPT_SAMPLING_ERROR_PARTS;
	     round++) {
		if (missing > 0 && (sampling.lost || !sampling.skidded))
			slow_down(&sampling);

		s64 interrupts = sample_once(job, &sampling);

		script_job_add_run(job, interrupts);
		job->lossy_runs += sampling.lost;
		missing = (s64)due - interrupts;
		if (MAX(missing, -missing) < least_error) {
			least_error = MAX(missing, -missing);
			job->result = interrupts;
		}
	}
}
