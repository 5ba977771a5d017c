/* All that a script can do to a machine. The kernel supplies one such table; tests and fuzzers supply their own. */
#pragma once

#include "lib/script/event.h"
#include "lib/types.h"

enum script_fact {
	FACT_ARCH,
	FACT_PMU,
	FACT_VENDOR,
	FACT_ENVIRONMENT,
	FACT_TEXTS, /* those before are texts, the rest numbers */
	FACT_VERSION = FACT_TEXTS,
	FACT_COUNTERS,
	FACT_FIXED_COUNTERS,
	FACT_WIDTH,
	FACT_FAMILY,
	FACT_MODEL,
	FACT_CPU,
	FACT_CPUS,
	FACT_COUNT,
};

struct script_facts {
	const char *text[FACT_TEXTS];
	u64 number[FACT_COUNT];
};

/* Each takes a register's number and, if it writes, a value. */
enum script_access {
	ACCESS_RDMSR,
	ACCESS_WRMSR,
	ACCESS_RDPMC,
	ACCESS_APIC_READ,
	ACCESS_APIC_WRITE,
	ACCESS_MFSPR,
	ACCESS_MTSPR,
	ACCESS_MRS,
	ACCESS_MSR,
	ACCESS_TIMESTAMP,
	ACCESS_CPUID_EAX, /* these four take a leaf and a subleaf */
	ACCESS_CPUID_EBX,
	ACCESS_CPUID_ECX,
	ACCESS_CPUID_EDX,
	ACCESS_COUNT,
};

enum script_outcome {
	SCRIPT_DONE,
	SCRIPT_FAULTED,	    /* the processor raised an exception: faults() catches this, else it is an error */
	SCRIPT_UNAVAILABLE, /* this machine has no such thing: a skip */
	SCRIPT_REFUSED,	    /* bad input that only this machine could tell */
	SCRIPT_BROKEN,	    /* an error */
};

/* It ends in NULL. */
extern const char *const script_exception_names[];

/* What a number is, which decides how a baseline judges it once it is recorded. */
enum script_quantity {
	QUANTITY_PLAIN,
	QUANTITY_CONSTANT, /* the script's own, or a fact */
	QUANTITY_TICKS,	   /* a cost */
	QUANTITY_EXACT,	   /* a count that a healthy machine repeats to the last event */
	QUANTITY_REGISTER, /* what a register held, or some of its bits */
};

struct script_reply {
	u64 value;
	const char *exception; /* for SCRIPT_FAULTED: it starts as one of script_exception_names does */
	bool exact;	       /* of a count */
	char why[240];	       /* for any outcome but SCRIPT_DONE */
};

struct script_workload {
	const char *name; /* a built-in one, or NULL for code */
	u64 size;
	const u8 *code;
	size_t code_size;
	bool user; /* in ring 3 */
};

enum script_method {
	METHOD_RUN,
	METHOD_COUNT,
	METHOD_SAMPLE,
	METHOD_TIME,
	METHOD_CAN_COUNT, /* takes only the event, and gives 1 or 0 */
	METHOD_GATED,
	METHOD_HALT,
	METHOD_COUNT_COPIES, /* these two log their result themselves */
	METHOD_TIME_COPIES,
	METHOD_TOTAL,
};

struct script_measurement {
	struct script_workload workload;
	struct script_event event; /* to count or sample */
	const char *spelling;	   /* of that event, in the script; it does not end in a NUL */
	size_t spelling_length;
	u64 period;	      /* to sample; or how many microseconds to halt for */
	u64 gate, open, shut; /* a register, and what to write to it before and after the workload */
	/* Of unrolled code: what runs before it, how many copies (0: the machine chooses), and its parameters. */
	struct script_workload init;
	u64 copies;
	const char *point;
};

/* One `expect`, with all the times that it ran folded into it. */
struct script_check {
	const char *name, *expected, *observed;
	const char *meaning; /* may be empty */
	u32 line, cases, failures;
	u64 failed_turns; /* bit i: its turn i failed, counted from 0. The top bit stands for all later ones. */
	/* How far apart the two numbers of its first failure were: the first for ==, the second for other comparisons.
	 */
	u64 off, roughly_off;
	bool early; /* it has just failed, and will be handed over again at the end */
	bool only_warns;
};

/* The values that were recorded under one name. */
struct script_metric {
	const char *name, *unit;
	s64 *samples;
	size_t count;
	enum script_quantity quantity;
};

struct script_machine {
	enum script_outcome (*access)(enum script_access access, u64 number, u64 value, struct script_reply *reply);
	enum script_outcome (*measure)(enum script_method method, const struct script_measurement *request,
				       struct script_reply *reply);
	/* From now on, call script_interrupt() at each PMI. */
	enum script_outcome (*watch_interrupts)(struct script_reply *reply);
	void (*check)(const struct script_check *check);
	void (*metric)(const struct script_metric *metric);
	/* A general register, by its number in an instruction, as the last run() of some code left it. */
	u64 (*register_after)(u32 number);
	/* For the rest of the experiment, all code starts with this value there. */
	void (*set_register)(u32 number, u64 value);
	void (*print)(u32 number, const char *line);
	enum script_outcome (*migrate)(struct script_reply *reply);
	/* Call script_run_block() on that CPU, with its facts, and return what that does. */
	enum script_outcome (*on_cpu)(u64 cpu, struct script_reply *reply);
};

/* Fills in the reason and returns the outcome. */
enum script_outcome script_decline(struct script_reply *reply, enum script_outcome outcome, const char *pattern, ...)
	PRINTF_LIKE(3, 4);
