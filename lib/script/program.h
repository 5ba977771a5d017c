/* A compiled script. Its size is fixed, so that the kernel needs no heap. docs/scripts.md lists the limits. */
#pragma once

#include "lib/arch.h"
#include "lib/types.h"

#define SCRIPT_MAX_BYTES 262144
/* The same text in UTF-16 with CR LF line endings. */
#define SCRIPT_MAX_FILE_BYTES (4 * SCRIPT_MAX_BYTES + 2)
#define SCRIPT_MAX_INSTRUCTIONS 131072
#define SCRIPT_MAX_TEXTS 16384
#define SCRIPT_MAX_EXPERIMENTS 256
#define SCRIPT_MAX_VARIABLES 256
#define SCRIPT_MAX_EXPECTS 1000
#define SCRIPT_MAX_NESTING 32
#define SCRIPT_MAX_EXPRESSION_DEPTH 64
#define SCRIPT_MAX_NAME 48
#define SCRIPT_MAX_LABEL 120
#define SCRIPT_MAX_CODE_BYTES 1048576
#define SCRIPT_MAX_STEPS 10000000
#define SCRIPT_MAX_METRICS 64
#define SCRIPT_MAX_VALUES 100000
#define SCRIPT_MAX_PRINTS 1000
#define SCRIPT_MAX_HOLES 4096
#define SCRIPT_MAX_CHOICES 4096
#define SCRIPT_MAX_VARIANTS 256
#define SCRIPT_MAX_MADE_BYTES 65536

/* In the log and in run=, a script's experiments are named with this before their own name. */
#define SCRIPT_GROUP "script."

/* What is known of the machine when a script is compiled. */
struct script_setting {
	const char *arch, *pmu;	      /* NULL: any */
	const char *const *workloads; /* ends in NULL; must outlive the program */
	const char *const *more_pmus; /* optional, likewise: the names of drivers beyond script_pmu_names */
	bool any_pmu;		      /* the names have been checked before */
	u8 other_arches;	      /* those of further kernels, which may run the script instead */
	bool plain_braces;	      /* it stands for a command line, where --param has filled in all the names */
};

enum script_need {
	NEED_NOTHING,
	NEED_EVENT, /* a libpfm4 name to resolve */
	NEED_CODE,  /* assembly to assemble */
};

/* A piece of the source that the program refers to: what stood in quotes, a name, or an expect's condition. */
struct script_text {
	u32 offset, length;
	u8 need;
	u8 arches;	 /* on which that need can arise, given the script's own require and if */
	bool cpu_tested; /* the script has looked at the vendor, family or model by then */
	bool is_event;
	u16 first_hole, hole_count;
	u16 variant; /* of code with variables: the texts of its variants are consecutive */
	u32 link_size;
	const u8 *link; /* the host's answer for this machine, if it gave one */
};

/* A {NAME} in a text. */
struct script_hole {
	u32 offset;
	u32 value;		    /* the number, the variable's slot or the fact */
	u16 choices, count, stride; /* in code: its value is the one at variant / stride % count in that list */
	u8 length;
	u8 type; /* enum value_type */
	enum {
		HOLE_NUMBER, /* a register's name */
		HOLE_VARIABLE,
		HOLE_FACT,
	} source;
};

/* The values that a variable can have are a list of such runs. The first two stand for the lists that have none. */
struct script_choices {
	u64 first;
	u32 count, next;
};

#define UNKNOWN_CHOICES 0
#define NO_CHOICES 1

struct script_experiment {
	char name[sizeof(SCRIPT_GROUP) + SCRIPT_MAX_NAME];
	u32 name_hash, offset, start;
	bool watches_interrupts;
};

struct script_program {
	struct script_setting setting;
	char source[SCRIPT_MAX_BYTES + 1]; /* UTF-8 with LF line endings */
	u32 source_size, instruction_count, text_count, experiment_count, hole_count, choice_count;
	bool has_code;
	const char *linked_pmu;			   /* NULL before script_link() */
	u32 instructions[SCRIPT_MAX_INSTRUCTIONS]; /* those before the first experiment run before each */
	struct script_text texts[SCRIPT_MAX_TEXTS];
	struct script_hole holes[SCRIPT_MAX_HOLES];
	struct script_choices choices[SCRIPT_MAX_CHOICES];
	struct script_experiment experiments[SCRIPT_MAX_EXPERIMENTS];
};

struct script_mistake {
	u32 offset; /* in the program's source */
	char message[320];
};

struct script_place {
	u32 line, column; /* from 1; a column is a character */
	u32 line_offset, line_length;
};

bool script_compile(struct script_program *program, const void *file, size_t size, const struct script_setting *setting,
		    struct script_mistake *mistake);

struct script_place script_locate(const struct script_program *program, u32 offset);

/* Copies a text with its \n, \t, \" and \\ replaced, and in code each {NAME} too. It cuts what does not fit. */
void script_copy_text(const struct script_program *program, u32 index, char *buffer, size_t size);
/* Spells what a variant of code has in this hole, and returns the length stored. */
size_t script_spell_choice(const struct script_program *program, const struct script_text *code,
			   const struct script_hole *hole, char *buffer, size_t size);
