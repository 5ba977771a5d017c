#include "harness/check.h"

#include "harness/evidence.h"
#include "harness/experiment.h"
#include "harness/finding.h"
#include "lib/format.h"
#include "lib/memory.h"
#include "lib/text.h"

struct check {
	struct finding found;
	struct evidence evidence;
	const char *meaning;
	enum status logged; /* the status that was logged early */
	bool advisory, noisy, aside;
};

/* How one case of a check came out. */
struct miss {
	s64 off; /* 0 if it held */
	enum {
		MISS_OTHER,
		MISS_COUNT, /* `off` is a number, and noise has been left out of it */
		MISS_RANGE, /* it is a number, beyond an allowance for noise */
	} kind;
	const char *expected;
	struct compared compared;
};

/* Only one experiment runs at a time, so one table serves every CPU. */
static struct check checks[CHECKS_MAX];
static unsigned check_count;

static struct check *check_named(struct trial *t, const char *name)
{
	static struct check discarded;
	size_t length = MIN(text_length(name), sizeof(discarded.found.name) - 1);

	for (unsigned i = check_count; i-- > 0;)
		if (text_span_equal(name, length, checks[i].found.name))
			return &checks[i];
	if (check_count == CHECKS_MAX) {
		trial_error(t, "more than %u checks in one experiment", CHECKS_MAX);
		return &discarded;
	}
	struct check *check = &checks[check_count++];

	*check = (struct check){.meaning = t->experiment->meaning};
	format(check->found.name, sizeof(check->found.name), "%s", name);
	return check;
}

void check_explain(struct trial *t, const char *name, const char *meaning)
{
	check_named(t, name)->meaning = meaning;
}

static void advise(struct check *check, const char *meaning, bool noisy)
{
	check->meaning = meaning;
	check->advisory = true;
	check->noisy = noisy;
}

void check_advise(struct trial *t, const char *name, const char *meaning)
{
	advise(check_named(t, name), meaning, false);
}

void check_advise_noisy(struct trial *t, const char *name, const char *meaning)
{
	advise(check_named(t, name), meaning, true);
}

void check_set_aside(struct trial *t, const char *name)
{
	check_named(t, name)->aside = true;
}

static unsigned bearing_of_case(const struct trial *t)
{
	bool replay_counts_it = !t->event || t->event == &t->pmu->events[pmu_replay_event(t->pmu)];

	return (t->bears ? t->bears : t->experiment->bears) & (replay_counts_it ? ~0U : ~(unsigned)BEARS_REPLAY);
}

static void note_miss(const struct trial *t, struct finding *found, const struct test_case *test_case, struct miss miss)
{
	u64 *off = miss.kind == MISS_COUNT && t->event && t->event->exact ? &found->off : &found->roughly_off;

	case_note(test_case, t->pmu, found->missed);
	if (miss.kind != MISS_OTHER)
		*off = MAX(*off, miss.off < 0 ? -(u64)miss.off : (u64)miss.off);
}

static bool judge(struct trial *t, const char *name, struct miss miss, const char *observed, va_list arguments)
{
	struct check *check = check_named(t, name);
	struct finding *found = &check->found;
	struct test_case test_case = t->test_case;

	if (t->event && !test_case.event)
		test_case.event = event_name((enum event_id)(t->event - t->pmu->events));
	struct excuse excuse =
		miss.off ? excuse_for(t->experiment->name, name, &test_case, miss.off) : (struct excuse){0};
	const char *doubt = t->event && t->event->doubt ? t->event->doubt : t->doubt;
	bool only_warns = check->advisory || excuse.erratum || doubt;
	enum status status = !miss.off ? STATUS_PASS : only_warns ? STATUS_WARN : STATUS_FAIL;
	unsigned bears = !miss.off || check->aside ? 0 : bearing_of_case(t);

	trial_progress(t);
	found->cases++;
	found->misses += miss.off != 0;
	if (status > found->status) {
		memset(found->missed, 0, sizeof(found->missed));
		found->off = found->roughly_off = check->evidence.wrong_bits = 0;
	}
	if (status > found->status || (status == found->status && (bears & ~found->bears))) {
		found->status = status;
		found->bears = bears;
		found->meaning = doubt && !check->advisory ? doubt : check->meaning;
		found->erratum = excuse.erratum;
		evidence_take(&check->evidence, &test_case, miss.compared);
		format(found->expected, sizeof(found->expected), "%s", miss.expected);
		format_list(found->observed, sizeof(found->observed), observed, arguments);
		if (t->label[0])
			format_append(found->observed, sizeof(found->observed), " on %s", t->label);
	}
	if (!miss.off)
		case_note(&test_case, t->pmu, check->evidence.held);
	if (miss.off && status == found->status) {
		if (miss.compared.kind == COMPARED_BITS)
			check->evidence.wrong_bits |= miss.compared.wanted ^ miss.compared.seen;
		note_miss(t, found, &test_case, miss);
		found->steady |= !check->noisy && !excuse.noisy;
	}
	/* A running counter would count the logging, so a mere warning waits until the counters stop. */
	if (found->status > MAX(check->logged, STATUS_PASS) && (found->status == STATUS_FAIL || !t->pmu->running)) {
		check->logged = found->status;
		finding_log_early(t, found);
	}
	return !miss.off;
}

PRINTF_LIKE(4, 5) static bool check_case(struct trial *t, const char *name, struct miss miss, const char *observed, ...)
{
	va_list arguments;

	va_start(arguments, observed);
	bool held = judge(t, name, miss, observed, arguments);

	va_end(arguments);
	return held;
}

bool check_that(struct trial *t, const char *name, bool holds, const char *expected, const char *observed, ...)
{
	va_list arguments;

	va_start(arguments, observed);
	judge(t, name, (struct miss){.off = !holds, .expected = expected}, observed, arguments);
	va_end(arguments);
	return holds;
}

bool check_between(struct trial *t, const char *name, s64 observed, s64 least, s64 most)
{
	char expected[48];

	if (least == most)
		format(expected, sizeof(expected), "%lld", least);
	else if (most == INT64_MAX)
		format(expected, sizeof(expected), "at least %lld", least);
	else if (least == INT64_MIN)
		format(expected, sizeof(expected), "at most %lld", most);
	else
		format(expected, sizeof(expected), "%lld to %lld", least, most);
	s64 nearest = MIN(MAX(observed, least), most);
	struct miss miss = {(s64)((u64)observed - (u64)nearest),
			    least == most || least == INT64_MIN || most == INT64_MAX ? MISS_COUNT : MISS_RANGE,
			    expected,
			    {(u64)nearest, (u64)observed, COMPARED_NUMBERS}};

	if (least > most && !miss.off)
		miss.off = -1;
	/* A count as large as this is rather a register's bits. */
	if (miss.off && (observed > INT32_MAX || observed < INT32_MIN))
		return check_case(t, name, miss, "%lld = %s%#llx", observed, observed < 0 ? "-" : "",
				  observed < 0 ? -(u64)observed : (u64)observed);
	return check_case(t, name, miss, "%lld", observed);
}

bool check_equal(struct trial *t, const char *name, s64 observed, s64 expected)
{
	return check_between(t, name, observed, expected, expected);
}

bool check_at_least(struct trial *t, const char *name, s64 observed, s64 least)
{
	return check_between(t, name, observed, least, INT64_MAX);
}

bool check_at_most(struct trial *t, const char *name, s64 observed, s64 most)
{
	return check_between(t, name, observed, INT64_MIN, most);
}

bool check_bits(struct trial *t, const char *name, u64 observed, u64 expected)
{
	char text[20];

	format(text, sizeof(text), "%#llx", expected);
	struct miss miss = {
		__builtin_popcountll(observed ^ expected), MISS_OTHER, text, {expected, observed, COMPARED_BITS}};

	return check_case(t, name, miss, "%#llx", observed);
}

static struct miss miss_of_fault(bool faulted, bool expected)
{
	return (struct miss){faulted != expected,
			     MISS_OTHER,
			     expected ? "a fault" : "no fault",
			     {expected, faulted, COMPARED_FAULTS}};
}

bool check_faults(struct trial *t, const char *name, fault_code observed, bool expected)
{
	return check_case(t, name, miss_of_fault(observed != NO_FAULT, expected), "%s", fault_name(observed));
}

void check_refused(struct trial *t, const struct abort_reason *aborted)
{
	last_refusal = aborted->refusal;
	check_explain(t, "no-fault", "The PMU refuses an access that it documents. A kernel that makes it may crash.");
	check_case(t, "no-fault", miss_of_fault(true, false), "%s", abort_fault_text(aborted));
}

void checks_flush(struct trial *t)
{
	for (unsigned i = 0; i < check_count; i++) {
		struct finding *found = &checks[i].found;

		if (found->cases > 1 && found->misses)
			format_append(found->observed, sizeof(found->observed), " (%u of %u cases)", found->misses,
				      found->cases);
		else if (found->cases > 1)
			format_append(found->observed, sizeof(found->observed), " (%u cases)", found->cases);
		if (found->cases)
			finding_log(t, found);
		if (found->misses)
			evidence_log(t, found->name, &checks[i].evidence);
	}
	checks_forget();
}

void checks_forget(void)
{
	memset(pmu_last_settings, 0, sizeof(pmu_last_settings));
	check_count = 0;
}
