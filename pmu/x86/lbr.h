/* Last branch records (LBRs): Intel's legacy and architectural ones, and AMD's LbrExtV2. */
#pragma once

#include "pmu/facility.h"

#define MSR_LASTBRANCH_TOS 0x1c9
#define IA32_LBR_CTL 0x14ce
#define IA32_LBR_DEPTH 0x14cf
#define LBR_DEPTH_MOST 64

/* The first six are numbered as in IA32_LBR_x_INFO. */
enum lbr_type {
	LBR_CONDITIONAL,
	LBR_INDIRECT_JUMP,
	LBR_JUMP,
	LBR_INDIRECT_CALL,
	LBR_CALL,
	LBR_RETURN,
	LBR_FAR,
	LBR_TYPES,
};

#define LBR_ALL_TYPES ((1U << LBR_TYPES) - 1)

struct lbr {
	enum {
		LBR_ABSENT,
		LBR_LEGACY,
		LBR_ARCHITECTURAL,
		LBR_AMD,
	} kind;
	unsigned depth;		    /* now; the caller may change an architectural LBR's to any that is offered */
	unsigned depths;	    /* bit n offers 8 * (n + 1) entries */
	u32 from, to, info, stride; /* the first entry's registers; `info` may be 0 */
	u32 control, filter;	    /* registers; `filter` may be 0, or the same as `control` */
	u64 enable;
	bool filters_rings, filters_types, tells_type, has_call_stack;
	bool calls_need_jumps; /* by an erratum, the filter passes calls only together with jumps */
	bool fuses; /* an entry may come from an instruction that was fused with its branch, just before it */
	bool freezes, freeze_sets_status;
};

struct lbr_entry {
	u64 from, to;
	enum lbr_type type; /* if the LBR tells it */
	bool discarded;	    /* AMD keeps wrong paths too, and marks some entries as erroneous */
};

/* The two writes that start and stop recording. */
struct lbr_switch {
	struct register_write on, off;
};

extern const struct pmu_facility lbr_facility;

struct lbr lbr_describe(const struct pmu *pmu);
/* Returns the value of the filter register that lets these rings and types through. */
u64 lbr_filter_value(const struct lbr *lbr, unsigned rings, unsigned types);
/* Empties the stack for lbr_read(), and sets the filter and the freeze. The LBR stays off. */
struct lbr_switch lbr_prepare(const struct lbr *lbr, unsigned rings, unsigned types, bool freeze);
/* Clears every entry. */
void lbr_wipe(const struct lbr *lbr);
/* Reads up to `most` entries of a stopped LBR, newest first, and returns how many are filled. */
unsigned lbr_read(const struct lbr *lbr, struct lbr_entry *entries, unsigned most);
/* Returns whether the registers show a freeze. */
bool lbr_is_frozen(const struct lbr *lbr);

/* Each format keeps flags or cycles above the address, and no address of ours has more than 48 bits. */
static inline u64 lbr_address(u64 value)
{
	return (u64)((s64)(value << 16) >> 16);
}
