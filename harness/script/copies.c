/* Measures one copy of an asm() as what 2N copies take more than N, so that the window round them cancels. */
#include "harness/log.h"
#include "harness/metric.h"
#include "harness/script/code.h"
#include "kernel/options.h"
#include "kernel/time.h"
#include "lib/format.h"
#include "lib/stats.h"
#include "pmu/counter.h"

#define WARM_UPS 2
#define PILOT_RUNS 3
#define COUNTED_RUNS 11
/* Left to us, 2N copies fit any instruction cache, and most runs meet no interrupt. */
#define USUAL_BYTES 2048
#define USUAL_MICROSECONDS 20
/* Beside a copy this long, the pipeline's depth is nothing, so it is held against no copy at all. */
#define LONG_MICROSECONDS 1000
/* A median can be half a step of the clock out. With this many steps in a timing, that is under 1%. */
#define STEPS_PER_TIMING 64
#define SAMPLES_IN_A_RECORD 20

static s64 samples[SAMPLES_MAX], bases[SAMPLES_MAX];

static u64 ticks_of_one_copy(const struct script_job *job)
{
	const void *none = code_place(job, CODE_SHORTER, 0, false), *one = code_place(job, CODE_LONGER, 1, false);
	s64 base = INT64_MAX, least = INT64_MAX;

	for (unsigned run = 0; run < PILOT_RUNS; run++) {
		base = MIN(base, code_time(job, none));
		least = MIN(least, code_time(job, one));
	}
	return (u64)MAX(least - base, 1);
}

/* Sets the job's copies, and returns how many the shorter run has. Round numbers give short fractions. */
static unsigned choose_copies(struct script_job *job)
{
	static const u16 choices[] = {1000, 400, 200, 100, 40, 20, 8, 4, 2, 1};
	u64 ticks = ticks_of_one_copy(job), budget = ticks_in_microseconds(USUAL_MICROSECONDS);
	const u16 *choice = choices;

	if (!job->counter)
		budget = MAX(budget, STEPS_PER_TIMING * timing_resolution());
	while (*choice > 1 && (*choice * job->code.size > USUAL_BYTES || *choice * ticks > budget))
		choice++;
	job->copies = *choice;
	return ticks < ticks_in_microseconds(LONG_MICROSECONDS) ? job->copies : 0;
}

static s64 run_once(const struct script_job *job, const void *placed)
{
	return job->counter ? code_count(job, placed) : code_time(job, placed);
}

static s64 least_of(const s64 *values, unsigned count, unsigned *times)
{
	s64 least = INT64_MAX;

	for (unsigned i = 0; i < count; i++) {
		*times = values[i] < least ? 1 : *times + (values[i] == least);
		least = MIN(least, values[i]);
	}
	return least;
}

static bool least_is_convincing(unsigned count)
{
	unsigned times = 0, base_times = 0;

	least_of(samples, count, &times);
	least_of(bases, count, &base_times);
	return MIN(times, base_times) >= SCRIPT_CONVINCING_TIMES;
}

/* count() knows how to follow a counter through its wraps. */
static void count_long_runs(struct script_job *job, const void *shorter, const void *longer, bool has_base)
{
	struct script_job base = *job;

	base.empty = job->empty = has_base ? code_place(job, CODE_EMPTY, 0, false) : shorter;
	base.work.workload = &(struct workload){.code = shorter};
	job->work.workload = &(struct workload){.code = longer};
	if (has_base)
		script_job_count(&base);
	script_job_count(job);
	job->work.workload = NULL;
	job->may_have_wrapped |= base.may_have_wrapped;
	job->exact &= !has_base || base.exact;
	samples[0] = job->result -= base.result;
	job->samples = 1;
}

/* Disturbances only add to an exact event, so its least runs are the true ones. Of any other we take the usual. */
static void sum_up(struct script_job *job, unsigned count, u64 quickest)
{
	bool exact = job->counter && job->setting.event.exact, convincing = least_is_convincing(count);
	unsigned times = 0;
	s64 base = exact ? least_of(bases, count, &times) : stats_middle_mean(bases, count);

	job->advanced = least_of(samples, count, &times) > 0;
	for (unsigned i = 0; i < count; i++)
		bases[i] = samples[i] -= base;
	job->samples = count;
	job->result = stats_median(bases, count);
	if (!exact)
		return;
	job->result = bases[0];
	job->exact =
		!job->setting.event.caveat &&
		((convincing && quickest < ticks_in_microseconds(SCRIPT_UNDISTURBED_MICROSECONDS)) ||
		 (bases[0] >= SCRIPT_LARGE_COUNT && bases[count - 1] - bases[0] <= bases[0] / SCRIPT_SPREAD_PARTS));
}

void script_job_copies(void *argument)
{
	struct script_job *job = argument;

	if (job->counter)
		pmu_configure(job->counter, job->setting);

	unsigned base_copies = job->copies ? job->copies : choose_copies(job), count = 0;
	unsigned wanted =
		job->counter ? (unsigned)option_number("samples", COUNTED_RUNS, 1, SAMPLES_MAX) : metric_samples();
	const void *shorter = code_place(job, CODE_SHORTER, base_copies, false);
	const void *longer = code_place(job, CODE_LONGER, base_copies + job->copies, false);
	s64 least[2] = {INT64_MAX, INT64_MAX};

	for (unsigned run = 0; run < WARM_UPS; run++) {
		least[0] = MIN(least[0], code_time(job, shorter));
		least[1] = MIN(least[1], code_time(job, longer));
	}
	if (job->counter && (u64)least[1] >= low_bits(job->counter->width - 1) / most_events_in_a_tick()) {
		count_long_runs(job, shorter, longer, base_copies);
		return;
	}
	for (u64 started = ticks_now(); timing_goes_on(started, count, wanted);) {
		/* Some TSCs move in steps. A varying pause keeps the timings from locking on to those steps. */
		workload_run(&workload_loop, 1 + count * 7 % 61);
		bases[count] = run_once(job, shorter);
		samples[count++] = run_once(job, longer);
		if (count == wanted && count < SCRIPT_RUNS_MOST && job->counter && job->setting.event.exact &&
		    count >= COUNTED_RUNS && !least_is_convincing(count))
			wanted++;
	}
	/* Under a hypervisor the window itself may take long, and the difference leaves that out. */
	sum_up(job, count, (u64)MAX(least[1] - least[0], 0) * (base_copies ? 2 : 1));
}

void script_job_report_copies(const struct script_job *job, const char *what, const char *point)
{
	char name[SCRIPT_EVENT_MAX + SCRIPT_MAX_LABEL + 2];

	format(name, sizeof(name), "%s%s%s", what, *point ? " " : "", point);
	for (unsigned i = 0; i < job->samples; i++)
		bases[i] = divide_rounded(samples[i], job->copies);
	metric_report_with(job->t, name, job->counter ? "events" : "ticks", bases, job->samples,
			   (struct metric_notes){.copies = job->copies, .exact = job->exact});
	for (unsigned first = 0; first < job->samples; first += SAMPLES_IN_A_RECORD) {
		char list[SAMPLES_IN_A_RECORD * 21 + 1] = "";
		struct record record;

		for (unsigned i = first; i < MIN(first + SAMPLES_IN_A_RECORD, job->samples); i++)
			format_append(list, sizeof(list), "%s%lld", i > first ? "," : "", samples[i]);
		log_begin_of(&record, "runs", job->t);
		record_add(&record, NULL, list);
		if (!first)
			record_addf(&record, "total", "%lld", job->result);
		if (!first && *point)
			record_add(&record, "point", point);
		log_send(&record);
	}
}
