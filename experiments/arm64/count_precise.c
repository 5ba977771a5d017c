/*
 * Counts that are known to the last instruction, with nothing subtracted.
 *
 * count.precise, on each counter of instructions:
 * 1. Enable it, by PMCR.E and by its own enable, run n passes of two instructions, and disable it. Expect 2n more than
 *    a constant, for n up to a million. Warn if that constant is not 2: the isb, and one of the two writes.
 * 2. Warn unless two reads differ by the instructions between them, plus one.
 * 3. Give it another filter and another event while it runs, and warn unless it follows.
 *
 * count.split counts one run of user code in EL0, in EL1 and in both, and expects the parts to add up. Where NSK and
 * NSU exist, it expects them to invert P and U. Where the PMU counts exceptions, it expects the svc that ends the run
 * to count in EL0, whence it is taken. It reports whether an undefined instruction counts.
 *
 * count.kinds expects exact instructions and branches of loops of immediate branches and of barriers. An isb that
 * counts as a branch only warns.
 *
 * Sources: precise_instrs_loop() in kvm-unit-tests' arm/pmu.c; Linux 6.12, kvm_pmu_create_perf_event(), for the filter;
 * Cortex-A53 erratum 855827; rr's pull request 3265, for cores that count their own barriers as branches.
 */
#include "experiments/arm64/raw.h"

#include "harness/arm64/workloads.h"
#include "harness/measure.h"
#include "harness/timing.h"
#include "kernel/arm64/cpu.h"

#define PASSES 1000
#define BETWEEN_READS 8
#define ADD 0x91000442		 /* add x2, x2, #1 */
#define COUNT_DOWN 0xf1000400	 /* subs x0, x0, #1 */
#define LOOP_BACK 0x54ffffe1	 /* b.ne to the instruction before */
#define SUBTRACT 0xcb030081	 /* sub x1, x4, x3 */
#define STORE 0xf9000001	 /* str x1, [x0] */
#define UNDEFINED_INSTRUCTION 0U /* udf #0 */

static s64 least_between_writes(struct trial *t, const struct pmu_counter *counter, const struct pmu_gate *gate,
				unsigned long passes, s64 expected)
{
	u64 open = gate->number == PMCR ? register_read(PMCR) | PMCR_E : gate->mask;
	struct register_write shut = gate_shutting(gate, open);
	const u32 code[] = {encode_msr(gate->number, 1), INSTRUCTION_ISB, COUNT_DOWN, LOOP_BACK,
			    encode_msr(shut.number, 2),	 INSTRUCTION_ISB};
	const void *ready = code_from_bytes((struct code_bytes){code, sizeof(code)});
	s64 least = INT64_MAX;

	register_write(PMCNTENSET, counter->status_bit);
	register_write(shut.number, shut.value);
	for (unsigned run = 0; run < (expected ? STUBBORN_RUNS : MEASURE_RUNS) && least != expected; run++) {
		trial_progress(t);
		raw_set_up(counter, ARM_INST_RETIRED, RING_ALL, 0);
		stopwatch_run(ready, (unsigned long[STOPWATCH_REGISTERS]){passes, open, shut.value});
		s64 count = (s64)pmu_read(counter);

		least = MIN(least, count);
	}
	register_write(PMCNTENCLR, counter->status_bit);
	raw_pmcr(t, 0, 0);
	return least;
}

static void check_window(struct trial *t, const struct pmu_counter *counter, const struct pmu_gate *gate, bool first)
{
	s64 constant = least_between_writes(t, counter, gate, 1, 0) - 2;

	trial_case(t, .counter = counter, .access = gate->name);
	check_equal(t, "constant", constant, 2);
	for (unsigned long passes = 100; passes <= (first ? 1000000 : 100); passes *= 100) {
		s64 expected = 2 * (s64)passes + constant;

		trial_case(t, .counter = counter, .access = gate->name, VALUE(passes));
		check_equal(t, "passes", least_between_writes(t, counter, gate, passes, expected), expected);
	}
}

/* Without the barriers, a core may make either read early. */
static s64 least_between_reads(const struct pmu_counter *counter)
{
	u32 code[BETWEEN_READS + 5] = {INSTRUCTION_ISB, encode_mrs(3, counter->reads[0].number)};
	s64 least = INT64_MAX, difference = 0;

	for (unsigned i = 2; i <= BETWEEN_READS; i++)
		code[i] = ADD;
	code[BETWEEN_READS + 1] = INSTRUCTION_ISB;
	code[BETWEEN_READS + 2] = encode_mrs(4, counter->reads[0].number);
	code[BETWEEN_READS + 3] = SUBTRACT;
	code[BETWEEN_READS + 4] = STORE;
	const void *ready = code_from_bytes((struct code_bytes){code, sizeof(code)});

	for (unsigned run = 0; run < MEASURE_RUNS; run++) {
		stopwatch_run(ready, (unsigned long[STOPWATCH_REGISTERS]){(uintptr_t)&difference});
		least = MIN(least, difference);
	}
	return least;
}

static void check_running(struct trial *t, struct pmu_counter *counter)
{
	pmu_start(counter, EVENT_INSTRUCTIONS);
	u64 selector = register_read(counter->selector);

	trial_case(t, .counter = counter);
	check_equal(t, "two-reads", least_between_reads(counter), BETWEEN_READS + 1);
	register_write(counter->selector, selector | FILTER_P);
	check_equal(t, "follows", measure_running(counter, PASSES), 0);
	register_write(counter->selector, selector);
	check_at_least(t, "follows", measure_running(counter, PASSES), 2 * PASSES);
	register_write(counter->selector, ARM_SW_INCR);
	if (counter->features & PMU_GENERAL)
		check_equal(t, "follows", measure_running(counter, PASSES), 0);
	pmu_release(counter);
}

static void precise(struct trial *t)
{
	const struct pmu_counter *first = trial_counter(t, EVENT_INSTRUCTIONS, 0);

	if (!first || !raw_owns_pmcr(t))
		return;
	check_advise(t, "constant",
		     "Starting and stopping adds another number of instructions than on QEMU and KVM. "
		     "That is harmless to any measurement that subtracts an empty one.");
	check_advise(t, "two-reads",
		     "Two reads do not differ by just the instructions between them, so code that "
		     "reads its own counter has a small error.");
	check_advise(t, "follows", "A running counter does not follow a new event or filter. perf stops it first.");
	check_set_aside(t, "constant");
	trial_event(t, EVENT_INSTRUCTIONS);
	for_each_in_set(t->pmu, counter, t->pmu->events[EVENT_INSTRUCTIONS].counters) {
		for (const struct pmu_gate *gate = counter->gates; gate->name; gate++)
			if (!gate->stops_when_set)
				check_window(t, counter, gate, counter == first);
		check_running(t, counter);
	}
}

/* Returns the least whole count of a run of user code, with the way there and back. */
static s64 count_user_run(struct trial *t, const struct pmu_counter *counter, u64 selector)
{
	const struct job job = {
		.workload = &workload_loop, .passes = PASSES, .user = true, .counters = counter_bit(counter)};
	struct measurement result;

	register_write(counter->selector, selector);
	measure_runs(t, &job, 2 * MEASURE_RUNS, &result);
	return result.of[counter->index].count + result.of[counter->index].overhead;
}

static void split_instructions(struct trial *t, const struct pmu_counter *counter)
{
	u64 code = counter->features & PMU_GENERAL ? ARM_INST_RETIRED : 0;
	s64 user = count_user_run(t, counter, code | FILTER_P), kernel = count_user_run(t, counter, code | FILTER_U);

	trial_case(t, .counter = counter, .event = event_name(EVENT_INSTRUCTIONS));
	check_between(t, "user-part", user, 2 * PASSES, 2 * PASSES + EXPLORE_WINDOW_EVENTS);
	check_equal(t, "adds-up", user + kernel, count_user_run(t, counter, code));
	register_write(counter->selector, FILTER_NSK | FILTER_NSU);
	/* Without an EL3 the two are reserved, though they may read back. */
	if (!bit_field(register_read(FEATURES_PROCESSOR0), 15, 12) ||
	    (register_read(counter->selector) & (FILTER_NSK | FILTER_NSU)) != (FILTER_NSK | FILTER_NSU))
		return;
	check_equal(t, "inverted", count_user_run(t, counter, code | FILTER_NSK), user);
	check_equal(t, "inverted", count_user_run(t, counter, code | FILTER_P | FILTER_U | FILTER_NSK), kernel);
	check_equal(t, "inverted", count_user_run(t, counter, code | FILTER_NSU), kernel);
}

static u64 user_count_until_undefined(const struct pmu_counter *counter, bool after_return)
{
	static const u32 code[] = {UNDEFINED_INSTRUCTION};
	const void *ready = code_from_bytes((struct code_bytes){code, after_return ? 0 : sizeof(code)});

	raw_set_up(counter, ARM_INST_RETIRED, RING_USER, 0);
	register_write(PMCNTENSET, counter->status_bit);
	raw_run_at_el0(ready, NULL);
	register_write(PMCNTENCLR, counter->status_bit);
	return pmu_read(counter);
}

static void split(struct trial *t)
{
	struct pmu_counter *first = trial_counter(t, EVENT_INSTRUCTIONS, PMU_GENERAL);

	if (!first)
		return;
	check_advise(t, "inverted", "NSK and NSU read back, but do not invert P and U. Linux leaves both clear.");
	check_explain(t, "exception-filter",
		      "An exception is filtered by the level that it goes to, so perf's :u figures leave it out.");
	for_each_in_set(t->pmu, counter, t->pmu->events[EVENT_INSTRUCTIONS].counters)
		split_instructions(t, counter);
	if (pmuv3_advertises(ARM_EXC_TAKEN)) {
		trial_case(t, .counter = first, .event = "exc_taken", .access = "EL0");
		check_equal(t, "exception-filter", count_user_run(t, first, ARM_EXC_TAKEN | FILTER_P), 1);
		trial_case(t, .counter = first, .event = "exc_taken", .access = "EL1");
		check_equal(t, "exception-filter", count_user_run(t, first, ARM_EXC_TAKEN | FILTER_U), 0);
	}
	/* The undefined instruction stands in for two: the return, and the svc. */
	u64 fewer = user_count_until_undefined(first, true) - user_count_until_undefined(first, false);

	trial_fact(t, "undefined-instruction", "%s", fewer == 1 ? "counted" : fewer == 2 ? "not counted" : "unclear");
}

static void kinds(struct trial *t)
{
	static const struct workload *const workloads[] = {&workload_jumps, &workload_barriers, &workload_isb};

	if (!trial_exact_counters(t, 0))
		trial_skip(t, "this PMU has no exact event");
	check_advise(t, "isb-is-no-branch",
		     "A barrier counts as a branch. rr cannot replay on a core that also counts barriers of its own.");
	for_each_counter(t, counter, 0) {
		for_each_exact_event(t, counter, event) {
			pmu_configure(counter, pmu_setting_for(event));
			for (unsigned i = 0; i < ARRAY_SIZE(workloads); i++) {
				const struct job job = {workloads[i], PASSES, .counters = counter_bit(counter)};
				s64 expected = workload_events(job.workload, event, PASSES);
				bool of_isb = job.workload == &workload_isb && event == EVENT_BRANCHES;

				trial_case(t, .counter = counter, .workload = job.workload->name);
				check_count(t, of_isb ? "isb-is-no-branch" : event_name(event),
					    measure_one_against(t, &job, expected), expected);
			}
		}
	}
}

EXPERIMENT("count.precise", precise, "From an enable to a disable, and between two reads, every instruction counts",
	   .needs = PMU_SAMPLES, .bears = BEARS_COUNTING,
	   .meaning = "Instructions are lost or added between an enable and a disable. perf stat's counts are wrong.");
EXPERIMENT("count.split", split,
	   "EL0's and EL1's parts of a run add up, and an exception counts where it is taken from",
	   .needs = PMU_GENERAL | PMU_FILTERS, .bears = BEARS_COUNTING,
	   .meaning = "Events at a change of level are lost or counted twice. perf's :u and :k do not add up.");
EXPERIMENT("count.kinds", kinds, "Immediate branches and barriers count as what they are", .needs = PMU_COUNTS,
	   .bears = BEARS_COUNTING | BEARS_REPLAY,
	   .meaning = "Some kinds of instruction are miscounted. perf's counts are wrong, and rr may diverge.");
