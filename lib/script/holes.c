/*
 * Finds each {NAME} in a text. Code is assembled before the boot, so the compiler also follows which values a variable
 * can have, and makes a variant of an asm() for each.
 */
#include "lib/registers.h"
#include "lib/script/compiler.h"
#include "lib/script/interpreter.h"

/* Returns the first word in braces from `at` on. Its length is 0 if there is none before `end`. */
static struct token next_in_braces(const struct compiler *c, u32 at, u32 end)
{
	const char *source = c->program->source;

	for (; at < end; at++) {
		u32 length = 0;

		while (source[at] == '{' && is_word_character(source[at + 1 + length]))
			length++;
		if (length && length <= SCRIPT_MAX_NAME && source[at + 1 + length] == '}')
			return (struct token){.kind = TOKEN_WORD, .offset = at + 1, .length = length};
	}
	return (struct token){0};
}

static bool describe_hole(struct compiler *c, const struct token *name, struct script_hole *hole)
{
	const struct variable *variable = find_variable(c, name);

	*hole = (struct script_hole){.offset = name->offset - 1, .length = (u8)(name->length + 2)};
	if (variable) {
		hole->source = HOLE_VARIABLE;
		hole->type = (u8)variable->value.type;
		hole->value = (u32)(variable - c->variables);
		return true;
	}
	hole->value = find_fact(c, name);
	if (hole->value < FACT_COUNT) {
		hole->source = HOLE_FACT;
		hole->type = hole->value < FACT_TEXTS ? TYPE_TEXT : TYPE_NUMBER;
		return true;
	}
	return register_by_name(spelling_of(c, name), name->length, &hole->value);
}

void find_holes(struct compiler *c, u16 index)
{
	struct script_program *program = c->program;
	struct script_text *text = &program->texts[index];
	struct script_hole hole;

	/* A handler shows no text, and must not make one while the experiment does. */
	if (c->failed || c->in_handler || program->setting.plain_braces)
		return;
	text->first_hole = (u16)program->hole_count;
	for (struct token name = {.offset = text->offset};
	     (name = next_in_braces(c, name.offset, text->offset + text->length)).length;) {
		if (!describe_hole(c, &name, &hole))
			continue;
		if (program->hole_count == SCRIPT_MAX_HOLES) {
			fail_at(c, hole.offset, "the script has more than the limit of %u names in braces",
				SCRIPT_MAX_HOLES);
			return;
		}
		program->holes[program->hole_count++] = hole;
		text->hole_count++;
	}
}

static bool is_like_a_variable(const struct compiler *c, const struct token *name)
{
	struct suggestion nearest = suggestion_for(spelling_of(c, name), name->length);

	offer_variables(c, &nearest);
	return nearest.best;
}

static void refuse_holes(struct compiler *c, bool only_misspelt)
{
	const struct token text = c->token;
	struct script_hole hole;

	if (c->program->setting.plain_braces)
		return;
	for (struct token name = text;
	     c->token.kind == TOKEN_TEXT && (name = next_in_braces(c, name.offset, text.offset + text.length)).length;)
		if (!describe_hole(c, &name, &hole) && (!only_misspelt || is_like_a_variable(c, &name)))
			refuse_unknown_name(c, &name);
}

void refuse_unknown_holes(struct compiler *c)
{
	refuse_holes(c, false);
}

void refuse_misspelt_holes(struct compiler *c)
{
	refuse_holes(c, true);
}

/* Whether these instructions give one number on every machine. They may not read the variable that they set. */
static __attribute__((noinline)) bool work_out(const struct compiler *c, u32 start, u32 end,
					       const struct variable *changing, u64 *number)
{
	struct script_thread thread = {0};

	for (u32 at = start; at < end && !c->failed; at++) {
		u32 instruction = c->program->instructions[at], operand = operand_of(instruction);
		enum operation operation = operation_of(instruction);

		if (operation == OP_PUSH) {
			push(&thread, operand);
		} else if (operation == OP_WIDEN) {
			push(&thread, pop(&thread) << OPERAND_BITS | operand);
		} else if (operation == OP_LOAD) {
			const struct variable *variable = &c->variables[operand];
			const struct script_choices *only = &c->program->choices[variable->choices];

			if (variable == changing || only->count != 1 || only->next != NO_CHOICES)
				return false;
			push(&thread, only->first);
		} else if (operation < OP_NEGATE || operation >= OP_EQUAL ||
			   calculate(NULL, &thread, instruction) != SCRIPT_DONE) {
			return false;
		}
	}
	*number = thread.depth ? pop(&thread) : 0;
	return !c->failed;
}

u16 add_choices(struct compiler *c, u16 earlier, const struct variable *changing, u32 start, u32 start_of_last)
{
	struct script_program *program = c->program;
	u32 end = program->instruction_count;
	u64 first, last;

	if (earlier == UNKNOWN_CHOICES || program->choice_count == SCRIPT_MAX_CHOICES ||
	    !work_out(c, start, start_of_last == start ? end : start_of_last, changing, &first) ||
	    !work_out(c, start_of_last, end, changing, &last))
		return UNKNOWN_CHOICES;
	program->choices[program->choice_count] = (struct script_choices){
		first, (s64)last < (s64)first ? 1 : (u32)MIN(last - first, SCRIPT_MAX_VARIANTS) + 1, earlier};
	return (u16)program->choice_count++;
}

void set_choices(struct compiler *c, u32 slot, const struct token *name, u16 choices)
{
	struct variable *variable = &c->variables[slot];

	if (c->failed)
		return;
	for (const struct block *block = c->blocks; block < c->blocks + c->block_depth; block++)
		if (block->kind == BLOCK_LOOP && variable->set_at < block->offset &&
		    block->offset < variable->assembled_at)
			fail_at(c, name->offset,
				"an asm() in this loop has {%.*s}, so the loop cannot change it; write 'for %.*s in' "
				"and its values",
				(int)name->length, spelling_of(c, name), (int)name->length, spelling_of(c, name));
	variable->choices = choices;
	variable->set_at = name->offset;
}

static u32 count_choices(struct compiler *c, struct script_hole *hole)
{
	struct variable *variable = &c->variables[hole->value];
	u32 count = 0;

	if (hole->source == HOLE_FACT || variable->choices == UNKNOWN_CHOICES ||
	    (hole->type == TYPE_TEXT && variable->value.first_text >= FIRST_FACT_TEXT)) {
		fail_at(c, hole->offset + 1,
			"asm() is assembled before the boot, when '%.*s' is not known; give it constants by 'let' or "
			"'for', or pass it in a register, as by 'let asm.rcx = ...'",
			hole->length - 2, c->program->source + hole->offset + 1);
		return 1;
	}
	variable->assembled_at = hole->offset;
	hole->choices = variable->choices;
	for (u32 at = hole->choices; at != NO_CHOICES; at = c->program->choices[at].next)
		count += c->program->choices[at].count;
	return count;
}

void add_variants(struct compiler *c, u16 index)
{
	struct script_program *program = c->program;
	const struct script_text *text = &program->texts[index];
	struct script_hole *holes = &program->holes[text->first_hole];
	u32 variants = 1;

	for (struct script_hole *hole = holes; !c->failed && hole < holes + text->hole_count; hole++) {
		const struct script_hole *twin = holes;

		if (hole->source == HOLE_NUMBER)
			continue;
		while (twin->source != hole->source || twin->value != hole->value)
			twin++;

		u32 count = count_choices(c, hole);

		hole->count = (u16)count;
		hole->stride = twin < hole ? twin->stride : (u16)variants;
		variants *= twin < hole ? 1 : count;
		if (variants > SCRIPT_MAX_VARIANTS)
			fail_at(c, hole->offset,
				"the values of its variables make more than the limit of %u variants of this asm()",
				SCRIPT_MAX_VARIANTS);
	}
	for (u32 variant = 1; !c->failed && variant < variants; variant++) {
		struct script_text *copy = &program->texts[add_text(c, text->offset, text->length)];

		*copy = *text;
		copy->variant = (u16)variant;
	}
}
