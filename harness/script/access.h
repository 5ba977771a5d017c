/* What the architectures' raw accesses have in common. */
#pragma once

#include "kernel/register.h"
#include "lib/script/machine.h"

/* Makes any access that a script can ask for, or declines another architecture's. */
enum script_outcome script_access(enum script_access access, u64 number, u64 value, struct script_reply *reply);

/* Reads or writes the register of this number. A write is undone when the experiment ends. */
enum script_outcome script_access_plainly(bool writes, u32 number, u64 value, struct script_reply *reply);
/* Returns the outcome of an access that a script spells as name(number). */
enum script_outcome script_outcome_of(fault_code fault, const char *name, u32 number, struct script_reply *reply);
