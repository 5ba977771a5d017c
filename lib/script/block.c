/* Statements that open or close a block. Open blocks are kept in a table, so nesting uses no stack. */
#include "lib/script/compiler.h"

#define MAX_LIST_TEXTS 256

/* Call it with the keyword as the previous token. */
static struct block *open_block(struct compiler *c, enum block_kind kind)
{
	if (c->block_depth == SCRIPT_MAX_NESTING) {
		fail_at(c, c->previous.offset, "blocks are nested deeper than the limit of %u", SCRIPT_MAX_NESTING);
		c->block_depth--;
	}

	struct block *block = &c->blocks[c->block_depth++];

	*block = (struct block){.kind = kind, .offset = c->previous.offset, .arches_before = c->arches};
	return block;
}

/* A number outlives its block and starts at 0. A text or a workload has no such default, so it ends here. */
static void close_scope(struct compiler *c)
{
	for (struct variable *variable = c->variables; variable < c->variables + c->variable_count; variable++)
		if (variable->depth >= c->block_depth && variable->value.type != TYPE_NUMBER)
			variable->name_length = 0;
}

static void parse_branch(struct compiler *c, struct block *block)
{
	struct value condition = parse_typed(c, TYPE_NUMBER);

	block->skip = emit(c, OP_JUMP_UNLESS, 0);
	block->arches_left = c->arches & (u8)~condition.true_on;
	c->arches &= (u8)~condition.false_on;
}

void parse_if(struct compiler *c)
{
	parse_branch(c, open_block(c, BLOCK_IF));
}

void parse_else(struct compiler *c)
{
	if (!c->block_depth || c->blocks[c->block_depth - 1].kind != BLOCK_IF) {
		fail_at(c, c->previous.offset, "this 'else' has no 'if'");
		return;
	}

	struct block *block = &c->blocks[c->block_depth - 1];

	close_scope(c);
	block->exits = emit(c, OP_JUMP, block->exits);
	jump_here(c, block->skip);
	c->arches = block->arches_left;
	if (accept_token(c, "if")) {
		emit(c, OP_STATEMENT, c->previous.line);
		parse_branch(c, block);
	} else {
		block->kind = BLOCK_ELSE;
	}
}

void parse_repeat(struct compiler *c)
{
	struct block *block = open_block(c, BLOCK_LOOP);

	parse_typed(c, TYPE_NUMBER);
	block->skip = emit(c, OP_REPEAT, 0);
}

/* Gives `items` every text of the list. They are consecutive, since each stands in quotes. */
static void parse_further_items(struct compiler *c, struct value *items, const struct variable *variable, u16 *choices)
{
	emit(c, OP_VISIT, 0);
	while (accept_token(c, ",")) {
		u32 start = c->program->instruction_count;

		if (items->type == TYPE_TEXT) {
			items->last_text = parse_quoted(c);
			emit_text(c, items->last_text);
		} else {
			parse_typed(c, items->type);
		}
		if (items->last_text - items->first_text >= MAX_LIST_TEXTS)
			fail_at(c, c->previous.offset, "this list is longer than the limit of %u texts",
				MAX_LIST_TEXTS);
		*choices = add_choices(c, *choices, variable, start, start);
		emit(c, OP_VISIT, 0);
	}
}

void parse_for(struct compiler *c)
{
	struct block *block = open_block(c, BLOCK_LOOP);
	struct token name = parse_variable_name(c);
	u32 name_text = add_text(c, name.offset, name.length);

	demand_token(c, "in");

	bool quoted = c->token.kind == TOKEN_TEXT;
	u32 first = c->program->instruction_count, last = first;
	struct value items = parse_expression(c);
	bool is_range = accept_token(c, "to");

	if (items.type == TYPE_TEXT && !quoted)
		fail_at(c, items.offset, "each text in a list must stand in quotes");
	if (token_is(c, &c->token, "."))
		fail_at(c, c->token.offset, "a range is written 'FIRST to LAST'");
	if (is_range) {
		demand_type(c, items, TYPE_NUMBER);
		last = c->program->instruction_count;
		parse_typed(c, TYPE_NUMBER);
	}

	u16 choices = add_choices(c, NO_CHOICES, find_variable(c, &name), first, last);
	u32 start = emit(c, is_range ? OP_RANGE : OP_LIST, 0), slot = emit(c, OP_DATA, 0);

	emit(c, OP_DATA, items.type == TYPE_WORKLOAD ? NO_TEXT : name_text | (quoted ? HOLDS_TEXTS : 0));
	block->skip = start;
	if (!is_range) {
		parse_further_items(c, &items, find_variable(c, &name), &choices);
		block->skip = emit(c, OP_LEAVE, 0);
		jump_here(c, start);
	}

	u32 variable = bind_variable(c, &name, items);

	c->program->instructions[slot] = instruction_of(OP_DATA, variable);
	set_choices(c, variable, &name, choices);
}

static void parse_on_cpu(struct compiler *c, struct block *block)
{
	for (const struct block *outer = c->blocks; outer < block; outer++)
		if (outer->kind == BLOCK_CPU)
			fail_at(c, block->offset, "an 'on cpu' cannot stand in another: end that one first");
	block->kind = BLOCK_CPU;
	parse_typed(c, TYPE_NUMBER);
	emit(c, OP_ON_CPU, 0);
}

void parse_on(struct compiler *c)
{
	struct block *block = open_block(c, BLOCK_HANDLER);

	if (accept_token(c, "cpu")) {
		parse_on_cpu(c, block);
		return;
	}
	if (!accept_token(c, "pmi"))
		fail_expecting(c, "'pmi', or 'cpu' and its number");
	block->skip = emit(c, OP_ON_PMI, 0);
	c->experiment->watches_interrupts = true;
	c->in_handler = true;
}

void parse_end(struct compiler *c)
{
	if (!c->block_depth)
		fail_at(c, c->previous.offset, "this 'end' closes nothing; an experiment needs none");
	if (c->failed)
		return;

	const struct block *block = &c->blocks[c->block_depth - 1];

	if (block->kind == BLOCK_LOOP)
		emit(c, OP_NEXT, 0);
	if (block->kind == BLOCK_HANDLER || block->kind == BLOCK_CPU) {
		emit(c, OP_END, 0);
		c->in_handler = false;
	}
	if (block->kind != BLOCK_ELSE && block->kind != BLOCK_CPU)
		jump_here(c, block->skip);
	for (u32 jump = block->exits, earlier; jump; jump = earlier) {
		earlier = operand_of(c->program->instructions[jump]);
		jump_here(c, jump);
	}
	c->arches = block->arches_before;
	close_scope(c);
	c->block_depth--;
}
