/* What an experiment tells its trial, and asks of it. */
#include "harness/trial.h"

#include "harness/log.h"
#include "harness/setup.h"
#include "lib/format.h"
#include "pmu/counter.h"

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
	struct pmu_counter *counter = first_able(t->pmu, event, features);

	if (!counter)
		trial_skip(t, "no suitable counter can count %s", event_name(event));
	return counter;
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
