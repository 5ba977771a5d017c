/* What scripts are compiled to: words of an 8-bit operation and a 24-bit operand, for a stack machine. */
#pragma once

#include "lib/script/machine.h"
#include "lib/script/program.h"

#define OPERAND_BITS 24

enum operation {
	OP_END,
	OP_DATA,      /* a further operand of the instruction before */
	OP_STATEMENT, /* line */
	OP_PUSH,
	OP_WIDEN, /* shifts the operand into the top value from the right */
	OP_DROP,
	OP_LOAD,
	OP_STORE,
	OP_FACT,
	OP_PMIS,
	OP_FILL, /* text */

	OP_JUMP,
	OP_JUMP_UNLESS,
	OP_AND_THEN, /* these two jump if the top value decides, and leave it */
	OP_OR_ELSE,
	OP_TRY, /* where to go, with 1 pushed, on a fault */
	OP_TRIED,
	OP_EXCEPTION, /* turns the result of an attempt into a text */
	OP_ON_PMI,    /* the handler follows; jumps past it */
	OP_ON_CPU,    /* the block follows, up to an OP_END of its own */

	OP_REPEAT, /* end */
	OP_RANGE,  /* end; variable, name */
	OP_LIST,   /* body; variable, name */
	OP_VISIT,  /* runs the body for one item */
	OP_LEAVE,  /* end */
	OP_NEXT,

	OP_ACCESS,   /* enum script_access */
	OP_WORKLOAD, /* its index */
	OP_CODE,     /* text */
	OP_USER,
	OP_REGISTER,	 /* its number, and the flags below */
	OP_SET_REGISTER, /* likewise */
	OP_MEASURE,	 /* enum script_method */
	OP_MIGRATE,
	OP_REQUIRE, /* condition; reason */
	OP_EXPECT,  /* condition; meaning, its number in the experiment */
	OP_RECORD,
	OP_SHOW, /* enum value_type: adds a value to the line */
	OP_PRINT,

	OP_NEGATE,
	OP_NOT,
	OP_INVERT,
	OP_TRUTH,
	OP_ABS,
	OP_BITS,

	OP_MULTIPLY,
	OP_DIVIDE,
	OP_REMAINDER,
	OP_ADD,
	OP_SUBTRACT,
	OP_SHIFT_LEFT,
	OP_SHIFT_RIGHT,
	OP_AND,
	OP_XOR,
	OP_OR,

	OP_EQUAL, /* for the comparisons, the operand is an enum value_type */
	OP_UNEQUAL,
	OP_LESS,
	OP_AT_MOST,
	OP_GREATER,
	OP_AT_LEAST,
};

enum value_type {
	TYPE_NUMBER,
	TYPE_TEXT,
	TYPE_WORKLOAD,
	TYPE_NOTHING,
};

/* A text's value is its index; the facts that are texts follow, then the exceptions, and those that a run makes. */
#define FIRST_FACT_TEXT SCRIPT_MAX_TEXTS
#define FIRST_EXCEPTION_TEXT (FIRST_FACT_TEXT + FACT_COUNT)
#define NO_TEXT 0xffffU
#define FIRST_MADE_TEXT 0x10000U
/* Set beside the number of an expectation that only warns. */
#define ONLY_WARNS 0x10000U
/* Set beside the index of a loop variable's name if the variable holds texts. */
#define HOLDS_TEXTS 0x10000U

#define REGISTER_IS_HALF 0x20U
#define REGISTER_IS_FOREIGN 0x40U

/* A workload's value: its size or text, then which built-in one it is, then two flags. */
#define WORKLOAD_SIZE_BITS 32
#define WORKLOAD_IS_CODE BIT(62)
#define WORKLOAD_IS_USER BIT(63)

static inline u32 instruction_of(enum operation operation, u32 operand)
{
	return (u32)operation << OPERAND_BITS | operand;
}

static inline enum operation operation_of(u32 instruction)
{
	return instruction >> OPERAND_BITS;
}

static inline u32 operand_of(u32 instruction)
{
	return instruction & (u32)low_bits(OPERAND_BITS);
}
