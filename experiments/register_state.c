#include "experiments/register_state.h"

#include "harness/check.h"
#include "pmu/counter.h"

#define STOPPED (PMU_WRITABLE | PMU_FREEZABLE)

u64 register_own_value(const struct pmu *pmu, const struct pmu_register *reg)
{
	u64 free = reg->inert & register_our_bits(reg), place = (u64)(reg - pmu->registers) + 1;

	return register_idle_value(reg) ^ ((0x0202020202020202 * place & free) | (free & -free));
}

/* A register that refuses its value is for register.read-back to report. */
void register_state_fill(const struct pmu *pmu)
{
	for_each_register(pmu, reg)
		if (reg->inert & register_our_bits(reg))
			control_try_write(reg, reg->number, register_own_value(pmu, reg));
	for_each_in_set(pmu, counter, pmu_counters_with(pmu, STOPPED))
		pmu_write(counter, 0x01010101ULL * (counter->index + 1));
}

static u64 steady_bits(const struct pmu *pmu, const struct pmu_register *reg)
{
	return register_our_bits(reg) |
	       (reg->number == pmu->global_status ? global_bits(pmu, pmu_counters_with(pmu, 0)) : 0);
}

void register_state_take(const struct pmu *pmu, struct register_state *state)
{
	for_each_register(pmu, reg) {
		u64 bits = steady_bits(pmu, reg);

		state->registers[reg - pmu->registers] = bits ? register_read(reg->number) & bits : 0;
	}
	for_each_in_set(pmu, counter, pmu_counters_with(pmu, STOPPED))
		state->counters[counter->index] = pmu_read(counter);
}

void register_state_check(struct trial *t, const char *name, const struct register_state *before,
			  const struct test_case *write)
{
	const char *written = write->counter ? write->counter->name : write->access;
	struct register_state now = {0};
	bool same = true;

	register_state_take(t->pmu, &now);
	for (unsigned i = 0; i < t->pmu->register_count; i++) {
		const struct pmu_register *reg = &t->pmu->registers[i];

		if (reg == write->reg || now.registers[i] == before->registers[i])
			continue;
		trial_case(t, .reg = reg, .counter = write->counter, .access = write->access);
		trial_label(t, "%s after a write to %s", reg->name, written);
		same &= check_bits(t, name, now.registers[i], before->registers[i]);
	}
	for_each_in_set(t->pmu, counter, pmu_counters_with(t->pmu, STOPPED)) {
		if (counter == write->counter || now.counters[counter->index] == before->counters[counter->index])
			continue;
		trial_case(t, .counter = counter, .access = write->access);
		trial_label(t, "%s after a write to %s", counter->name, written);
		same &= check_bits(t, name, now.counters[counter->index], before->counters[counter->index]);
	}
	trial_set_case(t, write);
	trial_label(t, "a write to %s", written);
	if (same)
		check_that(t, name, true, "no other change", "none");
}
