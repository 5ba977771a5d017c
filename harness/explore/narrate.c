/* Puts a replay into words, and into the statements of a script. */
#include "harness/explore/replay.h"

#include "harness/log.h"
#include "harness/script/arch.h"
#include "lib/format.h"

#define TEXT_SIZE 200

static void name_counters(char *text, const struct sequence *sequence, counter_set counters)
{
	text[0] = 0;
	for_each_in_set(sequence->pmu, counter, counters)
		format_append(text, TEXT_SIZE, "%s%s", text[0] ? " and " : "", counter->name);
}

static void describe_step(char *text, const struct sequence *sequence, const struct sequence_step *step)
{
	static const char *const rings[] = {
		[RING_KERNEL] = "the kernel", [RING_USER] = "user code", [RING_ALL] = "all code"};
	static const char *const deeds[] = {
		[ACT_OPEN] = "open",
		[ACT_SHUT] = "shut",
		[ACT_GATED] = "for this run only, open",
		[ACT_RUN] = "",
		[ACT_HALT] = "",
		[ACT_ACKNOWLEDGE] = "acknowledge the overflow of ",
		[ACT_SET_STATUS] = "set the status bit of ",
		[ACT_UNMASK] = "unmask the interrupt",
		[ACT_REWRITE] = "write the same value to ",
		[ACT_SCRIBBLE] = "no counter runs on ",
		[ACT_SET_RESERVED] = "a reserved bit of ",
		[ACT_WRITE_EXCESS] = "a bit beyond the width of ",
		[ACT_READ_ABSENT] = "no counter has this number",
		[ACT_READ_REGISTER] = "",
		[ACT_READ_STATUS] = "the overflow status",
		[ACT_COUNT_INTERRUPTS] = "the interrupts so far",
	};
	const struct pmu_counter *counter = step_counter(sequence, step);
	char names[TEXT_SIZE];

	name_counters(names, sequence, step->counters);
	if (!counter)
		format(text, TEXT_SIZE, "%s%s", deeds[step->action], step->reg ? step->reg->name : "");
	else if (step->action == ACT_CONFIGURE)
		format(text, TEXT_SIZE, "%s is to count %s in %s, %s an interrupt", names, event_name(step->event),
		       rings[step->rings], step->interrupt ? "with" : "without");
	else if (step->action == ACT_WRITE || step->action == ACT_READ)
		format(text, TEXT_SIZE, "%s, by %s", names,
		       (step->action == ACT_READ ? counter->reads : counter->writes)[step->way].name);
	else if (step->action == ACT_OPEN || step->action == ACT_SHUT || step->action == ACT_GATED)
		format(text, TEXT_SIZE, "%s the %s gate of %s", deeds[step->action], counter->gates[step->way].name,
		       names);
	else
		format(text, TEXT_SIZE, "%s%s", deeds[step->action], names);
}

void replay_describe_mismatch(const struct replay *r, char *expected, char *observed, size_t size)
{
	const struct sequence_step *step = &r->sequence->steps[r->played - 1];
	const struct played_step *played = &r->steps[r->played - 1];
	const struct expectation *allowed = &played->allowed;
	u64 value = (r->seen - allowed->base) & allowed->mask;
	char deed[TEXT_SIZE];

	describe_step(deed, r->sequence, step);
	if (r->mismatch == MISMATCH_FAULT) {
		format(expected, size, "%s", r->fault ? "no fault" : "a fault");
		format(observed, size, "%s", fault_name(r->fault));
		if (step->action == ACT_READ_ABSENT)
			format_append(observed, size, " at %s of %#llx", script_words.direct_read, step->value);
		else if (played->count)
			format_append(observed, size, " at a write of %#llx to %#x", played->writes[0].value,
				      played->writes[0].number);
	} else if (allowed->bitwise) {
		format(expected, size, "%#llx", (value & allowed->most) | allowed->least);
		format(observed, size, "%#llx", value);
	} else {
		format(expected, size, allowed->least == allowed->most ? "%llu" : "%llu to %llu", allowed->least,
		       allowed->most);
		format(observed, size, "%llu", value);
		if (step->action == ACT_READ)
			format_append(observed, size, " events after %#llx", allowed->base);
	}
	format_append(observed, size, " (%s)", deed[0] ? deed : step->workload ? step->workload->name : "halt");
}

static void spell_workload(char *text, const struct sequence_step *step)
{
	format(text, TEXT_SIZE, "%s%s%s(%llu)%s", step->user ? "user(" : "", step->workload->name,
	       step->workload->special ? "_loop" : "", step->value, step->user ? ")" : "");
	for (; *text; text++)
		if (*text == '-')
			*text = '_';
}

static void spell_reading(char *text, const struct sequence *sequence, const struct sequence_step *step)
{
	if (step->counters) {
		const struct pmu_route *route = &step_counter(sequence, step)->reads[step->way];

		format(text, TEXT_SIZE, "%s(%#x)", route->direct ? script_words.direct_read : script_words.read,
		       route->number);
	} else if (step->action == ACT_COUNT_INTERRUPTS) {
		format(text, TEXT_SIZE, "pmis()");
	} else {
		format(text, TEXT_SIZE, "%s(%#x)", script_words.read,
		       step->reg ? step->reg->number : sequence->pmu->global_status);
	}
}

struct narrator {
	struct trial *t;
	const char *check;
	enum status status;
	unsigned lines;
	char why[TEXT_SIZE]; /* goes with the next statement */
	char ending[300];    /* of the last `expect` */
};

PRINTF_LIKE(2, 3) static void say(struct narrator *n, const char *pattern, ...)
{
	char statement[TEXT_SIZE + sizeof(n->ending)];
	va_list arguments;

	va_start(arguments, pattern);
	format_list(statement, sizeof(statement), pattern, arguments);
	va_end(arguments);
	log_statement(n->t, n->check, n->status, ++n->lines, statement, n->why);
	n->why[0] = 0;
}

static void say_action(struct narrator *n, const char *action, bool refused, bool faulted)
{
	if (refused || faulted)
		say(n, "expect %sfaults(%s)%s", refused ? "" : "!", action, n->ending);
	else
		say(n, "%s", action);
}

static void say_reading(struct narrator *n, const char *reading, const struct expectation *allowed)
{
	u64 judged = allowed->mask & ~(allowed->least ^ allowed->most);

	if (allowed->bitwise && !~judged) {
		say(n, "expect %s == %#llx%s", reading, allowed->least, n->ending);
	} else if (allowed->bitwise) {
		say(n, "expect (%s & %#llx) == %#llx%s", reading, judged, allowed->least, n->ending);
	} else if (!~allowed->mask && !allowed->base && allowed->least == allowed->most) {
		say(n, "expect %s == %llu%s", reading, allowed->least, n->ending);
	} else {
		say(n, ~allowed->mask || allowed->base ? "let seen = (%s - %#llx) & %#llx" : "let seen = %s", reading,
		    allowed->base, allowed->mask);
		say(n, "expect seen >= %llu && seen <= %llu%s", allowed->least, allowed->most, n->ending);
	}
}

static void say_step(struct narrator *n, const struct replay *r, unsigned index)
{
	const struct sequence_step *step = &r->sequence->steps[index];
	const struct played_step *played = &r->steps[index];
	bool faulted = r->fault && index + 1 == r->played;
	char text[TEXT_SIZE], part[TEXT_SIZE];

	if (step->action != ACT_READ_STATUS && step->action != ACT_COUNT_INTERRUPTS)
		describe_step(n->why, r->sequence, step);
	if (step->workload) {
		spell_workload(part, step);
		if (step->action == ACT_GATED)
			format(text, sizeof(text), "gated(%#x, %#llx, %#llx, %s)", played->writes[0].number,
			       played->writes[0].value, played->writes[1].value, part);
		else
			format(text, sizeof(text), "run(%s)", part);
		say_action(n, text, false, faulted);
		return;
	}
	for (unsigned i = 0; i < played->count; i++) {
		format(text, sizeof(text), "%s(%#x, %#llx)", script_words.write, played->writes[i].number,
		       played->writes[i].value);
		say_action(n, text, step_must_fault(step), faulted);
	}
	if (step->action == ACT_READ_ABSENT)
		say(n, "expect faults(%s(%#llx))%s", script_words.direct_read, step->value, n->ending);
	if (step->action == ACT_HALT)
		say(n, "halt(%llu)", step->value);
	if (step->action == ACT_UNMASK)
		say(n, "%s", script_words.unmask);
	if (step->action < ACT_READ && !played->allowed.mask)
		return;
	spell_reading(text, r->sequence, step);
	if (played->allowed.mask && !faulted)
		say_reading(n, text, &played->allowed);
	else
		say(n, faulted ? "expect !faults(%s)%s" : "let seen = %s", text, n->ending);
}

void replay_log_script(struct trial *t, const struct replay *r, const char *check, enum status status,
		       const char *meaning, bool doubtful)
{
	const struct sequence *sequence = r->sequence;
	struct narrator n = {.t = t, .check = check, .status = status};
	counter_set used = 0;
	unsigned general = 0;
	bool interrupts = false, halts = false;

	for (unsigned i = 0; i < r->played; i++) {
		used |= sequence->steps[i].counters;
		interrupts |= sequence->steps[i].interrupt || sequence->steps[i].action == ACT_COUNT_INTERRUPTS;
		halts |= sequence->steps[i].action == ACT_HALT;
	}
	for_each_in_set(t->pmu, counter, ALL_COUNTERS)
		general += (counter->features & PMU_GENERAL) != 0;
	char fixed[32] = "";

	if (used & pmu_counters_with(t->pmu, PMU_FIXED))
		format(fixed, sizeof(fixed), " && fixed_counters >= %u", t->pmu->counter_count - general);
	if (doubtful)
		format(n.why, sizeof(n.why),
		       "this may pass: the search saw it only at its own pace, or after other steps");
	say(&n, "require pmu == \"%s\" && version >= %u && width == %u && counters >= %u%s", t->pmu->name,
	    t->pmu->version, pmu_typical_counter(t->pmu)->width, general, fixed);
	if (t->pmu->later_global_control) {
		format(n.why, sizeof(n.why), "a later version has one more gate");
		say(&n, "if version >= 2");
		say(&n, "    %s(%#x, %#llx)", script_words.write, t->pmu->later_global_control, low_bits(general));
		say(&n, "end");
	}
	if (halts) {
		format(n.why, sizeof(n.why), "the first halt calibrates its timer, which no counter should see");
		say(&n, "halt(1)");
	}
	if (interrupts) {
		format(n.why, sizeof(n.why), "the handler only counts");
		say(&n, "expect pmis() == 0");
	}
	if (interrupts && sequence->delivery != script_pmi_delivery) {
		format(n.why, sizeof(n.why), "deliver the interrupt as an NMI");
		say(&n, "%s", script_words.usual_delivery);
	}
	for (unsigned i = 0; i < r->played; i++) {
		if (i + 1 == r->played)
			format(n.ending, sizeof(n.ending), ", \"%s\"", meaning);
		say_step(&n, r, i);
	}
}
