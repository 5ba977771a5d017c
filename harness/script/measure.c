#include "harness/script/measure.h"

#include "harness/check.h"
#include "harness/disagreement.h"
#include "harness/journal.h"
#include "harness/patience.h"
#include "harness/script/alive.h"
#include "harness/script/arch.h"
#include "harness/script/job.h"
#include "kernel/guard.h"
#include "kernel/machine.h"
#include "lib/text.h"
#include "pmu/counter.h"

#define HALT_MICROSECONDS_MAX 1000000

static void run_only(void *argument)
{
	const struct script_job *job = argument;

	workload_run_counted(job->work.workload, job->work.passes, 0, job->work.user);
}

static void run_gated(void *argument)
{
	const struct job *work = &((const struct script_job *)argument)->work;

	workload_run_gated(work->workload, work->passes, work->gate->start.writes[0], work->gate->stop.writes[0],
			   work->user);
}

static enum script_outcome choose_gate(struct script_job *job, const struct script_measurement *request,
				       struct script_reply *reply)
{
	static struct window gate;

	if (request->gate > script_words.last_register)
		return script_decline(reply, SCRIPT_BROKEN, "%#llx is no register's number", request->gate);
	journal_keep((u32)request->gate);
	gate.start.writes[0] = (struct register_write){(u32)request->gate, request->open};
	gate.stop.writes[0] = (struct register_write){(u32)request->gate, request->shut};
	job->work.gate = &gate;
	return SCRIPT_DONE;
}

static enum script_outcome halt(struct trial *t, u64 microseconds, struct script_reply *reply)
{
	if (microseconds - 1 >= HALT_MICROSECONDS_MAX)
		return script_decline(reply, SCRIPT_BROKEN, "a halt takes from 1 to %u microseconds, not %lld",
				      HALT_MICROSECONDS_MAX, (s64)microseconds);
	trial_progress(t);
	return halt_for(microseconds) ? SCRIPT_DONE
				      : script_decline(reply, SCRIPT_UNAVAILABLE, "there is no timer to end a halt");
}

static void keep_if_written(u32 number, bool written)
{
	if (written)
		journal_keep(number);
}

static enum script_outcome choose_workload(struct script_job *job, const struct script_workload *wanted,
					   struct script_reply *reply)
{
	static struct workload own_code = {.name = "asm"};

	if (wanted->user && script_user_obstacle())
		return script_decline(reply, SCRIPT_UNAVAILABLE, "%s", script_user_obstacle());
	job->work.user = wanted->user;
	if (!wanted->name) {
		job->code = (struct code_bytes){wanted->code, wanted->code_size};
		script_each_register_in(wanted->code, wanted->code_size, keep_if_written);
		own_code.code = code_from_bytes(job->code);
		job->work.workload = &own_code;
		job->work.passes = 1;
		return SCRIPT_DONE;
	}
	job->work.workload = workload_named(wanted->name);
	job->work.passes = (unsigned long)wanted->size;
	if (!workload_ready(job->work.workload))
		return script_decline(reply, SCRIPT_UNAVAILABLE, "this machine cannot run %s()", wanted->name);
	return SCRIPT_DONE;
}

static enum script_outcome choose_counter(struct script_job *job, const struct script_event *event, unsigned features,
					  struct script_reply *reply)
{
	struct pmu *pmu = job->t->pmu;
	struct pmu_setting *setting = &job->setting;
	enum event_id id;

	setting->rings = (event->user ? RING_USER : 0U) | (event->kernel ? RING_KERNEL : 0U);
	features |= PMU_COUNTS | (setting->rings == RING_ALL ? 0U : PMU_FILTERS);
	if (pmu_lacks(pmu, features))
		return script_decline(reply, SCRIPT_UNAVAILABLE, "%s", pmu_lacks(pmu, features));
	if (event->kind == SCRIPT_EVENT_RAW)
		setting->event = script_raw_event(event->code);
	else if (event_from_name(event->portable, &id))
		setting->event = pmu->events[id];

	counter_set able = setting->event.counters & pmu_counters_with(pmu, features);
	counter_set best = able & pmu_counters_with(pmu, PMU_FREEZABLE | PMU_WRITABLE);
	const struct pmu_counter *unable = pmu_first(pmu, setting->event.counters);
	counter_set fixed = able & pmu_counters_with(pmu, PMU_FIXED);

	/* On a general counter most cores count a slower reference clock, so we prefer the fixed one, as perf does. */
	if (fixed && event->portable && text_equal(event->portable, event_name(EVENT_REFERENCE_CYCLES)))
		best = fixed;
	job->counter = pmu_first(pmu, best ? best : able);
	if (!job->counter && unable)
		return script_decline(reply, SCRIPT_UNAVAILABLE, "only %s counts this event, and it cannot %s",
				      unable->name,
				      features & ~unable->features & PMU_SAMPLES ? "interrupt" : "filter by privilege");
	if (!job->counter && event->kind == SCRIPT_EVENT_RAW)
		return script_decline(reply, SCRIPT_UNAVAILABLE, "no counter here can take the event r%llx%s%s",
				      event->code, setting->event.caveat ? ": " : "",
				      setting->event.caveat ? setting->event.caveat : "");
	if (!job->counter)
		return script_decline(reply, SCRIPT_UNAVAILABLE, "no counter here can take the event %s",
				      event->portable);
	for (id = 0; id < EVENT_KINDS; id++)
		setting->event.exact |= pmu->events[id].exact && pmu->events[id].counters &&
					pmu->events[id].code == setting->event.code &&
					pmu->events[id].extra == setting->event.extra;
	job->work.counters = counter_bit(job->counter);
	return SCRIPT_DONE;
}

static enum script_outcome prepare(struct script_job *job, enum script_method method,
				   const struct script_measurement *request, struct script_reply *reply)
{
	enum script_outcome outcome = choose_workload(job, &request->workload, reply);

	if (outcome != SCRIPT_DONE || method == METHOD_RUN || method == METHOD_TIME)
		return outcome;
	if (method == METHOD_GATED)
		return choose_gate(job, request, reply);
	outcome = choose_counter(job, &request->event, method == METHOD_SAMPLE ? PMU_SAMPLES : 0, reply);
	if (outcome != SCRIPT_DONE || method == METHOD_COUNT)
		return outcome;

	u64 least = job->t->pmu->least_period, most = pmu_longest_period(job->counter);

	if (job->period < least || job->period > most)
		return script_decline(reply, SCRIPT_UNAVAILABLE, "this PMU takes periods from %llu to %llu", least,
				      most);
	return SCRIPT_DONE;
}

static void warn_of_caveat(struct trial *t, const char *caveat)
{
	if (!caveat)
		return;
	check_advise(t, "event-caveat", "On this processor, a count of this event may not mean what it seems to.");
	check_that(t, "event-caveat", false, "an event with no known flaw", "%s", caveat);
}

/* can_count() has no room for the driver's reason, so a note gives it. */
static void note_refusal(const struct pmu_event *event)
{
	static u64 noted;

	if (event->caveat && event->code != noted)
		machine_note("no counter can take r%llx: %s", noted = event->code, event->caveat);
}

static void tell_of_other_runs(const struct script_job *job, enum script_method method,
			       const struct script_measurement *request)
{
	if (job->least != job->most)
		disagreement_note(
			job->t, "%s of %.*s: %lld to %lld in %u runs", method == METHOD_SAMPLE ? "samples" : "count",
			(int)MIN(request->spelling_length, 60U), request->spelling, job->least, job->most, job->runs);
	if (!job->lossy_runs)
		return;
	check_advise(
		job->t, "interrupts-lost",
		"Overflow interrupts are lost now and then, or at a high rate. sample() gave its best run; perf record "
		"would stop sampling.");
	check_that(job->t, "interrupts-lost", false, "in no run", "in %u of %u runs, the pilot included",
		   job->lossy_runs, job->runs + 1);
}

enum script_outcome script_measure(struct trial *t, enum script_method method, const struct script_measurement *request,
				   struct script_reply *reply)
{
	static void (*const methods[METHOD_TOTAL])(void *) = {
		[METHOD_RUN] = run_only,	   [METHOD_GATED] = run_gated,
		[METHOD_COUNT] = script_job_count, [METHOD_SAMPLE] = script_job_sample,
		[METHOD_TIME] = script_job_time,
	};
	struct script_job job = {.t = t, .period = request->period};
	struct abort_reason aborted;

	if (method == METHOD_HALT)
		return halt(t, request->period, reply);
	if (method == METHOD_CAN_COUNT) {
		reply->value = choose_counter(&job, &request->event, 0, reply) == SCRIPT_DONE;
		if (!reply->value)
			note_refusal(&job.setting.event);
		return SCRIPT_DONE;
	}

	enum script_outcome outcome = prepare(&job, method, request, reply);

	if (outcome != SCRIPT_DONE)
		return outcome;
	trial_progress(t);
	warn_of_caveat(t, job.setting.event.caveat);
	if (job.counter)
		pmu_reset(t->pmu);

	bool finished = guard_call(methods[method], &job, &aborted);

	if (job.counter) {
		timer_stop();
		pmu_reset(t->pmu);
	}
	if (method == METHOD_SAMPLE)
		pmi_detach();
	reply->value = (u64)job.result;
	reply->exact = job.exact;
	if (!finished) {
		reply->exception = fault_name(aborted.fault);
		return script_decline(reply, SCRIPT_FAULTED, "%s", abort_fault_text(&aborted));
	}
	if (job.counter && job.may_have_wrapped)
		return script_decline(
			reply, SCRIPT_BROKEN,
			"%s may have wrapped its %u bits: the run was long, and no timer interrupt came to read it",
			job.counter->name, job.counter->width);
	if (job.counter && job.result <= 0 && !script_counter_is_alive(t, job.counter))
		return script_decline(reply, SCRIPT_UNAVAILABLE, "%s stands still", job.counter->name);
	if (job.counter)
		tell_of_other_runs(&job, method, request);
	if (method == METHOD_TIME)
		script_note_priced(job.code);
	return SCRIPT_DONE;
}
