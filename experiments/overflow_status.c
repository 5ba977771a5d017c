/*
 * overflow.status: an overflow sets its counter's status bit and no other, and the bit stays until it is cleared. For
 * each counter, with the previous counter's bit still set:
 *
 * 1. Count without an overflow, and expect no new bit.
 * 2. Overflow it, and expect its bit beside the previous one.
 * 3. Clear the previous bit, and expect only this one to remain.
 *
 * Then every counter overflows, and the bits must outlast all that software does to a counter but to acknowledge it. No
 * undefined bit may appear at any step. Where the PMU has a register that sets status bits, each bit is then set by it.
 *
 * Sources: Intel SDM vol. 3 (2016), 18.2.2 (IA32_PERF_GLOBAL_STATUS and _OVF_CTRL) and 18.2.4.2 (_STATUS_SET);
 * check_counter_overflow() in kvm-unit-tests' x86/pmu.c.
 */
#include "harness/experiment.h"
#include "harness/listener.h"
#include "harness/setup.h"
#include "harness/shot.h"

static void check_status(struct trial *t, const char *name, counter_set expected)
{
	u64 defined = t->pmu->status_others | global_bits(t->pmu, ALL_COUNTERS);

	check_bits(t, name, pmu_overflowed(pmu_counters_with(t->pmu, PMU_SAMPLES)), expected);
	if (t->pmu->global_status)
		check_bits(t, "no-stray-bits", register_read(t->pmu->global_status) & ~defined, 0);
}

/* Some drivers also take a counter's value as a sign of overflow, so this leaves the counter loaded. */
static void run_from(struct pmu_counter *counter, enum event_id event, u64 period, bool interrupt)
{
	struct pmu_setting setting = pmu_setting_for(event);

	setting.interrupt = interrupt;
	pmu_load(counter, period);
	pmu_configure(counter, setting);
	run_events(event, SHOT_PERIOD + SKID_ALLOWANCE, counter_bit(counter), false);
	pmu_load(counter, pmu_longest_period(counter));
}

/* A hypervisor learns of the overflow by an interrupt of its own, which may be late, so we try again. */
static bool sets_status(struct trial *t, struct pmu_counter *counter, enum event_id event, bool interrupt)
{
	unsigned tries = 0;

	do
		run_from(counter, event, SHOT_PERIOD, interrupt);
	while (!pmu_overflowed(counter_bit(counter)) && try_again(t, &tries));
	return pmu_overflowed(counter_bit(counter));
}

/* No handler is attached, so LVTPC stays masked and the interrupt is never taken. */
static void overflow(struct trial *t, struct pmu_counter *counter, enum event_id event)
{
	bool set = sets_status(t, counter, event, false);

	if (!(t->pmu->features & PMU_STATUS_BY_PMI) || (!set && !sets_status(t, counter, event, true)))
		return;
	check_advise(t, "set-without-interrupt",
		     "Only a counter that interrupts sets its status bit. perf's always do; software that polls the "
		     "status will miss overflows.");
	check_that(t, "set-without-interrupt", set, "set", set ? "set" : "clear");
}

static void check_kept(struct trial *t, const struct pmu_counter *counter, const char *deed, counter_set *pending)
{
	counter_set now = pmu_overflowed(pmu_counters_with(t->pmu, PMU_SAMPLES));

	trial_case(t, .counter = counter, .workload = deed);
	check_bits(t, "kept", now, *pending);
	*pending = now;
}

static void keep_through_work(struct trial *t)
{
	counter_set pending = 0;
	enum event_id event;

	for_each_counter(t, counter, PMU_SAMPLES)
		if (steady_event(counter, &event) && sets_status(t, counter, event, true))
			pending |= counter_bit(counter);
	for_each_in_set(t->pmu, counter, pending) {
		for_each_route(route, counter->writes)
			route_write(route, 0);
		check_kept(t, counter, "a write", &pending);
		pmu_run(counter_bit(counter));
		cycle_gates(counter);
		check_kept(t, counter, "its gates", &pending);
		pmu_release(counter);
		check_kept(t, counter, "a release", &pending);
	}
	register_write(t->pmu->global_status_clear, 0);
	check_kept(t, NULL, "an empty acknowledgement", &pending);
	halt_for(1000);
	check_kept(t, NULL, "a halt", &pending);
	pmu_acknowledge(pmu_counters_with(t->pmu, PMU_SAMPLES));
}

static void set_by_software(struct trial *t)
{
	check_explain(t, "settable",
		      "The register that sets status bits faults. Linux's perf never writes it; a hypervisor that "
		      "restores a guest's status by it will crash.");
	check_set_aside(t, "settable");
	for_each_counter(t, counter, PMU_SAMPLES) {
		if (!check_faults(t, "settable", register_try_write(t->pmu->global_status_set, counter->status_bit),
				  false))
			continue;
		check_status(t, "set-by-software", counter_bit(counter));
		pmu_acknowledge(counter_bit(counter));
	}
}

static void status(struct trial *t)
{
	struct pmu_counter *previous = NULL;

	check_explain(t, "no-stray-bits",
		      "Undefined bits appear in the overflow status. A handler that trusts it may loop, warn, or write "
		      "them back and fault.");
	for_each_counter(t, counter, PMU_SAMPLES)
		pmu_load(counter, pmu_longest_period(counter));
	for_each_counter(t, counter, PMU_SAMPLES) {
		counter_set pending = previous ? counter_bit(previous) : 0;
		enum event_id event;

		if (!steady_event(counter, &event))
			continue;
		run_from(counter, event, pmu_longest_period(counter), false);
		check_status(t, "clear-before", pending);
		overflow(t, counter, event);
		check_status(t, "set", pending | counter_bit(counter));
		pmu_acknowledge(pending);
		check_status(t, "cleared", counter_bit(counter));
		previous = counter;
	}
	pmu_acknowledge(previous ? counter_bit(previous) : 0);
	check_status(t, "cleared", 0);
	if (t->pmu->global_status)
		keep_through_work(t);
	if (t->pmu->global_status_set)
		set_by_software(t);
}

EXPERIMENT("overflow.status", status, "Overflow status is set, kept and cleared, counter by counter",
	   .needs = PMU_STATUS | PMU_SAMPLES, .bears = BEARS_SAMPLING,
	   .meaning = "The overflow status is wrong. perf's handler will miss samples, give them to the wrong event, "
		      "or report unknown NMIs.");
