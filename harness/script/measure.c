#include "harness/script/measure.h"

#include "harness/check.h"
#include "harness/disagreement.h"
#include "harness/journal.h"
#include "harness/log.h"
#include "harness/patience.h"
#include "harness/script/alive.h"
#include "harness/script/arch.h"
#include "harness/script/code.h"
#include "kernel/guard.h"
#include "kernel/machine.h"
#include "kernel/time.h"
#include "lib/format.h"
#include "lib/script/instruction.h"
#include "lib/text.h"
#include "pmu/counter.h"

#define HALT_MICROSECONDS_MAX 1000000

static void run_only(void *argument)
{
	const struct script_job *job = argument;

	code_ready(job);
	workload_run_counted(job->work.workload, job->work.passes, 0, job->work.user);
}

static void run_gated(void *argument)
{
	const struct job *work = &((const struct script_job *)argument)->work;

	code_ready(argument);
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

static void ignore(const struct interrupted *at)
{
	(void)at;
}

/* The timer's first start measures its rate. At the first halt() the script's counters would count that. */
void script_measure_start(const struct script_program *program)
{
	bool halts = false;

	for (u32 i = 0; i < program->instruction_count; i++)
		halts |= operation_of(program->instructions[i]) == OP_MEASURE &&
			 operand_of(program->instructions[i]) == METHOD_HALT;
	if (halts && timer_start(ticks_per_second, ignore))
		timer_stop();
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

static bool takes_copies(enum script_method method)
{
	return method == METHOD_COUNT_COPIES || method == METHOD_TIME_COPIES;
}

static enum script_outcome choose_code(struct script_job *job, enum script_method method,
				       const struct script_measurement *request, struct script_reply *reply)
{
	static struct workload own_code = {.name = "asm"};
	enum script_outcome outcome = code_choose(job, request, reply);

	job->work.workload = &own_code;
	job->work.passes = 1;
	job->copies = (unsigned)request->copies;
	if (outcome != SCRIPT_DONE || takes_copies(method) || method == METHOD_TIME)
		return outcome;
	if (method == METHOD_COUNT || method == METHOD_SAMPLE)
		job->empty = code_place(job, CODE_SHORTER, 0, false);
	own_code.code = code_place(job, CODE_LONGER, 1, method == METHOD_RUN);
	return SCRIPT_DONE;
}

static enum script_outcome choose_workload(struct script_job *job, enum script_method method,
					   const struct script_measurement *request, struct script_reply *reply)
{
	const struct script_workload *wanted = &request->workload;

	if (wanted->user && script_user_obstacle())
		return script_decline(reply, SCRIPT_UNAVAILABLE, "%s", script_user_obstacle());
	job->work.user = wanted->user;
	if (!wanted->name)
		return choose_code(job, method, request, reply);
	job->work.workload = workload_named(wanted->name);
	job->work.passes = (unsigned long)wanted->size;
	if (!workload_ready(job->work.workload))
		return script_decline(reply, SCRIPT_UNAVAILABLE, "this machine cannot run %s()", wanted->name);
	return SCRIPT_DONE;
}

/* A bit that is in doubt and not writable, such as a deprecated AnyThread, may be ignored without a fault. */
static u64 bits_lacking(const struct pmu_register *selector)
{
	return selector->reserved |
	       (selector->doubtful & ~(selector->writable | selector->optional | selector->tolerated));
}

/* Takes away the counters that the event's spelling rules out, and gives the reason if that leaves none. */
static void constrain_raw_event(struct pmu *pmu, const struct script_event *spelt, struct pmu_event *event)
{
	static char reason[100];
	u64 refused = script_pmu_has_selectors(pmu->name) && pmu_counters_with(pmu, PMU_GENERAL) ? spelt->code : 0,
	    unused;

	for_each_in_set(pmu, counter, pmu_counters_with(pmu, PMU_GENERAL))
		refused &= refused ? bits_lacking(pmu_register_at(pmu, counter->selector)) : 0;
	for_each_in_set(pmu, counter, spelt->has_slot ? event->counters : 0)
		if (counter->slot + (counter->features & PMU_GENERAL ? 0U : SCRIPT_FIRST_FIXED_SLOT) != spelt->slot)
			event->counters &= ~counter_bit(counter);
	if (refused && !(event->caveat && text_after(event->caveat, "in_tx")))
		format(reason, sizeof(reason), "it sets bit %d of the selector, which this PMU does not have",
		       __builtin_ctzll(refused));
	else if (spelt->second_register && register_try_read(spelt->second_register, &unused) != NO_FAULT)
		format(reason, sizeof(reason), "it needs MSR %#x, which this PMU does not have",
		       spelt->second_register);
	else if (spelt->has_slot && !event->counters && !event->caveat)
		format(reason, sizeof(reason), "counter %u, which it asks for, cannot take it", spelt->slot);
	else
		return;
	event->counters = 0;
	event->caveat = reason;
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
	if (event->kind == SCRIPT_EVENT_RAW) {
		setting->event = script_raw_event(event->code);
		constrain_raw_event(pmu, event, &setting->event);
	} else if (event_from_name(event->portable, &id)) {
		setting->event = pmu->events[id];
	}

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
	enum script_outcome outcome = choose_workload(job, method, request, reply);

	if (outcome != SCRIPT_DONE || method == METHOD_RUN || method == METHOD_TIME || method == METHOD_TIME_COPIES)
		return outcome;
	if (method == METHOD_GATED)
		return choose_gate(job, request, reply);
	outcome = choose_counter(job, &request->event, method == METHOD_SAMPLE ? PMU_SAMPLES : 0, reply);
	if (outcome == SCRIPT_DONE && request->event.second_register &&
	    journal_write(request->event.second_register, request->event.second_value) != NO_FAULT)
		return script_decline(reply, SCRIPT_UNAVAILABLE, "MSR %#x refuses the event's value %#llx",
				      request->event.second_register, request->event.second_value);
	if (outcome != SCRIPT_DONE || method != METHOD_SAMPLE)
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

/* A pacer acts only at a workload's end, which is too late for all of sample()'s overflows but one. */
static void warn_of_late_overflow(struct trial *t, const struct pmu_counter *counter)
{
	if (!t->pmu->pacer || !(counter->features & PMU_GENERAL))
		return;
	check_advise(t, "prompt-overflow",
		     "This counter interrupts only when the PMU is next touched, so sample() gives too few.");
	check_that(t, "prompt-overflow", false, "an interrupt at each overflow", "none until the workload ends");
}

/* can_count() has no room for the driver's reason, so a note gives it. */
static void note_refusal(const struct pmu_event *event, const struct script_measurement *request)
{
	static const char *noted;

	if (!event->caveat || request->spelling == noted)
		return;
	noted = request->spelling;
	machine_note("no counter can take %.*s: %s", (int)request->spelling_length, request->spelling, event->caveat);
	log_remarks();
}

static void report_copies(const struct script_job *job, const struct script_measurement *request)
{
	char what[SCRIPT_EVENT_MAX + 1] = "time";

	if (job->counter)
		format(what, sizeof(what), "%.*s", (int)(request->spelling_length - request->event.name_offset),
		       request->spelling + request->event.name_offset);
	if (job->counter || script_priced_are_alive(job->t))
		script_job_report_copies(job, what, request->point);
	if (!job->counter)
		script_forget_priced();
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
		[METHOD_RUN] = run_only,
		[METHOD_GATED] = run_gated,
		[METHOD_COUNT] = script_job_count,
		[METHOD_SAMPLE] = script_job_sample,
		[METHOD_TIME] = script_job_time,
		[METHOD_COUNT_COPIES] = script_job_copies,
		[METHOD_TIME_COPIES] = script_job_copies,
	};
	struct script_job job = {.t = t, .period = request->period};
	struct abort_reason aborted;

	if (method == METHOD_HALT)
		return halt(t, request->period, reply);
	if (method == METHOD_CAN_COUNT) {
		reply->value = choose_counter(&job, &request->event, 0, reply) == SCRIPT_DONE;
		if (!reply->value)
			note_refusal(&job.setting.event, request);
		return SCRIPT_DONE;
	}

	enum script_outcome outcome = prepare(&job, method, request, reply);

	if (outcome != SCRIPT_DONE)
		return outcome;
	trial_progress(t);
	warn_of_caveat(t, job.setting.event.caveat);
	if (job.counter && method == METHOD_SAMPLE)
		warn_of_late_overflow(t, job.counter);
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
		return script_decline(reply, SCRIPT_FAULTED, "%s", code_fault_text(&job, &aborted));
	}
	if (job.counter && job.may_have_wrapped)
		return script_decline(
			reply, SCRIPT_BROKEN,
			"%s may have wrapped its %u bits: the run was long, and no timer interrupt came to read it",
			job.counter->name, job.counter->width);
	if (job.counter && job.result <= 0 && !job.advanced && !script_counter_is_alive(t, job.counter))
		return script_decline(reply, SCRIPT_UNAVAILABLE, "%s stands still", job.counter->name);
	if (job.counter)
		tell_of_other_runs(&job, method, request);
	if (method == METHOD_TIME || method == METHOD_TIME_COPIES)
		script_note_priced(job.code);
	if (takes_copies(method))
		report_copies(&job, request);
	return SCRIPT_DONE;
}
