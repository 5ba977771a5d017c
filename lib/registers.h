/* The vendors' names for registers. Scripts use them, and reports give them for the numbers of a log. */
#pragma once

#include "lib/types.h"

#define REGISTER_NAME_SIZE 40

struct named_register {
	char name[REGISTER_NAME_SIZE];
	u32 number;
	bool is_on_arch; /* of register_at(): it belongs to the architecture that was asked for */
};

/* Walks every name, from 0. Returns false after the last. An `arch` of NULL stands for any. */
bool register_at(unsigned index, const char *arch, struct named_register *found);
/* No two registers share a name, whatever their architectures. */
bool register_by_name(const char *name, size_t length, u32 *number);
/* Returns false if the register has no name on this architecture and PMU. */
bool register_by_number(const char *arch, const char *pmu, u64 number, char name[REGISTER_NAME_SIZE]);
