/* What the interpreter's files share. */
#pragma once

#include "lib/script/run.h"

static inline void push_as(struct script_thread *thread, u64 value, enum script_quantity quantity)
{
	thread->quantities[thread->depth] = (u8)quantity;
	thread->stack[thread->depth++] = value;
}

static inline void push(struct script_thread *thread, u64 value)
{
	push_as(thread, value, QUANTITY_PLAIN);
}

static inline enum script_quantity top_quantity(const struct script_thread *thread)
{
	return thread->quantities[thread->depth - 1];
}

static inline u64 pop(struct script_thread *thread)
{
	return thread->stack[--thread->depth];
}

static inline u32 next_operand(const struct script_run *run, struct script_thread *thread)
{
	return operand_of(run->program->instructions[thread->at++]);
}

struct span {
	const char *start;
	size_t length;
};

/* arithmetic.c */
struct span text_of(const struct script_run *run, u64 value);
bool texts_equal(const struct script_run *run, u64 a, u64 b);
enum script_outcome calculate(const struct script_run *run, struct script_thread *thread, u32 instruction);

/* exceptions.c: NULL stands for none. */
u32 exception_text(const char *name);

/* fill.c */
size_t spell_value(const struct script_run *run, u64 value, enum value_type type, enum script_quantity quantity,
		   char *buffer, size_t size);
/* Returns the text with its holes filled in, or NO_TEXT if there is no room to keep it. */
u32 make_text(struct script_run *run, u32 index);
/* Moves the index of some code on to the variant for the present values of its variables. */
enum script_outcome choose_variant(const struct script_run *run, u32 *index, struct script_reply *reply);

/* measure.c */
enum script_outcome make_workload(struct script_thread *thread, u32 index);
enum script_outcome measure(const struct script_run *run, struct script_thread *thread, enum script_method method);

/* results.c */
enum script_outcome check_requirement(struct script_run *run, struct script_thread *thread, u32 condition);
void note_expectation(struct script_run *run, struct script_thread *thread, u32 condition);
enum script_outcome note_value(struct script_run *run, struct script_thread *thread);
void show_value(struct script_run *run, struct script_thread *thread, enum value_type type);
enum script_outcome print_line(struct script_run *run, struct script_thread *thread);
