/* Numbers are 64 bits in two's complement and wrap. Comparison and division are signed; >> brings in zeros. */
#include "lib/memory.h"
#include "lib/script/interpreter.h"
#include "lib/text.h"

struct span text_of(const struct script_run *run, u64 value)
{
	if (value == NO_TEXT)
		return (struct span){"", 0};
	if (value >= FIRST_MADE_TEXT) {
		const u8 *made = &run->made[value - FIRST_MADE_TEXT];

		return (struct span){(const char *)made + 1, *made};
	}
	if (value >= FIRST_FACT_TEXT) {
		const char *fact = value >= FIRST_EXCEPTION_TEXT ? script_exception_names[value - FIRST_EXCEPTION_TEXT]
								 : run->facts->text[value - FIRST_FACT_TEXT];

		return (struct span){fact, text_length(fact)};
	}

	const struct script_text *text = &run->program->texts[value];

	return (struct span){run->program->source + text->offset, text->length};
}

bool texts_equal(const struct script_run *run, u64 a, u64 b)
{
	struct span left = text_of(run, a), right = text_of(run, b);

	return a == b || (left.length == right.length && !memcmp(left.start, right.start, left.length));
}

static u64 magnitude(u64 value)
{
	return (s64)value < 0 ? -value : value;
}

static u64 unary(enum operation operation, u64 value)
{
	switch (operation) {
	case OP_NEGATE:
		return -value;
	case OP_NOT:
		return !value;
	case OP_INVERT:
		return ~value;
	case OP_ABS:
		return magnitude(value);
	default:
		return value != 0;
	}
}

/* Dividing magnitudes spares the one signed division that traps, the least number by -1. */
static u64 binary(enum operation operation, u64 left, u64 right)
{
	switch (operation) {
	case OP_MULTIPLY:
		return left * right;
	case OP_DIVIDE:
		return (s64)(left ^ right) < 0 ? -(magnitude(left) / magnitude(right))
					       : magnitude(left) / magnitude(right);
	case OP_REMAINDER:
		return (s64)left < 0 ? -(magnitude(left) % magnitude(right)) : left % magnitude(right);
	case OP_ADD:
		return left + right;
	case OP_SUBTRACT:
		return left - right;
	case OP_SHIFT_LEFT:
		return right < 64 ? left << right : 0;
	case OP_SHIFT_RIGHT:
		return right < 64 ? left >> right : 0;
	case OP_AND:
		return left & right;
	case OP_XOR:
		return left ^ right;
	default:
		return left | right;
	}
}

/* A cost stays one as long as more is worse. A count stays exact beside whatever is exact too. */
static enum script_quantity quantity_of(enum operation operation, enum script_quantity left, enum script_quantity right)
{
	if (left == QUANTITY_REGISTER || right == QUANTITY_REGISTER)
		return operation == OP_AND || operation == OP_XOR || operation == OP_OR ? QUANTITY_REGISTER
											: QUANTITY_PLAIN;
	if (left == QUANTITY_PLAIN || right == QUANTITY_PLAIN || operation >= OP_EQUAL)
		return QUANTITY_PLAIN;
	if (left != QUANTITY_TICKS && right != QUANTITY_TICKS)
		return left == right ? left : QUANTITY_EXACT;
	if (operation == OP_ADD || (operation == OP_SUBTRACT && left == QUANTITY_TICKS))
		return QUANTITY_TICKS;
	if (left != right && (operation == OP_MULTIPLY || (operation == OP_DIVIDE && left == QUANTITY_TICKS)))
		return QUANTITY_TICKS;
	return QUANTITY_PLAIN;
}

static bool compare(const struct script_run *run, const struct script_comparison *comparison)
{
	s64 left = (s64)comparison->left, right = (s64)comparison->right;
	bool equal = operand_of(comparison->instruction) == TYPE_TEXT
			     ? texts_equal(run, comparison->left, comparison->right)
			     : left == right;

	switch (operation_of(comparison->instruction)) {
	case OP_EQUAL:
		return equal;
	case OP_UNEQUAL:
		return !equal;
	case OP_LESS:
		return left < right;
	case OP_AT_MOST:
		return left <= right;
	case OP_GREATER:
		return left > right;
	default:
		return left >= right;
	}
}

/* When there are too many to show, the last one stays, since it decided the outcome. */
static const struct script_comparison *remember(struct script_evidence *evidence, struct script_comparison made)
{
	if (evidence->comparison_count < SHOWN_COMPARISONS)
		evidence->comparison_count++;

	struct script_comparison *comparison = &evidence->comparisons[evidence->comparison_count - 1];

	*comparison = made;
	return comparison;
}

static enum script_outcome extract_bits(struct script_thread *thread)
{
	u64 low = pop(thread), high = pop(thread), value = pop(thread);

	if (high > 63 || low > high)
		return script_decline(&thread->reply, SCRIPT_BROKEN,
				      "bits %lld to %lld: they must run downwards, within 63 to 0", (s64)high,
				      (s64)low);
	push(thread, bit_field(value, (unsigned)high, (unsigned)low));
	return SCRIPT_DONE;
}

enum script_outcome calculate(const struct script_run *run, struct script_thread *thread, u32 instruction)
{
	enum operation operation = operation_of(instruction);

	if (operation == OP_BITS)
		return extract_bits(thread);

	enum script_quantity of_right = top_quantity(thread);
	u64 right = pop(thread);

	if (operation < OP_MULTIPLY) {
		push(thread, unary(operation, right));
		return SCRIPT_DONE;
	}

	enum script_quantity quantity = quantity_of(operation, top_quantity(thread), of_right);
	bool of_register = top_quantity(thread) == QUANTITY_REGISTER || of_right == QUANTITY_REGISTER;
	u64 left = pop(thread);
	const struct script_comparison comparison = {left, right, instruction, of_register};

	if ((operation == OP_DIVIDE || operation == OP_REMAINDER) && !right)
		return script_decline(&thread->reply, SCRIPT_BROKEN, "division by zero");
	push_as(thread,
		operation >= OP_EQUAL ? compare(run, remember(&thread->evidence, comparison))
				      : binary(operation, left, right),
		quantity);
	return SCRIPT_DONE;
}
