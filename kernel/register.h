/* Model-specific (x86), special-purpose (POWER) and system (Arm) registers, by number. */
#pragma once

#include "lib/types.h"

/* An access that may fault gives NO_FAULT, or a value that stands for one of the architecture's traps. */
typedef unsigned fault_code;
#define NO_FAULT 0U

/* "no fault", "#GP", ... */
const char *fault_name(fault_code fault);
/* Whether the fault was that of a register or counter access which the machine refused. */
bool fault_is_refused_access(fault_code fault, uintptr_t address);

/* The latest such access on any CPU, as the trap's frame had it. */
extern struct refusal {
	const char *instruction; /* as a script names it */
	u64 value;		 /* of a write */
	u32 number;
	bool writes;
} last_refusal;

u64 register_read(u32 number);
void register_write(u32 number, u64 value);
/* Do not call these in an NMI handler, since the return from the fault would unblock NMIs. */
fault_code register_try_read(u32 number, u64 *value);
fault_code register_try_write(u32 number, u64 value);

/* Reads a counter by the instruction that user code may be allowed too: RDPMC, mrs, or mfspr of the user's SPR. */
u64 direct_read(u32 number);
fault_code direct_try_read(u32 number, u64 *value);

#define REGISTER_LIST_MAX 40

/* Writes to be made in order. */
struct register_list {
	unsigned count;
	struct register_write {
		u32 number;
		u64 value;
	} writes[REGISTER_LIST_MAX];
};

void register_list_add(struct register_list *list, u32 number, u64 value);
void register_list_apply(const struct register_list *list);
