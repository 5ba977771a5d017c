/*
 * count.specific: model-specific events that have kept their codes for many generations count what they are named for.
 *
 * 1. Count each over a loop that has such an event in each pass. Expect at least one for every two passes, and of a
 *    retired event no more than the loop has.
 * 2. Count it over loops that have other kinds of event instead, and expect fewer than that.
 * 3. On Intel, expect some other unit mask to stop each of these events, and each architectural one.
 * 4. Expect the event for hardware interrupts to follow the interrupts that the CPU sends itself. A guest's are
 *    injected, so there it may stand still.
 *
 * CPUID advertises none of these, so a miss only warns. A hypervisor may offer no event but the advertised ones, so one
 * that stands still is held against the PMU only if most of the others work.
 *
 * Source: the event lists in Linux's tools/perf/pmu-events/arch/x86, and its amd_hw_cache_event_ids.
 * Before Zen, the codes of far branches and interrupts are the Athlon's.
 */
#include "harness/bounds.h"
#include "harness/experiment.h"
#include "harness/patience.h"
#include "harness/setup.h"
#include "kernel/machine.h"
#include "kernel/time.h"
#include "kernel/x86/apic.h"
#include "kernel/x86/layout.h"
#include "lib/vendors.h"
#include "pmu/counter_math.h"
#include "pmu/x86/intel.h"
#include "pmu/x86/intel_cpuid.h"
#include "pmu/x86/selector.h"

#define PASSES 200
#define EVENTS_MAX 6
#define INTERRUPTS 16

/* Beside its own branch, each of these loops has one kind of event. */
enum loop {
	PLAIN,
	UNPREDICTABLE, /* and a load that hits */
	MISSING,
	LOCKED,
	FAR,
	BRANCHY,
	NO_LOOP,
};

static const char *const loops[] = {"loop", "unpredictable", "memory", "locked", "far-return", "branchy"};

#define IN(loop) (1U << (loop))
#define IN_ALL_BUT(loop) ((IN(BRANCHY) - 1) & ~IN(loop))

struct specific {
	const char *name;
	u16 code;
	u8 provoked_by; /* enum loop */
	u8 most;	/* in a pass of that, or 0 for no limit */
	unsigned quiet; /* the loops that have none of it */
};

static const struct specific big_cores[EVENTS_MAX] = {
	{"far-branches", 0x40c4, FAR, 1, IN_ALL_BUT(FAR)},		    /* BR_INST_RETIRED.FAR_BRANCH */
	{"loads", 0x81d0, UNPREDICTABLE, 0, IN(PLAIN)},			    /* MEM_INST_RETIRED.ALL_LOADS */
	{"locked-loads", 0x21d0, LOCKED, 1, IN(PLAIN) | IN(UNPREDICTABLE)}, /* MEM_INST_RETIRED.LOCK_LOADS */
	{"conditional", 0x01c4, BRANCHY, 3, 0}, /* BR_INST_RETIRED.CONDITIONAL, and from Ice Lake COND_TAKEN */
};

static const struct specific zen[EVENTS_MAX] = {
	{"far-branches", 0x00c6, FAR, 1, IN_ALL_BUT(FAR)},	/* ex_ret_brn_far */
	{"data-accesses", 0x0040, UNPREDICTABLE, 0, IN(PLAIN)}, /* ls_dc_accesses */
	{"l2-data-reads", 0x8060, MISSING, 0, IN(PLAIN)},	/* l2_request_g1.rd_blk_l */
	{"l2-code-reads", 0x1060, NO_LOOP, 0, IN(MISSING)},	/* l2_request_g1.cacheable_ic_read */
	{"l2-code-accesses", 0x0764, NO_LOOP, 0, IN(MISSING)},	/* l2_cache_req_stat.ic_access_in_l2 */
	{"smis", 0x002b, NO_LOOP, 0, IN_ALL_BUT(NO_LOOP)},	/* ls_smi_rx */
};

static const struct specific before_zen[EVENTS_MAX] = {
	{"far-branches", 0x00c6, FAR, 1, IN_ALL_BUT(FAR)},
	{"data-accesses", 0x0040, UNPREDICTABLE, 0, IN(PLAIN)},
	{"data-misses", 0x0141, MISSING, 0, IN(PLAIN) | IN(UNPREDICTABLE)},
};

static s64 count_within(struct trial *t, struct pmu_counter *counter, u64 code, enum loop loop, s64 least, s64 most)
{
	const struct job job = {workload_named(loops[loop]), PASSES, .counters = counter_bit(counter)};

	configure_raw(counter, code);
	return measure_within(t, &job, least, most);
}

static bool check_quiet(struct trial *t, struct pmu_counter *counter, const struct specific *event)
{
	bool quiet = true;

	for (enum loop loop = 0; loop < NO_LOOP; loop++) {
		if (!(event->quiet & IN(loop)))
			continue;
		s64 count = count_within(t, counter, event->code, loop, INT64_MIN, PASSES / 4);

		trial_case(t, .counter = counter, .event = event->name, .workload = loops[loop]);
		quiet &= check_at_most(t, "quiet", count, PASSES / 4);
	}
	return quiet;
}

static bool some_mask_stops(struct trial *t, struct pmu_counter *counter, u64 code, enum loop loop, s64 most,
			    unsigned runs)
{
	const struct job job = {workload_named(loops[loop]), PASSES, .counters = counter_bit(counter)};

	for (unsigned bit = 16; bit-- > 8;) {
		configure_raw(counter, (code & PERFEVTSEL_EVENT) | BIT(bit));
		if (measure_single(t, &job, runs) <= most)
			return true;
	}
	return false;
}

/* Each of these events shares its number with others that the loop lacks, or with none. */
static void check_unit_mask(struct trial *t, struct pmu_counter *counter, const char *name, u64 code, enum loop loop)
{
	s64 provoked = count_within(t, counter, code, loop, INT64_MIN, INT64_MAX);

	if (provoked < PASSES / 4)
		return;
	bool stops = some_mask_stops(t, counter, code, loop, provoked / 4, 1) ||
		     some_mask_stops(t, counter, code, loop, provoked / 4, MEASURE_RUNS);

	trial_case(t, .counter = counter, .event = name);
	check_that(t, "unit-mask", stops, "some unit mask to stop it", stops ? "one does" : "it counts with each");
}

static void check_unit_masks(struct trial *t, struct pmu_counter *counter, const struct specific *events)
{
	check_advise(t, "unit-mask",
		     "An event counts alike whatever its unit mask. perf shows its count for every other event of that "
		     "number.");
	for (enum event_id id = 0; id < EVENT_KINDS; id++)
		if (pmu_can_count(counter, id) && id != EVENT_CONDITIONAL_BRANCHES)
			check_unit_mask(t, counter, event_name(id), t->pmu->events[id].code,
					id == EVENT_CACHE_REFERENCES || id == EVENT_CACHE_MISSES ? MISSING
												 : UNPREDICTABLE);
	for (const struct specific *event = events; event->name; event++)
		check_unit_mask(t, counter, event->name, event->code, event->provoked_by);
}

static const struct specific *events_here(const struct pmu *pmu)
{
	enum intel_core core = intel_this_core();

	if (vendor_is_amd(machine.vendor))
		return machine.family >= 0x17 ? zen : machine.family >= 0xf ? before_zen : NULL;
	if (!pmu_is_intel(pmu) || !cpu_vendor_is(VENDOR_INTEL))
		return NULL;
	return core == CORE_UNKNOWN || (core >= CORE_SANDY_BRIDGE && core <= CORE_ICE_LAKE) ? big_cores : NULL;
}

/* This is ls_int_taken from Zen 2 on, and HW_INTERRUPTS.RECEIVED on Skylake. */
static u16 interrupts_event(void)
{
	enum intel_core core = intel_this_core();

	if (vendor_is_amd(machine.vendor))
		return machine.family < 0x17 ? 0x00cf : machine.family > 0x18 || machine.model >= 0x30 ? 0x002c : 0;
	return core == CORE_UNKNOWN || core == CORE_SKYLAKE ? 0x01cb : 0;
}

static s64 count_own_interrupts(const struct pmu_counter *counter)
{
	u64 before = pmu_read(counter);
	bool enabled = interrupts_enable(true);

	pmu_run(counter_bit(counter));
	for (unsigned i = 0; i < INTERRUPTS; i++) {
		apic_send(apic_id(), VECTOR_NOTHING);
		ticks_wait(ticks_in_microseconds(10));
		apic_end_of_interrupt();
	}
	pmu_run(0);
	interrupts_enable(enabled);
	return counter_gain(before, pmu_read(counter), counter->width);
}

static void check_interrupts(struct trial *t, struct pmu_counter *counter)
{
	const s64 least = INTERRUPTS * 3 / 4, most = INTERRUPTS * 5 / 2;
	unsigned tries = 0;
	bool injected;
	s64 count;

	if (!interrupts_event() || apic_obstacle())
		return;
	if (!check_quiet(t, counter,
			 &(struct specific){"interrupts", interrupts_event(), .quiet = IN_ALL_BUT(NO_LOOP)}))
		return;
	trial_case(t, .counter = counter, .event = "interrupts");
	/* The host's own interrupts may add a few to a guest's count. */
	do {
		count = count_own_interrupts(counter);
		injected = machine.hypervisor[0] && count < least;
	} while (!injected && (count < least || count > most) && try_again(t, &tries));
	if (injected)
		trial_fact(t, "interrupts", "not offered: event %#x leaves out a guest's interrupts",
			   interrupts_event());
	else
		check_between(t, "follows", count, least, most);
}

static s64 most_of(const struct specific *event)
{
	return event->most ? event->most * PASSES + PASSES / 2 : INT32_MAX;
}

static void specific(struct trial *t)
{
	const struct specific *events = events_here(t->pmu);
	struct pmu_counter *counter = pmu_first(t->pmu, pmu_counters_with(t->pmu, PMU_GENERAL));
	s64 provoked[EVENTS_MAX];
	unsigned count = 0, working = 0;

	/* Up to Haswell, and from Ice Lake, only the first four counters take the memory events. */
	if (!events || !counter || counter->slot >= 4) {
		trial_skip(t, "barepmu knows no such event of this processor");
		return;
	}
	for (; events[count].name && events[count].provoked_by != NO_LOOP; count++) {
		provoked[count] = count_within(t, counter, events[count].code, events[count].provoked_by, PASSES / 2,
					       most_of(&events[count]));
		working += provoked[count] >= PASSES / 2;
	}
	check_advise(
		t, "follows",
		"A model-specific event does not follow the work that it is named for. Distrust perf's figures for "
		"it here.");
	check_advise(
		t, "quiet",
		"A model-specific event counts in a loop that has none of it. perf's figures for it are too high.");
	for (unsigned i = 0; i < count; i++) {
		trial_case(t, .counter = counter, .event = events[i].name);
		if (provoked[i] < PASSES / 2 && 2 * working <= count)
			trial_fact(t, events[i].name, "not offered: event %#x stands still", events[i].code);
		else if (events[i].most)
			check_between(t, "follows", provoked[i], PASSES / 2, most_of(&events[i]));
		else
			check_at_least(t, "follows", provoked[i], PASSES / 2);
	}
	for (unsigned i = 0; i < EVENTS_MAX; i++)
		check_quiet(t, counter, &events[i]);
	if (events == big_cores)
		check_unit_masks(t, counter, events);
	check_interrupts(t, counter);
}

EXPERIMENT("count.specific", specific, "Long-lived model-specific events count what they are named for",
	   .needs = PMU_GENERAL);
