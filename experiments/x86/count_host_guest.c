/*
 * count.host-guest: AMD's HostOnly and GuestOnly bits have their effects on a CPU that runs no guest. On each counter
 * whose selector keeps them:
 *
 * 1. Set both, and expect the counter to count as it does with neither.
 * 2. Set GuestOnly, and expect nothing. On the first such counter, expect that whatever the other fields hold.
 *
 * HostOnly alone is not tried: hardware then counts nothing while SVM is off, and a hypervisor may well count. Only
 * Linux's comments vouch for the rest, so a miss only warns. Sources: amd_core_hw_config() and amd_pmu_disable_virt().
 */
#include "harness/bounds.h"
#include "harness/experiment.h"
#include "harness/setup.h"
#include "pmu/x86/selector.h"

#define PASSES 1000
#define PERF_CTL_GUEST_ONLY BIT(40)
#define PERF_CTL_HOST_ONLY BIT(41)
#define BOTH (PERF_CTL_GUEST_ONLY | PERF_CTL_HOST_ONLY)
#define CNT_MASK(events) ((u64)(events) << PERFEVTSEL_CMASK_SHIFT)
#define EVERY_CYCLE (PERFEVTSEL_INV | CNT_MASK(3))
/* This turns the event for branches into 0x3F, and sets each bit of the unit mask and the counter mask. */
#define EVERY_OTHER_BIT (PERFEVTSEL_INV | CNT_MASK(0xff) | PERFEVTSEL_INT | 0xfffd)

static s64 count_with(struct trial *t, struct pmu_counter *counter, u64 bits, s64 least, s64 most)
{
	configure_raw(counter, t->pmu->events[EVENT_BRANCHES].code ^ bits);
	return measure_within(t, &(struct job){&workload_loop, PASSES, .counters = counter_bit(counter)}, least, most);
}

static void check_guest_only(struct trial *t, const char *name, struct pmu_counter *counter, u64 bits)
{
	check_at_most(t, name, count_with(t, counter, PERF_CTL_GUEST_ONLY | bits, INT64_MIN, PASSES / 10), PASSES / 10);
}

/* An inverted mask counts cycles whatever the event, so with one the event number's high bits can be tried too. */
static void check_other_fields(struct trial *t, struct pmu_counter *counter)
{
	static const u64 fields[] = {
		CNT_MASK(1),	       PERFEVTSEL_EDGE,	      EVERY_CYCLE,	     EVERY_CYCLE | BIT(32),
		EVERY_CYCLE | BIT(33), EVERY_CYCLE | BIT(34), EVERY_CYCLE | BIT(35), EVERY_OTHER_BIT,
	};

	for (unsigned i = 0; i < ARRAY_SIZE(fields); i++) {
		trial_case(t, .counter = counter, VALUE(fields[i]));
		check_guest_only(t, "guest-only-qualified", counter, fields[i]);
	}
}

static void host_guest(struct trial *t)
{
	bool any = false;

	check_advise(t, "both-modes", "With HostOnly and GuestOnly both set, a counter should count all code.");
	check_advise(t, "guest-only", "A counter of guests counts their host too, so perf's :G figures are too high.");
	check_advise(t, "guest-only-qualified",
		     "With a mask or an edge, a counter of guests counts their host too. perf's :G figures for such "
		     "events are too high.");
	for_each_counter(t, counter, PMU_QUALIFIERS) {
		const struct pmu_register *selector = pmu_register_at(t->pmu, counter->selector);

		/* register.read-back reports a selector that refuses the bits, or drops them as KVM's do. */
		if (!selector || (selector->optional & BOTH) != BOTH || !pmu_can_count(counter, EVENT_BRANCHES) ||
		    register_try_write(selector->number, BOTH) || register_read(selector->number) != BOTH)
			continue;
		s64 least = count_with(t, counter, 0, PASSES, PASSES) / 2;

		check_at_least(t, "both-modes", count_with(t, counter, BOTH, least, INT64_MAX), least);
		check_guest_only(t, "guest-only", counter, 0);
		if (!any)
			check_other_fields(t, counter);
		any = true;
		pmu_release(counter);
	}
	if (!any)
		trial_skip(t, "no selector keeps AMD's HostOnly and GuestOnly bits");
}

EXPERIMENT("count.host-guest", host_guest, "AMD's HostOnly and GuestOnly bits have their effects outside any guest",
	   .needs = PMU_QUALIFIERS);
