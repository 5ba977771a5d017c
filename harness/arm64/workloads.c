/* States what each workload in loops.S retires. */
#include "harness/arm64/workloads.h"

extern const u32 empty_code[], loop_code[], straight_code[], branchy_code[], unpredictable_code[], memory_code[],
	mrs_code[], msr_code[], exits_code[], eret_code[], jumps_code[], barriers_code[], isb_code[], increment_code[];

const struct workload workload_empty = {.name = "empty", .code = empty_code};

WORKLOAD(workload_loop, "loop", "Two instructions a pass, one a conditional branch", .code = loop_code,
	 .instructions = 2, .branches = 1);
WORKLOAD(workload_straight, "straight", "32 instructions a pass, one a branch", .code = straight_code,
	 .instructions = 32, .branches = 1);
WORKLOAD(workload_branchy, "branchy", "12 instructions a pass, 8 of them branches, calls and returns",
	 .code = branchy_code, .instructions = 12, .branches = 8, .unconditional = 5);
WORKLOAD(workload_unpredictable, "unpredictable", "9 instructions a pass, 3 of them branches, one hard to predict",
	 .code = unpredictable_code, .instructions = 9, .branches = 3, .unconditional = 1);
WORKLOAD(workload_memory, "memory", "7 instructions a pass, one a load that misses the level 1 cache",
	 .code = memory_code, .instructions = 7, .branches = 1);

WORKLOAD(workload_mrs, "mrs", "mrs of PMSELR_EL0 among 23 instructions", .code = mrs_code, .kind = WORKLOAD_TRAPPED,
	 .instructions = 23, .branches = 1, .special = 1);
WORKLOAD(workload_msr, "msr", "mrs and msr of PMSELR_EL0 among 24 instructions", .code = msr_code,
	 .kind = WORKLOAD_TRAPPED, .instructions = 24, .branches = 1, .special = 2);
WORKLOAD(workload_exits, "exits", "Three instructions that a hypervisor may trap, among 5", .code = exits_code,
	 .kind = WORKLOAD_TRAPPED, .instructions = 5, .branches = 1, .special = 3, .stepped = STEPPED_IN_KERNEL);
WORKLOAD(workload_eret, "eret", "An eret within EL1 among 24 instructions", .code = eret_code, .kind = WORKLOAD_FAR,
	 .instructions = 24, .branches = 1, .special = 1, .need_not_branch = true);

WORKLOAD(workload_jumps, "jumps", "10 instructions a pass, 9 of them immediate branches", .code = jumps_code,
	 .kind = WORKLOAD_SPECIAL, .instructions = 10, .branches = 9, .unconditional = 8);
WORKLOAD(workload_barriers, "barriers", "dmb, dsb and a write of a system register among 6 instructions",
	 .code = barriers_code, .kind = WORKLOAD_SPECIAL, .instructions = 6, .branches = 1);
WORKLOAD(workload_isb, "isb", "3 instructions a pass, one an isb", .code = isb_code, .kind = WORKLOAD_SPECIAL,
	 .instructions = 3, .branches = 1);

const struct workload workload_increment = {
	.name = "increment", .code = increment_code, .kind = WORKLOAD_SPECIAL, .instructions = 4, .branches = 1};

bool workload_loop_progress(const struct interrupted *at, unsigned long passes, u64 *retired)
{
	bool before_branch = at->address == (uintptr_t)(loop_code + 1);

	*retired = 2ULL * (passes - at->passes) - before_branch;
	return before_branch || at->address == (uintptr_t)loop_code;
}
