/*
 * An overflow interrupts soon, with no help.
 *
 * overflow.prompt overflows the cycle counter and an event counter, at periods from 1 to a million, in a loop that
 * touches nothing. It warns if the interrupt has not come within the usual allowance for skid, or if a flag is not set
 * by then for software that polls it. No pacer is used.
 *
 * overflow.gaps samples each of the two for 48 periods, and expects no interrupt to come half a period later than
 * the promptest.
 *
 * Sources: rr's src/PerfCounters.cc, which allows Arm cores a skid of up to 10,000, and its issue 3607, where an
 * interrupt now and then comes a whole period late.
 */
#include "experiments/arm64/raw.h"

#include "harness/workload.h"

#define GAP_PERIOD (2 * SKID_ALLOWANCE)
#define GAP_PERIODS 48

/* Returns whether the overflow showed before the counter was next touched. */
static bool shows_unaided(const struct pmu_counter *counter, enum event_id event, u64 period, bool polled)
{
	raw_set_up(counter, pmu_here()->events[event].code, RING_ALL, pmu_load_value(counter, period));
	raw_listen(PMI_USUAL);
	register_write(polled ? PMINTENCLR : PMINTENSET, counter->status_bit);
	register_write(PMCNTENSET, counter->status_bit);
	workload_run(&workload_loop, passes_for(event, period));
	bool shown = raw_await() || (polled && status_shows(counter));

	register_write(PMCNTENCLR, counter->status_bit);
	register_write(PMINTENCLR, counter->status_bit);
	pmi_detach();
	return shown;
}

static void check_unaided(struct trial *t, const char *name, const struct pmu_counter *counter, enum event_id event,
			  u64 period, bool polled)
{
	const char *sign = polled ? "a flag" : "an interrupt";
	unsigned tries = 0;
	bool shown;

	trial_case(t, .counter = counter, .event = event_name(event), VALUE(period));
	trial_label(t, "%s, period %llu", counter->name, period);
	while (!(shown = shows_unaided(counter, event, period, polled)) && case_again(t, &tries))
		continue;
	check_that(t, name, shown, sign, "%s", shown ? sign : "none");
}

static counter_set one_of_each_kind(const struct pmu *pmu)
{
	counter_set general = pmu_counters_with(pmu, PMU_SAMPLES | PMU_GENERAL);

	return pmu_counters_with(pmu, PMU_SAMPLES | PMU_FIXED) | (general & -general);
}

static void prompt(struct trial *t)
{
	const char *late = "An overflow goes unnoticed until the PMU is next touched. perf record samples late and "
			   "seldom, and rr overshoots.";
	enum event_id event;

	check_advise(t, "cycle-counter", late);
	check_advise(t, "event-counter", late);
	check_advise(t, "polled-flag",
		     "A counter has wrapped, but its flag is not set. Software that polls misses it.");
	for_each_in_set(t->pmu, counter, one_of_each_kind(t->pmu)) {
		if (!steady_event(counter, &event))
			continue;
		for (u64 period = 1; period <= 1000000; period *= 100)
			check_unaided(t, counter->selector == PMCCFILTR ? "cycle-counter" : "event-counter", counter,
				      event, period, false);
		check_unaided(t, "polled-flag", counter, event, 10000, true);
	}
}

/* Where cycles run on through a slow delivery, every interrupt is late by that much. */
struct lateness {
	s64 least, most;
};

static bool note_lateness(struct sampler *sampler, struct pmu_counter *counter, const struct interrupted *at)
{
	struct lateness *lateness = sampler->context;

	(void)at;
	lateness->least = MIN(lateness->least, sampler->of[counter->index].past);
	lateness->most = MAX(lateness->most, sampler->of[counter->index].past);
	return false;
}

/* The runs are short, so that a pacer keeps within the allowance. Returns -1 if the interrupts did not all come. */
static s64 latest_interrupt(struct trial *t, struct pmu_counter *counter, enum event_id event)
{
	struct lateness lateness = {INT64_MAX, 0};
	struct sampler sampler = {.on_overflow = note_lateness, .context = &lateness, .limit = GAP_PERIODS};

	sampler_attach(&sampler);
	sampler_add(&sampler, counter, steady_setting(counter, event), GAP_PERIOD);
	pmu_run(counter_bit(counter));
	for (unsigned run = 0; run < 16 * GAP_PERIODS && sampler.interrupts < GAP_PERIODS; run++) {
		trial_progress(t);
		run_steadily(counter, event, GAP_PERIOD / 8);
	}
	sampler_detach(&sampler);
	return sampler.interrupts < GAP_PERIODS ? -1 : lateness.most - lateness.least;
}

static void gaps(struct trial *t)
{
	enum event_id event;

	for_each_in_set(t->pmu, counter, one_of_each_kind(t->pmu)) {
		unsigned tries = 0;
		s64 latest;

		if (!steady_event(counter, &event))
			continue;
		do
			latest = latest_interrupt(t, counter, event);
		while ((latest < 0 || latest > GAP_PERIOD / 2) && try_again(t, &tries));
		trial_case(t, .counter = counter, .event = event_name(event));
		if (check_that(t, "all-come", latest >= 0, "every interrupt", latest >= 0 ? "all" : "too few"))
			check_at_most(t, "latest", latest, GAP_PERIOD / 2);
	}
}

EXPERIMENT("overflow.prompt", prompt, "An overflow interrupts soon, though nothing touches the PMU",
	   .needs = PMU_SAMPLES, .bears = BEARS_SAMPLING | BEARS_REPLAY);
EXPERIMENT("overflow.gaps", gaps, "Over many periods, no interrupt comes far later than the others",
	   .needs = PMU_SAMPLES, .bears = BEARS_SAMPLING | BEARS_REPLAY,
	   .meaning = "Now and then an interrupt comes most of a period late, or later. rr overshoots, and diverges.");
