/*
 * count.freezes: each freeze condition stops the counters that it names when it holds, and no others and only then. All
 * counters run together, in eight states: supervisor or problem state, MSR[PMM] set or clear, the run latch set or
 * clear.
 *
 * 1. Set no condition. Expect every counter to count, but PMC5 and PMC6 only while the run latch is set.
 * 2. Set each condition of MMCR0, and each of MMCR2 for each counter, alone.
 * 3. Set those that worked alone in random combinations.
 * 4. Set MMCR0[TRIGGER]. Expect PMC2 and up to wait until PMC1 is negative, which clears that bit.
 *
 * Sources: Microwatt's pmu.vhdl; the bits that Linux sets for exclude_user, exclude_kernel and exclude_idle in
 * arch/powerpc/perf/core-book3s.c and isa207-common.c.
 */
#include "experiments/power/bypass.h"
#include "lib/random.h"
#include "pmu/counter_math.h"

#define COMBINATIONS 64

enum state {
	PROBLEM = 1,
	MARKED = 2,
	WAITING = 4, /* the run latch is clear */
	STATES = 8,
};

static const struct freeze {
	const char *name;
	u64 mmcr0, mmcr2; /* MMCR2's bit is that for PMC1 */
	enum isa since, confirmed_since;
	unsigned features; /* of the counters that it stops */
	u8 in, unless;	   /* it holds in a state that has the one, and not the other */
} freezes[] = {
	{"supervisor", MMCR0_FCS, 0, ISA_2_01, ISA_2_01, PMU_COUNTS, .unless = PROBLEM},
	{"problem", MMCR0_FCP, 0, ISA_2_01, ISA_2_01, PMU_COUNTS, .in = PROBLEM},
	{"marked", MMCR0_FCM1, 0, ISA_2_01, ISA_2_07, PMU_COUNTS, .in = MARKED},
	{"unmarked", MMCR0_FCM0, 0, ISA_2_01, ISA_2_07, PMU_COUNTS, .unless = MARKED},
	{"fc14", MMCR0_FC14, 0, ISA_2_07, ISA_2_07, .features = PMU_GENERAL},
	{"fc56", MMCR0_FC56, 0, ISA_2_07, ISA_2_07, .features = PMU_FIXED},
	{"wait", MMCR0_FCWAIT, 0, ISA_2_07, ISA_3_0, PMU_GENERAL, .in = WAITING},
	{"c56run", MMCR0_C56RUN, 0, ISA_3_0, ISA_3_0, .features = 0},
	{"mmcr2-supervisor", 0, MMCR2_FCS(1), ISA_2_07, ISA_2_07, PMU_COUNTS, .unless = PROBLEM},
	{"mmcr2-problem", 0, MMCR2_FCP(1), ISA_2_07, ISA_2_07, PMU_COUNTS, .in = PROBLEM},
	{"mmcr2-marked", 0, MMCR2_FCM1(1), ISA_2_07, ISA_3_0, PMU_COUNTS, .in = MARKED},
	{"mmcr2-unmarked", 0, MMCR2_FCM0(1), ISA_2_07, ISA_UNCONFIRMED, PMU_COUNTS, .unless = MARKED},
	{"mmcr2-other-level", 0, MMCR2_FCH(1), ISA_2_07, ISA_2_07, .features = 0},
	{"mmcr2-wait", 0, MMCR2_FCWAIT(1), ISA_2_07, ISA_2_07, PMU_COUNTS, .in = WAITING},
};

/* A case sets conditions, and says which counters they stop in its state. */
struct freezing {
	u64 mmcr0, mmcr2;
	unsigned state;
	counter_set stopped;
};

static struct {
	u64 mmcr0; /* lets them all run */
	s64 quarters[PMU_COUNTERS_MAX];
	counter_set sound[STATES]; /* those that are right with no condition set */
} all;

/* The table is for a partition. With MSR[HV] set, the bits for supervisor and hypervisor state change places. */
static void add(struct trial *t, struct freezing *f, const struct freeze *freeze, counter_set counters)
{
	const u64 levels = MMCR2_FCS(1) | MMCR2_FCH(1);
	u64 mmcr2 = cpu_is_hypervisor() && (freeze->mmcr2 & levels) ? freeze->mmcr2 ^ levels : freeze->mmcr2;
	bool holds = (f->state & freeze->in) == freeze->in && !(f->state & freeze->unless);

	f->mmcr0 |= freeze->mmcr0 == MMCR0_FCS ? mmcr0_kernel_freeze() : freeze->mmcr0;
	for_each_in_set(t->pmu, counter, mmcr2 ? counters : ~0U) {
		f->mmcr2 |= mmcr2 >> MMCR2_STEP * counter->index;
		f->stopped |= holds && (counter->features & freeze->features) ? counter_bit(counter) : 0;
	}
}

static void find_gains(struct pmu *pmu, const struct freezing *f, s64 gains[PMU_COUNTERS_MAX])
{
	if (pmu->version >= ISA_2_07)
		register_write(SPR_MMCR2, f->mmcr2);
	register_write(SPR_CTRL_WRITE, f->state & WAITING ? 0 : CTRL_RUN);
	msr_write(msr_read() | (f->state & MARKED ? MSR_PMM : 0));
	for_each_in_set(pmu, counter, ~0U)
		gains[counter->index] = (s64)pmu_read(counter);
	bypass_run(all.mmcr0 | f->mmcr0, f->state & PROBLEM);
	for_each_in_set(pmu, counter, ~0U)
		gains[counter->index] =
			(s64)counter_delta((u64)gains[counter->index], pmu_read(counter), counter->width);
	msr_write(msr_read() & ~(u64)MSR_PMM);
	register_write(SPR_CTRL_WRITE, CTRL_RUN);
}

/*
 * A change of state lets a few events through, and cycles vary, so stopped means under a quarter of a free run. Returns
 * those of the counters that went wrong.
 */
static counter_set check_case(struct trial *t, const char *name, struct freezing f, counter_set counters)
{
	static const char *const states[STATES] = {
		"supervisor", "problem",	 "marked",	   "marked problem",
		"waiting",    "waiting problem", "waiting marked", "waiting marked problem"};
	s64 gains[PMU_COUNTERS_MAX] = {0};
	counter_set wrong = counters;

	if ((f.state & PROBLEM) && user_mode_obstacle())
		return 0;
	if ((f.state & WAITING) && !(f.mmcr0 & MMCR0_C56RUN))
		f.stopped |= pmu_counters_with(t->pmu, PMU_FIXED);
	for (unsigned run = 0; run < BYPASS_TRIES && wrong; run++) {
		find_gains(t->pmu, &f, gains);
		for_each_in_set(t->pmu, counter, wrong)
			if ((gains[counter->index] <= all.quarters[counter->index]) ==
			    !!(f.stopped & counter_bit(counter)))
				wrong &= ~counter_bit(counter);
	}
	if (counters && !wrong) {
		trial_case(t, .counters = counters);
		check_that(t, name, true, "as the conditions say", "so");
	}
	for_each_in_set(t->pmu, counter, wrong) {
		trial_case(t, .counter = counter, .workload = states[f.state]);
		trial_label(t, "%s, %s, MMCR0 %#llx, MMCR2 %#llx", counter->name, states[f.state], f.mmcr0, f.mmcr2);
		if (f.stopped & counter_bit(counter))
			check_at_most(t, name, gains[counter->index], all.quarters[counter->index]);
		else
			check_at_least(t, name, gains[counter->index], all.quarters[counter->index] + 1);
	}
	return wrong;
}

static void check_unfrozen(struct trial *t)
{
	counter_set counters = pmu_counters_with(t->pmu, PMU_FREEZABLE);

	all.mmcr0 = bypass_select_all(t);
	for (unsigned run = 0; run < BYPASS_TRIES; run++) {
		s64 gains[PMU_COUNTERS_MAX] = {0};

		find_gains(t->pmu, &(struct freezing){0}, gains);
		for (unsigned i = 0; i < t->pmu->counter_count; i++)
			all.quarters[i] = run ? MIN(all.quarters[i], gains[i] / 4) : gains[i] / 4;
	}
	for (unsigned state = 0; state < STATES; state++)
		all.sound[state] = counters & ~check_case(t, state & WAITING ? "run-latch" : "unfrozen",
							  (struct freezing){.state = state}, counters);
}

static bool check_alone(struct trial *t, const struct freeze *freeze)
{
	counter_set wrong = 0;

	check_explain_since(t, freeze->name, freeze->confirmed_since, t->experiment->meaning);
	for_each_in_set(t->pmu, counter, freeze->mmcr2 ? ~0U : 1) {
		for (unsigned state = 0; state < STATES; state++) {
			struct freezing f = {.state = state};

			add(t, &f, freeze, counter_bit(counter));
			wrong |= check_case(t, freeze->name, f, all.sound[state]);
		}
	}
	return !wrong;
}

/* A quarter of the conditions are set in each, since with more nothing would be left to count. */
static void check_combined(struct trial *t, unsigned working)
{
	u64 random = 1;

	for (unsigned round = 0; round < COMBINATIONS; round++) {
		struct freezing f = {.state = round % STATES};

		for (unsigned i = 0; i < ARRAY_SIZE(freezes); i++)
			if ((working & BIT(i)) && random_next(&random) % 4 == 0)
				add(t, &f, &freezes[i], (counter_set)random_next(&random));
		check_case(t, "combined", f, all.sound[f.state]);
	}
}

static void check_trigger(struct trial *t)
{
	struct freezing f = {.mmcr0 = MMCR0_TRIGGER, .stopped = ~1U};

	pmu_write(t->pmu->counters, 0);
	check_case(t, "trigger", f, all.sound[0]);
	pmu_write(t->pmu->counters, PMC_NEGATIVE);
	f.stopped = 0;
	check_case(t, "trigger", f, all.sound[0]);
	trial_case(t, 0);
	check_flag(t, "trigger", bypass_poll(all.mmcr0 | MMCR0_TRIGGER, BYPASS_PASSES), MMCR0_TRIGGER, false);
}

static void freeze_conditions(struct trial *t)
{
	unsigned working = 0;

	check_explain(t, "unfrozen", "A counter stands still although no freeze condition is set.");
	check_explain_since(t, "trigger", ISA_3_0,
			    "MMCR0[TRIGGER] does not hold the other counters back until PMC1 is negative.");
	check_explain_since(
		t, "run-latch", ISA_2_07,
		"The run latch does not stop just PMC5 and PMC6, so perf's run cycles and instructions take in the "
		"idle loop, or other events leave it out.");
	check_explain_since(t, "combined", ISA_2_07,
			    "Freeze conditions that work alone do not work together, so a count depends on which other "
			    "events perf runs.");
	check_unfrozen(t);
	for (unsigned i = 0; i < ARRAY_SIZE(freezes); i++)
		if (t->pmu->version >= freezes[i].since && check_alone(t, &freezes[i]))
			working |= 1U << i;
	check_combined(t, working);
	check_trigger(t);
}

EXPERIMENT(
	"count.freezes", freeze_conditions, "Each freeze condition of MMCR0 and MMCR2, alone and combined",
	.needs = PMU_FREEZABLE, .bears = BEARS_COUNTING,
	.meaning =
		"A freeze condition does not work. perf's :u and :k figures take in the code they should leave out.");
