/*
 * count.combined: the selector's controls work together as they do alone.
 *
 * 1. With each of CMASK, INV and E, expect a counter of one ring to count there and not in the other, and a counter of
 *    neither ring to count nothing. With INT as well, expect its overflow to interrupt.
 * 2. Expect trapped instructions not to reach a CMASK of 100, nor branches one of any single bit from 4 up.
 *    On Intel, expect INV to have no effect without a CMASK, or warn.
 * 3. Give all counters, fixed ones too, different rings at once, and expect each to keep to its own.
 * 4. Expect AnyThread to leave the ring filter in force, on general and fixed counters.
 * 5. Count cycles by an inverted mask on another event. Expect the interrupt before anything traps, or warn.
 *
 * The bounds are those of count.qualifiers, whose workload this uses.
 *
 * Sources: Intel SDM vol. 3 (2016), 18.2.1.1 to 18.2.3; KVM's kvm_pmu_trigger_event(), which ignores the mask.
 */
#include "harness/bounds.h"
#include "harness/crowding.h"
#include "harness/experiment.h"
#include "harness/listener.h"
#include "harness/setup.h"
#include "harness/x86/workloads.h"
#include "kernel/machine.h"
#include "lib/vendors.h"
#include "pmu/counter_math.h"
#include "pmu/x86/intel.h"
#include "pmu/x86/selector.h"

#define PASSES 500
#define LOOP_PASSES 20000
#define TRAPPED_PASSES 8
#define STAND_IN_PERIOD 4096
#define UOPS_RETIRED_ALL 0x01c2
#define EX_RET_NEAR_RET 0x00c8
#define FIXED_ANY_THREAD(slot) (4ULL << 4 * (slot))

static const struct qualifier {
	const char *name;
	u8 threshold;
	bool invert, edge;
} qualifiers[] = {
	{"mask", 1, false, false},
	{"invert", 3, true, false},
	{"edge", 1, false, true},
	{"inverted edge", 1, true, true},
};

static const char *const ring_names[] = {"neither ring", "kernel", "user", "both rings"};

static struct pmu_setting qualified(const struct qualifier *qualifier, unsigned rings)
{
	return (struct pmu_setting){.event = pmu_here()->events[EVENT_BRANCHES],
				    .rings = rings,
				    .threshold = qualifier->threshold,
				    .invert = qualifier->invert,
				    .edge = qualifier->edge};
}

static void check_ring(struct trial *t, struct pmu_counter *counter, const struct qualifier *qualifier, unsigned rings,
		       bool user)
{
	const struct job job = {
		.workload = &workload_straight, .passes = PASSES, .user = user, .counters = counter_bit(counter)};
	struct pmu_setting setting = qualified(qualifier, rings);

	/* The drivers leave EN clear for a counter with no ring. */
	setting.event.code |= rings || !t->pmu->global_control ? 0 : PERFEVTSEL_EN;
	pmu_configure(counter, setting);
	trial_case(t, .counter = counter, .access = ring_names[rings], .workload = qualifier->name);
	if (rings & (user ? RING_USER : RING_KERNEL))
		check_within(t, "own-ring", &job, PASSES / 4, INT64_MAX);
	else
		check_within(t, qualifier->invert ? "other-ring-inverted" : "other-ring", &job, INT64_MIN,
			     qualifier->invert && !qualifier->edge ? 2 * PASSES : PASSES / 4);
}

static void check_interrupt(struct trial *t, struct pmu_counter *counter, const struct qualifier *qualifier)
{
	struct listener listener = {counter, EVENT_BRANCHES, RING_ALL, .handling = HANDLER_USUAL};
	struct pmu_setting setting = qualified(qualifier, RING_ALL);
	unsigned tries = 0;

	setting.interrupt = true;
	trial_case(t, .counter = counter, .workload = qualifier->name);
	do {
		listener_arm(&listener, PASSES / 2);
		pmu_configure(counter, setting);
		listener_start(&listener);
		workload_run(&workload_straight, 2 * PASSES);
		listener_await(t, &listener);
		listener_end(&listener);
	} while (!heard_once(&listener) && case_again(t, &tries));
	check_heard_once(t, &listener);
}

static void check_qualifiers(struct trial *t, struct pmu_counter *counter)
{
	trial_event(t, EVENT_BRANCHES);
	for (const struct qualifier *qualifier = qualifiers; qualifier < qualifiers + ARRAY_SIZE(qualifiers);
	     qualifier++) {
		t->doubt = qualifier->edge && (t->pmu->features & PMU_PLAIN_EDGE) ? UNCONFIRMED : NULL;
		check_ring(t, counter, qualifier, RING_USER, true);
		check_ring(t, counter, qualifier, RING_USER, false);
		check_ring(t, counter, qualifier, RING_KERNEL, true);
		if (qualifier->invert && !qualifier->edge)
			check_ring(t, counter, qualifier, 0, false);
		if (counter->features & PMU_INTERRUPTS)
			check_interrupt(t, counter, qualifier);
	}
	t->doubt = NULL;
}

/*
 * Linux samples cycles by such a mask (intel_pebs_aliases_snb). An emulator that foresees overflows from the event
 * alone sees this one only at the next exit. A hypervisor may withhold the event, so a counter that stays short is not
 * judged.
 */
static void check_cycles_by_mask(struct trial *t, struct pmu_counter *counter)
{
	bool amd = vendor_is_amd(machine.vendor), in_time, overflowed;
	struct listener listener = {counter, EVENT_BRANCHES, RING_ALL, .handling = HANDLER_USUAL};
	const struct pmu_setting setting = {.event = pmu_raw_event(amd ? EX_RET_NEAR_RET : UOPS_RETIRED_ALL, 0),
					    .rings = RING_ALL,
					    .threshold = amd ? 3 : 16,
					    .invert = true,
					    .interrupt = true};
	unsigned tries = 0;

	if (!counter || !(amd || pmu_is_intel(t->pmu)))
		return;
	do {
		listener_arm(&listener, STAND_IN_PERIOD);
		pmu_configure(counter, setting);
		listener_start(&listener);
		workload_run(&workload_loop, 3 * SKID_ALLOWANCE);
		in_time = listener.interrupts;
		overflowed = pmu_past_overflow(counter, pmu_read(counter)) >= 0 || listener.interrupts;
		if (overflowed)
			listener_await(t, &listener);
		listener_end(&listener);
	} while (overflowed && !in_time && case_again(t, &tries));
	trial_event(t, EVENT_CYCLES);
	trial_case(t, .counter = counter);
	if (overflowed)
		check_that(t, "interrupts-in-time", in_time, "an interrupt in the loop", "%s",
			   in_time		 ? "an interrupt in the loop"
			   : listener.interrupts ? "one after it"
						 : "none");
}

static void check_trapped(struct trial *t, struct pmu_counter *counter, bool user)
{
	struct pmu_setting setting = pmu_setting_for(EVENT_INSTRUCTIONS);
	const struct job job = {
		.workload = &workload_cpuids, .passes = TRAPPED_PASSES, .user = user, .counters = counter_bit(counter)};

	setting.threshold = 100;
	pmu_configure(counter, setting);
	trial_event(t, EVENT_INSTRUCTIONS);
	trial_case(t, .counter = counter, .access = ring_names[user ? RING_USER : RING_KERNEL]);
	/* Before Zen, AMD reserves the higher masks. */
	t->doubt = (t->pmu->features & PMU_PLAIN_EDGE) && machine.family < 0x17 ? UNCONFIRMED : NULL;
	check_within(t, "trapped-under-mask", &job, INT64_MIN, 0);
	t->doubt = NULL;
}

/* AMD reserves the masks from 4 up before Zen, and from 128 up since. */
static void check_mask_bits(struct trial *t, struct pmu_counter *counter)
{
	const struct job job = {.workload = &workload_straight, .passes = PASSES, .counters = counter_bit(counter)};
	unsigned most = !(t->pmu->features & PMU_PLAIN_EDGE) ? 128 : machine.family < 0x17 ? 2 : 64;

	trial_event(t, EVENT_BRANCHES);
	for (unsigned mask = 4; mask <= most; mask *= 2) {
		pmu_configure(counter, qualified(&(struct qualifier){.threshold = (u8)mask}, RING_ALL));
		trial_case(t, .counter = counter, VALUE(mask));
		check_within(t, "high-mask", &job, INT64_MIN, PASSES / 4);
	}
}

/* Only Intel says that INV has no effect without a mask. */
static void check_invert_alone(struct trial *t, struct pmu_counter *counter)
{
	const struct job job = {.workload = &workload_straight, .passes = PASSES, .counters = counter_bit(counter)};

	pmu_configure(counter, qualified(&(struct qualifier){.invert = true}, RING_ALL));
	trial_case(t, .counter = counter);
	check_within(t, "invert-alone", &job, PASSES, PASSES * 3 / 2);
}

/* Hypervisors and later cores may refuse the bit. Whether this one may is for the register experiments to say. */
static void check_any_thread(struct trial *t, struct pmu_counter *counter, enum event_id event, unsigned rings)
{
	struct job job = {.workload = &workload_loop, .passes = LOOP_PASSES, .counters = counter_bit(counter)};
	bool general = counter->features & PMU_GENERAL;
	u32 number = general ? counter->selector : IA32_FIXED_CTR_CTRL;

	configure_event(counter, event, rings);
	if (register_try_write(number, register_read(number) |
					       (general ? PERFEVTSEL_ANY_THREAD : FIXED_ANY_THREAD(counter->slot))))
		return;
	trial_event(t, event);
	for (unsigned code = RING_KERNEL; code <= RING_USER; code++) {
		job.user = code == RING_USER;
		trial_case(t, .counter = counter, .access = ring_names[rings],
			   .workload = job.user ? "user code" : "the kernel");
		check_within(t, "any-thread", &job, rings == code ? LOOP_PASSES / 20 : INT64_MIN,
			     rings == code ? INT64_MAX : LOOP_PASSES / 20);
	}
}

static bool keeps_to_ring(const struct pmu_counter *counter, s64 count, bool user)
{
	return (count > LOOP_PASSES / 20) == ((counter->setting.rings & (user ? RING_USER : RING_KERNEL)) != 0);
}

static void check_mixed_rings(struct trial *t, unsigned turn, bool user)
{
	struct job job = {.workload = &workload_loop, .passes = LOOP_PASSES, .user = user};
	counter_set able = uncrowded(t, pmu_counters_with(t->pmu, PMU_FILTERS), turn);
	struct measurement result;
	enum event_id event;
	bool kept = true;

	for_each_in_set(t->pmu, counter, able) {
		if (!steady_event(counter, &event))
			continue;
		configure_event(counter, event, 1 + (counter->index + turn) % RING_ALL);
		job.counters |= counter_bit(counter);
	}
	measure_runs(t, &job, 1, &result);
	for_each_in_set(t->pmu, counter, job.counters)
		kept &= keeps_to_ring(counter, result.of[counter->index].count, user);
	if (!kept)
		measure_runs(t, &job, STUBBORN_RUNS, &result);
	for_each_in_set(t->pmu, counter, job.counters) {
		s64 count = result.of[counter->index].count;

		steady_event(counter, &event);
		trial_event(t, event);
		trial_case(t, .counter = counter, .access = ring_names[counter->setting.rings],
			   .workload = user ? "user code" : "the kernel");
		t->doubt =
			counter->setting.event.exact ? NULL : "A counter of cycles strays from its ring beside others.";
		check_that(t, "mixed-rings", keeps_to_ring(counter, count, user), "its own ring's events", "%lld",
			   count);
	}
	t->doubt = NULL;
	release_all(t, job.counters);
}

static void combined(struct trial *t)
{
	bool any_thread = pmu_is_intel(t->pmu) && t->pmu->version >= 3;
	enum event_id event;

	check_advise(
		t, "other-ring-inverted",
		"With an inverted mask, a counter also counts cycles in a ring that it leaves out, as Haswell's do. "
		"perf's :u and :k figures for stall events are too high.");
	check_advise(t, "invert-alone", "The invert bit changes the count though there is no counter mask.");
	check_explain(t, "high-mask",
		      "A high bit of the counter mask is ignored. Events with such a mask, as stall cycles have, count "
		      "something else.");
	check_advise(t, "any-thread", "With AnyThread a counter stops, or counts a ring that it leaves out.");
	check_explain(t, "trapped-under-mask",
		      "Instructions that the hypervisor completes count whatever the counter mask says. Events with a "
		      "mask run high in code that exits often.");
	for_each_counter(t, counter, PMU_FILTERS) {
		if ((counter->features & PMU_QUALIFIERS) && pmu_can_count(counter, EVENT_BRANCHES)) {
			check_qualifiers(t, counter);
			check_mask_bits(t, counter);
			if (pmu_is_intel(t->pmu))
				check_invert_alone(t, counter);
		}
		if ((counter->features & PMU_QUALIFIERS) && pmu_can_count(counter, EVENT_INSTRUCTIONS))
			check_trapped(t, counter, counter->index % 2);
		/* Only the first three fixed counters have AnyThread. */
		if (any_thread && steady_event(counter, &event) && event != EVENT_SLOTS && event != EVENT_RETIRING) {
			check_any_thread(t, counter, event, RING_KERNEL);
			check_any_thread(t, counter, event, RING_USER);
		}
		pmu_release(counter);
	}
	check_advise(t, "interrupts-in-time",
		     "Cycles that an inverted mask counts interrupt late or never. perf's samples of stall events land "
		     "in the wrong code.");
	check_cycles_by_mask(t, trial_counter(t, EVENT_BRANCHES, PMU_SAMPLES | PMU_QUALIFIERS));
	for (unsigned turn = 0; turn < 2 * RING_ALL; turn++)
		check_mixed_rings(t, turn, turn >= RING_ALL);
	if (!t->event)
		trial_skip(t, "no counter with such a selector has a steady event");
}

EXPERIMENT("count.combined", combined, "Rings, mask, invert, edge, AnyThread and the interrupt work together",
	   .needs = PMU_QUALIFIERS, .bears = BEARS_COUNTING,
	   .meaning = "Two controls that work alone do not work together. perf's figures are wrong for events that "
		      "combine them, such as stall cycles of user code.");
