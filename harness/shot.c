#include "harness/shot.h"

#include "harness/check.h"
#include "harness/setup.h"
#include "pmu/counter.h"
#include "pmu/counter_math.h"

/* The harness's own instructions may end a shorter period than this, so it gets no check for an early interrupt. */
#define PERIOD_WITH_A_FIRST_HALF 2000

#define NEEDS_NMI "perf and the watchdog need an NMI, to see code that runs with interrupts disabled."

struct outcome {
	u64 early, interrupts, causeless;
	s64 past;
	bool maskable;
};

static void run_counted(const struct shot *shot, u64 events)
{
	run_events(shot->event, events, counter_bit(shot->counter) & ~pmu_here()->running, false);
}

static struct outcome fire(const struct shot *shot)
{
	struct pmu_counter *counter = shot->counter;
	struct sampler sampler = {.delivery = shot->delivery, .limit = 1};
	bool exact = pmu_here()->events[shot->event].exact;
	struct outcome outcome = {0};

	sampler_attach(&sampler);
	sampler_add(&sampler, counter, pmu_setting_for(shot->event),
		    shot->load ? pmu_longest_period(counter) : shot->period);
	if (shot->load)
		shot->load(shot);
	if (exact && shot->period >= PERIOD_WITH_A_FIRST_HALF && !pmu_here()->running) {
		run_counted(shot, shot->period * 7 / 8);
		await_stragglers();
		outcome.early = sampler.interrupts + sampler.causeless;
	}
	run_counted(shot, shot->period + SKID_ALLOWANCE);
	if (await_overflows(&sampler, counter, 1))
		await_stragglers();
	sampler_detach(&sampler);
	outcome.interrupts = sampler.interrupts;
	outcome.causeless = sampler.causeless;
	outcome.past = sampler.of[counter->index].past;
	outcome.maskable = sampler.first.maskable;
	return outcome;
}

static bool came_early(const struct outcome *outcome)
{
	return outcome->early || outcome->past < (pmu_here()->features & PMU_ROLLS_BACK ? -ROLL_BACK_MAX : 0);
}

void check_shot(struct trial *t, const struct shot *shot)
{
	bool maskable = shot->delivery == PMI_VECTOR || !pmi_is_nmi, once;
	struct outcome outcome;
	unsigned tries = 0;

	do {
		outcome = fire(shot);
		once = outcome.interrupts == 1 && !outcome.causeless;
	} while (!(once && !came_early(&outcome) && outcome.maskable == maskable) && try_again(t, &tries));
	check_that(t, "one-interrupt", once, "1", "%llu%s", outcome.interrupts,
		   outcome.causeless ? ", and more with no cause" : "");
	check_that(t, "not-early", !came_early(&outcome), "none",
		   came_early(&outcome) ? "one before the overflow" : "none");
	if (!outcome.interrupts || !(shot->delivery == PMI_VECTOR || pmi_is_nmi))
		return;
	const char *name = maskable ? "by-vector" : "by-nmi";

	check_explain(t, name,
		      pmi_has_mask ? "The interrupt does not come in the way that LVTPC asks. " NEEDS_NMI
				   : "The interrupt does not come at the priority that it was given. " NEEDS_NMI);
	check_that(t, name, outcome.maskable == maskable, maskable ? "vector" : "NMI",
		   outcome.maskable ? "vector" : "NMI");
}
