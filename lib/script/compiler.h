/*
 * The one-pass compiler's own state. After the first mistake every token is the end of the file, so the parsers
 * unwind without testing for it.
 */
#pragma once

#include "lib/script/instruction.h"
#include "lib/script/suggest.h"

#define NAME_HASHES 128

enum token_kind {
	TOKEN_END_OF_FILE,
	TOKEN_END_OF_LINE,
	TOKEN_WORD,
	TOKEN_NUMBER,
	TOKEN_TEXT,
	TOKEN_SYMBOL,
};

struct token {
	enum token_kind kind;
	u32 offset, length, line;
	u64 number;
};

/* What is known of an expression before it runs. */
struct value {
	enum value_type type;
	u32 offset;
	u8 true_on, false_on;	   /* sets of architectures */
	u16 first_text, last_text; /* those that a text may be */
};

struct variable {
	u32 name_offset;
	u16 name_length; /* 0 once it is out of scope */
	u8 depth;
	struct value value;
	u16 next_alike;		       /* an earlier one whose name has the same hash: its slot plus 1, or 0 */
	u16 choices, preamble_choices; /* the values that it can have */
	u32 set_at, assembled_at;      /* where it was last set, and last stood in an asm() */
};

enum block_kind {
	BLOCK_IF,
	BLOCK_ELSE,
	BLOCK_LOOP,
	BLOCK_HANDLER,
	BLOCK_CPU,
};

struct block {
	enum block_kind kind;
	u32 offset;
	u32 skip;  /* the jump past this block or branch */
	u32 exits; /* the jumps from earlier branches to the end, chained through their operands */
	u8 arches_before, arches_left;
};

struct compiler {
	struct script_program *program;
	struct script_mistake *mistake;
	bool failed;

	struct token token, previous;
	u32 at, line;
	u32 text_wanted_at; /* where the latest value that must be a text starts */

	struct variable variables[SCRIPT_MAX_VARIABLES];
	u16 last_alike[NAME_HASHES];
	struct block blocks[SCRIPT_MAX_NESTING];
	u32 variable_count, block_depth, expression_depth, expect_count;
	u8 arches; /* on which the code being compiled can run */
	bool cpu_tested, in_handler, reports;

	struct script_experiment *experiment; /* NULL before the first */
	struct {
		u32 variable_count;
		u8 arches;
		bool cpu_tested;
	} preamble;
};

/* lexer.c */
bool is_word_character(char c);
void advance(struct compiler *c);
/* The token after `experiment`, which may hold hyphens and dots, and the one after `asm(`, which may span lines. */
void advance_to_name(struct compiler *c);
void advance_to_assembly(struct compiler *c);
const char *spelling_of(const struct compiler *c, const struct token *token);
bool token_is(const struct compiler *c, const struct token *token, const char *text);
bool accept_token(struct compiler *c, const char *text);
void demand_token(struct compiler *c, const char *text);

/* compiler.c */
void fail_at(struct compiler *c, u32 offset, const char *pattern, ...) PRINTF_LIKE(3, 4);
void fail_expecting(struct compiler *c, const char *what);
void fail_unknown(struct compiler *c, u32 offset, const char *what, const struct suggestion *nearest);
/* Returns where the instruction is. */
u32 emit(struct compiler *c, enum operation operation, u32 operand);
void jump_here(struct compiler *c, u32 jump);
u16 add_text(struct compiler *c, u32 offset, u32 length);
u32 hash_of(const struct compiler *c, const struct token *name);
struct variable *find_variable(struct compiler *c, const struct token *name);
/* Whether the code being compiled can run on the architecture that it is compiled for, if there is one. */
bool reaches_target(const struct compiler *c);
void refuse_in_handler(struct compiler *c, const struct token *word);

/* expression.c */
struct value parse_expression(struct compiler *c);
struct value parse_typed(struct compiler *c, enum value_type type);
void demand_type(struct compiler *c, struct value value, enum value_type type);
u16 parse_quoted(struct compiler *c);
void emit_number(struct compiler *c, u64 number);
void emit_text(struct compiler *c, u16 text);

/* holes.c */
void find_holes(struct compiler *c, u16 index);
/* If the token is a text, every word in braces there must be a name. Elsewhere such a word stands for itself. */
void refuse_unknown_holes(struct compiler *c);
/* The same for a word that is nearly a variable's name, which would pool a metric's values under one name. */
void refuse_misspelt_holes(struct compiler *c);
/*
 * Returns the earlier list, and with it the values from that of the expression at `start` to that of the one at
 * `start_of_last`. That is the latest expression, and may be the same.
 */
u16 add_choices(struct compiler *c, u16 earlier, const struct variable *changing, u32 start, u32 start_of_last);
void set_choices(struct compiler *c, u32 slot, const struct token *name, u16 choices);
/* The code must be the latest text. */
void add_variants(struct compiler *c, u16 index);

/* names.c */
struct value parse_name_or_call(struct compiler *c);
/* FACT_COUNT if there is none of that name. */
enum script_fact find_fact(const struct compiler *c, const struct token *name);
void offer_variables(const struct compiler *c, struct suggestion *nearest);
void refuse_unknown_name(struct compiler *c, const struct token *name);
/* Checks a comparison of a fact with a text, and works out where the two are equal. */
struct value compare_with_fact(struct compiler *c, struct value fact, struct value text);

/* general.c: call it with the register as the token. It returns the operand of OP_REGISTER. */
u32 parse_general_register(struct compiler *c);

/* calls.c */
struct value parse_call(struct compiler *c, const struct token *name);
bool is_callable(const struct compiler *c, const struct token *name);
void offer_callables(const struct compiler *c, struct suggestion *nearest);

/* statement.c */
void parse_statement(struct compiler *c);
void finish_experiment(struct compiler *c);
bool is_keyword(const struct compiler *c, const struct token *word);
/* Returns the variable's slot. */
u32 bind_variable(struct compiler *c, const struct token *name, struct value value);
struct token parse_variable_name(struct compiler *c);

/* block.c */
void parse_if(struct compiler *c);
void parse_else(struct compiler *c);
void parse_repeat(struct compiler *c);
void parse_for(struct compiler *c);
void parse_on(struct compiler *c);
void parse_end(struct compiler *c);
