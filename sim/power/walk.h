/*
 * The emulator says how many instructions ran, not which. To count branches and loads, the model follows the code from
 * where it last saw the registers. It tracks LR and CTR and nothing else, so it takes any other conditional branch
 * backwards and none forwards. That is exact for loops on CTR whose paths are equally long, and a guess otherwise.
 */
#pragma once

#include "lib/types.h"

struct walk {
	u32 (*fetch)(u64 address);
	u64 address, lr, ctr;
	u64 gpr[32];
	bool unsettled; /* this lap of a loop has changed a GPR or used CTR otherwise, so the next may differ */
};

struct walk_tally {
	u64 branches;
	u64 undecided; /* forward branches on a condition */
	u64 loads;
	u64 indexed_loads;
};

struct walk_tally walk_on(struct walk *walk, u64 instructions);
