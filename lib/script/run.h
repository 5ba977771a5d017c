/* Runs one experiment of a compiled script. */
#pragma once

#include "lib/record.h"
#include "lib/script/instruction.h"
#include "lib/script/machine.h"

#define SHOWN_COMPARISONS 4
#define SHOWN_VARIABLES 3
#define MADE_CHAINS 1024
/* A call counts as two levels, and holds at most four values while its last argument is worked out. */
#define SCRIPT_STACK_DEPTH (2 * SCRIPT_MAX_EXPRESSION_DEPTH + 4)

/* What a statement saw, kept as numbers: formatting waits until nothing is being measured. */
struct script_evidence {
	u64 value;
	u8 comparison_count, variable_count;
	struct script_comparison {
		u64 left, right;
		u32 instruction;
		bool of_register;
	} comparisons[SHOWN_COMPARISONS];
	struct {
		u64 value;
		u32 name;
	} variables[SHOWN_VARIABLES];
};

struct script_loop {
	u64 value, passes_left;
	u32 body, variable, name;
	u32 next_item; /* 0 unless it walks a list */
};

/* The experiment itself is one thread, and its PMI handler another. */
struct script_thread {
	u32 at, line, steps;
	u32 depth, loop_depth, attempt_depth;
	u64 stack[SCRIPT_STACK_DEPTH];
	u8 quantities[SCRIPT_STACK_DEPTH];
	struct script_loop loops[SCRIPT_MAX_NESTING];
	struct {
		u32 recovery, depth;
	} attempts[SCRIPT_MAX_EXPRESSION_DEPTH];
	struct script_evidence evidence;
	struct script_reply reply;
};

struct script_expectation {
	u32 line, condition, meaning, cases, failures;
	u64 failed_turns; /* as in struct script_check */
	bool only_warns;
	struct script_evidence evidence; /* of the first failure, or else of the first case */
};

struct script_run {
	const struct script_program *program;
	const struct script_machine *machine;
	const struct script_facts *facts;
	u32 step_limit;

	volatile u64 variables[SCRIPT_MAX_VARIABLES];
	u8 quantities[SCRIPT_MAX_VARIABLES];
	volatile u32 interrupts, handler, interrupted_cpu;
	volatile enum script_outcome handler_outcome;
	struct script_thread main, interrupt;

	bool has_registers; /* the last code ran under run(), and to its end */
	u32 expectation_count, metric_count, value_count;
	struct script_expectation expectations[SCRIPT_MAX_EXPECTS];
	struct {
		u32 name, unit;
		enum script_quantity quantity;
	} metrics[SCRIPT_MAX_METRICS];
	s64 values[SCRIPT_MAX_VALUES];
	u8 value_metrics[SCRIPT_MAX_VALUES];

	u32 print_count, line_length, made_size;
	char line[RECORD_MAX];
	u8 made[SCRIPT_MAX_MADE_BYTES];
	/* A hash table of those texts. A link is the place of a text's first character, or 0. */
	u16 first_made[MADE_CHAINS], next_made[SCRIPT_MAX_MADE_BYTES];
};

/* Set the first four fields of `run` beforehand. Unless it is done, run->main has the line and the reason. */
enum script_outcome script_run(struct script_run *run, const struct script_experiment *experiment);

/* Runs the block of the `on cpu` that has just asked for it. */
enum script_outcome script_run_block(struct script_run *run);

/* Counts a PMI and runs the script's handler, if it has one that has not gone wrong. */
void script_interrupt(struct script_run *run, u32 cpu);

/* Hands the checks and metrics to the machine, once. It serves a run that was cut short just as well. */
void script_report(struct script_run *run);
