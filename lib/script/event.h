/* How scripts spell events: by a portable name, in perf's raw forms, in nanoBench's, or by libpfm4's name. */
#pragma once

#include "lib/types.h"

#define SCRIPT_EVENT_MAX 200
/*
 * Five pairs of Netburst events have the same ESCR and CCCR. These reserved bits of the CCCR then give the block of
 * counters that is meant: 1 BPU, 2 MS, 3 FLAME, 4 IQ.
 */
#define NETBURST_BLOCK_BITS 7U

/* nanoBench numbers counters as GLOBAL_CTRL does. */
#define SCRIPT_FIRST_FIXED_SLOT 32

enum script_event_kind {
	SCRIPT_EVENT_PORTABLE,
	SCRIPT_EVENT_RAW,
	SCRIPT_EVENT_NAMED, /* the host turns it into a raw one, so a machine never sees it */
};

struct script_event {
	enum script_event_kind kind;
	const char *portable;
	u64 code; /* on x86 a selector less its ring, interrupt and enable bits; on Netburst the ESCR above the CCCR */
	/* From nanoBench's spelling only: an MSR with more of the event, a counter, and where its name starts. */
	u64 second_value;
	u32 second_register, slot, name_offset;
	bool has_slot;
	bool user, kernel;
};

extern const char *const script_pmu_names[];

/* `pmu` is the log's name for it, or NULL if it may be any. */
bool script_event_parse(const char *spelling, const char *pmu, struct script_event *event, char *why, size_t why_size);

/* Whether the text starts as nanoBench spells an event: C4.01. */
bool script_event_is_dotted(const char *text);
/* Whether an event's code is a selector's bits on this PMU. */
bool script_pmu_has_selectors(const char *pmu);

/* The length of the first event in a comma-separated list, whose events may hold commas themselves. */
size_t script_event_length(const char *list);
