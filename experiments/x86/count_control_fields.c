/*
 * count.control-fields: the fields of Netburst's CCCR and ESCR, and of the Pentium's CESR, have their effects. Each row
 * of the tables changes a working setting, and counts a loop that retires one branch in 32 instructions. So a cycle has
 * one branch or none, and most have none. Many of the counts are of cycles, so the bounds are wide.
 *
 * The numbers next to an event's may be reserved, and Linux sets no active thread but "any", so those rows only warn.
 * Intel's words leave open whether the CESR's clocks are all clocks or those with the event. The rows allow both.
 *
 * Sources: Intel SDM vol. 3 (2016), 18.15.1, 18.15.3, 18.15.5.2, 18.16.1, 18.16.2 and 18.23.1.
 */
#include "harness/bounds.h"
#include "harness/experiment.h"
#include "harness/setup.h"
#include "pmu/x86/cesr.h"
#include "pmu/x86/netburst.h"

#define PASSES 1000
#define NONE 0, PASSES / 10
#define EACH_BRANCH PASSES / 2, PASSES * 3 / 2
#define MOST_CYCLES PASSES * 2, UINT16_MAX

#define THRESHOLD(events) (CCCR_COMPARE | (events) << CCCR_THRESHOLD_SHIFT)
/* These are the first thread's bits. The second's are the other way round. */
#define OWN_RINGS 0xc
#define SIBLING_USER 0x1
#define ACTIVE_SINGLE_OFF BIT(16)
#define ACTIVE_BOTH_OFF BIT(17)

enum {
	WARNS = 1,
	EACH_BIT = 2, /* the bits are flipped one at a time */
	IN_ESCR = 4,
	IN_USER = 8,
	TWO_THREADS = 16,
};

struct row {
	const char *check; /* NULL ends a table */
	u32 flipped;
	u16 least, most; /* UINT16_MAX is no limit */
	unsigned flags;
};

/* These start from branch_retired. */
static const struct row netburst_rows[] = {
	{"compare", THRESHOLD(0), EACH_BRANCH, 0},
	{"threshold", THRESHOLD(1), NONE, 0},
	{"threshold", THRESHOLD(2), NONE, 0},
	{"threshold", THRESHOLD(4), NONE, 0},
	{"threshold", THRESHOLD(8), NONE, 0},
	{"complement", THRESHOLD(0) | CCCR_COMPLEMENT, MOST_CYCLES, 0},
	{"complement", THRESHOLD(2) | CCCR_COMPLEMENT, MOST_CYCLES, 0},
	{"edge", THRESHOLD(0) | CCCR_EDGE, EACH_BRANCH, 0},
	{"edge", THRESHOLD(2) | CCCR_COMPLEMENT | CCCR_EDGE, NONE, 0},
	{"needs-compare", (CCCR_EVERY_TICK | CCCR_EDGE) & ~CCCR_COMPARE, EACH_BRANCH, 0},
	{"escr-select", CCCR_ESCR_SELECT(5), NONE, EACH_BIT}, /* to two ESCRs that are idle */
	{"no-rings", OWN_RINGS, NONE, IN_ESCR},
	/* The sibling may be running, but not in ring 3. */
	{"other-thread", OWN_RINGS | SIBLING_USER, NONE, IN_ESCR | IN_USER | TWO_THREADS},
	{"active-thread", CCCR_ACTIVE_THREAD_ANY, NONE, TWO_THREADS | WARNS},
	{"event-select", ESCR_OF(0x3f, 0), NONE, IN_ESCR | EACH_BIT | WARNS},
	{"event-mask", ESCR_OF(0, 0xc), NONE, IN_ESCR | WARNS}, /* only branches that are not taken */
	{"event-mask", ESCR_OF(0, 0xb), EACH_BRANCH, IN_ESCR | WARNS},
	{0},
};

/* These start from instructions, of which half may take the V pipe (event 0x17). */
static const struct row cesr_rows[] = {
	{"clocks", CESR_CC_CLOCKS, MOST_CYCLES, 0},
	{"clocks", CESR_CC_CLOCKS | CESR_CC_CPL012, MOST_CYCLES, IN_USER},
	{"clocks-by-ring", CESR_CC_CLOCKS | CESR_CC_CPL012, NONE, 0},
	{"clocks-by-ring", CESR_CC_CLOCKS | CESR_CC_CPL3, 0, PASSES, IN_USER},
	{"clocks-by-ring", CESR_CC_CLOCKS | CESR_CC_CPL012 | CESR_CC_CPL3, NONE, 0},
	{"pin-control", CESR_PC, 31 * PASSES, 33 * PASSES, 0},
	{"event-select", 0x3f, 0, 24 * PASSES, EACH_BIT | WARNS},
	{0},
};

static s64 count_flipped(struct trial *t, struct pmu_counter *counter, u32 flipped, unsigned flags, unsigned runs)
{
	bool netburst = pmu_is_netburst(t->pmu);
	struct window window;
	const struct job job = {&workload_straight, PASSES, flags & IN_USER, counter_bit(counter), &window};

	configure_event(counter, netburst ? EVENT_BRANCHES : EVENT_INSTRUCTIONS, RING_ALL);
	pmu_open_window(job.counters, &window);
	if (flags & IN_ESCR) {
		u32 escr = t->pmu->driver->shared_selector(t->pmu, counter, &counter->setting.event);

		if (netburst_cpu_of(t->pmu)->thread)
			flipped = (flipped & ~0xfU) | (flipped & 3) << 2 | (flipped >> 2 & 3);
		register_write(escr, register_read(escr) ^ flipped);
	} else {
		window.start.writes[0].value ^= netburst ? flipped : flipped << 16 * counter->slot;
	}
	return measure_single(t, &job, runs);
}

/* With `other`, it adds a second count, in which those bits are flipped instead. */
static void check_row(struct trial *t, struct pmu_counter *counter, const struct row *row, u32 flipped, u32 other)
{
	s64 count = 0, most = row->most == UINT16_MAX ? INT32_MAX : row->most;

	trial_case(t, .counter = counter, VALUE(flipped));
	for (unsigned runs = 2; runs <= STUBBORN_RUNS; runs *= 3) {
		count = count_flipped(t, counter, flipped, row->flags, runs) +
			(other ? count_flipped(t, counter, other, row->flags, runs) : 0);
		count = MAX(count, 0);
		if (count >= row->least && count <= most)
			break;
	}
	t->doubt = row->flags & WARNS ? t->experiment->meaning : NULL;
	check_between(t, row->check, count, row->least, most);
}

static void control_fields(struct trial *t)
{
	/* Whether the sibling is active or not, just one of "single" and "both" counts. */
	static const struct row either = {"active-thread", 0, EACH_BRANCH, WARNS};
	bool netburst = pmu_is_netburst(t->pmu), has_sibling = netburst && netburst_cpu_of(t->pmu)->has_sibling;

	if (!netburst && t->pmu->counters[0].selector != CESR) {
		trial_skip(t, "only Netburst and the Pentium's CESR have these fields");
		return;
	}
	if (!t->pmu->events[EVENT_BRANCHES].counters)
		trial_skip(t, "no free counter can count branches");
	for_each_counter(t, counter, PMU_FILTERS) {
		if (!pmu_can_count(counter, EVENT_BRANCHES))
			continue;
		for (const struct row *row = netburst ? netburst_rows : cesr_rows; row->check; row++)
			for (u32 left = has_sibling || !(row->flags & TWO_THREADS) ? row->flipped : 0; left;) {
				u32 flipped = row->flags & EACH_BIT ? left & -left : left;

				check_row(t, counter, row, flipped, 0);
				left ^= flipped;
			}
		if (has_sibling)
			check_row(t, counter, &either, ACTIVE_SINGLE_OFF, ACTIVE_BOTH_OFF);
		pmu_release(counter);
	}
}

EXPERIMENT("count.control-fields", control_fields,
	   "The fields of Netburst's CCCR and ESCR, and of the Pentium's CESR, have their effects",
	   .needs = PMU_FILTERS, .bears = BEARS_COUNTING,
	   .meaning = "A control field is ignored or misapplied, so events that use it count something else.");
