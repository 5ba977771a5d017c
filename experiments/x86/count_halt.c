/*
 * count.halt: a halted CPU counts no unhalted cycles and no instructions, and an overflow ends its halt.
 *
 * 1. On each counter, count each steady event, and branches, over a halt. Expect a small share of what as long a loop
 *    would give. Expect the same of the cycles that an inverted mask counts.
 * 2. With an interrupt pending, count HLT against a NOP. Expect it to be one instruction. Expect as much of a HLT
 *    that has to wait for its interrupt.
 * 3. Overflow a counter on each instruction up to a HLT. Expect the interrupt before the timer that would end the halt.
 *
 * Some cores count cycles in a halt, miscount HLT, or interrupt only at a further event, so those only warn.
 *
 * Sources: Intel SDM vol. 3 (2016), 18.2.1.2, for what stops the unhalted cycles; KVM's kvm_vcpu_has_events(), which
 * decides what wakes a guest.
 */
#include "harness/bounds.h"
#include "harness/experiment.h"
#include "harness/listener.h"
#include "harness/setup.h"
#include "harness/x86/workloads.h"
#include "kernel/machine.h"
#include "kernel/time.h"
#include "kernel/x86/apic.h"
#include "kernel/x86/layout.h"
#include "pmu/counter_math.h"

#define PASSES 5000
#define HALT_MICROSECONDS 10000
/* The timer is periodic, and a slow hypervisor must deliver one interrupt before the next is due. */
#define SLEEP_MICROSECONDS 500
/* Few cycles have this many branches, so with INV this mask counts cycles. */
#define NEVER_REACHED 3
#define LEAD_IN_MOST 64

extern const char halt_code[], no_halt_code[];

/* Each lets one interrupt in. Its handler is an IRET, or the timer's. */
__asm__(".pushsection .text\n"
	"halt_code: sti; hlt; cli; ret\n"
	"no_halt_code: sti; nop; cli; ret\n"
	".popsection");

static const struct workload halt = {.name = "hlt", .code = halt_code}, no_halt = {.name = "nop", .code = no_halt_code};

static s64 count_once(const struct pmu_counter *counter, const struct workload *workload)
{
	u64 before = pmu_read(counter);

	workload_run_counted(workload, 1, counter_bit(counter), false);
	return counter_gain(before, pmu_read(counter), counter->width);
}

/* Returns the events in a halt, for each 1,000 in a loop of the same length. The way in and out counts too. */
static s64 share_in_halt(struct pmu_counter *counter, u64 microseconds)
{
	u64 busy_ticks = workload_loop_least_ticks(PASSES, CALIBRATION_RUNS);
	s64 busy = measure_running(counter, PASSES);
	u64 before = pmu_read(counter), start = ticks_now();

	halt_for(microseconds);
	u64 ticks = ticks_now() - start, halted = counter_delta(before, pmu_read(counter), counter->width);

	return (s64)(halted * busy_ticks / MAX(ticks, 1) * 1000) / MAX(busy, 1);
}

static void check_still(struct trial *t, struct pmu_counter *counter, enum event_id event, bool inverted)
{
	struct pmu_setting setting = pmu_setting_for(event);
	u64 microseconds = HALT_MICROSECONDS;
	unsigned tries = 0;
	bool exact = setting.event.exact && !inverted;
	s64 share, most = exact ? HALT_RETIRED_PER_MILLE : HALT_CYCLES_PER_MILLE;

	trial_event(t, event);
	trial_case(t, .counter = counter, .workload = inverted ? "invert" : NULL);
	setting.threshold = inverted ? NEVER_REACHED : 0;
	setting.invert = inverted;
	pmu_configure(counter, setting);
	if (counter->features & PMU_WRITABLE)
		pmu_write(counter, 0);
	pmu_run(counter_bit(counter));
	while ((share = share_in_halt(counter, microseconds)) > most && case_again(t, &tries))
		microseconds = 5 * HALT_MICROSECONDS;
	pmu_release(counter);
	check_at_most(t, exact ? "retired-per-mille" : "cycles-per-mille", share, most);
}

/* AMD counts each entry to a guest as an instruction, which shows in a loop of CPUIDs. */
static bool entries_count(struct trial *t, const struct pmu_counter *counter)
{
	return measure_one(t, counter, &workload_cpuids, 1, false) !=
	       workload_events(&workload_cpuids, EVENT_INSTRUCTIONS, 1);
}

/* A hypervisor may enter its guest twice more: after the HLT, and to deliver the interrupt. */
static void check_no_surplus(struct trial *t, const struct pmu_counter *counter, const char *workload, s64 surplus)
{
	bool entries = surplus && machine.hypervisor[0] && entries_count(t, counter);

	trial_case(t, .counter = counter, .workload = workload);
	check_between(t, "hlt-counts-once", surplus, entries ? -1 : 0, entries ? 2 : 0);
}

/* An NMI between STI and HLT lets the awaited interrupt in too soon. So the timer runs on, to end that halt. */
static void tick(const struct interrupted *at)
{
	(void)at;
}

/* Returns a timer period of at least so long, which also outlasts the accesses to this stopped counter. */
static u64 period_from(const struct pmu_counter *counter, u64 microseconds)
{
	return timer_period_from(MAX(ticks_in_microseconds(microseconds), TIMER_SHARE * access_cost(counter)));
}

/* Twins take turns. Two runs of each will do if their least counts agree. */
static bool twins_go_on(unsigned run, const s64 least[2])
{
	return run < 4 || (run < 2 * MEASURE_RUNS && least[0] != least[1]);
}

static void check_one_instruction(struct trial *t, struct pmu_counter *counter)
{
	const struct workload *const twins[] = {&halt, &no_halt};
	u64 ticks = period_from(counter, HALT_MICROSECONDS);
	s64 least[] = {INT64_MAX, INT64_MAX};

	configure_event(counter, EVENT_INSTRUCTIONS, RING_ALL);
	for (unsigned run = 0; twins_go_on(run, least); run++) {
		timer_start(ticks, tick);
		apic_send(apic_id(), VECTOR_NOTHING);
		ticks_wait(ticks_in_microseconds(20));
		s64 count = count_once(counter, twins[run % 2]);

		timer_stop();
		least[run % 2] = MIN(least[run % 2], count);
		apic_end_of_interrupt();
	}
	check_no_surplus(t, counter, "an interrupt pending", least[0] - least[1]);
}

/* Every run takes one timer interrupt. In half of them it is due before the HLT, which then does not sleep. */
static void check_sleep_adds_nothing(struct trial *t, const struct pmu_counter *counter)
{
	u64 ticks = period_from(counter, SLEEP_MICROSECONDS);
	s64 least[] = {INT64_MAX, INT64_MAX};

	for (unsigned run = 0; twins_go_on(run, least); run++) {
		timer_start(ticks, tick);
		ticks_wait(run % 2 ? ticks * 5 / 4 : 0);
		s64 count = count_once(counter, &halt);

		timer_stop();
		least[run % 2] = MIN(least[run % 2], count);
	}
	check_no_surplus(t, counter, "a sleep", least[0] - least[1]);
}

static void check_wakes(struct trial *t, struct pmu_counter *counter, u64 period)
{
	struct listener listener = {counter, EVENT_INSTRUCTIONS, RING_ALL, .handling = HANDLER_USUAL};
	u64 ticks = period_from(counter, HALT_MICROSECONDS);
	unsigned tries = 0;
	bool slept;

	trial_case(t, .counter = counter, VALUE(period));
	do {
		listener_arm(&listener, period);
		u64 start = ticks_now();

		timer_start(ticks, tick);
		workload_run_counted(&halt, 1, counter_bit(counter), false);
		timer_stop();
		listener_start(&listener);
		listener_await(t, &listener);
		listener_end(&listener);
		slept = listener.ticks - start > ticks * 3 / 4;
	} while ((slept || listener.interrupts != 1) && case_again(t, &tries));
	check_that(t, "wakes", !slept && listener.interrupts == 1, "one interrupt, at once", "%u%s",
		   listener.interrupts, slept ? ", and none before the timer" : "");
}

static void check_hlt(struct trial *t)
{
	struct pmu_counter *counter = trial_counter(t, EVENT_INSTRUCTIONS, PMU_SAMPLES);

	if (!counter || apic_obstacle())
		return;
	trial_event(t, EVENT_INSTRUCTIONS);
	trial_case(t, .counter = counter);
	interrupts_enable(false);
	check_one_instruction(t, counter);
	check_sleep_adds_nothing(t, counter);
	s64 to_hlt = measure_overhead(t, counter, false) - window_lead_out + 2;

	for (s64 period = MAX(to_hlt - 1, (s64)t->pmu->least_period); period <= MIN(to_hlt, LEAD_IN_MOST); period++)
		check_wakes(t, counter, (u64)period);
}

static void halted(struct trial *t)
{
	static const enum event_id events[] = {EVENT_INSTRUCTIONS, EVENT_CYCLES,   EVENT_REFERENCE_CYCLES,
					       EVENT_SLOTS,	   EVENT_BRANCHES, EVENT_CONDITIONAL_BRANCHES};

	check_advise(t, "cycles-per-mille",
		     "Unhalted cycles go on while the CPU is halted. perf shows an idle CPU as busy, and its "
		     "instructions per cycle as too low.");
	check_advise(t, "hlt-counts-once", "HLT does not count as one instruction. Counts of an idle kernel are off.");
	/* Any other interrupt ends the halt too, and hides this. */
	check_advise_noisy(t, "wakes",
			   "An overflow just before a halt does not interrupt once and at once. The sample is late.");
	check_set_aside(t, "wakes");
	if (!halt_for(100)) {
		trial_skip(t, "this machine has no timer to end a halt");
		return;
	}
	/* The WinChip, whose counters cannot stop, has only the clocks from which it makes its TSC. */
	for_each_counter(t, counter, PMU_FREEZABLE)
		for (unsigned i = 0; i < ARRAY_SIZE(events); i++)
			if (pmu_can_count(counter, events[i]))
				check_still(t, counter, events[i], false);
	struct pmu_counter *masked = first_able(t->pmu, EVENT_BRANCHES, PMU_QUALIFIERS);

	if (masked)
		check_still(t, masked, EVENT_BRANCHES, true);
	check_hlt(t);
}

EXPERIMENT("count.halt", halted, "Nothing counts during a halt, HLT is one instruction, and an overflow ends it",
	   .needs = PMU_COUNTS, .bears = BEARS_COUNTING,
	   .meaning =
		   "Instructions are counted while the CPU is halted, as when a hypervisor's own work leaks in. perf's "
		   "figures for an idle CPU are wrong.");
