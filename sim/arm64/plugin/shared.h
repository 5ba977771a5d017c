/* What the plugin and the shim share: the shim's place in the machine's RAM, and a page there. */
#pragma once

/* The shim keeps the first large page of RAM. QEMU puts only a few words there, and loads an Image above it. */
#define SHIM_BLOCK 0x40000000
#define SHIM_BLOCK_SIZE 0x200000
#define SHIM_PAGE (SHIM_BLOCK + 0x10000)
/* This page is the only code of the shim's that runs as a guest, and is counted. */
#define SHIM_PROBES (SHIM_PAGE + 0x1000)
#define SHIM_CODE (SHIM_PROBES + 0x1000)

/* At this HINT in the shim, the plugin reads the page and brings it up to date. */
#define PLUGIN_HINT 127

#ifndef __ASSEMBLER__

#include "lib/types.h"

enum tally {
	TALLY_IMMEDIATE_BRANCHES,
	TALLY_INDIRECT_BRANCHES,
	TALLY_BARRIERS,
	TALLY_EXCEPTION_RETURNS,
	TALLY_YIELDS,
	/* The rest need callbacks, which are slow, and so are kept only while the shim wants detail. */
	TALLY_EXCEPTIONS_FROM_EL0,
	TALLY_EXCEPTIONS_FROM_EL1,
	TALLY_MISPREDICTIONS,
	TALLY_ACCESSES,
	TALLY_REFILLS,
	TALLIES,
};

struct plugin_page {
	/* From the plugin. */
	u64 tallies[TALLIES]; /* since the last hint */
	/* The last read that may have trapped: its offset in its page, and the instructions after it in its block. */
	u32 read_offset, after_read;
	u32 arrivals; /* the QEMUs in which the machine has run */
	bool detailed;
	/* From the shim. */
	bool wants_detail;
	u64 vectors;	/* VBAR_EL1 */
	char line[400]; /* for barepmu, if it is not empty */
};

#endif
