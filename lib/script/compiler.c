#include "lib/script/compiler.h"

#include "lib/crc32.h"
#include "lib/format.h"
#include "lib/memory.h"
#include "lib/script/source.h"
#include "lib/text.h"

#define LONGEST_QUOTATION 60U

void fail_at(struct compiler *c, u32 offset, const char *pattern, ...)
{
	va_list arguments;

	if (c->failed)
		return;
	c->failed = true;
	c->mistake->offset = offset;
	va_start(arguments, pattern);
	format_list(c->mistake->message, sizeof(c->mistake->message), pattern, arguments);
	va_end(arguments);
	c->token = (struct token){.kind = TOKEN_END_OF_FILE};
}

void fail_expecting(struct compiler *c, const char *what)
{
	const struct token *found = &c->token;

	if (found->kind == TOKEN_END_OF_FILE || found->kind == TOKEN_END_OF_LINE)
		fail_at(c, c->previous.offset + c->previous.length, "expected %s before the end of the line", what);
	else if (token_is(c, found, "="))
		fail_at(c, found->offset, "expected %s, not '='; to compare, write '=='", what);
	else
		fail_at(c, found->offset, "expected %s, not '%.*s'", what, (int)MIN(found->length, LONGEST_QUOTATION),
			spelling_of(c, found));
}

void fail_unknown(struct compiler *c, u32 offset, const char *what, const struct suggestion *nearest)
{
	if (c->failed)
		return;
	fail_at(c, offset, "unknown %s '%.*s'", what, (int)MIN(nearest->wrong_length, LONGEST_QUOTATION),
		nearest->wrong);
	suggestion_append(nearest, c->mistake->message, sizeof(c->mistake->message));
}

u32 emit(struct compiler *c, enum operation operation, u32 operand)
{
	struct script_program *program = c->program;

	if (program->instruction_count == SCRIPT_MAX_INSTRUCTIONS) {
		fail_at(c, c->previous.offset, "the script is longer than the limit of %u operations",
			SCRIPT_MAX_INSTRUCTIONS);
		return 0;
	}
	program->instructions[program->instruction_count] = instruction_of(operation, operand);
	return program->instruction_count++;
}

void jump_here(struct compiler *c, u32 jump)
{
	u32 *instruction = &c->program->instructions[jump];

	*instruction = instruction_of(operation_of(*instruction), c->program->instruction_count);
}

u16 add_text(struct compiler *c, u32 offset, u32 length)
{
	struct script_program *program = c->program;

	if (program->text_count == SCRIPT_MAX_TEXTS) {
		fail_at(c, offset, "the script has more than the limit of %u texts and conditions", SCRIPT_MAX_TEXTS);
		return 0;
	}
	program->texts[program->text_count] = (struct script_text){.offset = offset, .length = length};
	return (u16)program->text_count++;
}

u32 hash_of(const struct compiler *c, const struct token *name)
{
	return crc32_update(0, spelling_of(c, name), name->length);
}

struct variable *find_variable(struct compiler *c, const struct token *name)
{
	for (u32 link = c->last_alike[hash_of(c, name) % NAME_HASHES]; link; link = c->variables[link - 1].next_alike) {
		struct variable *variable = &c->variables[link - 1];

		if (variable->name_length == name->length &&
		    !memcmp(c->program->source + variable->name_offset, spelling_of(c, name), name->length))
			return variable;
	}
	return NULL;
}

void refuse_in_handler(struct compiler *c, const struct token *word)
{
	if (c->in_handler)
		fail_at(c, word->offset, "'%.*s' cannot be used in a handler; keep what the handler sees in a variable",
			(int)word->length, spelling_of(c, word));
}

bool reaches_target(const struct compiler *c)
{
	const char *arch = c->program->setting.arch;

	return !arch || c->arches & BIT(arch_find(arch) - architectures);
}

static u8 arches_of(const struct script_setting *setting)
{
	const struct arch *arch = setting->arch ? arch_find(setting->arch) : NULL;

	return arch ? (u8)(BIT(arch - architectures) | setting->other_arches) : all_arches();
}

bool script_compile(struct script_program *program, const void *file, size_t size, const struct script_setting *setting,
		    struct script_mistake *mistake)
{
	struct compiler c = {.program = program, .mistake = mistake, .line = 1, .arches = arches_of(setting)};

	program->setting = *setting;
	program->linked_pmu = NULL;
	program->has_code = false;
	program->instruction_count = program->text_count = program->experiment_count = program->hole_count = 0;
	program->choices[UNKNOWN_CHOICES] = program->choices[NO_CHOICES] = (struct script_choices){0};
	program->choice_count = NO_CHOICES + 1;
	if (!script_decode(program, file, size, mistake))
		return false;
	for (advance(&c); c.token.kind != TOKEN_END_OF_FILE; advance(&c))
		if (c.token.kind != TOKEN_END_OF_LINE)
			parse_statement(&c);
	finish_experiment(&c);
	if (!program->experiment_count)
		fail_at(&c, 0, "there is no experiment here: start one with 'experiment NAME'");
	return !c.failed;
}
