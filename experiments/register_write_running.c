/*
 * register.write-running: a write to a running counter replaces its value. For each counter and write route:
 *
 * 1. Count a long loop, and write 0 or 0x40000000 without stopping.
 * 2. Read at once, and expect little more than what was written: the loop's events must not come back.
 * 3. Count another loop, and expect all of it.
 *
 * Intel SDM vol. 3 (2016), 18.2.1.1 asks for a stop before the write, but Linux's x86_pmu_handle_irq() reloads without
 * one. Sources: check_running_counter_wrmsr() in kvm-unit-tests' x86/pmu.c; KVM's pmc_write_counter().
 */
#include "harness/experiment.h"
#include "harness/patience.h"

#define LONG_RUN 100000

static void write_by(struct trial *t, struct pmu_counter *counter, enum event_id event, const struct pmu_route *route,
		     u64 value, u64 span)
{
	s64 before, after, later;
	unsigned tries = 0;

	/* An SMI between the write and the read looks like events that came back, so we try again. */
	do {
		pmu_write(counter, 0);
		pmu_configure(counter, steady_setting(counter, event));
		pmu_run(counter_bit(counter));
		run_steadily(counter, event, span);
		before = (s64)pmu_read(counter);
		route_write(route, value);
		after = (s64)(pmu_read(counter) - value);
		run_steadily(counter, event, span);
		later = (s64)(pmu_read(counter) - value);
		pmu_release(counter);
	} while (after > before / 10 && try_again(t, &tries));
	trial_case(t, .counter = counter, .access = route->name, VALUE(value));
	trial_label(t, "%s, %s of %#llx", counter->name, route->name, value);
	/* A reference clock may be far slower than the core's, so an inexact event need only keep roughly its pace. */
	bool exact = t->pmu->events[event].exact;

	check_at_least(t, "before", before, exact ? (s64)span : 1);
	check_between(t, "after", after, 0, before / 10);
	check_at_least(t, "goes-on", later - after, exact ? (s64)span : MIN((s64)span, MAX(before / 4, 1)));
}

static void write_while_running(struct trial *t)
{
	for_each_counter(t, counter, PMU_WRITABLE) {
		enum event_id event;

		if (!steady_event(counter, &event))
			continue;
		u64 span = steady_span(t, counter, event, LONG_RUN, 10);

		if (!span)
			continue;
		for_each_route(route, counter->writes) {
			write_by(t, counter, event, route, 0, span);
			write_by(t, counter, event, route, 0x40000000, span);
		}
	}
}

EXPERIMENT("register.write-running", write_while_running, "A write to a running counter replaces its value",
	   .needs = PMU_WRITABLE, .bears = BEARS_COUNTING | BEARS_SAMPLING,
	   .meaning = "A write to a running counter does not simply replace its value. Periods and counts that perf or "
		      "rr set on the fly will be wrong.");
