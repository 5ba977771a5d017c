/*
 * watchdog.lockup: an NMI watchdog catches a lock-up, also beside a profiler. A timer counts heartbeats, and a counter
 * of cycles raises NMIs. The watchdog fires ("barks") when four of its periods pass without a heartbeat.
 *
 * 1. Spin with interrupts enabled, and expect it not to fire. A host may delay the timer, so this only warns.
 * 2. Spin with interrupts disabled, and expect it to fire with an address in the spin.
 * 3. Repeat both while a second counter samples instructions, and expect samples in the spin too.
 *
 * This is Linux's hard-lockup detector: watchdog_overflow_callback() and is_hardlockup().
 */
#include "experiments/watchdog.h"

#include "harness/disagreement.h"
#include "harness/patience.h"
#include "harness/totals.h"
#include "harness/workload.h"
#include "kernel/time.h"
#include "lib/format.h"
#include "pmu/driver.h"
#include "pmu/sampler.h"

#define FIRST_PERIOD 200000UL
#define PERIODS_TO_FIRE 4
/* A spin lasts for at least this many periods, since each of its passes takes at least a cycle. */
#define SPIN_PERIODS (3 * PERIODS_TO_FIRE)

static struct watch {
	struct sampler sampler;
	struct pmu_counter *counters[ROLES];
	volatile unsigned heartbeats;
	unsigned heartbeats_seen, missed_heartbeats;
	volatile unsigned periods_left;
	volatile bool released, fired;
	volatile uintptr_t address;
	volatile unsigned samples_in_spin;
} watch;

struct outcome {
	bool quiet, caught;
	uintptr_t address;
	unsigned samples;
};

/* The spin has a section to itself, so that the linker gives its bounds. */
extern const u8 __start_watchdog_spin[], __stop_watchdog_spin[];

static __attribute__((noinline, section("watchdog_spin"))) void spin(unsigned long passes)
{
#pragma nounroll
	for (; passes && !watch.released; passes--)
		continue;
}

static bool is_in_spin(uintptr_t address)
{
	return address >= (uintptr_t)__start_watchdog_spin && address < (uintptr_t)__stop_watchdog_spin;
}

static void heartbeat(const struct interrupted *at)
{
	(void)at;
	watch.heartbeats++;
}

static bool on_overflow(struct sampler *sampler, struct pmu_counter *counter, const struct interrupted *at)
{
	const struct sampled_counter *state = &sampler->of[counter->index];

	if (counter == watch.counters[PROFILER]) {
		watch.samples_in_spin += is_in_spin(at->address);
		return false;
	}
	/* An overflow that is a whole period old did not raise this NMI. A foreign NMI found it, so we ignore it. */
	if (state->past > (s64)state->period)
		return false;
	watch.missed_heartbeats = watch.heartbeats == watch.heartbeats_seen ? watch.missed_heartbeats + 1 : 0;
	watch.heartbeats_seen = watch.heartbeats;
	if (watch.missed_heartbeats == PERIODS_TO_FIRE && !watch.fired) {
		watch.address = at->address;
		watch.released = watch.fired = true;
	}
	if (watch.periods_left && --watch.periods_left == 0)
		watch.released = true;
	return false;
}

/* Returns the passes of about one second, so that two spins end well before the hang alarm. */
static unsigned long longest_spin(void)
{
	return total_passes_in(ticks_per_second / 2);
}

/* The period is in cycles and the heartbeat in ticks, which matters only on a coarse clock. A pass is about a cycle. */
static u64 cycles_in_a_tick(void)
{
	return ticks_per_second < COARSE_TICKS_PER_SECOND ? MAX(total_passes_in(1024) / 1024, 1) : 1;
}

/* The period is long enough that the heartbeat, the watchdog and the profiler leave most of the time to the spin. */
static unsigned long first_period(struct pmu_counter *watchdog, struct pmu_setting setting)
{
	u64 scale = cycles_in_a_tick();

	return (unsigned long)(scale * MAX(2 * timer_period_from(FIRST_PERIOD / 2 / scale),
					   8 * overflow_cost(watchdog, setting)));
}

static bool watch_once(struct pmu_counter *const counters[ROLES], const struct pmu_setting settings[ROLES],
		       unsigned long period, struct outcome *outcome)
{
	watch = (struct watch){.sampler = {.on_overflow = on_overflow, .limit = 1000},
			       .counters = {counters[WATCHDOG], counters[PROFILER]},
			       .periods_left = PERIODS_TO_FIRE + 2};
	unsigned long passes = MIN(SPIN_PERIODS * period, longest_spin());

	if (!timer_start(period / 2 / cycles_in_a_tick(), heartbeat))
		return false;
	sampler_attach(&watch.sampler);
	sampler_add(&watch.sampler, counters[WATCHDOG], settings[WATCHDOG], period);
	if (counters[PROFILER])
		sampler_add(&watch.sampler, counters[PROFILER], settings[PROFILER], period * 7 / 10);
	pmu_run(watch.sampler.counters);
	spin(passes);
	interrupts_enable(false);
	outcome->quiet = !watch.fired;
	watch.periods_left = watch.samples_in_spin = 0;
	watch.released = watch.fired = false;
	watch.missed_heartbeats = 0;
	watch.address = 0;
	spin(passes);
	sampler_detach(&watch.sampler);
	timer_stop();
	interrupts_enable(true);
	outcome->caught = watch.fired;
	outcome->address = watch.address;
	outcome->samples = watch.samples_in_spin;
	return true;
}

/* A host may deliver the timer late or throttle NMIs, so a bad outcome is tried again more slowly. */
void watchdog_check(struct trial *t, struct pmu_counter *const counters[ROLES],
		    const struct pmu_setting settings[ROLES])
{
	struct outcome seen = {0};
	unsigned long period = first_period(counters[WATCHDOG], settings[WATCHDOG]);

	for (unsigned attempt = 0; attempt < WATCHDOG_TRIES; attempt++, period *= WATCHDOG_SLOWDOWN) {
		if (attempt && period > longest_spin() / SPIN_PERIODS)
			break;
		trial_progress(t);
		disagreement_retry(t, attempt);
		if (!watch_once(counters, settings, period, &seen)) {
			trial_skip(t, "this machine has no timer for a heartbeat");
			return;
		}
		if (seen.quiet && is_in_spin(seen.address) && (seen.samples || !counters[PROFILER]))
			break;
	}
	trial_case(t, .counter = counters[WATCHDOG], .workload = counters[PROFILER] ? "beside a profiler" : "alone");
	check_advise_noisy(t, "quiet",
			   "The timer came milliseconds late, so a watchdog this quick would bark in vain.");
	check_that(t, "quiet", seen.quiet, "no bark", seen.quiet ? "none" : "a bark");
	check_that(t, "caught", seen.caught && is_in_spin(seen.address), "an address in the lock-up",
		   seen.caught ? "%#lx" : "no bark", (unsigned long)seen.address);
	if (!counters[PROFILER])
		return;
	trial_case(t, .counter = counters[PROFILER]);
	check_at_least(t, "sampled", seen.samples, 1);
}

static u32 shared_selector(const struct pmu *pmu, const struct pmu_counter *counter, const struct pmu_setting *setting)
{
	return pmu->driver->shared_selector ? pmu->driver->shared_selector(pmu, counter, &setting->event) : 0;
}

bool watchdog_place(struct pmu *pmu, const struct pmu_setting settings[ROLES], counter_set among,
		    struct placement *placement)
{
	counter_set able = among & pmu_counters_with(pmu, PMU_SAMPLES);
	counter_set profilers = able & settings[PROFILER].event.counters;
	const struct pmu_register *selector = NULL;

	format(placement->conflict, sizeof(placement->conflict), "no counter can take the %s",
	       profilers ? "watchdog" : "profiler");
	for_each_in_set(pmu, watchdog, able & settings[WATCHDOG].event.counters) {
		u32 taken = shared_selector(pmu, watchdog, &settings[WATCHDOG]);

		pmu_configure(watchdog, settings[WATCHDOG]);
		for_each_in_set(pmu, profiler, profilers) {
			/* A shared selector holds the ring bits too, which pmu_fits_beside() does not compare. */
			bool shares = taken && profiler != watchdog &&
				      taken == shared_selector(pmu, profiler, &settings[PROFILER]);

			if (pmu_fits_beside(profiler, &settings[PROFILER].event, counter_bit(watchdog)) &&
			    (!shares || settings[WATCHDOG].rings == settings[PROFILER].rings)) {
				*placement = (struct placement){.counters = {watchdog, profiler}};
				return true;
			}
			selector = shares ? pmu_register_at(pmu, taken) : selector;
			format(placement->conflict, sizeof(placement->conflict),
			       "the watchdog and the profiler contend for %s",
			       selector ? selector->name : watchdog->name);
		}
		pmu_release(watchdog);
	}
	return false;
}

/* Netburst's event goes on a counter that is wired to CRU_ESCR2 or CRU_ESCR3, as those of branches are. */
struct pmu_setting watchdog_setting(const struct pmu *pmu)
{
	struct pmu_setting setting = pmu_setting_for(EVENT_WATCHDOG);

	if (!setting.event.counters)
		return pmu_setting_for(EVENT_CYCLES);
	setting.event.counters &= pmu->events[EVENT_BRANCHES].counters;
	return setting;
}

static void lockup(struct trial *t)
{
	const struct pmu_setting settings[ROLES] = {watchdog_setting(t->pmu), pmu_setting_for(EVENT_INSTRUCTIONS)};
	struct pmu_counter *watchdog =
		pmu_first(t->pmu, settings[WATCHDOG].event.counters & pmu_counters_with(t->pmu, PMU_SAMPLES));
	struct placement placement;

	if (!pmi_is_nmi) {
		trial_skip(t, "the PMU's interrupt is not an NMI here");
		return;
	}
	if (!watchdog) {
		trial_skip(t, "no free counter of cycles can interrupt");
		return;
	}
	/* The profiler's NMIs would also serve a watchdog that gets none of its own, so it runs alone first. */
	watchdog_check(t, (struct pmu_counter *[]){watchdog, NULL}, settings);
	if (watchdog_place(t->pmu, settings, ALL_COUNTERS, &placement))
		watchdog_check(t, placement.counters, settings);
	else
		trial_fact(t, "profiler", "not tried: %s", placement.conflict);
}

EXPERIMENT("watchdog.lockup", lockup,
	   "An NMI watchdog catches a lock-up and gives its address, while a counter samples", .needs = PMU_SAMPLES,
	   .bears = BEARS_SAMPLING, .meaning = WATCHDOG_MEANING);
