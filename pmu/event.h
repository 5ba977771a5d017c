/* Events: the portable names, and what a driver makes of them. */
#pragma once

#include "lib/types.h"

/* Bit i stands for pmu->counters[i]. Only Arm has over 32 counters, so a 32-bit kernel needs just one word. */
typedef unsigned long counter_set;

#define ALL_COUNTERS (~(counter_set)0)

static inline unsigned set_size(counter_set set)
{
	return (unsigned)__builtin_popcountl(set);
}

/* Returns the set's lowest or its highest counter, as a set. It must not be empty. */
static inline counter_set set_end(counter_set set, bool highest)
{
	return highest ? ~(ALL_COUNTERS >> 1) >> __builtin_clzl(set) : set & -set;
}

enum event_id {
	EVENT_INSTRUCTIONS,
	EVENT_BRANCHES,
	EVENT_CYCLES,
	EVENT_REFERENCE_CYCLES,
	EVENT_BRANCH_MISSES,
	EVENT_CACHE_REFERENCES,
	EVENT_CACHE_MISSES,
	EVENT_CONDITIONAL_BRANCHES, /* what record and replay counts: no interrupt or VM entry is one */
	EVENT_WATCHDOG,		    /* what an NMI watchdog counts, where that is not plain cycles */
	EVENT_SPECULATIVE,	    /* one that the PMU may take back */
	/* These are for top-down analysis: the pipeline's slots, and three of the four ways in which one is spent. */
	EVENT_SLOTS,
	EVENT_BAD_SPECULATION,
	EVENT_FRONT_END_BOUND,
	EVENT_RETIRING,
	EVENT_KINDS,
};

struct pmu_event {
	u64 code;	      /* in the driver's own form; on x86 the selector without its ring, INT and EN bits */
	u64 extra;	      /* a second register's share, such as Netburst's CCCR */
	counter_set counters; /* those that can take it: none if the PMU lacks the event */
	bool exact;	      /* retired instructions or branches, and nothing speculative */
	bool serializing;     /* serializing instructions, such as CPUID and WRMSR, count as branches too */
	const char *caveat;   /* what a user should know of this event's accuracy, or NULL */
	const char *doubt;    /* why the code may mean something else here, or NULL. Checks on it then only warn. */
};

/* Returns whether the event is one that the workloads produce in known numbers. */
static inline bool event_counts_retired(enum event_id id)
{
	return id == EVENT_INSTRUCTIONS || id == EVENT_BRANCHES || id == EVENT_CONDITIONAL_BRANCHES;
}

const char *event_name(enum event_id id);
bool event_from_name(const char *name, enum event_id *id);
