/* Turns the arguments of run, count, sample, time and their kin into a request to the machine. */
#include "lib/format.h"
#include "lib/script/interpreter.h"
#include "lib/text.h"

enum script_outcome make_workload(struct script_thread *thread, u32 index)
{
	u64 size = pop(thread);

	if (size > low_bits(WORKLOAD_SIZE_BITS))
		return script_decline(&thread->reply, SCRIPT_BROKEN,
				      "a workload's size, here %lld, must be from 0 to the limit of 2^%u - 1",
				      (s64)size, WORKLOAD_SIZE_BITS);
	push(thread, (u64)index << WORKLOAD_SIZE_BITS | size);
	return SCRIPT_DONE;
}

static enum script_outcome unpack_workload(const struct script_run *run, u64 value, struct script_workload *workload,
					   struct script_reply *reply)
{
	u64 size = value & low_bits(WORKLOAD_SIZE_BITS);

	workload->user = value & WORKLOAD_IS_USER;
	if (!(value & WORKLOAD_IS_CODE)) {
		workload->name = run->program->setting.workloads[bit_field(value, 61, WORKLOAD_SIZE_BITS)];
		workload->size = size;
		return SCRIPT_DONE;
	}
	workload->code = run->program->texts[size].link;
	workload->code_size = run->program->texts[size].link_size;
	if (workload->code)
		return SCRIPT_DONE;
	return script_decline(
		reply, SCRIPT_REFUSED,
		"this asm() was not assembled for %s: it must suit that, and go through barepmu run or barepmu image",
		run->facts->text[FACT_ARCH]);
}

static enum script_outcome unpack_event(const struct script_run *run, u32 index, struct script_event *event,
					struct script_reply *reply)
{
	const struct script_text *text = &run->program->texts[index];
	const char *pmu = run->facts->text[FACT_PMU];
	char spelling[SCRIPT_EVENT_MAX + 1];

	if (text_equal(pmu, "none"))
		return script_decline(reply, SCRIPT_UNAVAILABLE, "there is no PMU");
	if (text->link)
		format(spelling, sizeof(spelling), "%.*s", (int)text->link_size, (const char *)text->link);
	else
		script_copy_text(run->program, index, spelling, sizeof(spelling));
	if (!script_event_parse(spelling, pmu, event, reply->why, sizeof(reply->why)))
		return SCRIPT_REFUSED;
	if (event->kind != SCRIPT_EVENT_NAMED)
		return SCRIPT_DONE;
	return script_decline(
		reply, SCRIPT_REFUSED,
		"the event %.*s was not resolved for this PMU (%s, family %#llx, model %#llx): barepmu run "
		"and barepmu image resolve the names that libpfm4 has for it",
		80, spelling, pmu, run->facts->number[FACT_FAMILY], run->facts->number[FACT_MODEL]);
}

static enum script_outcome unpack_copies(const struct script_run *run, struct script_thread *thread,
					 struct script_measurement *measurement, char point[SCRIPT_MAX_LABEL + 1])
{
	enum script_outcome outcome = unpack_workload(run, pop(thread), &measurement->init, &thread->reply);

	measurement->copies = pop(thread);

	u64 text = pop(thread);

	if (text < FIRST_FACT_TEXT)
		script_copy_text(run->program, (u32)text, point, SCRIPT_MAX_LABEL + 1);
	else
		format(point, SCRIPT_MAX_LABEL + 1, "%.*s", (int)text_of(run, text).length, text_of(run, text).start);
	measurement->point = point;
	if (measurement->init.name || measurement->workload.name)
		return script_decline(&thread->reply, SCRIPT_BROKEN, "only asm() can be unrolled, or be its init");
	return outcome;
}

enum script_outcome measure(const struct script_run *run, struct script_thread *thread, enum script_method method)
{
	struct script_measurement measurement = {0};
	struct script_reply *reply = &thread->reply;
	enum script_outcome outcome = SCRIPT_DONE;
	char point[SCRIPT_MAX_LABEL + 1];

	if (method == METHOD_HALT)
		measurement.period = pop(thread);
	else if (method != METHOD_CAN_COUNT)
		outcome = unpack_workload(run, pop(thread), &measurement.workload, reply);
	if (method == METHOD_GATED) {
		measurement.shut = pop(thread);
		measurement.open = pop(thread);
		measurement.gate = pop(thread);
	}
	if (outcome == SCRIPT_DONE && (method == METHOD_COUNT_COPIES || method == METHOD_TIME_COPIES))
		outcome = unpack_copies(run, thread, &measurement, point);
	if (outcome == SCRIPT_DONE && method == METHOD_SAMPLE) {
		measurement.period = pop(thread);
		if ((s64)measurement.period < 1)
			return script_decline(reply, SCRIPT_BROKEN, "the period, %lld, must be above 0",
					      (s64)measurement.period);
	}
	if (outcome == SCRIPT_DONE && (method == METHOD_COUNT || method == METHOD_SAMPLE ||
				       method == METHOD_CAN_COUNT || method == METHOD_COUNT_COPIES)) {
		u32 event = (u32)pop(thread);

		measurement.spelling = text_of(run, event).start;
		measurement.spelling_length = text_of(run, event).length;
		outcome = unpack_event(run, event, &measurement.event, reply);
	}
	if (outcome == SCRIPT_DONE)
		outcome = run->machine->measure(method, &measurement, reply);
	push_as(thread, reply->value,
		method == METHOD_TIME			 ? QUANTITY_TICKS
		: method == METHOD_COUNT && reply->exact ? QUANTITY_EXACT
							 : QUANTITY_PLAIN);
	return outcome;
}
