/*
 * overflow.wrap: a counter carries through its upper bits, and wraps at its advertised width.
 *
 * 1. Load it 1,000 events short of 2^width, and count 2,000.
 * 2. Expect it to read about 1,000.
 * 3. Do the same across 2^31, 2^32, 2^40 and its top bit, as far as a write can reach them.
 *
 * Sources: Intel SDM vol. 3 (2016), 18.2.1.1 and 18.2.2, for the widths in CPUID leaf 0AH; Linux's
 * x86_perf_event_update(), which takes differences at that width.
 */
#include "harness/experiment.h"
#include "harness/patience.h"
#include "harness/setup.h"
#include "harness/workload.h"
#include "pmu/counter_math.h"

#define DISTANCE 1000

static void cross(struct trial *t, struct pmu_counter *counter, enum event_id event, unsigned bit)
{
	u64 boundary = (low_bits(bit) + 1) & low_bits(counter->width);
	u64 start = counter_delta(DISTANCE, boundary, counter->width);
	unsigned long passes = passes_for(event, 2 * DISTANCE);
	bool exact = t->pmu->events[event].exact;
	s64 least = exact ? workload_events(&workload_loop, event, passes) - DISTANCE : 0;
	s64 slack = counter->features & PMU_FREEZABLE ? WRAP_SLACK : WRAP_SLACK_UNSTOPPABLE;
	/* An inexact event may overshoot a lot, but by far less than the 2^31 of a lost or doubled carry. */
	s64 most = exact ? least + slack : 1 << 30, beyond;
	unsigned tries = 0;

	trial_case(t, .counter = counter, VALUE(low_bits(bit)));
	trial_label(t, "%s at 2^%u", counter->name, bit);
	do {
		pmu_write(counter, start);
		if (counter->features & PMU_FREEZABLE)
			check_bits(t, "loads", route_read(counter->reads), start);
		workload_run_counted(&workload_loop, passes, counter_bit(counter), false);
		beyond = (s64)(route_read(counter->reads) - boundary);
	} while (beyond > most && try_again(t, &tries));
	check_between(t, bit == counter->width ? "wraps" : "carries", beyond, least, most);
}

static void wrap(struct trial *t)
{
	for_each_counter(t, counter, PMU_WRITABLE) {
		enum event_id event;

		if (!steady_event(counter, &event))
			continue;
		configure_event(counter, event, RING_ALL);
		cross(t, counter, event, counter->width);
		for (unsigned bit = 31; bit < MIN(counter->writes[0].bits, counter->width); bit++)
			if (bit <= 32 || bit == 40 || bit == counter->width - 1)
				cross(t, counter, event, bit);
		pmu_release(counter);
	}
}

EXPERIMENT("overflow.wrap", wrap, "Counters carry, and wrap at their advertised width", .needs = PMU_WRITABLE,
	   .bears = BEARS_COUNTING | BEARS_SAMPLING,
	   .meaning = "A counter wraps at another width than it advertises, or drops a carry. perf's totals jump by "
		      "powers of two, and overflows come at the wrong time.");
