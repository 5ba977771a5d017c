/*
 * count.crossed: each control of a selector listens to its own bit, and to none of the others. With each bit of the
 * unit mask set, and those of the event that the usual events leave clear:
 *
 * 1. Expect a counter without EN to stand still, though every other flag is set.
 * 2. Expect a counter of one ring to count next to nothing in the other, though its inverted mask always holds.
 * 3. Expect a mask that is never reached to count next to nothing, with the interrupt on.
 * 4. On Intel, count the edges of cycles over system calls. Expect a counter of the kernel to have one for each call,
 *    and a counter of both rings to have next to none. Expect that one to have an edge for each halt.
 *
 * Steps 1 to 3 expect no count, so what the event is does not matter. Step 4 is documented for some cores only, and
 * warns.
 *
 * Sources: Intel SDM vol. 3 (2016), 18.2.1.1; RING0_TRANS in Linux's event lists for Skylake and Sandy Bridge.
 */
#include "harness/bounds.h"
#include "harness/experiment.h"
#include "harness/patience.h"
#include "kernel/machine.h"
#include "lib/vendors.h"
#include "pmu/x86/intel.h"
#include "pmu/x86/selector.h"

#define PASSES 2000
#define CALLS 16
#define HALTS 6
#define HALT_MICROSECONDS 1000
/* AMD's events from 0xE0 up may be the northbridge's, so the event's two highest bits stay clear. */
#define MANY_BITS 0xff3f

static void expect_few(struct trial *t, const char *name, struct pmu_counter *counter, struct pmu_setting setting,
		       bool user)
{
	const struct job job = {&workload_straight, PASSES, user, counter_bit(counter), NULL};

	pmu_configure(counter, setting);
	trial_case(t, .counter = counter, .workload = user ? "user code" : "the kernel");
	check_within(t, name, &job, INT64_MIN, PASSES);
}

/* An edge comes once, at the start, so the counter itself is judged and not what it gains. */
static void expect_still(struct trial *t, struct pmu_counter *counter, struct pmu_setting setting)
{
	u64 selector = selector_value(&setting);

	pmu_release(counter);
	pmu_write(counter, 0);
	register_write(counter->selector, selector);
	if (t->pmu->global_control)
		pmu_run(counter_bit(counter));
	workload_run(&workload_loop, PASSES);
	trial_case(t, .counter = counter, VALUE(selector));
	check_equal(t, "not-enabled", (s64)pmu_read(counter), 0);
}

static void check_bits_apart(struct trial *t, struct pmu_counter *counter)
{
	/* Before Zen, AMD reserves the masks from 4 up. */
	bool high_masks = pmu_is_intel(t->pmu) || machine.family >= 0x17;
	struct pmu_setting setting = {pmu_raw_event(MANY_BITS, 0), RING_ALL, true, high_masks ? 0x7f : 3,
				      .invert = true};

	expect_still(t, counter, setting);
	setting.edge = true;
	expect_still(t, counter, setting);
	setting.edge = false;
	for (setting.rings = RING_KERNEL; setting.rings <= RING_USER; setting.rings++)
		expect_few(t, "other-ring-inverted", counter, setting, setting.rings == RING_KERNEL);
	setting.rings = RING_ALL;
	setting.invert = false;
	if (high_masks)
		expect_few(t, "mask-not-reached", counter, setting, false);
	pmu_release(counter);
}

static bool edges_fit(s64 count, unsigned rings)
{
	return rings == RING_ALL ? count < CALLS / 2 : count >= CALLS / 2 && count <= 3 * CALLS;
}

static void check_halt_edges(struct trial *t, struct pmu_counter *counter)
{
	pmu_write(counter, 0);
	pmu_run(counter_bit(counter));
	for (unsigned i = 0; i < HALTS; i++)
		if (!halt_for(HALT_MICROSECONDS))
			return;
	check_advise(
		t, "halt-edges",
		"Edge detection does not see cycles begin again after a halt. Events that count wake-ups are wrong.");
	check_set_aside(t, "halt-edges");
	trial_case(t, .counter = counter);
	check_at_least(t, "halt-edges", (s64)pmu_read(counter), HALTS / 2);
}

/* A hypervisor stops the counters at each exit, which makes an edge too. INT does not exit. */
static void check_ring_edges(struct trial *t, counter_set able)
{
	struct pmu_counter *kernel = pmu_first(t->pmu, able), *both = pmu_first(t->pmu, able & (able - 1));
	struct pmu_setting setting = {t->pmu->events[EVENT_CYCLES], RING_KERNEL, .threshold = 1, .edge = true};
	struct measurement result;

	if (!both)
		return;
	const struct job job = {workload_named("int"), CALLS, true, counter_bit(kernel) | counter_bit(both), NULL};

	pmu_configure(kernel, setting);
	setting.rings = RING_ALL;
	pmu_configure(both, setting);
	measure_runs(t, &job, 1, &result);
	if (!edges_fit(result.of[kernel->index].count, RING_KERNEL) ||
	    !edges_fit(result.of[both->index].count, RING_ALL))
		measure_runs(t, &job, STUBBORN_RUNS, &result);
	check_advise(
		t, "ring-edges",
		"Edge detection does not follow the ring filter. Events that count entries to the kernel are wrong.");
	check_set_aside(t, "ring-edges");
	for_each_in_set(t->pmu, counter, job.counters) {
		s64 count = result.of[counter->index].count;

		trial_case(t, .counter = counter, .access = counter == both ? "both rings" : "kernel");
		check_that(t, "ring-edges", edges_fit(count, counter->setting.rings),
			   counter == both ? "next to none" : "one for each of 16 calls", "%lld", count);
	}
	check_halt_edges(t, both);
}

static void crossed(struct trial *t)
{
	counter_set able = pmu_counters_with(t->pmu, SELECTOR_FEATURES & ~(unsigned)PMU_INTERRUPTS);

	if (!able || !(pmu_is_intel(t->pmu) || vendor_is_amd(machine.vendor))) {
		trial_skip(t, "only Intel's architectural PMU and AMD's have an enable bit in each selector");
		return;
	}
	check_advise(
		t, "other-ring-inverted",
		"With an inverted mask, a counter also counts cycles in a ring that it leaves out, as Haswell's do. "
		"perf's :u and :k figures for stall events are too high.");
	/* A careless emulator reaches the last counter last. */
	check_bits_apart(t, pmu_first(t->pmu, set_end(able, true)));
	if (pmu_is_intel(t->pmu))
		check_ring_edges(t, able & t->pmu->events[EVENT_CYCLES].counters);
}

EXPERIMENT(
	"count.crossed", crossed, "Each control of a selector listens to its own bit alone", .needs = PMU_QUALIFIERS,
	.bears = BEARS_COUNTING,
	.meaning =
		"A bit of one field of the selector works another's control. perf's figures are wrong for the events "
		"that have that bit.");
