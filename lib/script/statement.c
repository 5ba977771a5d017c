/* Statements that stand on one line. */
#include "lib/format.h"
#include "lib/script/compiler.h"
#include "lib/text.h"

static void parse_experiment(struct compiler *c);

struct token parse_variable_name(struct compiler *c)
{
	struct token name = c->token;

	if (name.kind != TOKEN_WORD || is_keyword(c, &name))
		fail_expecting(c, "a name for the variable");
	advance(c);
	return name;
}

u32 bind_variable(struct compiler *c, const struct token *name, struct value value)
{
	struct variable *variable = find_variable(c, name);

	if (value.type == TYPE_NOTHING)
		demand_type(c, value, TYPE_NUMBER);
	/* The host must know every text that a variable can hold, to resolve it as an event. */
	if (variable && (value.type == TYPE_TEXT || variable->value.type != value.type))
		fail_at(c, name->offset, "'%.*s' is in use; only a number or a workload can be replaced, by another",
			(int)name->length, spelling_of(c, name));
	if (!variable && c->variable_count == SCRIPT_MAX_VARIABLES)
		fail_at(c, name->offset, "the experiment has more than the limit of %u variables",
			SCRIPT_MAX_VARIABLES);
	if (c->failed)
		return 0;
	if (!variable) {
		u16 *last = &c->last_alike[hash_of(c, name) % NAME_HASHES];

		variable = &c->variables[c->variable_count++];
		value.true_on = value.false_on = 0;
		*variable = (struct variable){name->offset, (u16)name->length,	  (u8)c->block_depth, value,
					      *last,	    .choices = NO_CHOICES};
		*last = (u16)c->variable_count;
	}
	return (u32)(variable - c->variables);
}

static void parse_register_setting(struct compiler *c)
{
	u32 operand = parse_general_register(c);

	demand_token(c, "=");
	parse_typed(c, TYPE_NUMBER);
	emit(c, OP_SET_REGISTER, operand);
}

static void parse_let(struct compiler *c)
{
	struct token name = parse_variable_name(c);

	if (token_is(c, &name, "asm") && accept_token(c, ".")) {
		refuse_in_handler(c, &name);
		parse_register_setting(c);
		return;
	}
	demand_token(c, "=");

	u32 start = c->program->instruction_count, slot = bind_variable(c, &name, parse_expression(c));
	const struct variable *variable = &c->variables[slot];

	/* A block may not run, so the earlier values stay possible. */
	set_choices(c, slot, &name,
		    add_choices(c, c->block_depth ? variable->choices : NO_CHOICES, variable, start, start));
	emit(c, OP_STORE, slot);
}

static struct value parse_condition(struct compiler *c, enum operation operation)
{
	struct value condition = parse_typed(c, TYPE_NUMBER);

	if (c->failed)
		return condition;
	emit(c, operation, add_text(c, condition.offset, c->previous.offset + c->previous.length - condition.offset));
	emit(c, OP_DATA, accept_token(c, ",") ? parse_quoted(c) : NO_TEXT);
	return condition;
}

static void parse_require(struct compiler *c)
{
	u8 ruled_out = parse_condition(c, OP_REQUIRE).false_on;

	c->arches &= (u8)~ruled_out;
}

static void parse_check(struct compiler *c, u32 flags)
{
	if (c->expect_count == SCRIPT_MAX_EXPECTS)
		fail_at(c, c->previous.offset, "the experiment has more than the limit of %u expects",
			SCRIPT_MAX_EXPECTS);
	parse_condition(c, OP_EXPECT);
	emit(c, OP_DATA, c->expect_count++ | flags);
	c->reports = true;
}

static void parse_expect(struct compiler *c)
{
	parse_check(c, 0);
}

/* Linux's WARN_ON() takes the opposite of what expect does, so the statement says which it means. */
static void parse_warn(struct compiler *c)
{
	if (!accept_token(c, "unless"))
		fail_at(c, c->previous.offset, "a warning is written 'warn unless CONDITION[, \"MEANING\"]'");
	parse_check(c, ONLY_WARNS);
}

static void parse_print(struct compiler *c)
{
	do {
		refuse_unknown_holes(c);

		struct value value = parse_expression(c);
		u32 *last = &c->program->instructions[c->program->instruction_count - 1];

		if (value.type == TYPE_NOTHING)
			demand_type(c, value, TYPE_NUMBER);
		/* A text that is shown at once need not be kept. */
		if (operation_of(*last) == OP_FILL)
			*last = instruction_of(OP_PUSH, operand_of(*last));
		emit(c, OP_SHOW, value.type);
	} while (accept_token(c, ","));
	emit(c, OP_PRINT, 0);
	c->reports = true;
}

static void parse_label(struct compiler *c)
{
	refuse_misspelt_holes(c);

	struct value label = parse_typed(c, TYPE_TEXT);

	if (c->failed || label.first_text >= FIRST_FACT_TEXT)
		return;
	for (u32 i = label.first_text; i <= label.last_text; i++)
		if (!c->program->texts[i].length || c->program->texts[i].length > SCRIPT_MAX_LABEL)
			fail_at(c, c->program->texts[i].offset, "a name or a unit has from 1 to %u characters",
				SCRIPT_MAX_LABEL);
}

static void parse_record(struct compiler *c)
{
	parse_label(c);
	demand_token(c, ",");
	parse_typed(c, TYPE_NUMBER);
	if (accept_token(c, ","))
		parse_label(c);
	else
		emit(c, OP_PUSH, NO_TEXT);
	emit(c, OP_RECORD, 0);
	c->reports = true;
}

static const struct statement {
	const char *keyword;
	void (*parse)(struct compiler *c);
	bool in_preamble, in_handler;
	bool may_name_variable;
} statements[] = {
	{"let", parse_let, true, true, false},
	{"require", parse_require, true, false, false},
	{"expect", parse_expect, false, false, false},
	{"record", parse_record, false, false, false},
	{"warn", parse_warn, false, false, true},
	{"print", parse_print, false, false, true},
	{"if", parse_if, false, true, false},
	{"else", parse_else, false, true, false},
	{"for", parse_for, false, true, false},
	{"repeat", parse_repeat, false, true, false},
	{"on", parse_on, false, false, false},
	{"end", parse_end, false, true, false},
	{"experiment", parse_experiment, true, true, false},
};

static const struct statement *find_statement(const struct compiler *c, const struct token *word)
{
	for (size_t i = 0; i < ARRAY_SIZE(statements); i++)
		if (token_is(c, word, statements[i].keyword))
			return &statements[i];
	return NULL;
}

bool is_keyword(const struct compiler *c, const struct token *word)
{
	const struct statement *statement = find_statement(c, word);

	return statement && !statement->may_name_variable;
}

void finish_experiment(struct compiler *c)
{
	if (c->block_depth)
		fail_at(c, c->blocks[c->block_depth - 1].offset, "this block has no 'end'");
	emit(c, OP_END, 0);
	if (!c->experiment) {
		c->preamble.variable_count = c->variable_count;
		c->preamble.arches = c->arches;
		c->preamble.cpu_tested = c->cpu_tested;
	} else if (!c->reports) {
		fail_at(c, c->experiment->offset,
			"this experiment reports nothing: it needs an expect, a warn, a record or a print");
	}
	c->variable_count = c->preamble.variable_count;
	for (u16 *last = c->last_alike; last < c->last_alike + NAME_HASHES; last++)
		while (*last > c->variable_count)
			*last = c->variables[*last - 1].next_alike;
	for (struct variable *variable = c->variables; variable < c->variables + c->variable_count; variable++) {
		if (!c->experiment)
			variable->preamble_choices = variable->choices;
		variable->choices = variable->preamble_choices;
	}
	c->arches = c->preamble.arches;
	c->cpu_tested = c->preamble.cpu_tested;
	c->expect_count = 0;
	c->reports = false;
}

static void parse_experiment(struct compiler *c)
{
	struct script_program *program = c->program;

	finish_experiment(c);
	if (c->token.kind != TOKEN_WORD)
		fail_expecting(c, "a name of letters, digits, '-', '_' and '.'");
	if (program->experiment_count == SCRIPT_MAX_EXPERIMENTS)
		fail_at(c, c->token.offset, "the script has more than the limit of %u experiments",
			SCRIPT_MAX_EXPERIMENTS);
	if (c->failed)
		return;
	c->experiment = &program->experiments[program->experiment_count++];
	*c->experiment = (struct script_experiment){
		.offset = c->token.offset, .start = program->instruction_count, .name_hash = hash_of(c, &c->token)};
	format(c->experiment->name, sizeof(c->experiment->name), SCRIPT_GROUP "%.*s", (int)c->token.length,
	       spelling_of(c, &c->token));
	for (const struct script_experiment *earlier = program->experiments; earlier < c->experiment; earlier++)
		if (earlier->name_hash == c->experiment->name_hash && text_equal(earlier->name, c->experiment->name))
			fail_at(c, c->token.offset, "there is already an experiment of this name");
	advance(c);
}

static void refuse_statement(struct compiler *c, const struct token *word)
{
	struct suggestion nearest = suggestion_for(spelling_of(c, word), word->length);

	if (word->kind != TOKEN_WORD)
		fail_expecting(c, "a statement");
	advance(c);
	if (token_is(c, &c->token, "="))
		fail_at(c, word->offset, "a variable is set with 'let %.*s = ...'", (int)word->length, nearest.wrong);
	if (text_after(nearest.wrong, "print") || token_is(c, word, "echo"))
		fail_at(c, word->offset, "there is no '%.*s': write print \"TEXT\", VALUE", (int)word->length,
			nearest.wrong);
	for (size_t i = 0; i < ARRAY_SIZE(statements); i++)
		suggestion_offer(&nearest, statements[i].keyword);
	if (token_is(c, &c->token, "("))
		offer_callables(c, &nearest);
	fail_unknown(c, word->offset, token_is(c, &c->token, "(") ? "function" : "statement", &nearest);
}

static void parse_call_statement(struct compiler *c)
{
	u32 offset = c->token.offset;

	if (parse_name_or_call(c).type == TYPE_WORKLOAD)
		fail_at(c, offset, "a workload does nothing by itself: write run(...) round it");
	emit(c, OP_DROP, 0);
}

void parse_statement(struct compiler *c)
{
	struct token word = c->token;
	const struct statement *statement = find_statement(c, &word);

	if (!statement && !is_callable(c, &word))
		refuse_statement(c, &word);
	if (!c->experiment && !(statement && statement->in_preamble))
		fail_at(c, word.offset, "only let and require may stand before the first 'experiment NAME'");
	if (c->failed)
		return;
	if (!statement ||
	    (statement->parse != parse_end && statement->parse != parse_else && statement->parse != parse_experiment))
		emit(c, OP_STATEMENT, word.line);
	if (statement) {
		if (!statement->in_handler)
			refuse_in_handler(c, &word);
		(statement->parse == parse_experiment ? advance_to_name : advance)(c);
		statement->parse(c);
	} else {
		parse_call_statement(c);
	}
	if (c->token.kind != TOKEN_END_OF_LINE && c->token.kind != TOKEN_END_OF_FILE)
		fail_expecting(c, "the end of the line");
}
