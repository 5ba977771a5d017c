#include "harness/patience.h"

#include "harness/disagreement.h"
#include "harness/setup.h"
#include "harness/totals.h"
#include "harness/workload.h"
#include "kernel/time.h"
#include "pmu/counter.h"

static volatile bool rang;
static volatile u64 last_stamp, timer_cost;

/* On a slow machine the next tick may be due before this handler ends, so it stops the timer. */
static void ring(const struct interrupted *at)
{
	(void)at;
	timer_stop();
	rang = true;
}

bool halt_for(u64 microseconds)
{
	u64 ticks = ticks_in_microseconds(microseconds);
	bool enabled = interrupts_enable(false);

	rang = false;
	bool halts = timer_start(ticks, ring);

	for (; halts && !rang; interrupts_enable(false))
		interrupt_wait();
	interrupts_enable(enabled);
	if (!halts)
		ticks_wait(ticks);
	return halts;
}

static void time_ring(const struct interrupted *at)
{
	u64 cost = ticks_now() - last_stamp;

	timer_cost = timer_cost ? MIN(timer_cost, cost) : cost;
	ring(at);
}

u64 timer_period_from(u64 ticks)
{
	static unsigned timings;
	bool enabled = interrupts_enable(false);

	for (; timings < CALIBRATION_RUNS; timings++) {
		rang = false;
		if (!timer_start(ticks_in_microseconds(20), time_ring))
			break;
		u64 start = last_stamp = ticks_now();

		interrupts_enable(true);
		while (!rang && last_stamp - start < ticks_per_second / 8) {
			workload_run(&workload_loop, 100);
			last_stamp = ticks_now();
		}
		interrupts_enable(false);
		timer_stop();
	}
	interrupts_enable(enabled);
	return MAX(ticks, TIMER_SHARE * timer_cost);
}

static u64 ticks_with_period(struct pmu_counter *counter, struct pmu_setting setting, u64 period)
{
	u64 least = ~0ULL;

	for (unsigned i = 0; i < CALIBRATION_RUNS; i++) {
		struct sampler sampler = {.limit = 1};

		sampler_attach(&sampler);
		sampler_add(&sampler, counter, setting, period);
		u64 start = ticks_now();

		workload_run_counted(&workload_loop, 2 * SKID_ALLOWANCE, counter_bit(counter), false);
		u64 taken = ticks_now() - start;

		least = MIN(least, taken);
		sampler_detach(&sampler);
	}
	return least;
}

u64 overflow_cost(struct pmu_counter *counter, struct pmu_setting setting)
{
	u64 without = ticks_with_period(counter, setting, pmu_longest_period(counter));
	u64 with = ticks_with_period(counter, setting, SKID_ALLOWANCE / 4);

	return with - MIN(with, without);
}

bool pause_between_tries(unsigned *tries)
{
	if (++*tries == TRIES)
		return false;
	halt_for(FIRST_PAUSE_MICROSECONDS << 2 * (*tries - 1));
	return true;
}

bool try_again(struct trial *t, unsigned *tries)
{
	if (!pause_between_tries(tries))
		return false;
	disagreement_retry(t, *tries);
	trial_progress(t);
	return true;
}

/* A core may yet double the pace at which we timed it, so we allow twice the passes. */
static u64 passes_in_a_tick(void)
{
	enum {
		TICKS = 1024
	};
	static u64 passes;

	if (!passes)
		passes = 2 * total_passes_in(TICKS) / TICKS + 1;
	return MAX(passes, PASSES_IN_A_TICK_LEAST);
}

/* No core makes more than two passes in a cycle, and each pass takes at least one slot. */
unsigned long passes_for(enum event_id event, u64 events)
{
	if (event == EVENT_INSTRUCTIONS)
		return (unsigned long)(events / 2 + 1);
	if (event_counts_retired(event))
		return (unsigned long)events;
	return (unsigned long)(events * (event == EVENT_CYCLES || event == EVENT_SLOTS || event == EVENT_RETIRING
						 ? 2
						 : passes_in_a_tick()));
}

struct pmu_setting steady_setting(const struct pmu_counter *counter, enum event_id event)
{
	struct pmu_setting setting = pmu_setting_for(event);

	if (!setting.event.exact && (counter->features & PMU_FILTERS))
		setting.rings = RING_USER;
	return setting;
}

void run_steadily(const struct pmu_counter *counter, enum event_id event, u64 events)
{
	run_events(event, events, counter_bit(counter) & ~pmu_here()->running, counter->setting.rings == RING_USER);
}

u64 access_cost(const struct pmu_counter *counter)
{
	u64 least = ~0ULL;

	for (unsigned i = 0; i < CALIBRATION_RUNS; i++) {
		u64 start = ticks_now();

		pmu_write(counter, 0);
		pmu_read(counter);
		if (pmi_has_mask && !pmi_obstacle(PMI_USUAL))
			pmi_masked();
		u64 taken = ticks_now() - start;

		least = MIN(least, taken);
	}
	return least;
}

/* Netburst's non-sleep ticks ignore the ring, so they count our accesses too. They run at the TSC's rate. */
u64 steady_span(struct trial *t, const struct pmu_counter *counter, enum event_id event, u64 usual, unsigned times)
{
	u64 needed = event == EVENT_WATCHDOG ? times * access_cost(counter) : 0;

	if (needed <= SPAN_GROWTH_MOST * usual)
		return MAX(usual, needed);
	trial_fact(t, counter->name, "not tested: its event counts the register accesses, which take too long here");
	return 0;
}

bool await_overflows(const struct sampler *sampler, const struct pmu_counter *counter, u64 overflows)
{
	const volatile u64 *served = &sampler->of[counter->index].overflows;

	for (unsigned round = 0; round < OVERFLOW_WAITS && *served < overflows; round++)
		await_stragglers();
	return *served >= overflows;
}

void await_stragglers(void)
{
	workload_run(&workload_loop, passes_for(EVENT_INSTRUCTIONS, SKID_ALLOWANCE));
}
