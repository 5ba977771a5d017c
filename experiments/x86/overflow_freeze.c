/*
 * overflow.freeze: with IA32_DEBUGCTL.FREEZE_PERFMON_ON_PMI set, a PMI stops every counter. For each counter:
 *
 * 1. Overflow it while the next counter runs, so that each counter has its turn as the second.
 * 2. In the handler, run a loop, and expect the second counter to stand still.
 * 3. Expect the freeze to show, or warn: before version 4 as a cleared IA32_PERF_GLOBAL_CTRL, and from then as CTR_Frz
 *    in IA32_PERF_GLOBAL_STATUS.
 * 4. Undo that, and expect the second counter to count again.
 * 5. Overflow it with its interrupt off, and expect no freeze, or warn.
 *
 * Source: Intel SDM vol. 3 (2016), 17.4.7.
 */
#include "harness/experiment.h"
#include "harness/measure.h"
#include "harness/setup.h"
#include "harness/shot.h"
#include "kernel/machine.h"
#include "pmu/x86/intel.h"

/* Even reference cycles that move in steps make many of those in so many events. */
#define EVENTS 1000

struct freeze {
	struct pmu_counter *companion;
	enum event_id event; /* the companion's */
	s64 moved;
	u64 control, status;
};

static s64 companion_gain(const struct freeze *freeze)
{
	return measure_running(freeze->companion, passes_for(freeze->event, EVENTS));
}

static s64 least_gain(const struct freeze *freeze)
{
	return pmu_here()->events[freeze->event].exact ? EVENTS : 1;
}

static bool look_in_handler(struct sampler *sampler, struct pmu_counter *counter, const struct interrupted *at)
{
	struct freeze *freeze = sampler->context;

	(void)counter, (void)at;
	freeze->moved = companion_gain(freeze);
	freeze->control = register_read(pmu_here()->global_control) & freeze->companion->status_bit;
	freeze->status = register_read(pmu_here()->global_status) & GLOBAL_STATUS_CTR_FRZ;
	return false;
}

static void run_past_overflow(struct pmu_counter *counter, enum event_id event, const struct freeze *freeze)
{
	configure_event(freeze->companion, freeze->event, RING_ALL);
	pmu_run(counter_bit(counter) | counter_bit(freeze->companion));
	run_events(event, SHOT_PERIOD + SKID_ALLOWANCE, 0, false);
}

/* Releasing a counter writes IA32_PERF_GLOBAL_CTRL, which ends the freeze before version 4. */
static void thaw(const struct pmu *pmu)
{
	if (pmu->version >= 4)
		register_write(pmu->global_status_clear, GLOBAL_STATUS_CTR_FRZ);
}

/* Returns what the companion counts once thawed, or -1 if no interrupt came. */
static s64 freeze_once(struct trial *t, struct pmu_counter *counter, enum event_id event, struct freeze *freeze)
{
	struct sampler sampler = {.limit = 1, .on_overflow = look_in_handler, .context = freeze};

	sampler_begin(&sampler, counter, event, SHOT_PERIOD);
	run_past_overflow(counter, event, freeze);
	bool interrupted = await_overflows(&sampler, counter, 1);

	thaw(t->pmu);
	sampler_detach(&sampler);
	s64 thawed = companion_gain(freeze);

	pmu_release(freeze->companion);
	return interrupted ? thawed : -1;
}

static void check_unasked(struct trial *t, struct pmu_counter *counter, enum event_id event,
			  const struct freeze *freeze)
{
	pmu_load(counter, SHOT_PERIOD);
	configure_event(counter, event, RING_ALL);
	run_past_overflow(counter, event, freeze);
	check_at_least(t, "only-on-pmi", companion_gain(freeze), least_gain(freeze));
	thaw(t->pmu);
	release_all(t, t->pmu->running);
	pmu_acknowledge(counter_bit(counter));
}

/* After the last counter comes the first. */
static bool find_companion(struct pmu *pmu, const struct pmu_counter *counter, struct freeze *freeze)
{
	for (unsigned i = 1; i < pmu->counter_count; i++) {
		freeze->companion = &pmu->counters[(counter->index + i) % pmu->counter_count];
		if ((pmu_counters_with(pmu, 0) & counter_bit(freeze->companion)) &&
		    steady_event(freeze->companion, &freeze->event))
			return true;
	}
	return false;
}

static void freeze_by(struct trial *t, struct pmu_counter *counter, enum event_id event)
{
	struct freeze freeze = {0};
	unsigned tries = 0;
	s64 thawed;

	if (!find_companion(t->pmu, counter, &freeze))
		return;
	trial_label(t, "%s, with %s beside it", counter->name, freeze.companion->name);
	/* A foreign NMI may reach the handler before the freeze, so we try again. */
	while (((thawed = freeze_once(t, counter, event, &freeze)) < 0 || freeze.moved) && try_again(t, &tries))
		continue;
	if (!check_that(t, "interrupts", thawed >= 0, "1", thawed < 0 ? "0" : "1"))
		return;
	check_equal(t, "frozen", freeze.moved, 0);
	if (t->pmu->version >= 4)
		check_bits(t, "shown", freeze.status, GLOBAL_STATUS_CTR_FRZ);
	else
		check_bits(t, "shown", freeze.control, 0);
	if (check_at_least(t, "thaws", thawed, least_gain(&freeze)))
		check_unasked(t, counter, event, &freeze);
}

/* A hypervisor may drop the bit without a fault, which software can see as well. */
static bool check_accepted(struct trial *t, u64 control)
{
	fault_code fault = register_try_write(IA32_DEBUGCTL, control);

	if (!fault && !(register_read(IA32_DEBUGCTL) & DEBUGCTL_FREEZE_PERFMON_ON_PMI))
		return check_that(t, "accepted", false, "the bit to stay set", "it reads 0");
	return check_faults(t, "accepted", fault, false);
}

static void freeze_on_pmi(struct trial *t)
{
	enum event_id event;

	if (!pmu_is_intel(t->pmu) || t->pmu->version < 2) {
		trial_skip(t, "only Intel's PMU, from version 2, freezes on an interrupt");
		return;
	}
	u64 control = register_read(IA32_DEBUGCTL) | DEBUGCTL_FREEZE_PERFMON_ON_PMI;

	/* Software sees a refusal and can sample without the freeze, so that does not bear on sampling. */
	check_set_aside(t, "accepted");
	if (machine.hypervisor[0])
		check_advise(t, "accepted", "The hypervisor refuses freeze on PMI, which Linux's perf does not use.");
	if (!check_accepted(t, control))
		return;
	check_advise(t, "shown",
		     "The freeze does not show where this version should show it, so a handler may never thaw the "
		     "counters.");
	check_advise(t, "only-on-pmi",
		     "An overflow that asks for no interrupt freezes the counters too, and no handler thaws them.");
	for_each_counter(t, counter, PMU_SAMPLES)
		if (steady_event(counter, &event))
			freeze_by(t, counter, event);
}

EXPERIMENT("overflow.freeze", freeze_on_pmi, "Freeze on PMI stops every counter until it is thawed",
	   .needs = PMU_SAMPLES, .bears = BEARS_SAMPLING,
	   .meaning = "Freeze on PMI does not work. Linux's perf does not use it; profilers that do will count their "
		      "own handler.");
