/* The whole of a stopped PMU's state, for the register experiments that show that an access changes nothing else. */
#pragma once

#include "harness/trial.h"

/* Between them, these set and clear each bit beside both values of its neighbours. */
static const u64 register_patterns[] = {~0ULL, 0xaaaaaaaaaaaaaaaa, 0x5555555555555555};

struct register_state {
	u64 registers[PMU_REGISTERS_MAX], counters[PMU_COUNTERS_MAX];
};

/* Returns the bits that read back, and that firmware does not need. */
static inline u64 register_our_bits(const struct pmu_register *reg)
{
	return reg->access == REGISTER_READ_WRITE ? reg->writable & ~reg->held : 0;
}

/* Returns some of those, which start no counter when they are flipped together. */
static inline u64 register_harmless_bits(const struct pmu_register *reg)
{
	u64 ours = register_our_bits(reg);

	return reg->inert ? reg->inert & ours : ours & -ours;
}

/* Returns a value that starts no counter and, as far as the driver allows, is not 0 and is no other register's. */
u64 register_own_value(const struct pmu *pmu, const struct pmu_register *reg);
/* Gives every register and every counter its own value. */
void register_state_fill(const struct pmu *pmu);
void register_state_take(const struct pmu *pmu, struct register_state *state);
/* Checks that nothing has changed but the register or counter of `write`, whose `access` names what was done. */
void register_state_check(struct trial *t, const char *name, const struct register_state *before,
			  const struct test_case *write);
