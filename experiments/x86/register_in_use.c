/*
 * register.in-use: IA32_PERF_GLOBAL_INUSE follows the control registers. Set each bit of each of those in turn:
 *
 * 1. Expect a general counter's bit just when its event select is not 0, and a fixed counter's when it has a ring.
 * 2. Expect bit 63 just when some counter asks for an interrupt.
 *
 * Linux does not read this register, so a miss only warns. Source: Intel SDM vol. 3 (2016), 18.2.4.3.
 */
#include "experiments/register_state.h"
#include "harness/experiment.h"
#include "pmu/x86/intel.h"
#include "pmu/x86/intel_registers.h"
#include "pmu/x86/selector.h"

#define GLOBAL_INUSE_PMI BIT(63)

static u64 value_of(const struct pmu *pmu, u32 number, const struct pmu_register *changed, u64 flipped)
{
	const struct pmu_register *reg = pmu_register_at(pmu, number);

	return register_idle_value(reg) ^ (reg == changed ? flipped : 0);
}

static u64 in_use_with(const struct pmu *pmu, const struct pmu_register *changed, u64 flipped)
{
	u64 in_use = 0;

	for_each_in_set(pmu, counter, ALL_COUNTERS) {
		bool fixed = counter->features & PMU_FIXED;
		u64 control = value_of(pmu, fixed ? IA32_FIXED_CTR_CTRL : counter->selector, changed, flipped);

		if (control &
		    (fixed ? FIXED_CTRL_FIELD(counter->slot, FIXED_CTRL_OS | FIXED_CTRL_USR) : PERFEVTSEL_EVENT))
			in_use |= counter->status_bit;
		if (control & (fixed ? FIXED_CTRL_FIELD(counter->slot, FIXED_CTRL_PMI) : PERFEVTSEL_INT))
			in_use |= GLOBAL_INUSE_PMI;
	}
	return in_use;
}

static void in_use(struct trial *t)
{
	const struct pmu_register *summary = pmu_register_at(t->pmu, IA32_PERF_GLOBAL_INUSE);

	if (!summary || !register_is_readable(summary)) {
		trial_skip(t, "only Intel's PMU, from version 4, says which counters are in use");
		return;
	}
	check_advise(t, "follows",
		     "The register that says which counters are in use is wrong or missing. Linux ignores it; agents "
		     "that share the PMU by it will collide.");
	if (summary->boot_fault) {
		trial_case(t, .reg = summary);
		check_faults(t, "follows", summary->boot_fault, false);
		return;
	}
	for_each_register(t->pmu, reg) {
		u64 ours = register_our_bits(reg);

		for (u64 left = ours; left; left &= left - 1) {
			u64 bit = left & -left;

			if (register_try_write(reg->number, register_idle_value(reg) ^ bit))
				continue;
			trial_case(t, .reg = reg, VALUE(bit));
			check_bits(t, "follows", register_read(summary->number), in_use_with(t->pmu, reg, bit));
		}
		if (ours)
			register_write(reg->number, register_idle_value(reg));
	}
}

EXPERIMENT("register.in-use", in_use, "The in-use register follows the control registers", .needs = PMU_COUNTS);
