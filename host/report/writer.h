/* What the recipes share: they read a check's evidence, and say statements. */
#pragma once

#include "host/report/evidence.h"
#include "lib/allowances.h"

#define PERIOD 10000
/* A loop of so many passes outlasts that period and any skid, on any event. */
#define PASSES_PER_PERIOD (2 * (PERIOD + SKID_ALLOWANCE))
#define PASSES 1000

struct writer {
	struct arena *arena;
	const struct run *run;
	const struct check *check;
	struct reproducer script;
	const char *read_word, *write_word;
	const char *reading; /* of the case's counter */
	u64 mask;	     /* of its width */
	bool arm;
	bool lacking; /* the log has not all that the recipe asked for */
};

#define say(w, why, ...)                                                                                               \
	(*list_add((w)->arena, &(w)->script.statements) = (struct pair){arena_print((w)->arena, __VA_ARGS__), why})

bool has(const struct writer *w, const char *key);
/* Without that key, the recipe gives no script. */
struct operands need(struct writer *w, const char *key);
const char *first_case(const struct writer *w, enum case_key key);
const char *reading_of(const struct writer *w, u64 number);
const char *writing(const struct writer *w, u64 number, u64 value);
/* A call of the built-in workload. */
const char *calling(struct writer *w, const char *workload, u64 passes);

void say_writes(struct writer *w, const char *key);
void say_load(struct writer *w, u64 value);
void say_start(struct writer *w);
void say_run(struct writer *w, u64 passes);
void say_overflow(struct writer *w, u64 period);

/* recipes_kept.c */
void keeps_still(struct writer *w);
void stopped_survives(struct writer *w);
void control_survives(struct writer *w);
void running_survives(struct writer *w);
void overflow_survives(struct writer *w);
void values_stay(struct writer *w);
void events_stay(struct writer *w);
void interrupts_stay(struct writer *w);
