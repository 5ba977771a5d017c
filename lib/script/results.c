/* What require, expect, warn, record and print have to say. */
#include "lib/format.h"
#include "lib/record.h"
#include "lib/script/interpreter.h"

#define DESCRIPTION_MAX 200

static void append_text(const struct script_run *run, u64 value, char *buffer, size_t size)
{
	struct span text = text_of(run, value);

	format_append(buffer, size, "%.*s", (int)MIN(text.length, size), text.start);
}

static void copy_text(const struct script_run *run, u32 value, char *buffer, size_t size)
{
	spell_value(run, value, TYPE_TEXT, QUANTITY_PLAIN, buffer, size);
}

/* Whoever compares with a hexadecimal number is thinking of bits. A register's number, in brackets, does not count. */
static bool speaks_hex(struct span condition)
{
	bool in_call = false;
	unsigned depth = 0, call_depth = 0;

	for (size_t i = 1; i < condition.length; i++) {
		char c = condition.start[i], before = condition.start[i - 1];

		if (c == '(' && !in_call && (before | 0x20) >= 'a' && (before | 0x20) <= 'z') {
			in_call = true;
			call_depth = depth;
		}
		depth += c == '(';
		if (c == ')' && --depth == call_depth)
			in_call = false;
		if (!in_call && before == '0' && (c | 0x20) == 'x')
			return true;
	}
	return false;
}

static void append_value(const struct script_run *run, u64 value, bool is_text, bool hex, char *buffer, size_t size)
{
	if (is_text)
		append_text(run, value, buffer, size);
	else if (hex)
		format_append(buffer, size, "0x%llx", value);
	else
		format_append(buffer, size, "%lld", (s64)value);
}

static void append_evidence(const struct script_run *run, const struct script_evidence *evidence, u32 condition,
			    char *buffer, size_t size)
{
	static const char *const symbols[] = {"==", "!=", "<", "<=", ">", ">="};
	bool hex = speaks_hex(text_of(run, condition));

	if (!evidence->comparison_count)
		append_value(run, evidence->value, false, hex, buffer, size);
	for (size_t i = 0; i < evidence->comparison_count; i++) {
		const struct script_comparison *comparison = &evidence->comparisons[i];
		bool of_texts = operand_of(comparison->instruction) == TYPE_TEXT;
		/* A register that is held against a small bound is a count. */
		bool of_bits =
			hex || (comparison->of_register && (operation_of(comparison->instruction) <= OP_UNEQUAL ||
							    (comparison->left | comparison->right) >> 32));

		format_append(buffer, size, "%s", i ? ", " : "");
		append_value(run, comparison->left, of_texts, of_bits, buffer, size);
		format_append(buffer, size, " %s ", symbols[operation_of(comparison->instruction) - OP_EQUAL]);
		append_value(run, comparison->right, of_texts, of_bits, buffer, size);
	}
	for (size_t i = 0; i < evidence->variable_count; i++) {
		u32 name = evidence->variables[i].name;

		format_append(buffer, size, "%s", i ? ", " : " with ");
		append_text(run, name & ~HOLDS_TEXTS, buffer, size);
		format_append(buffer, size, " = ");
		append_value(run, evidence->variables[i].value, name & HOLDS_TEXTS, hex, buffer, size);
	}
}

static void complete_evidence(struct script_thread *thread, u64 value)
{
	struct script_evidence *evidence = &thread->evidence;

	evidence->value = value;
	evidence->variable_count = 0;
	for (size_t i = 0; i < thread->loop_depth && evidence->variable_count < SHOWN_VARIABLES; i++) {
		if (thread->loops[i].name != NO_TEXT) {
			evidence->variables[evidence->variable_count].name = thread->loops[i].name;
			evidence->variables[evidence->variable_count++].value = thread->loops[i].value;
		}
	}
}

enum script_outcome check_requirement(struct script_run *run, struct script_thread *thread, u32 condition)
{
	u32 reason = next_operand(run, thread);
	char *why = thread->reply.why;
	size_t size = sizeof(thread->reply.why);

	if (pop(thread))
		return SCRIPT_DONE;
	if (reason != NO_TEXT) {
		copy_text(run, reason, why, size);
		return SCRIPT_UNAVAILABLE;
	}
	complete_evidence(thread, 0);
	format(why, size, "requires ");
	append_text(run, condition, why, size);
	format_append(why, size, "; here that is ");
	append_evidence(run, &thread->evidence, condition, why, size);
	return SCRIPT_UNAVAILABLE;
}

/* The distance between the two numbers of a failed condition that is one comparison, by == or not, or else 0. */
static u64 distance_in(const struct script_expectation *expectation, bool by_equality)
{
	const struct script_comparison *only = expectation->evidence.comparisons;

	if (!expectation->failures || expectation->evidence.comparison_count != 1 ||
	    operand_of(only->instruction) == TYPE_TEXT || (operation_of(only->instruction) == OP_EQUAL) != by_equality)
		return 0;
	return MIN(only->left - only->right, only->right - only->left);
}

static void report_expectation(const struct script_run *run, const struct script_expectation *expectation, bool early)
{
	char name[16], expected[RECORD_MAX] = "", observed[DESCRIPTION_MAX] = "", meaning[DESCRIPTION_MAX];

	format(name, sizeof(name), "line-%u", expectation->line);
	append_text(run, expectation->condition, expected, sizeof(expected));
	append_evidence(run, &expectation->evidence, expectation->condition, observed, sizeof(observed));
	if (expectation->cases > 1 && expectation->failures)
		format_append(observed, sizeof(observed), " (%u of %u cases failed)", expectation->failures,
			      expectation->cases);
	else if (expectation->cases > 1)
		format_append(observed, sizeof(observed), " (%u cases)", expectation->cases);
	copy_text(run, expectation->meaning, meaning, sizeof(meaning));
	run->machine->check(&(struct script_check){name, expected, observed, meaning, expectation->line,
						   expectation->cases, expectation->failures, expectation->failed_turns,
						   distance_in(expectation, true), distance_in(expectation, false),
						   early, expectation->only_warns});
}

static u32 as_of_now(struct script_run *run, u32 text)
{
	u32 made = text != NO_TEXT && run->program->texts[text].hole_count ? make_text(run, text) : NO_TEXT;

	return made == NO_TEXT ? text : made;
}

void note_expectation(struct script_run *run, struct script_thread *thread, u32 condition)
{
	u32 meaning = next_operand(run, thread), kind = next_operand(run, thread), number = kind & ~ONLY_WARNS;
	struct script_expectation *expectation = &run->expectations[number];
	u64 value = pop(thread);

	while (run->expectation_count <= number)
		run->expectations[run->expectation_count++].cases = 0;
	if (!expectation->cases || (!value && !expectation->failures)) {
		complete_evidence(thread, value);
		*expectation = (struct script_expectation){thread->line,
							   condition,
							   value ? NO_TEXT : as_of_now(run, meaning),
							   expectation->cases,
							   .only_warns = kind & ONLY_WARNS,
							   .evidence = thread->evidence};
	}
	expectation->failed_turns |= value ? 0 : BIT(MIN(expectation->cases, 63));
	expectation->cases++;
	expectation->failures += !value;
	/* The script's next statement may reset the machine. */
	if (!value && expectation->failures == 1)
		report_expectation(run, expectation, true);
}

enum script_outcome note_value(struct script_run *run, struct script_thread *thread)
{
	u32 unit = (u32)pop(thread);
	enum script_quantity quantity = top_quantity(thread);
	s64 value = (s64)pop(thread);
	u32 name = (u32)pop(thread), metric = 0;

	if (text_of(run, name).length - 1 >= SCRIPT_MAX_LABEL || text_of(run, unit).length > SCRIPT_MAX_LABEL)
		return script_decline(&thread->reply, SCRIPT_BROKEN, "a name or a unit has from 1 to %u characters",
				      SCRIPT_MAX_LABEL);
	while (metric < run->metric_count && !texts_equal(run, run->metrics[metric].name, name))
		metric++;
	if (metric == SCRIPT_MAX_METRICS || run->value_count == SCRIPT_MAX_VALUES)
		return script_decline(&thread->reply, SCRIPT_BROKEN,
				      "recorded more than the limit of %u values or of %u names", SCRIPT_MAX_VALUES,
				      SCRIPT_MAX_METRICS);
	if (metric == run->metric_count) {
		run->metrics[metric].name = name;
		run->metrics[metric].quantity = quantity;
		run->metrics[run->metric_count++].unit = unit;
	}
	if (run->metrics[metric].quantity != quantity)
		run->metrics[metric].quantity = QUANTITY_PLAIN;
	if (!texts_equal(run, run->metrics[metric].unit, unit))
		return script_decline(&thread->reply, SCRIPT_BROKEN, "this name was recorded before with another unit");
	run->values[run->value_count] = value;
	run->value_metrics[run->value_count++] = (u8)metric;
	return SCRIPT_DONE;
}

/* A register may hold bits or a count, so a value that could be either is shown both ways. */
void show_value(struct script_run *run, struct script_thread *thread, enum value_type type)
{
	enum script_quantity quantity = top_quantity(thread);
	u64 value = pop(thread);
	size_t length = run->line_length, size = sizeof(run->line);

	length += format(run->line + length, size - length, "%s", length ? " " : "");
	length += spell_value(run, value, type, quantity, run->line + length, size - length);
	if (type == TYPE_NUMBER && quantity == QUANTITY_REGISTER && value > 9 && value <= UINT32_MAX)
		length += format(run->line + length, size - length, " (%llu)", value);
	run->line_length = (u32)length;
}

enum script_outcome print_line(struct script_run *run, struct script_thread *thread)
{
	if (run->print_count == SCRIPT_MAX_PRINTS)
		return script_decline(&thread->reply, SCRIPT_BROKEN, "printed more than the limit of %u lines",
				      SCRIPT_MAX_PRINTS);
	run->machine->print(++run->print_count, run->line);
	run->line_length = 0;
	return SCRIPT_DONE;
}

/* Moves the metric's values, in place, to the front of those from `first` on, and returns where they end. */
static u32 report_metric(struct script_run *run, u32 metric, u32 first)
{
	char name[SCRIPT_MAX_LABEL + 1], unit[SCRIPT_MAX_LABEL + 1];
	enum script_quantity quantity = run->metrics[metric].quantity;
	const char *usual_unit = quantity == QUANTITY_TICKS ? "ticks" : "count";
	u32 end = first;

	for (u32 i = first; i < run->value_count; i++) {
		if (run->value_metrics[i] == metric) {
			s64 value = run->values[i];

			run->values[i] = run->values[end];
			run->value_metrics[i] = run->value_metrics[end];
			run->values[end++] = value;
		}
	}
	copy_text(run, run->metrics[metric].name, name, sizeof(name));
	copy_text(run, run->metrics[metric].unit, unit, sizeof(unit));
	if (end > first)
		run->machine->metric(&(struct script_metric){name, *unit ? unit : usual_unit, run->values + first,
							     end - first, quantity});
	return end;
}

void script_report(struct script_run *run)
{
	for (u32 i = 0; i < run->expectation_count; i++)
		if (run->expectations[i].cases)
			report_expectation(run, &run->expectations[i], false);
	for (u32 metric = 0, first = 0; metric < run->metric_count; metric++)
		first = report_metric(run, metric, first);
	run->expectation_count = run->metric_count = run->value_count = 0;
}
