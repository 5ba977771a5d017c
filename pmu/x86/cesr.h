/*
 * The Pentium's two counters and their one control register, the CESR, which Cyrix and Centaur copied.
 *
 * Source: Intel SDM vol. 3 (325384-059US), 18.23.1.
 */
#pragma once

#include "pmu/driver.h"

#define CESR 0x11
/* The CESR counts rings 1 and 2 with ring 0 (SDM 18.23.1). Every later PMU counts them with ring 3. */
#define CESR_CC_CPL012 0x40U
#define CESR_CC_CPL3 0x80U
/* This bit of the counter control field counts clocks (duration), not occurrences. An event's code may include it. */
#define CESR_CC_CLOCKS 0x100
/* The pin control bit only chooses when a pin is asserted, so it is safe to set. */
#define CESR_PC 0x200

/* The events from this number to the next are MMX's. Each number is one event on CTR0, and another on CTR1. */
#define CESR_FIRST_MMX_EVENT 0x2a
#define CESR_LAST_MMX_EVENT 0x3b
#define CESR_MMX_CAVEAT "this number is one event on ctr0 and another on ctr1"

/* Each counter has 16 bits of the CESR. These members describe CTR0's, which are the low ones. */
struct cesr_layout {
	unsigned width;
	bool has_rdpmc;
	bool has_rings; /* if false, the counters cannot be stopped either */
	bool resets_to_0;
	u16 writable, reserved;
	u16 (*encode)(u64 code); /* NULL if an event's code is its bits there */
};

struct cesr_event {
	enum event_id id;
	u16 code;
	counter_set counters;
};

#define CESR_BOTH_COUNTERS 3

/* Fills in the PMU, for probe(). The layout must outlive it. */
void cesr_describe(struct pmu *pmu, const char *name, const struct cesr_layout *layout);
void cesr_add_events(struct pmu *pmu, const struct cesr_event *events, unsigned count);
/* Adds the events that every Pentium has, and Cyrix too. */
void cesr_add_pentium_events(struct pmu *pmu);

void cesr_find_held(struct pmu *pmu);
void cesr_configure(const struct pmu *pmu, const struct pmu_counter *counter, struct register_list *out);
void cesr_transition(const struct pmu *pmu, counter_set from, counter_set to, struct register_list *out);
