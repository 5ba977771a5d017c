/* The random choices from which generate.c makes a sequence. They lean towards edges. */
#pragma once

#include "harness/explore/sequence.h"

struct generator {
	struct sequence *sequence;
	struct pmu *pmu;
	u64 random;
	unsigned shared_rings;
	struct sequence_step settings[PMU_COUNTERS_MAX]; /* each counter's latest ACT_CONFIGURE */
	counter_set configured;
	u8 shut[PMU_COUNTERS_MAX]; /* a bit for each gate */
};

/* Returns a random number under the limit, or 0. */
unsigned below(struct generator *g, u64 limit);
bool one_in(struct generator *g, unsigned chances);
/* Returns one of the set's bits, or 0 if it has none. */
u64 any_bit(struct generator *g, u64 bits);

struct pmu_counter *any_counter(struct generator *g, counter_set set);
/* Returns this counter, and any of the others. */
counter_set with_others(struct generator *g, const struct pmu_counter *counter);
/* Chooses the counters of the sequence with this number. */
void choose_counters(struct trial *t, struct generator *g, unsigned number);

unsigned any_rings(struct generator *g);
enum event_id any_event(struct generator *g, const struct pmu_counter *counter);
u64 any_period(struct generator *g);
/* Chooses a gate of this counter, and may add the counters that have one like it in the same register. */
struct sequence_step any_gate(struct generator *g, const struct pmu_counter *counter, enum action action);
/* Makes at least so many of the counter's event, and of an exact one few more. For 0, it is any short workload. */
struct sequence_step any_run(struct generator *g, const struct pmu_counter *counter, u64 events);
/* Returns a register that holds a setting or a gate of the counter. */
const struct pmu_register *any_control(struct generator *g, const struct pmu_counter *counter);

/* Routes and gates both begin with their name, and a list of either ends with NULL. */
#define any_way(g, list)                                                                                               \
	({                                                                                                             \
		unsigned ways = 0;                                                                                     \
		while ((list)[ways].name)                                                                              \
			ways++;                                                                                        \
		below(g, ways);                                                                                        \
	})
