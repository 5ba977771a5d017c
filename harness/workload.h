/* A workload is a loop in assembly whose instructions and branches are known exactly. */
#pragma once

#include "kernel/interrupt.h"
#include "lib/registry.h"
#include "pmu/event.h"

enum workload_kind {
	WORKLOAD_PLAIN,	  /* user code may run it, and it counts exactly everywhere */
	WORKLOAD_TRAPPED, /* has instructions that a hypervisor may trap */
	WORKLOAD_FAR,	  /* has far transfers, or returns from interrupt */
	WORKLOAD_TRAPS,	  /* takes a software interrupt or a system call */
	WORKLOAD_SPECIAL, /* only the experiment that names it runs it */
};

struct workload {
	const char *name;
	const void *code; /* called as kernel/window.h says, with at least one pass */
	enum workload_kind kind;
	/* These are the counts of one pass. What is outside the loop is the same as in workload_empty. */
	unsigned instructions, branches;
	unsigned unconditional; /* how many of those branches are unconditional */
	/* So many of the instructions are trapped or far. A far one is not in `branches`, but may count as one. */
	unsigned special;
	unsigned serializing; /* so many of the trapped ones serialize, as CPUID and WRMSR do */
	bool need_not_branch; /* no vendor text makes its far instructions branches */
	/* Whether overflow.points moves an overflow through it, and in which ring. */
	enum {
		STEPPED_IN_KERNEL = 1,
		STEPPED_IN_USER,
	} stepped;
	bool (*user_may_run)(void); /* optional, for one that is not plain; a script must have been set up */
	bool (*prepare)(void);	    /* optional; returns false if this machine cannot run it */
};

DECLARE_REGISTRY(workloads, struct workload);

#define WORKLOAD(variable, name_, summary, ...)                                                                        \
	const struct workload variable = {.name = (name_), __VA_ARGS__};                                               \
	CATALOG("workload", name_, summary);                                                                           \
	REGISTER(workloads, &(variable))

/* Every architecture must supply these, since portable experiments use them. */
extern const struct workload workload_empty;	     /* only returns; not registered */
extern const struct workload workload_loop;	     /* two instructions a pass, one of them a conditional branch */
extern const struct workload workload_straight;	     /* 32 instructions a pass, one of them a branch */
extern const struct workload workload_branchy;	     /* most of its instructions are branches, of every near kind */
extern const struct workload workload_unpredictable; /* provokes branch misses */
extern const struct workload workload_memory;	     /* provokes cache references and misses */

/* Finds how many instructions workload_loop had retired at the interrupt. Returns false if it was not running. */
bool workload_loop_progress(const struct interrupted *at, unsigned long passes, u64 *retired);

const struct workload *workload_named(const char *name);
bool workload_ready(const struct workload *workload);
/* Returns how many of an exact event the passes make. */
s64 workload_events(const struct workload *workload, enum event_id event, unsigned long passes);
/* Runs the workload in the kernel, and leaves the counters as they are. */
void workload_run(const struct workload *workload, unsigned long passes);
/* Runs the workload with these configured counters started just before it and stopped just after. */
void workload_run_counted(const struct workload *workload, unsigned long passes, counter_set counters, bool user);
/* Runs the workload between these two writes. */
void workload_run_gated(const struct workload *workload, unsigned long passes, struct register_write before,
			struct register_write after, bool user);
/* Returns the ticks that so many passes of workload_loop take, including the call. */
u64 workload_loop_ticks(unsigned long passes);
/* Returns the least of so many such timings, which is the one that was disturbed least. */
u64 workload_loop_least_ticks(unsigned long passes, unsigned timings);
