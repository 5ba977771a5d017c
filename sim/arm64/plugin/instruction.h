/* Tells from an A64 instruction what it counts as. */
#pragma once

#include "sim/arm64/plugin/shared.h"

/* Returns TALLIES if it adds to none by itself. */
static inline enum tally instruction_tally(u32 code)
{
	if ((code & 0x7c000000) == 0x14000000 || /* B, BL */
	    (code & 0x7c000000) == 0x34000000 || /* CBZ, CBNZ, TBZ, TBNZ */
	    (code & 0xff000000) == 0x54000000)	 /* B.cond */
		return TALLY_IMMEDIATE_BRANCHES;
	if (code == 0xd69f03e0)
		return TALLY_EXCEPTION_RETURNS;
	if ((code & 0xfe800000) == 0xd6000000) /* BR, BLR, RET */
		return TALLY_INDIRECT_BRANCHES;
	if ((code & 0xfffff0ff) == 0xd50330df) /* ISB */
		return TALLY_BARRIERS;
	return code == 0xd503203f || code == 0xd503205f ? TALLY_YIELDS : TALLIES; /* YIELD, WFE */
}

static inline bool instruction_is_hint(u32 code, u32 hint)
{
	return code == (0xd503201f | hint << 5);
}

static inline bool instruction_accesses_memory(u32 code)
{
	return (code & 0x0a000000) == 0x08000000;
}

/* DC CIVAC and DC IVAC. */
static inline bool instruction_flushes(u32 code)
{
	return (code & ~31U) == 0xd50b7e20 || (code & ~31U) == 0xd5087620;
}

/* MRS from a register with op0 = 3 and CRn = 0, 9 or 14: the ID registers, the PMU's and the timers'. */
static inline bool instruction_read_may_trap(u32 code)
{
	u32 crn = code >> 12 & 15;

	return (code & 0xfff80000) == 0xd5380000 && (crn == 0 || crn == 9 || crn == 14);
}
