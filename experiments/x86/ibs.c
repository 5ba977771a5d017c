/*
 * AMD's instruction-based sampling (IBS) raises NMIs without being a counter. The experiments take fetch samples and
 * op samples in turn.
 *
 * ibs.samples samples a loop for 48 periods. It expects at least 8 samples, and three in four of them to point into the
 * loop.
 *
 * ibs.shared-nmi runs IBS and a counter together, first with a short period for IBS and a long one for the counter, and
 * then the reverse. It expects the one with the short period to raise its own interrupts.
 *
 * ibs.controls masks the interrupt, and polls each control register:
 * 1. Expect its bits to read back, and no sample while the enable bit is clear.
 * 2. For several periods, and in each way of counting, expect a sample, and then none early in the next period.
 * 3. Expect the count to advance, and a stop to clear the valid bit. Warn if a sample that is not yet taken changes.
 *
 * Sources: Linux's perf_ibs_nmi_handler(), which serves both kinds from the NMI that counters use, and the registers in
 * its asm/amd-ibs.h.
 */
#include "pmu/x86/ibs.h"

#include "harness/experiment.h"
#include "harness/patience.h"
#include "harness/workload.h"
#include "kernel/machine.h"
#include "pmu/sampler.h"

#define SHORT_PERIOD_LEAST 8192
#define SHORT_PERIOD_MOST 65536
/* IbsFetchMaxCnt holds no longer period than this. */
#define LONG_PERIOD_MOST 0xffff0
#define PERIODS 48
/*
 * A pass may take half a cycle, one fetch may bring several passes, and a tagged op may be discarded. So we expect
 * samples in only a part of the periods.
 */
#define SAMPLES_LEAST (PERIODS / 6)
/* Workloads are aligned to this, and a fetch may run on past the loop's end. */
#define WORKLOAD_SIZE 64

static struct profile {
	struct sampler sampler;
	volatile u32 periods[IBS_KINDS]; /* 0 while that kind is off */
	volatile unsigned samples[IBS_KINDS], inside[IBS_KINDS];
	volatile unsigned interrupts; /* those in which IBS had a sample */
} profile;

/*
 * One handler serves every source, so a source that never interrupts is still served whenever another does. The other
 * source gets the long period, to keep that rare.
 */
static u32 short_period, long_period;

static bool serve_ibs(struct sampler *sampler, const struct interrupted *at)
{
	bool served = false;

	(void)sampler, (void)at;
	for (enum ibs_kind kind = 0; kind < IBS_KINDS; kind++) {
		struct ibs_sample sample;

		if (!ibs_offers(kind) || !ibs_take(kind, &sample))
			continue;
		served = true;
		profile.samples[kind] += sample.has_address;
		profile.inside[kind] +=
			sample.has_address && sample.address - (uintptr_t)workload_loop.code < WORKLOAD_SIZE;
		/* The limit ends a storm, should the interrupt take longer than the period. */
		if (profile.periods[kind] && profile.samples[kind] < 20 * PERIODS)
			ibs_start(kind, profile.periods[kind], 0);
		else
			ibs_stop(kind);
	}
	profile.interrupts += served;
	return served;
}

/* Samples the loop, with a counter of instructions beside IBS if one is given. */
static void run(enum ibs_kind kind, u32 period, struct pmu_counter *counter, u32 counter_period)
{
	unsigned long passes = PERIODS * (unsigned long)(counter ? MIN(period, counter_period) : period);

	profile = (struct profile){.sampler.on_interrupt = serve_ibs};
	sampler_attach(&profile.sampler);
	if (counter)
		sampler_add(&profile.sampler, counter, pmu_setting_for(EVENT_INSTRUCTIONS), counter_period);
	profile.periods[kind] = period;
	ibs_start(kind, period, 0);
	workload_run_counted(&workload_loop, passes, profile.sampler.counters, false);
	profile.periods[kind] = 0;
	ibs_stop(kind);
	/* IBS can raise an NMI just after it is stopped, so the handler stays for a while. */
	await_stragglers();
	sampler_detach(&profile.sampler);
}

/* The op counter counts the handler's cycles too, so the period must outlast its register accesses. */
static bool choose_periods(struct trial *t)
{
	u64 needed = 2 * access_cost(pmu_first(t->pmu, pmu_counters_with(t->pmu, PMU_WRITABLE)));

	short_period = (u32)MIN(MAX(needed, SHORT_PERIOD_LEAST), SHORT_PERIOD_MOST);
	long_period = MIN(64 * short_period, LONG_PERIOD_MOST);
	return needed <= SHORT_PERIOD_MOST;
}

static bool open_ibs(struct trial *t)
{
	const char *obstacle = ibs_open();

	if (!obstacle && !choose_periods(t))
		obstacle = "register accesses take too long here for any period that IBS can have";
	if (obstacle)
		trial_skip(t, "%s", obstacle);
	return !obstacle;
}

static void begin_kind(struct trial *t, enum ibs_kind kind)
{
	trial_case(t, .event = ibs_name(kind));
	t->doubt = kind == IBS_FETCH && machine.family >= 0x19 ? "Fetch samples of a short loop are missing or astray. "
								 "Zen 4 can run one from its loop buffer, "
								 "and may then fetch nothing."
							       : NULL;
}

static void run_until_sampled(struct trial *t, enum ibs_kind kind, struct pmu_counter *counter)
{
	unsigned tries = 0;

	do
		run(kind, short_period, counter, long_period);
	while (profile.samples[kind] < SAMPLES_LEAST && try_again(t, &tries));
}

/* Returns the interrupts that the counter raised by itself. */
static s64 run_until_overflowed(struct trial *t, enum ibs_kind kind, struct pmu_counter *counter)
{
	unsigned tries = 0;
	s64 own;

	do {
		run(kind, long_period, counter, short_period);
		own = (s64)profile.sampler.interrupts - profile.interrupts;
	} while (own < SAMPLES_LEAST && try_again(t, &tries));
	return own;
}

static void samples(struct trial *t)
{
	if (!open_ibs(t))
		return;
	for (enum ibs_kind kind = 0; kind < IBS_KINDS; kind++) {
		if (!ibs_offers(kind))
			continue;
		begin_kind(t, kind);
		run_until_sampled(t, kind, NULL);
		/* Some samples land in the handler's return, or in an SMI. */
		if (check_at_least(t, "arrive", profile.samples[kind], SAMPLES_LEAST))
			check_between(t, "in-workload", profile.inside[kind], profile.samples[kind] * 3 / 4,
				      profile.samples[kind]);
	}
}

static void shared_nmi(struct trial *t)
{
	struct pmu_counter *counter = trial_counter(t, EVENT_INSTRUCTIONS, PMU_SAMPLES);

	if (!counter || !open_ibs(t))
		return;
	for (enum ibs_kind kind = 0; kind < IBS_KINDS; kind++) {
		if (!ibs_offers(kind))
			continue;
		begin_kind(t, kind);
		run_until_sampled(t, kind, counter);
		check_at_least(t, "samples", profile.samples[kind], SAMPLES_LEAST);
		t->doubt = NULL;
		check_at_least(t, "overflows", run_until_overflowed(t, kind, counter), SAMPLES_LEAST);
	}
}

static void check_bits_read_back(struct trial *t, enum ibs_kind kind, const struct ibs_control *control)
{
	struct ibs_sample sample;

	for (u64 left = control->writable; left; left &= left - 1) {
		register_write(control->number, left & -left);
		check_bits(t, "read-back", register_read(control->number) & control->writable, left & -left);
	}
	register_write(control->number, SHORT_PERIOD_LEAST / 16);
	workload_run(&workload_loop, 8 * SHORT_PERIOD_LEAST);
	check_equal(t, "disabled", ibs_take(kind, &sample), false);
}

static void check_period(struct trial *t, enum ibs_kind kind, const struct ibs_control *control, u32 period, u64 mode)
{
	struct ibs_sample first, later = {0};
	unsigned rounds = 0, tries = 0;
	bool early;
	u64 count;

	ibs_start(kind, period, mode);
	while (!ibs_take(kind, &first) && ++rounds < PERIODS)
		workload_run(&workload_loop, period);
	if (check_that(t, "valid", rounds < PERIODS, "a sample", rounds < PERIODS ? "a sample" : "none")) {
		workload_run(&workload_straight, period / 8);
		check_equal(t, "held", ibs_take(kind, &later) && later.address == first.address, true);
		/* This restarts it as a handler does. A pass takes a few cycles, ops or fetches at most. */
		do {
			ibs_start(kind, period, mode);
			workload_run(&workload_loop, period / 16);
			count = register_read(control->number) & control->count;
			early = ibs_take(kind, &later);
		} while (early && try_again(t, &tries));
		if (check_equal(t, "not-early", early, false) && control->count)
			check_equal(t, "counts", count != 0, true);
	}
	ibs_stop(kind);
	check_equal(t, "cleared", ibs_take(kind, &later), false);
}

static void controls(struct trial *t)
{
	if (!open_ibs(t))
		return;
	ibs_mask();
	check_advise(t, "held", "A sample changes before it is taken, so a handler may mix two.");
	for (enum ibs_kind kind = 0; kind < IBS_KINDS; kind++) {
		if (!ibs_offers(kind))
			continue;
		const struct ibs_control control = ibs_control(kind);

		trial_case(t, .event = ibs_name(kind));
		t->doubt = NULL;
		check_bits_read_back(t, kind, &control);
		begin_kind(t, kind);
		/* Each of these is one of the top bits of MaxCnt, and outlasts the register accesses. */
		for (u32 period = 0x80000; period >= 4 * short_period; period /= 2)
			check_period(t, kind, &control, period, 0);
		if (control.mode)
			check_period(t, kind, &control, 4 * short_period & ~15U, control.mode);
	}
}

EXPERIMENT("ibs.controls", controls, "IBS's enable and valid bits, periods and counts have their effects",
	   .needs = PMU_SAMPLES, .bears = BEARS_SAMPLING,
	   .meaning = "IBS samples at another rate than perf asked for, or does not start or stop.");
EXPERIMENT("ibs.samples", samples, "AMD's fetch and op samples arrive, and point into the workload",
	   .needs = PMU_SAMPLES, .bears = BEARS_SAMPLING,
	   .meaning = "perf's precise events on AMD, which use IBS, give no samples or wrong addresses.");
EXPERIMENT("ibs.shared-nmi", shared_nmi, "IBS and a counter's overflows share the NMI", .needs = PMU_SAMPLES,
	   .bears = BEARS_SAMPLING,
	   .meaning = "IBS and counter sampling starve each other, so a profile or the watchdog stalls.");
