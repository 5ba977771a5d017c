/* Runs one trial under the hang alarm, and puts the machine back however it ends. */
#include "harness/disagreement.h"
#include "harness/experiment.h"
#include "harness/explore/options.h"
#include "harness/journal.h"
#include "harness/leftover.h"
#include "harness/log.h"
#include "harness/place.h"
#include "harness/strays.h"
#include "harness/trial.h"
#include "kernel/cpu.h"
#include "kernel/guard.h"
#include "kernel/interrupt.h"
#include "kernel/machine.h"
#include "kernel/options.h"
#include "kernel/state.h"
#include "kernel/time.h"

/* An experiment that keeps making progress is still ended after this many time-outs. */
#define TIMEOUTS_IN_ALL 30

OPTION("timeout", "0..3000", "End an experiment that makes no progress for so many seconds (default 5; 0 for never)");

static unsigned timeout_seconds;
/* The trial before reset this PMU, and then read it and found it clean. */
static const struct pmu *known_clean;

void trial_read_options(void)
{
	timeout_seconds = (unsigned)option_number("timeout", 5, 0, 3000);
	/* We read the option here, so that a bad value is refused even where no counter is held. */
	option_number("takeover", 0, 0, 1);
	metric_read_options();
	explore_read_options();
}

/* Returns false if an alarm is wanted, and this machine has none. */
static bool start_alarm(void)
{
	return !timeout_seconds || alarm_start(timeout_seconds + log_longest_seconds());
}

void trial_progress(struct trial *t)
{
	u64 now = ticks_now();

	if (!timeout_seconds || now - t->started > TIMEOUTS_IN_ALL * timeout_seconds * ticks_per_second)
		return;
	guard_progressed = true;
	/* Setting the alarm takes slow port accesses, so we do it at most four times a second. */
	if (now - t->alarm_set < ticks_per_second / 4)
		return;
	t->alarm_set = now;
	start_alarm();
}

void trial_move_alarm(void)
{
	start_alarm();
}

static void run_guarded(void *trial)
{
	struct trial *t = trial;

	if (t->pmu != known_clean)
		pmu_reset(t->pmu);
	interrupts_enable(true);
	strays_watch(t);
	t->experiment->run(t);
	strays_report(t);
}

static void report_abort(struct trial *t, const struct abort_reason *aborted)
{
	log_crash(aborted->address);
	if (aborted->kind == ABORT_HANG) {
		trial_error(t, "hang at %s", place_text(aborted->address));
	} else if (aborted->kind == ABORT_STORM) {
		trial_error(t, "interrupt storm at %s", place_text(aborted->address));
	} else if (!t->experiment->faults_are_errors && fault_is_refused_access(aborted->fault, aborted->address)) {
		check_refused(t, aborted);
	} else {
		trial_error(t, "unexpected %s", abort_fault_text(aborted));
	}
}

static void conclude_guarded(void *trial)
{
	struct trial *t = trial;

	t->experiment->conclude(t);
}

static bool call_with_alarm(void (*function)(void *), struct trial *t, struct abort_reason *aborted)
{
	t->started = t->alarm_set = ticks_now();
	/* The note that there is no alarm must be out before anything can hang. */
	if (!start_alarm())
		log_remarks();
	return guard_call(function, t, aborted);
}

/* Restores the CPU first, since the rest needs the interrupt controller. Returns any damage that it finds. */
static const char *put_machine_back(struct trial *t)
{
	interrupts_enable(false);
	const char *slip = cpu_state_restore();

	timer_stop();
	pmi_detach();
	leftover_note_status(t->pmu);
	pmu_reset(t->pmu);
	journal_undo();
	return slip;
}

/* Every experiment has work to do where a general counter takes both exact events. Elsewhere it may have none. */
static void explain_silence(struct trial *t)
{
	for (enum event_id event = EVENT_INSTRUCTIONS; event <= EVENT_BRANCHES && t->experiment->needs; event++) {
		if (!(t->pmu->events[event].counters & pmu_counters_with(t->pmu, PMU_GENERAL))) {
			trial_skip(t, "no general counter can count %s", event_name(event));
			return;
		}
	}
	trial_error(t, "the experiment reported nothing");
}

static void run_and_recover(struct trial *t)
{
	struct abort_reason aborted;

	cpu_state_save();
	bool finished = call_with_alarm(run_guarded, t, &aborted);
	const char *slip = put_machine_back(t);

	if (slip) {
		checks_forget();
		trial_error(t, "%s", slip);
	} else if (!finished) {
		report_abort(t, &aborted);
	}
	if (t->experiment->conclude && !call_with_alarm(conclude_guarded, t, &aborted)) {
		put_machine_back(t);
		report_abort(t, &aborted);
		machine_spoil("its clean-up did not finish");
	}
	alarm_stop();
	known_clean = leftover_check(t) && !t->experiment->conclude ? t->pmu : NULL;
	checks_flush(t);
	disagreement_flush(t);
	if (t->status == STATUS_SKIP && !t->reason[0])
		explain_silence(t);
}

enum status trial_run(const struct experiment *experiment, unsigned number)
{
	struct trial t = {.experiment = experiment, .pmu = pmu_here(), .cpu = cpu_index()};
	const char *lack = pmu_lacks(t.pmu, experiment->needs);

	log_trial_begin(&t, number);
	if (lack)
		trial_skip(&t, "%s", lack);
	else
		run_and_recover(&t);
	log_trial_result(&t);
	return t.status;
}
