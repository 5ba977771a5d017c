/* What a CPU keeps for its facilities, whose models are in families/. */
#pragma once

#include "sim/x86/branch.h"

struct pebs {
	u64 enable, data_config, store;
	u64 armed;	       /* counters that have overflowed, and whose next event makes a record */
	u64 shadow;	       /* how many events pass before that takes hold */
	u64 address, eventing; /* of the next instruction, and of the last */
};

struct lbr {
	u64 from[BRANCHES_KEPT], to[BRANCHES_KEPT], info[BRANCHES_KEPT];
	u64 depth, top, select, control;
	/* While it records, these say what: a bit for each enum branch_type, and for each ring. */
	unsigned types, rings;
};

struct metrics {
	u64 shares;
	u64 slots[3]; /* for each share but the last */
};
