#include "lib/script/compiler.h"

#define COMPARISON 3
#define UNARY 10

/* Unlike C's, the bit operators bind more tightly than comparisons: `status & 1 == 1` means what it seems to. */
static const struct binary {
	const char *symbol;
	unsigned precedence;
	enum operation operation;
} binaries[] = {
	{"||", 1, OP_OR_ELSE},
	{"&&", 2, OP_AND_THEN},
	{"==", COMPARISON, OP_EQUAL},
	{"!=", COMPARISON, OP_UNEQUAL},
	{"<", COMPARISON, OP_LESS},
	{"<=", COMPARISON, OP_AT_MOST},
	{">", COMPARISON, OP_GREATER},
	{">=", COMPARISON, OP_AT_LEAST},
	{"|", 4, OP_OR},
	{"^", 5, OP_XOR},
	{"&", 6, OP_AND},
	{"<<", 7, OP_SHIFT_LEFT},
	{">>", 7, OP_SHIFT_RIGHT},
	{"+", 8, OP_ADD},
	{"-", 8, OP_SUBTRACT},
	{"*", 9, OP_MULTIPLY},
	{"/", 9, OP_DIVIDE},
	{"%", 9, OP_REMAINDER},
};

static struct value parse_above(struct compiler *c, unsigned precedence);

void demand_type(struct compiler *c, struct value value, enum value_type type)
{
	static const char *const names[] = {
		[TYPE_NUMBER] = "a number",
		[TYPE_TEXT] = "text in quotes",
		[TYPE_WORKLOAD] = "a workload such as loop(1000) or asm(\"nop\")",
		[TYPE_NOTHING] = "a call that gives no value",
	};

	if (value.type != type)
		fail_at(c, value.offset, "expected %s, not %s", names[type], names[value.type]);
}

static struct value negated(struct value value)
{
	return (struct value){.offset = value.offset, .true_on = value.false_on, .false_on = value.true_on};
}

void emit_number(struct compiler *c, u64 number)
{
	unsigned shift = number >> (2 * OPERAND_BITS) ? 2 * OPERAND_BITS : number >> OPERAND_BITS ? OPERAND_BITS : 0;

	emit(c, OP_PUSH, (u32)(number >> shift));
	while (shift) {
		shift -= OPERAND_BITS;
		emit(c, OP_WIDEN, (u32)((number >> shift) & low_bits(OPERAND_BITS)));
	}
}

u16 parse_quoted(struct compiler *c)
{
	if (c->token.kind != TOKEN_TEXT) {
		fail_expecting(c, "text in quotes");
		return 0;
	}

	u16 text = add_text(c, c->token.offset + 1, c->token.length - 2);

	find_holes(c, text);
	advance(c);
	return text;
}

void emit_text(struct compiler *c, u16 text)
{
	emit(c, !c->failed && c->program->texts[text].hole_count ? OP_FILL : OP_PUSH, text);
}

static struct value parse_prefixed(struct compiler *c, enum operation operation)
{
	struct value operand = parse_above(c, UNARY);

	demand_type(c, operand, TYPE_NUMBER);
	emit(c, operation, 0);
	return operation == OP_NOT ? negated(operand) : (struct value){0};
}

static struct value parse_operand(struct compiler *c)
{
	struct value value = {0};
	u32 offset = c->token.offset;

	if (c->token.kind == TOKEN_NUMBER) {
		emit_number(c, c->token.number);
		advance(c);
	} else if (c->token.kind == TOKEN_TEXT) {
		value.type = TYPE_TEXT;
		value.first_text = value.last_text = parse_quoted(c);
		emit_text(c, value.first_text);
	} else if (c->token.kind == TOKEN_WORD && !is_keyword(c, &c->token)) {
		value = parse_name_or_call(c);
	} else if (accept_token(c, "(")) {
		value = parse_expression(c);
		demand_token(c, ")");
	} else if (accept_token(c, "-")) {
		value = parse_prefixed(c, OP_NEGATE);
	} else if (accept_token(c, "!")) {
		value = parse_prefixed(c, OP_NOT);
	} else if (accept_token(c, "~")) {
		value = parse_prefixed(c, OP_INVERT);
	} else {
		fail_expecting(c, "a value");
	}
	value.offset = offset;
	return value;
}

static const struct binary *binary_at(const struct compiler *c)
{
	for (size_t i = 0; c->token.kind == TOKEN_SYMBOL && i < ARRAY_SIZE(binaries); i++)
		if (token_is(c, &c->token, binaries[i].symbol))
			return &binaries[i];
	return NULL;
}

static struct value parse_logical(struct compiler *c, const struct binary *binary, struct value left)
{
	bool both = binary->operation == OP_AND_THEN;
	u32 jump = emit(c, binary->operation, 0);
	u8 arches = c->arches;

	demand_type(c, left, TYPE_NUMBER);
	c->arches &= (u8) ~(both ? left.false_on : left.true_on);

	struct value right = parse_above(c, binary->precedence);

	c->arches = arches;
	demand_type(c, right, TYPE_NUMBER);
	jump_here(c, jump);
	emit(c, OP_TRUTH, 0);
	if (both)
		return (struct value){.true_on = left.true_on & right.true_on,
				      .false_on = left.false_on | right.false_on};
	return (struct value){.true_on = left.true_on | right.true_on, .false_on = left.false_on & right.false_on};
}

/* The selftests of KVM compare a fault with its vector, which here could never hold. */
static void refuse_vector(struct compiler *c, struct value right)
{
	const u32 *end = c->program->instructions + c->program->instruction_count;

	if (!c->failed && operation_of(end[-2]) == OP_TRIED && operation_of(end[-1]) == OP_PUSH &&
	    operand_of(end[-1]) > 1)
		fail_at(c, right.offset,
			"faults() gives 1 or 0; to ask which exception it was, write exception(...) == \"#GP\"");
}

static struct value parse_arithmetic(struct compiler *c, const struct binary *binary, struct value left)
{
	if (left.type == TYPE_TEXT)
		c->text_wanted_at = c->token.offset;

	struct value right = parse_above(c, binary->precedence), result = {0};
	const struct binary *next = binary_at(c);
	bool of_texts = left.type == TYPE_TEXT && (binary->operation == OP_EQUAL || binary->operation == OP_UNEQUAL);
	enum value_type type = of_texts ? TYPE_TEXT : TYPE_NUMBER;

	demand_type(c, left, type);
	demand_type(c, right, type);
	if (binary->precedence == COMPARISON && next && next->precedence == COMPARISON)
		fail_at(c, c->token.offset, "comparisons do not chain: write 'a < b && b < c'");
	if (binary->operation == OP_EQUAL)
		refuse_vector(c, right);
	emit(c, binary->operation, type);
	if (of_texts && !c->failed)
		result = left.first_text >= FIRST_FACT_TEXT ? compare_with_fact(c, left, right)
							    : compare_with_fact(c, right, left);
	return binary->operation == OP_UNEQUAL ? negated(result) : result;
}

/* Every recursion passes through here, so the one limit bounds both the compiler's stack and the interpreter's. */
static struct value parse_above(struct compiler *c, unsigned precedence)
{
	if (c->expression_depth >= SCRIPT_MAX_EXPRESSION_DEPTH) {
		fail_at(c, c->token.offset, "this expression is nested deeper than the limit of %u",
			SCRIPT_MAX_EXPRESSION_DEPTH);
		return (struct value){0};
	}
	c->expression_depth++;

	struct value value = parse_operand(c);
	u32 offset = value.offset;

	for (const struct binary *binary; (binary = binary_at(c)) && binary->precedence > precedence;) {
		advance(c);
		value = (binary->precedence < COMPARISON ? parse_logical : parse_arithmetic)(c, binary, value);
		value.offset = offset;
	}
	c->expression_depth--;
	return value;
}

struct value parse_expression(struct compiler *c)
{
	return parse_above(c, 0);
}

struct value parse_typed(struct compiler *c, enum value_type type)
{
	if (type == TYPE_TEXT)
		c->text_wanted_at = c->token.offset;

	struct value value = parse_expression(c);

	demand_type(c, value, type);
	return value;
}
