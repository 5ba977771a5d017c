#include "harness/trial.h"

#include "harness/disagreement.h"
#include "harness/experiment.h"
#include "harness/explore/options.h"
#include "harness/journal.h"
#include "harness/leftover.h"
#include "harness/log.h"
#include "harness/place.h"
#include "harness/strays.h"
#include "kernel/cpu.h"
#include "kernel/guard.h"
#include "kernel/interrupt.h"
#include "kernel/machine.h"
#include "kernel/options.h"
#include "kernel/state.h"
#include "kernel/time.h"
#include "lib/format.h"

/* An experiment that keeps making progress is still ended after this many time-outs. */
#define TIMEOUTS_IN_ALL 30

OPTION("timeout", "0..3000", "End an experiment that makes no progress for so many seconds (default 5; 0 for never)");

static unsigned timeout_seconds;

void trial_read_options(void)
{
	timeout_seconds = (unsigned)option_number("timeout", 5, 0, 3000);
	/* We read the option here, so that a bad value is refused even where no counter is held. */
	option_number("takeover", 0, 0, 1);
	metric_read_options();
	explore_read_options();
}

void trial_set_case(struct trial *t, const struct test_case *test_case)
{
	t->test_case = *test_case;
	case_label(test_case, t->label, sizeof(t->label));
}

void trial_label(struct trial *t, const char *pattern, ...)
{
	va_list arguments;

	va_start(arguments, pattern);
	format_list(t->label, sizeof(t->label), pattern, arguments);
	va_end(arguments);
}

void trial_event(struct trial *t, enum event_id event)
{
	t->event = &t->pmu->events[event];
}

void trial_skip(struct trial *t, const char *pattern, ...)
{
	va_list arguments;

	if (t->status == STATUS_ERROR)
		return;
	va_start(arguments, pattern);
	format_list(t->reason, sizeof(t->reason), pattern, arguments);
	va_end(arguments);
}

void trial_error(struct trial *t, const char *pattern, ...)
{
	va_list arguments;

	if (t->status == STATUS_ERROR)
		return;
	t->status = STATUS_ERROR;
	va_start(arguments, pattern);
	format_list(t->reason, sizeof(t->reason), pattern, arguments);
	va_end(arguments);
}

void trial_fact(struct trial *t, const char *name, const char *pattern, ...)
{
	struct record record;
	char text[RECORD_MAX];
	va_list arguments;

	va_start(arguments, pattern);
	format_list(text, sizeof(text), pattern, arguments);
	va_end(arguments);
	log_begin_of(&record, "fact", t);
	record_add(&record, NULL, name);
	record_add(&record, NULL, text);
	log_send(&record);
	t->status = status_worse(t->status, STATUS_PASS);
	trial_progress(t);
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
	alarm_start(timeout_seconds + log_longest_seconds());
}

void trial_move_alarm(void)
{
	if (timeout_seconds)
		alarm_start(timeout_seconds + log_longest_seconds());
}

struct pmu_counter *trial_next_counter(struct trial *t, const struct pmu_counter *previous, counter_set set)
{
	struct pmu_counter *next = pmu_next(t->pmu, previous, set);

	trial_case(t, .counter = next);
	return next;
}

bool trial_find_exact(struct trial *t, const struct pmu_counter *counter, enum event_id *event)
{
	while (*event < EVENT_KINDS && !(t->pmu->events[*event].exact && pmu_can_count(counter, *event)))
		(*event)++;
	t->event = *event < EVENT_KINDS ? &t->pmu->events[*event] : NULL;
	return t->event;
}

struct pmu_counter *trial_counter(struct trial *t, enum event_id event, unsigned features)
{
	counter_set able = t->pmu->events[event].counters & pmu_counters_with(t->pmu, features);

	if (!able)
		trial_skip(t, "no suitable counter can count %s", event_name(event));
	return pmu_first(t->pmu, able);
}

counter_set trial_exact_counters(const struct trial *t, unsigned features)
{
	counter_set able = 0;

	for (enum event_id event = 0; event < EVENT_KINDS; event++)
		able |= t->pmu->events[event].exact ? t->pmu->events[event].counters : 0;
	return able & pmu_counters_with(t->pmu, features);
}

bool steady_event(const struct pmu_counter *counter, enum event_id *event)
{
	static const enum event_id steady[] = {EVENT_INSTRUCTIONS,     EVENT_BRANCHES, EVENT_CYCLES,
					       EVENT_REFERENCE_CYCLES, EVENT_WATCHDOG, EVENT_SLOTS,
					       EVENT_RETIRING};

	for (unsigned i = 0; i < ARRAY_SIZE(steady); i++)
		if (pmu_can_count(counter, *event = steady[i]))
			return true;
	return false;
}

static void run_guarded(void *trial)
{
	struct trial *t = trial;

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
	if (timeout_seconds && !alarm_start(timeout_seconds + log_longest_seconds()))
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
	leftover_check(t);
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
