/*
 * pebs.cost: what a sample costs by PEBS, and by an overflow interrupt with the smallest possible handler.
 *
 * It times a loop that is sampled a few times, less the same loop unsampled. The record is the smallest that the format
 * has, and its cost leaves out the interrupt that empties a whole buffer. It fails only if no sample comes.
 */
#include "experiments/x86/facility.h"
#include "experiments/x86/pebs.h"
#include "harness/patience.h"
#include "harness/setup.h"
#include "harness/timing.h"
#include "kernel/time.h"
#include "lib/stats.h"

/* This leaves room for an interrupt's skid. */
#define PERIOD 5000
#define PERIODS 3
#define BASES 3

static struct pebs_request request;

static s64 time_run(u64 first)
{
	pmu_load(request.counter, first);
	u64 start = ticks_now();

	pebs_run(&request, PERIODS, false);
	return (s64)(ticks_now() - start);
}

/* Each of these returns the samples since its last call. */
static s64 take_records(void)
{
	unsigned size;
	s64 written = pebs_written(&size);

	pebs_rewind();
	return written / size;
}

static s64 take_interrupts(void)
{
	s64 taken = 2 * PERIODS - minimal_pmi.budget;

	minimal_pmi.budget = 2 * PERIODS;
	return taken;
}

static s64 costs[SAMPLES_MAX];
static unsigned count;

static void time_samples(s64 (*take)(void))
{
	s64 base = INT64_MAX;

	for (unsigned i = 0; i < BASES; i++) {
		s64 ticks = time_run(pmu_longest_period(request.counter));

		base = MIN(base, ticks);
	}
	count = 0;
	for (unsigned i = 0; i < facility_samples(); i++) {
		take();
		s64 ticks = time_run(PERIOD), samples = take();

		if (samples > 0)
			costs[count++] = divide_rounded(ticks - base, samples);
		await_stragglers();
	}
}

static void time_records(const void *unused)
{
	(void)unused;
	pebs_start(&pebs, &request);
	time_samples(take_records);
	pebs_stop(&request);
	expect_recorded(count);
}

static void time_interrupts(const void *unused)
{
	struct pmu_counter *counter = request.counter;
	struct sampler sampler = {.limit = 1};

	(void)unused;
	sampler_begin(&sampler, counter, pebs_event(&pebs, counter), PERIOD);
	take_interrupts();
	attach_minimal(counter, PERIOD);
	time_samples(take_interrupts);
	sampler_detach(&sampler);
	if (!count)
		expect_equal("interrupts", false, true);
}

static void cost(struct trial *t)
{
	const struct metric_notes notes = {.copies = PERIODS};

	request = (struct pebs_request){pebs_open(t), RING_ALL, PERIOD, PERIOD, .capacity = 2 * PERIODS, .basic = true};
	if (!request.counter || !attempt(t, time_records, NULL))
		return;
	metric_report_with(t, "record", "ticks", costs, count, notes);
	attempt(t, time_interrupts, NULL);
	metric_report_with(t, "interrupt", "ticks", costs, count, notes);
}

EXPERIMENT("pebs.cost", cost, "What a PEBS record costs, against an overflow interrupt", .needs = PMU_SAMPLES,
	   .meaning = "No samples come, so perf record finds nothing.");
