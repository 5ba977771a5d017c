/*
 * register.boot-state: the PMU was handed over idle, and as a reset leaves it. It judges the values that the driver
 * read before its first write.
 *
 * 1. Warn of each counter that was enabled.
 * 2. Fail if a register that the PMU advertises could not be read.
 * 3. Warn of a register that differs from its reset value, of an old overflow, and of any other bit that is set in a
 *    register or a counter.
 *
 * Firmware is free to use the PMU, so steps 1 and 3 only warn. After kexec they are left out, since the registers are
 * as the last kernel left them. Sources: Linux's check_hw_exists(), for steps 1 and 2; its kvm_pmu_refresh(), for the
 * reset value of IA32_PERF_GLOBAL_CTRL.
 */
#include "harness/experiment.h"
#include "kernel/boot_info.h"

static void boot_state(struct trial *t)
{
	if (!t->pmu->driver) {
		trial_skip(t, "no PMU");
		return;
	}
	check_advise(t, "idle",
		     "Firmware or an earlier boot left a counter running. perf may refuse the PMU or fight over it; "
		     "barepmu leaves it alone unless told takeover=1.");
	check_advise(t, "power-on",
		     "A register differs from its documented reset value. Software that sets only a counter's own "
		     "enable bit may count nothing.");
	check_advise(t, "no-overflow",
		     "An overflow from before this boot is still flagged. The first handler may report a sample that "
		     "nobody asked for.");
	check_advise(t, "unexplained",
		     "Bits are set that a reset clears. Firmware has used the PMU, or state has survived a reset or "
		     "leaked from a host.");
	for_each_in_set(t->pmu, counter, ALL_COUNTERS) {
		trial_case(t, .counter = counter);
		if (!boot_info.by_kexec)
			check_that(t, "idle", !counter->held, "stopped", counter->held ? "enabled" : "stopped");
		if (t->pmu->starts_clear && !counter->held && !boot_info.by_kexec)
			check_bits(t, "unexplained", counter->boot_value, 0);
	}
	if (boot_info.by_kexec)
		trial_fact(t, "reset-values", "not tested: kexec does not reset the PMU");
	for_each_register(t->pmu, reg) {
		u64 mask = reg->power_on_mask & ~reg->held, judged = reg->power_on_mask | reg->explained;

		if (!register_is_readable(reg))
			continue;
		trial_case(t, .reg = reg);
		/* The experiment on a wholly doubtful register warns if it is missing. */
		if (reg->doubtful != ~0ULL)
			check_faults(t, "readable", reg->boot_fault, false);
		if (boot_info.by_kexec)
			continue;
		if (mask)
			check_bits(t, "power-on", reg->boot_value & mask, reg->power_on & mask);
		if (reg->number == t->pmu->global_status && !t->pmu->starts_unknown) {
			check_bits(t, "no-overflow",
				   reg->boot_value & global_bits(t->pmu, pmu_counters_with(t->pmu, 0)), 0);
			judged |= global_bits(t->pmu, ALL_COUNTERS);
		}
		if (t->pmu->starts_clear)
			check_bits(t, "unexplained", reg->boot_value & ~judged, 0);
	}
}

EXPERIMENT(
	"register.boot-state", boot_state, "The PMU was handed over idle and as a reset leaves it",
	.meaning = "A register that the PMU advertises cannot be read. A kernel that trusts CPUID may crash at boot.");
