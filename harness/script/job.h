/* A script job is one measurement that a script asks for, in the harness's terms. */
#pragma once

#include "harness/measure.h"
#include "harness/timing.h"
#include "lib/script/machine.h"

struct script_job {
	struct trial *t;
	struct job work;
	struct code_bytes code; /* its bytes are NULL for a built-in workload */
	const void *empty;	/* that code's way in and out, with nothing between */
	struct pmu_counter *counter;
	struct pmu_setting setting;
	u64 period;
	s64 result;
	/* Counting and sampling set the members below. */
	s64 overhead;	 /* the harness's own events */
	s64 least, most; /* among the runs that the result was chosen from */
	unsigned runs, lossy_runs;
	unsigned copies, samples; /* of unrolled code, whose result is that of so many copies; 0 copies is our choice */
	bool exact, may_have_wrapped;
	bool advanced; /* the counter did, if only in the window round the code */
};

static inline void script_job_add_run(struct script_job *job, s64 result)
{
	job->least = job->runs ? MIN(job->least, result) : result;
	job->most = job->runs ? MAX(job->most, result) : result;
	job->runs++;
}

/* Each takes a struct script_job, as guard_call() passes it, and sets its result. */
void script_job_count(void *argument);
void script_job_sample(void *argument);
void script_job_time(void *argument);
/* For code: counts one copy, or without a counter times it. */
void script_job_copies(void *argument);
/* Logs the last such job as a metric. */
void script_job_report_copies(const struct script_job *job, const char *what, const char *point);
