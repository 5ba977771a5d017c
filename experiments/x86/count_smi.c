/*
 * count.smi: system management interrupts run firmware under the counters, and may leak into counts of user code.
 *
 * 1. Count user code only, while a long loop runs in the kernel, and expect 0.
 * 2. Meanwhile count SMIs, by MSR_SMI_COUNT on Intel and by an event on AMD, and expect 0.
 * 3. If events leaked and the CPU has IA32_DEBUGCTL.FREEZE_WHILE_SMM, repeat with that set, and log the result.
 *
 * Healthy machines have SMIs, so it only warns. Sources: check_for_freeze_on_smi() in rr's src/PerfCounters_x86.h;
 * Linux's flip_smm_bit(), and the event ls_smi_rx in perf's tables for Zen.
 */
#include "harness/experiment.h"
#include "harness/setup.h"
#include "harness/workload.h"
#include "kernel/machine.h"
#include "lib/vendors.h"
#include "pmu/counter_math.h"
#include "pmu/x86/intel.h"
#include "pmu/x86/selector.h"

/* A pass of 32 instructions takes at least four cycles, so the loop lasts for milliseconds. */
#define PASSES 1500000
#define LS_SMI_RX 0x2b

struct watch {
	bool counted;
	u64 smis, leaked;
};

static struct pmu_counter *start_amd_smi_counter(struct trial *t)
{
	struct pmu_counter *counter = pmu_first(t->pmu, pmu_counters_with(t->pmu, PMU_GENERAL) & ~t->pmu->running);

	if (!counter || !vendor_is_amd(machine.vendor) || machine.family < 0xf)
		return NULL;
	configure_raw(counter, LS_SMI_RX);
	pmu_run(t->pmu->running | counter_bit(counter));
	return counter;
}

static bool read_smis(const struct trial *t, const struct pmu_counter *amd, u64 *count)
{
	*count = amd ? pmu_read(amd) : 0;
	return amd || (pmu_is_intel(t->pmu) && register_try_read(MSR_SMI_COUNT, count) == NO_FAULT);
}

static struct watch watch(struct trial *t, const struct pmu_counter *user_only, const struct pmu_counter *amd)
{
	u64 before, after, events = pmu_read(user_only);
	bool counted = read_smis(t, amd, &before);

	workload_run(&workload_straight, PASSES);
	events = counter_delta(events, pmu_read(user_only), user_only->width);
	read_smis(t, amd, &after);
	return (struct watch){counted, counter_delta(before, after, 32), events};
}

static void try_freezing(struct trial *t, const struct pmu_counter *user_only)
{
	u64 usual = register_read(IA32_DEBUGCTL);

	if (register_try_write(IA32_DEBUGCTL, usual | DEBUGCTL_FREEZE_WHILE_SMM))
		return;
	struct watch frozen = watch(t, user_only, NULL);

	register_write(IA32_DEBUGCTL, usual);
	trial_fact(t, "with-freeze-in-smm", "%llu SMIs leaked %llu events", frozen.smis, frozen.leaked);
}

static void smi(struct trial *t)
{
	bool as_rr_does = t->pmu->events[EVENT_CONDITIONAL_BRANCHES].counters;
	enum event_id event = as_rr_does ? EVENT_CONDITIONAL_BRANCHES : EVENT_INSTRUCTIONS;
	struct pmu_counter *user_only = trial_counter(t, event, PMU_FILTERS);

	if (!user_only)
		return;
	configure_event(user_only, event, RING_USER);
	pmu_run(counter_bit(user_only));
	struct watch seen = watch(t, user_only, start_amd_smi_counter(t));

	check_advise_noisy(
		t, "smis",
		"Firmware interrupts the CPU unseen. Costs get long tails, and counts gain firmware's events.");
	check_set_aside(t, "smis");
	check_advise_noisy(
		t, "leaked-events",
		"Counts of user code gain events from elsewhere, most likely SMIs, and rr will diverge. On Intel, "
		"Linux's freeze_on_smi cures it.");
	if (seen.counted)
		check_equal(t, "smis", (s64)seen.smis, 0);
	trial_event(t, event);
	check_equal(t, "leaked-events", (s64)seen.leaked, 0);
	if (seen.leaked && pmu_is_intel(t->pmu) && (intel_capabilities() & PERF_CAPABILITIES_SMM_FREEZE))
		try_freezing(t, user_only);
}

EXPERIMENT("count.smi", smi, "System management interrupts during a measurement, and what they leak",
	   .needs = PMU_FILTERS, .bears = BEARS_REPLAY);
