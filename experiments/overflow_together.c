/*
 * overflow.together: counters that overflow together, or nearly, are all served.
 *
 * 1. Overflow the first counter and each other one on instructions, from 0 to 2,048 events apart.
 * 2. Overflow all counters on the same instruction.
 * 3. Expect the handler to find each overflow exactly once.
 *
 * One interrupt may serve two counters, and the second NMI then has no cause. Linux's default_do_nmi() swallows one
 * that follows back to back, so that is only a fact. A later one warns; amd_pmu_adjust_nmi_window() exists for those.
 */
#include "harness/crowding.h"
#include "harness/experiment.h"
#include "harness/setup.h"
#include "harness/shot.h"

static const u64 offsets[] = {0, 1, 8, 64, 128, 256, 512, 2048};

struct tally {
	u64 echoes, late;
};

static counter_set overflow_all(struct trial *t, struct sampler *sampler, counter_set counters, u64 offset)
{
	counter_set unserved = 0;
	u64 period = SHOT_PERIOD;

	*sampler = (struct sampler){.limit = 1};
	sampler_attach(sampler);
	for_each_in_set(t->pmu, counter, counters) {
		sampler_add(sampler, counter, pmu_setting_for(EVENT_INSTRUCTIONS), period);
		period += offset;
	}
	run_events(EVENT_INSTRUCTIONS, period + 2 * SKID_ALLOWANCE, counters, false);
	for_each_in_set(t->pmu, counter, counters)
		if (!await_overflows(sampler, counter, 1) || sampler->of[counter->index].overflows != 1)
			unserved |= counter_bit(counter);
	sampler_detach(sampler);
	return unserved;
}

static void check_together(struct trial *t, counter_set counters, u64 offset, struct tally *tally)
{
	struct sampler sampler;
	counter_set unserved;
	unsigned tries = 0;

	while ((unserved = overflow_all(t, &sampler, counters, offset)) != 0 && try_again(t, &tries))
		continue;
	trial_case(t, .counters = unserved ? unserved : counters, VALUE(offset));
	trial_label(t, "counters %#lx, %llu apart", counters, offset);
	check_bits(t, "unserved", unserved, 0);
	tally->echoes += sampler.echoes;
	tally->late += sampler.causeless - sampler.echoes;
}

static void together(struct trial *t)
{
	counter_set all = 0;
	struct tally tally = {0};
	bool crowded = crowded_out(t);

	for_each_counter(t, counter, PMU_SAMPLES) {
		if (pmu_fits_beside(counter, &t->pmu->events[EVENT_INSTRUCTIONS], all)) {
			configure_event(counter, EVENT_INSTRUCTIONS, RING_ALL);
			all |= counter_bit(counter);
		}
	}
	counter_set first = all & -all;

	if (all == first) {
		trial_skip(t, "no two counters can sample instructions at once");
		return;
	}
	for_each_in_set(t->pmu, second, all & ~first)
		for (unsigned i = 0; i < ARRAY_SIZE(offsets); i++)
			check_together(t, first | counter_bit(second), offsets[i], &tally);
	for (unsigned turn = 0; turn <= crowded; turn++)
		check_together(t, uncrowded(t, all, turn), 0, &tally);
	trial_case(t, 0);
	check_advise_noisy(
		t, "late-causeless",
		"NMIs arrive well after their overflow was served, or from elsewhere. Older kernels log \"NMI "
		"received for unknown reason\".");
	check_equal(t, "late-causeless", (s64)tally.late, 0);
	trial_fact(t, "back-to-back", "%llu second interrupts found their cause already served", tally.echoes);
}

EXPERIMENT("overflow.together", together, "Counters that overflow together are all served", .needs = PMU_SAMPLES,
	   .bears = BEARS_SAMPLING,
	   .meaning = "When counters overflow together, one is forgotten. perf record with several events stops "
		      "sampling one of them.");
