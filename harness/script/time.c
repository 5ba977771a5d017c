/* Implements a script's time(), with the harness left out of the result. */
#include "kernel/time.h"
#include "harness/script/job.h"
#include "lib/stats.h"

#define WORKLOAD_TIMINGS 11

static s64 ticks_of(const struct script_job *job, const struct workload *workload)
{
	u64 start = ticks_now();

	workload_run_counted(workload, job->work.passes, 0, job->work.user);
	return (s64)(ticks_now() - start);
}

/* The stopwatch stays in ring 0, so the way to ring 3 and back is timed alone and subtracted. */
static s64 time_window(const struct script_job *job)
{
	s64 samples[WORKLOAD_TIMINGS];

	for (size_t i = 0; i < ARRAY_SIZE(samples); i++) {
		trial_progress(job->t);
		samples[i] = ticks_of(job, job->work.workload);
		samples[i] -= ticks_of(job, &workload_empty);
	}
	return stats_median(samples, ARRAY_SIZE(samples));
}

void script_job_time(void *argument)
{
	struct script_job *job = argument;

	if (job->code.bytes) {
		script_job_copies(job);
		job->result = divide_rounded(job->result, job->copies);
	} else {
		job->result = time_window(job);
	}
}
