/*
 * overflow.cccr: on Netburst the OVF flag of a counter's CCCR records its overflow, and starts a cascade. The driver's
 * stop clears that flag, so each counter runs through all the steps.
 *
 * 1. Count without an overflow, and expect no flag. Overflow it, and expect its flag and no other.
 * 2. Reload it, and expect the flag to stay. Clear the flag, and expect it to stay clear.
 * 3. Expect a counter that cascades from it to count just while the flag is set.
 * 4. Set FORCE_OVF, and expect the flag without a wrap.
 * 5. Take interrupts, and expect the handler to find the flag each time.
 *
 * Linux copes with a flag that is missing now and then, and uses neither cascading nor FORCE_OVF, so those only warn.
 *
 * Sources: Intel SDM vol. 3 (2016), 18.15.3 and 18.15.5.5 to 18.15.5.8; Linux's p4_pmu_clear_cccr_ovf().
 */
#include "harness/experiment.h"
#include "harness/measure.h"
#include "harness/setup.h"
#include "harness/shot.h"
#include "pmu/x86/netburst.h"

#define INTERRUPTS 16
#define PASSES 1000

static void check_flags(struct trial *t, const char *name, counter_set expected)
{
	counter_set flagged = 0;

	for_each_in_set(t->pmu, counter, pmu_counters_with(t->pmu, 0))
		flagged |= register_read(counter->selector) & CCCR_OVF ? counter_bit(counter) : 0;
	check_bits(t, name, flagged, expected);
}

static void set_in_cccr(const struct pmu_counter *counter, u64 bits)
{
	register_write(counter->selector, register_read(counter->selector) | bits);
}

/* Counters cascade to the other pair of their block, and 14 and 15 also to 16 and 17. A sibling has the other pair. */
static counter_set await_cascade(struct trial *t, const struct pmu_counter *source, enum event_id event)
{
	counter_set waiting = 0;

	for_each_in_set(t->pmu, counter, t->pmu->events[event].counters) {
		if ((counter->slot < 16 ? counter->slot ^ 2 : counter->slot - 2) != source->slot)
			continue;
		configure_event(counter, event, RING_ALL);
		set_in_cccr(counter, CCCR_CASCADE);
		waiting |= counter_bit(counter);
	}
	return waiting;
}

static void check_cascade(struct trial *t, counter_set waiting, bool started)
{
	for_each_in_set(t->pmu, counter, waiting)
		check_equal(t, "cascade", measure_running(counter, PASSES) != 0, started);
}

static void check_without_interrupts(struct trial *t, struct pmu_counter *counter, enum event_id event)
{
	counter_set own = counter_bit(counter), waiting = await_cascade(t, counter, event);
	unsigned tries = 0;

	pmu_start(counter, event);
	run_steadily(counter, event, PASSES);
	check_flags(t, "clear-before", 0);
	check_cascade(t, waiting, false);
	do {
		pmu_load(counter, PASSES);
		run_steadily(counter, event, 2 * PASSES);
	} while (!(register_read(counter->selector) & CCCR_OVF) && ++tries < TRIES);
	check_flags(t, "set", own);
	check_equal(t, "always-set", tries, 0);
	pmu_load(counter, pmu_longest_period(counter));
	run_steadily(counter, event, PASSES);
	check_flags(t, "sticky", own);
	check_cascade(t, waiting, true);
	pmu_acknowledge(own);
	run_steadily(counter, event, PASSES);
	check_flags(t, "cleared", 0);
	check_cascade(t, waiting, false);
	release_all(t, waiting);
	set_in_cccr(counter, CCCR_FORCE_OVF);
	run_steadily(counter, event, PASSES);
	check_flags(t, "forced", own);
	pmu_release(counter);
}

static bool count_unflagged(struct sampler *sampler, struct pmu_counter *counter, const struct interrupted *at)
{
	(void)at;
	*(unsigned *)sampler->context += (register_read(counter->selector) & (CCCR_ENABLE | CCCR_OVF)) == CCCR_ENABLE;
	return false;
}

static void check_in_handler(struct trial *t, struct pmu_counter *counter, enum event_id event)
{
	unsigned unflagged = 0;
	struct sampler sampler = {.limit = 1, .on_overflow = count_unflagged, .context = &unflagged};

	sampler_begin(&sampler, counter, event, SHOT_PERIOD);
	pmu_run(counter_bit(counter));
	/* The handler loads no short period, since its clearing of OVF could then wipe out the next overflow's. */
	for (unsigned served = 1; await_overflows(&sampler, counter, served) && served < INTERRUPTS; served++)
		pmu_load(counter, SHOT_PERIOD);
	await_stragglers();
	sampler_detach(&sampler);
	check_equal(t, "always-set", unflagged, 0);
}

static void cccr(struct trial *t)
{
	static const char unused[] = "This does not work as documented. Linux's perf does not use it.";

	if (!pmu_is_netburst(t->pmu)) {
		trial_skip(t, "only Netburst has CCCRs");
		return;
	}
	check_advise_noisy(
		t, "always-set",
		"Some overflows leave OVF clear. Linux also tests the counter's value; a handler that trusts "
		"the flag finds no cause, and never reloads.");
	check_advise(t, "cascade", unused);
	check_advise(t, "forced", unused);
	for_each_counter(t, counter, PMU_SAMPLES) {
		enum event_id event;

		if (!steady_event(counter, &event))
			continue;
		check_without_interrupts(t, counter, event);
		check_in_handler(t, counter, event);
	}
}

EXPERIMENT("overflow.cccr", cccr, "Netburst: a CCCR's flag records the overflow, and starts a cascade",
	   .needs = PMU_SAMPLES, .bears = BEARS_SAMPLING,
	   .meaning = "The overflow flag is wrong. A handler will miss samples, or give them to the wrong event.");
