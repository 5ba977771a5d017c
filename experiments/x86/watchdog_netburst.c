/*
 * On Netburst a thread has one ESCR for cycles, so a watchdog on that event blocks a profiler. The watchdog counts
 * non-sleep ticks instead, by a CCCR threshold test that is always true.
 *
 * watchdog.sharing keeps to one thread's half of the PMU, which is all that Linux gives a thread:
 * 1. Force a watchdog on cycles and a profiler of user cycles into the one ESCR. Expect the watchdog to stop counting
 *    the kernel.
 * 2. Make the checks of watchdog.lockup, with the watchdog on non-sleep ticks and the profiler on cycles.
 *
 * watchdog.halt counts both events over a busy loop and over a halt. They should agree on the first, and only the ticks
 * should go on in the second. Neither event is exact, so it only warns.
 *
 * Sources: p4_event_aliases[] in Linux's arch/x86/events/intel/p4.c; Intel SDM vol. 3 (2016), 18.17.1 and 18.17.2.
 */
#include "experiments/watchdog.h"
#include "harness/patience.h"
#include "harness/totals.h"
#include "harness/workload.h"
#include "kernel/time.h"
#include "pmu/x86/netburst.h"

#define PASSES 100000

static bool on_netburst(struct trial *t)
{
	if (!pmu_is_netburst(t->pmu))
		trial_skip(t, "only Netburst has a watchdog event apart from cycles");
	return pmu_is_netburst(t->pmu);
}

/* The profiler's ring bits replace the watchdog's in the one ESCR. Returns false if the set has no two counters. */
static bool force_into_one_escr(struct trial *t, const struct pmu_setting settings[ROLES], counter_set pair)
{
	struct pmu_counter *watchdog = pmu_first(t->pmu, pair);
	struct pmu_counter *profiler = pmu_first(t->pmu, pair & (pair - 1));
	u64 counts[2];

	if (!profiler)
		return false;
	for (unsigned beside = 0; beside < 2; beside++) {
		pmu_configure(watchdog, settings[WATCHDOG]);
		pmu_write(watchdog, 0);
		if (beside)
			pmu_configure(profiler, settings[PROFILER]);
		workload_run_counted(&workload_loop, PASSES, counter_bit(watchdog), false);
		counts[beside] = pmu_read(watchdog);
	}
	check_that(t, "forced", counts[1] < counts[0] / 2, "a watchdog gone blind to the kernel",
		   "%llu cycles alone, %llu beside the profiler", counts[0], counts[1]);
	pmu_release(watchdog);
	pmu_release(profiler);
	return true;
}

static void sharing(struct trial *t)
{
	if (!on_netburst(t))
		return;
	struct pmu_setting settings[ROLES] = {pmu_setting_for(EVENT_CYCLES), pmu_setting_for(EVENT_CYCLES)};
	counter_set half = netburst_thread_half(t->pmu);
	struct placement placement;

	settings[PROFILER].rings = RING_USER;
	bool forced = force_into_one_escr(t, settings, settings[WATCHDOG].event.counters & half);

	/* The driver's tables decide this, and not the PMU, so it is no check. */
	if (forced && !watchdog_place(t->pmu, settings, half, &placement))
		trial_fact(t, "cycles-block", "%s", placement.conflict);
	settings[WATCHDOG] = watchdog_setting(t->pmu);
	settings[PROFILER].rings = RING_ALL;
	if (watchdog_place(t->pmu, settings, half, &placement))
		watchdog_check(t, placement.counters, settings);
	else if (forced)
		trial_fact(t, "non-sleep", "not tried: %s", placement.conflict);
	else
		trial_skip(t, "%s", placement.conflict);
}

/* Returns the cycles in 1,000 non-sleep ticks: the least of a few halts, or the most of a few busy runs. */
static s64 cycles_share(struct pmu_counter *const counters[ROLES], u64 period, bool halted, u64 *ticks)
{
	s64 best = halted ? INT64_MAX : 0;

	for (unsigned run = 0; run < 3; run++) {
		pmu_write(counters[WATCHDOG], 0);
		pmu_write(counters[PROFILER], 0);
		unsigned long passes = total_passes_in(period);

		if (halted)
			interrupt_wait();
		pmu_run(counter_bit(counters[WATCHDOG]) | counter_bit(counters[PROFILER]));
		if (halted)
			interrupt_wait();
		else
			workload_run(&workload_loop, passes);
		pmu_run(0);
		*ticks = pmu_read(counters[WATCHDOG]);
		s64 share = (s64)(pmu_read(counters[PROFILER]) * 1000 / MAX(*ticks, 1));

		best = halted ? MIN(best, share) : MAX(best, share);
	}
	return best;
}

static void end_halt(const struct interrupted *at)
{
	(void)at;
}

static void halt(struct trial *t)
{
	if (!on_netburst(t))
		return;
	const struct pmu_setting settings[ROLES] = {watchdog_setting(t->pmu), pmu_setting_for(EVENT_CYCLES)};
	struct pmu_counter *const counters[ROLES] = {pmu_first(t->pmu, settings[WATCHDOG].event.counters),
						     pmu_first(t->pmu, settings[PROFILER].event.counters)};
	u64 busy_ticks, halted_ticks;
	/* The register accesses before and after a halt count too, so the halt must be much longer than they are. */
	u64 period = counters[WATCHDOG] ? MAX(ticks_in_microseconds(500), 8 * access_cost(counters[WATCHDOG])) : 0;

	if (!period || !counters[PROFILER] || !timer_start(period, end_halt)) {
		trial_skip(t, "it takes a timer, and a counter for each of the two events");
		return;
	}
	for (unsigned role = 0; role < ROLES; role++)
		pmu_configure(counters[role], settings[role]);
	s64 busy = cycles_share(counters, period, false, &busy_ticks);
	s64 halted = cycles_share(counters, period, true, &halted_ticks);

	timer_stop();
	trial_fact(t, "cycles-per-1000-ticks", "%lld busy, %lld halted", busy, halted);
	/* Neither event is exact, and a deep enough halt is a sleep, so both checks only warn. */
	check_advise_noisy(
		t, "busy",
		"Cycles and non-sleep ticks disagree on a busy CPU, so a watchdog's period is not what it seems.");
	check_between(t, "busy", busy, 900, 1100);
	check_advise(t, "halted",
		     "The two events do not differ across a halt as documented: an idle CPU takes watchdog NMIs on "
		     "both or on neither.");
	check_that(t, "halted", halted < 500, "cycles stop, ticks go on", "%lld cycles for 1000 of %llu ticks", halted,
		   halted_ticks);
}

EXPERIMENT("watchdog.sharing", sharing,
	   "Netburst: a watchdog on cycles blocks a profiler, one on non-sleep ticks does not", .needs = PMU_SAMPLES,
	   .bears = BEARS_SAMPLING, .meaning = WATCHDOG_MEANING);
EXPERIMENT("watchdog.halt", halt, "Netburst: how cycles and non-sleep ticks differ across a halt",
	   .needs = PMU_SAMPLES);
