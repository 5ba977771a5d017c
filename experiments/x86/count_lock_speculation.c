/*
 * count.lock-speculation: locked instructions count exactly. Zen's SpecLockMap runs on past them speculatively, and may
 * undo that work while its counts stay.
 *
 * 1. On Zen, count SpecLockMapCommit over a loop of locked instructions, and warn unless it is 0. The miscount itself
 *    takes a second CPU to provoke, so this asks whether the core speculates at all.
 * 2. On each counter, count that loop with each exact event, and expect its known count.
 *
 * Source: check_for_zen_speclockmap() in rr's src/PerfCounters_x86.h.
 */
#include "harness/bounds.h"
#include "harness/experiment.h"
#include "harness/setup.h"
#include "harness/x86/workloads.h"
#include "kernel/machine.h"
#include "lib/vendors.h"
#include "pmu/x86/selector.h"

#define PASSES 1000
/* This is event 0x25, retired lock instructions, with unit mask 0x08. */
#define SPEC_LOCK_MAP_COMMIT 0x0825

static bool speculates(struct trial *t)
{
	struct pmu_counter *counter = pmu_first(t->pmu, pmu_counters_with(t->pmu, PMU_GENERAL));

	if (!vendor_is_amd(machine.vendor) || machine.family < 0x17)
		return false;
	check_advise(t, "speculative-locks",
		     "This Zen core speculates past locked instructions, so counts of contended code vary and rr will "
		     "diverge. Setting bit 54 of MSR 0xC0011020 on the host turns that off.");
	configure_raw(counter, SPEC_LOCK_MAP_COMMIT);
	s64 locks = measure_one(t, counter, &workload_locked, PASSES, false);

	trial_case(t, .counter = counter, .workload = locks ? "speculating" : NULL);
	return !check_equal(t, "speculative-locks", locks, 0);
}

static void lock_speculation(struct trial *t)
{
	bool speculating = speculates(t);

	if (!trial_exact_counters(t, 0)) {
		trial_skip(t, "this PMU has no exact event");
		return;
	}
	for_each_counter(t, counter, 0) {
		const struct job job = {
			.workload = &workload_locked, .passes = PASSES, .counters = counter_bit(counter)};

		trial_case(t, .counter = counter, .workload = speculating ? "speculating" : NULL);
		for_each_exact_event(t, counter, event) {
			s64 expected = workload_events(&workload_locked, event, PASSES);

			configure_event(counter, event, RING_ALL);
			check_exact(t, event_name(event), &job, expected);
		}
		pmu_release(counter);
	}
}

EXPERIMENT("count.lock-speculation", lock_speculation,
	   "Locked instructions count exactly, and Zen's speculation past them is off", .needs = PMU_GENERAL,
	   .bears = BEARS_REPLAY,
	   .meaning = "Code with locked instructions is miscounted. If its conditional branches are, rr will diverge.");
