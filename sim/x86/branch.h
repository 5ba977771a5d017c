/* A taken branch, as the plugin sees it and the models hear of it. */
#pragma once

#include "lib/types.h"

enum branch_type {
	BRANCH_CONDITIONAL,
	BRANCH_INDIRECT_JUMP,
	BRANCH_JUMP,
	BRANCH_INDIRECT_CALL,
	BRANCH_CALL,
	BRANCH_RETURN,
	BRANCH_FAR, /* interrupts and exceptions too */
	BRANCH_TYPES,
};

/* No LBR holds more branches than this. */
#define BRANCHES_KEPT 32

struct branch {
	u64 from, to;
	enum branch_type type;
};
