/*
 * overflow.conserve: no event is gained or lost across an overflow interrupt.
 *
 * 1. Set two counters to an exact event in user code, so that neither counts the handler.
 * 2. Run a known loop. One counter overflows six times and is reloaded, and the other only counts.
 * 3. Expect both totals to be the loop's, plus no more for each interrupt than healthy cores add (harness/surplus.h).
 *
 * rr refuses a machine that gains conditional branches in this way: check_for_xen_pmi_bug() in its
 * src/PerfCounters_x86.h.
 */
#include "harness/experiment.h"
#include "harness/measure.h"
#include "harness/patience.h"
#include "harness/setup.h"
#include "harness/surplus.h"
#include "pmu/counter_math.h"

#define PERIOD 20000
#define OVERFLOWS 6

struct run {
	s64 interrupts, served, sampled, by_companion;
};

static struct run sample_user_code(struct trial *t, struct pmu_counter *counter, struct pmu_counter *companion,
				   enum event_id event, unsigned calibrations)
{
	const struct pmu_setting setting = {.event = t->pmu->events[event], .rings = RING_USER};
	struct job job = {
		.workload = &workload_empty, .user = true, .counters = counter_bit(counter) | counter_bit(companion)};
	unsigned long passes = passes_for(event, OVERFLOWS * PERIOD + PERIOD / 2);
	s64 expected = workload_events(&workload_loop, event, passes);
	struct sampler sampler = {.carry = true};
	struct measurement empty;

	pmu_configure(companion, setting);
	pmu_configure(counter, setting);
	measure_runs(t, &job, calibrations, &empty);
	sampler_attach(&sampler);
	sampler_add(&sampler, counter, setting, PERIOD);
	u64 before = pmu_read(companion);

	workload_run_counted(&workload_loop, passes, job.counters, true);
	await_stragglers();
	struct run run = {
		.interrupts = (s64)(sampler.interrupts + sampler.causeless),
		.served = (s64)sampler.interrupts,
		.sampled = (s64)sampler_events(&sampler, counter) - empty.of[counter->index].overhead - expected,
		.by_companion = (s64)counter_delta(before, pmu_read(companion), companion->width) -
				empty.of[companion->index].overhead - expected,
	};

	if (companion == counter)
		run.by_companion = run.sampled;
	sampler_detach(&sampler);
	pmu_release(companion);
	return run;
}

static enum status status_of(const struct run *run, enum event_id event)
{
	return status_worse(run->served ? surplus_status(event, run->sampled, run->interrupts) : STATUS_FAIL,
			    surplus_status(event, run->by_companion, run->interrupts));
}

/* Returns the counter itself if no other can count the event beside it. */
static struct pmu_counter *find_companion(struct trial *t, struct pmu_counter *counter, enum event_id event)
{
	configure_event(counter, event, RING_ALL);
	for_each_in_set(t->pmu, other, pmu_counters_with(t->pmu, PMU_FILTERS))
		if (other->index > counter->index &&
		    pmu_fits_beside(other, &t->pmu->events[event], counter_bit(counter)))
			return other;
	return counter;
}

static void conserve(struct trial *t)
{
	struct surplus_tally tally = {0};

	if (!trial_exact_counters(t, PMU_SAMPLES | PMU_FILTERS)) {
		trial_skip(t, "no counter can sample an exact event in user code");
		return;
	}
	for_each_counter(t, counter, PMU_SAMPLES | PMU_FILTERS) {
		for_each_exact_event(t, counter, event) {
			struct pmu_counter *companion = find_companion(t, counter, event);
			struct run run = sample_user_code(t, counter, companion, event, 1);
			/* Once this event has warned, another warning is not worth more tries. */
			enum status enough = tally.warned[event] ? STATUS_WARN : STATUS_PASS;

			for (unsigned tries = 0; status_of(&run, event) > enough && try_again(t, &tries);) {
				struct run again = sample_user_code(t, counter, companion, event, CALIBRATION_RUNS);

				if (status_of(&again, event) < status_of(&run, event))
					run = again;
			}
			trial_case(t, .counter = counter, .event = event_name(event));
			check_at_least(t, "interrupts", run.served, 1);
			if (check_between(t, "sampled-surplus", run.sampled, 0, surplus_allowed(run.interrupts)) &&
			    check_between(t, "watched-surplus", run.by_companion, 0, surplus_allowed(run.interrupts)))
				check_surplus(t, event, MAX(run.sampled, run.by_companion), run.interrupts, &tally);
		}
	}
}

EXPERIMENT("overflow.conserve", conserve, "No event is gained or lost across an overflow interrupt",
	   .needs = PMU_SAMPLES | PMU_FILTERS, .bears = BEARS_SAMPLING | BEARS_REPLAY,
	   .meaning = "Events are lost or invented at each overflow. Totals under perf record are wrong, and rr, which "
		      "interrupts by overflow, will diverge.");
