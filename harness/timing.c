#include "harness/timing.h"

#include "harness/metric.h"
#include "harness/workload.h"
#include "kernel/time.h"
#include "lib/memory.h"
#include "lib/stats.h"

/* This many copies fill the pipeline. The shorter run has so many, and the longer at least twice as many. */
#define COPIES_LEAST 4
#define COPIES_MOST 512
#define PILOT_SAMPLES 7
/* A median can be half a step of the clock out. With this many steps in a timing, that is under 1%. */
#define STEPS_PER_TIMING 64
/* The pipeline's depth does not matter to a run this long, and a longer one would only catch more interrupts. */
#define LONG_RUN_MICROSECONDS 5
/* Sampling stops after a second, if there are enough samples for the median's interval. */
#define SAMPLES_LEAST 9
#define BATCH_LEAST 2
#define BATCH_PILOT_SAMPLES 3

#define CODE_SIZE (2 * COPIES_LEAST * SNIPPET_MAX)

static u8 longer[CODE_SIZE + CODE_RETURN_MAX] __attribute__((aligned(4096)));
static u8 shorter[CODE_SIZE + CODE_RETURN_MAX] __attribute__((aligned(4096)));
static s64 samples[SAMPLES_MAX], shorter_samples[SAMPLES_MAX];

static size_t append(u8 *code, size_t size, struct code_bytes part)
{
	if (part.size)
		memcpy(code + size, part.bytes, part.size);
	return size + part.size;
}

const void *code_from_bytes(struct code_bytes code)
{
	code_finish(longer, append(longer, 0, code));
	return longer;
}

/* Both runs have the same number of fillers, so that their cost cancels too. */
static void lay_out(u8 *code, const struct snippet *snippet, unsigned copies, unsigned fillers)
{
	size_t size = 0;

	for (unsigned i = 0; i < fillers; i++) {
		if (i < copies)
			size = append(code, size, snippet->code);
		size = append(code, size, snippet->filler);
	}
	code_finish(code, size);
}

bool timing_goes_on(u64 started, unsigned taken, unsigned wanted)
{
	return taken < wanted && (taken < SAMPLES_LEAST || ticks_now() - started < ticks_per_second);
}

void timing_subtract(s64 *runs, unsigned count, s64 *bases, unsigned base_count)
{
	s64 base = stats_middle_mean(bases, base_count);

	for (unsigned i = 0; i < count; i++)
		runs[i] -= base;
}

/* Times what the longer run adds to the shorter. Returns how many samples there was time for. */
static unsigned time_differences(struct trial *t, const struct snippet *snippet, s64 *differences, unsigned wanted)
{
	unsigned count = 0, base_count = 0;

	for (u64 started = ticks_now(); timing_goes_on(started, count, wanted); count++) {
		trial_progress(t);
		/* Some TSCs move in steps. A varying pause keeps the timings from locking on to those steps. */
		workload_run(&workload_loop, 1 + count * 7 % 61);
		differences[count] = (s64)stopwatch_run(longer, snippet->registers);
		/* Only the middle mean of the shorter runs is used, so fewer of them will do. */
		if (count < SAMPLES_LEAST || count % 4 == 0)
			shorter_samples[base_count++] = (s64)stopwatch_run(shorter, snippet->registers);
	}
	timing_subtract(differences, count, shorter_samples, base_count);
	return count;
}

/* Doubles the copies until their time is well above the clock's steps and jitter. This also warms the caches. */
static unsigned settle_copies(struct trial *t, const struct snippet *snippet)
{
	size_t size = snippet->code.size + snippet->filler.size;
	s64 resolution = (s64)timing_resolution(), long_run = (s64)ticks_in_microseconds(LONG_RUN_MICROSECONDS);

	/* A filler may flip the value, so its copies come in pairs, and the value then changes at every write. */
	for (unsigned copies = snippet->filler.size ? 2 : 1;; copies = MAX(2 * copies, COPIES_LEAST)) {
		unsigned base = copies < COPIES_LEAST ? 0 : COPIES_LEAST;
		s64 pilot[PILOT_SAMPLES] = {0};

		lay_out(longer, snippet, base + copies, base + copies);
		lay_out(shorter, snippet, base, base + copies);
		time_differences(t, snippet, pilot, PILOT_SAMPLES);
		s64 median = stats_median(pilot, PILOT_SAMPLES);
		s64 jitter = (pilot[PILOT_SAMPLES - 2] - pilot[1]) / 4;
		bool steady = median >= long_run || (base && median >= STEPS_PER_TIMING * jitter);

		if ((steady && median >= STEPS_PER_TIMING * resolution) || copies == COPIES_MOST ||
		    (COPIES_LEAST + 2 * copies) * size > CODE_SIZE)
			return copies;
	}
}

s64 timing_report(struct trial *t, const char *name, s64 *runs, unsigned count, unsigned copies)
{
	struct metric_notes notes = {.copies = copies, .fine = metric_fine(runs, count, copies)};

	for (unsigned i = 0; i < count; i++)
		runs[i] = divide_rounded(runs[i], copies);
	return metric_report_with(t, name, "ticks", runs, count, notes);
}

s64 time_snippet(struct trial *t, const struct snippet *snippet, unsigned wanted)
{
	unsigned copies = settle_copies(t, snippet);

	return divide_rounded(stats_median(samples, time_differences(t, snippet, samples, wanted)), copies);
}

s64 time_and_report(struct trial *t, const char *name, const struct snippet *snippet)
{
	unsigned copies = settle_copies(t, snippet);

	return timing_report(t, name, samples, time_differences(t, snippet, samples, metric_samples()), copies);
}

static void nothing(void)
{
	__asm__ volatile("");
}

static __attribute__((noinline)) s64 time_batch(void (*volatile function)(void), unsigned calls)
{
	u64 start = ticks_now();

	while (calls--)
		function();
	return (s64)(ticks_now() - start);
}

/* Times batches of calls against batches of empty calls. Returns how many samples there was time for. */
static unsigned time_batches(struct trial *t, void (*function)(void), unsigned calls, unsigned wanted)
{
	unsigned count = 0;

	for (u64 started = ticks_now(); timing_goes_on(started, count, wanted); count++) {
		trial_progress(t);
		samples[count] = time_batch(function, calls);
		shorter_samples[count] = time_batch(nothing, calls);
	}
	timing_subtract(samples, count, shorter_samples, count);
	return count;
}

s64 time_calls_and_report(struct trial *t, const char *name, void (*function)(void))
{
	unsigned calls = BATCH_LEAST;

	for (; calls < COPIES_MOST; calls *= 2) {
		time_batches(t, function, calls, BATCH_PILOT_SAMPLES);
		if (stats_median(samples, BATCH_PILOT_SAMPLES) >= STEPS_PER_TIMING * (s64)timing_resolution())
			break;
	}
	return timing_report(t, name, samples, time_batches(t, function, calls, metric_samples()), calls);
}

/* Loops of nearly the same length take nearly the same time, so a gap among their timings is a step of the clock. */
u64 timing_resolution(void)
{
	static u64 resolution;
	s64 timings[320];

	if (resolution)
		return resolution;
	for (unsigned i = 0; i < ARRAY_SIZE(timings); i++)
		timings[i] = (s64)workload_loop_ticks(1 + i);
	stats_sort(timings, ARRAY_SIZE(timings));
	resolution = 1;
	/* Interrupts may have lengthened the top quarter, so it is left out. */
	for (unsigned i = 1; i < ARRAY_SIZE(timings) * 3 / 4; i++)
		resolution = MAX(resolution, (u64)(timings[i] - timings[i - 1]));
	return resolution;
}
