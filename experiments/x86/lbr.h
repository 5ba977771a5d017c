/* The chain of branches in lbr_chain.S. */
#pragma once

/* A pass takes these in order. The last goes back to the start, and in the last pass the chain returns instead. */
#define CHAIN_LINKS 9

#ifndef __ASSEMBLER__

#include "lib/types.h"

struct link {
	u32 from, to, type;
};

extern const struct link chain_links[CHAIN_LINKS];
extern const char chain_code[], chain_return[];

#endif
