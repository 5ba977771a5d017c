/* Intel's processor event-based sampling. */
#pragma once

#include "sim/x86/machine.h"

#define IA32_PEBS_ENABLE 0x3f1
#define MSR_PEBS_DATA_CFG 0x3f2
#define IA32_DS_AREA 0x600

#define PERFEVTSEL_ADAPTIVE BIT(34)
#define FIXED_CTRL_ADAPTIVE(fixed) BIT(32 + 4 * (fixed))
#define DATA_CFG_MEMORY BIT(0)
#define DATA_CFG_REGISTERS BIT(1)
#define DATA_CFG_XMM BIT(2)
#define DATA_CFG_LBRS BIT(3)

#define FIRST_ADAPTIVE_FORMAT 4
/* The basic group and every other: memory, registers, XMM and a whole LBR. */
#define RECORD_WORDS_MOST (4 + 4 + 18 + 32 + 3 * BRANCHES_KEPT)

/* These are words of the debug store's management area. */
enum {
	DS_PEBS_INDEX = 5,
	DS_PEBS_MAXIMUM,
	DS_PEBS_THRESHOLD,
	DS_PEBS_RESETS,
};

/* What is about to be written, and what follows from it. */
struct record {
	u64 words[RECORD_WORDS_MOST];
	u64 length;   /* in words */
	u64 counters; /* that it is for */
	u64 index;    /* where it goes */
	bool fits, reloads, clears_overflow, sets_status, interrupts, freezes_lbr;
};

extern const struct layer pebs_layer;
