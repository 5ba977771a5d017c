/*
 * virtual.sample: a counter that cannot interrupt, such as PMC5 of POWER5+ and POWER6, can be sampled by polling. A
 * timer adds it to a 64-bit counter, and posts the PMU's interrupt when that overflows.
 *
 * 1. Sample one loop on the polled counter, and on PMC1 by real interrupts. Expect each to see every period.
 * 2. Report how late the polled samples are, and expect under half a period.
 * 3. With MSR[EE] clear, overflow both, in each order. Expect one notification of each.
 *
 * The scheme is the one that the perfmon2 list proposed in 2007. Linux's is_limited_pmc() names these counters.
 */
#include "experiments/power/bypass.h"
#include "harness/totals.h"
#include "kernel/time.h"
#include "lib/stats.h"
#include "pmu/counter64.h"
#include "pmu/counter_math.h"

/* A period must outlast a poll's delay, even on a core that completes several instructions a cycle. */
#define POLLS_PER_PERIOD 8
#define PERIODS_MOST 50
#define PERIODS_LEAST 4
#define CALIBRATION_PASSES 100000

static struct sampling {
	struct counter64_set set;
	struct counter64 *polled, *real;
	u64 period;
	s64 delays[SAMPLES_MAX];
	unsigned delay_count;
	u64 periods[2]; /* completed, by the real and by the polled counter */
} run;

/* The delay is taken off the next period, so that overflows stay a period apart. */
static void take_sample(struct counter64_set *set, struct counter64 *counter, const struct interrupted *at)
{
	u64 delay = counter64_read(counter);

	(void)set;
	(void)at;
	if (counter == run.polled && run.delay_count < SAMPLES_MAX)
		run.delays[run.delay_count++] = (s64)delay;
	run.periods[counter == run.polled] += 1 + delay / run.period;
	counter64_write(counter, delay % run.period - run.period);
}

static void set_up(struct trial *t, struct pmu_counter *limited, u64 period)
{
	struct pmu_setting setting = pmu_setting_for(EVENT_INSTRUCTIONS);

	run = (struct sampling){.set.on_overflow = period ? take_sample : NULL, .period = period};
	counter64_attach(&run.set);
	run.polled = counter64_add(&run.set, limited, setting, (struct counter64_options){.notify = true});
	run.real = counter64_add(&run.set, t->pmu->counters, setting, (struct counter64_options){.notify = true});
	pmu_run(counter_bit(limited) | counter_bit(run.real->hardware));
}

/* Returns 20 microseconds in ticks, or more where a poll takes long. */
static u64 ticks_between_polls(struct trial *t, struct pmu_counter *limited)
{
	set_up(t, limited, 0);
	u64 ticks = total_timer_period(counter64_poll) * 2 / 5;

	counter64_detach(&run.set);
	return ticks;
}

static u64 instructions_in(u64 poll_ticks)
{
	u64 ticks = workload_loop_ticks(CALIBRATION_PASSES);

	return 2ULL * CALIBRATION_PASSES * poll_ticks / MAX(ticks, 1);
}

/* The handlers' instructions count too, so the counter's own reading gives the upper bound. */
static void sample(struct trial *t, struct pmu_counter *limited)
{
	u64 poll_ticks = ticks_between_polls(t, limited), between_polls = instructions_in(poll_ticks);
	u64 period = POLLS_PER_PERIOD * MAX(between_polls, 1000);
	u64 periods = MIN(MAX(ticks_per_second / 2 / (POLLS_PER_PERIOD * poll_ticks), PERIODS_LEAST), PERIODS_MOST);
	u64 before = pmu_read(limited);

	set_up(t, limited, period);
	counter64_write(run.polled, -period);
	counter64_write(run.real, -period);
	counter64_start_polling(poll_ticks);
	workload_run(&workload_loop, passes_for(EVENT_INSTRUCTIONS, periods * period + period / 2));
	counter64_poll();
	await_stragglers();
	counter64_detach(&run.set);
	s64 most = (s64)(counter_delta(before, pmu_read(limited), limited->width) / period);

	trial_fact(t, "method", "polled every %lld us, not interrupted by the counter; period %llu instructions",
		   divide_rounded((s64)poll_ticks * 1000000, (s64)ticks_per_second), period);
	check_between(t, "polled-samples", (s64)run.periods[true], (s64)periods, most);
	check_between(t, "real-samples", (s64)run.periods[false], (s64)periods, most);
	if (run.delay_count)
		check_at_most(t, "delay-within-polls",
			      metric_report(t, "polled-delay", "instructions", run.delays, run.delay_count),
			      (s64)period / 2);
}

/* With MSR[EE] clear, the real alert and the posted one merge into one interrupt, whichever came first. */
static void coincide(struct trial *t, struct pmu_counter *limited, bool poll_first)
{
	set_up(t, limited, 0);
	interrupts_enable(false);
	counter64_write(run.real, poll_first ? -4ULL * BYPASS_PERIOD : -1ULL * BYPASS_PERIOD);
	counter64_write(run.polled, -1ULL * BYPASS_PERIOD);
	workload_run(&workload_loop, BYPASS_PERIOD);
	counter64_poll();
	workload_run(&workload_loop, BYPASS_PASSES);
	interrupts_enable(true);
	await_stragglers();
	counter64_detach(&run.set);
	trial_case(t, .workload = poll_first ? "the poll before the overflow" : "the overflow before the poll");
	check_equal(t, "coinciding-polled", run.polled->notifications, 1);
	check_equal(t, "coinciding-real", run.real->notifications, 1);
}

/* The driver refuses this with a note in the log. The PMU has no say in that, so it is a fact and no check. */
static void ask_for_interrupt(struct trial *t, struct pmu_counter *limited)
{
	struct pmu_setting setting = pmu_setting_for(EVENT_INSTRUCTIONS);

	setting.interrupt = true;
	pmu_configure(limited, setting);
	trial_fact(t, "refused", "MMCR0[PMCjCE] is %s", register_read(SPR_MMCR0) & MMCR0_PMCJCE ? "set" : "clear");
	pmu_release(limited);
}

static void polled_sampling(struct trial *t)
{
	struct pmu_counter *limited = pmu_first(t->pmu, t->pmu->events[EVENT_INSTRUCTIONS].counters &
								~pmu_counters_with(t->pmu, PMU_INTERRUPTS));

	if (!limited) {
		trial_skip(t, "every counter can interrupt");
		return;
	}
	ask_for_interrupt(t, limited);
	sample(t, limited);
	coincide(t, limited, false);
	coincide(t, limited, true);
}

EXPERIMENT("virtual.sample", polled_sampling, "Polled sampling on a counter that cannot interrupt, beside one that can",
	   .needs = PMU_SAMPLES, .bears = BEARS_SAMPLING,
	   .meaning = "A polled counter's overflows are lost or doubled, so PMC5 and PMC6 cannot be sampled here.");
