/*
 * What one CPU writes, counts and overflows stays on that CPU.
 *
 * smp.counters:
 * 1. Let each CPU write values and a selector of its own, and then let each read them back. Repeat in reverse order.
 * 2. Start a counter of instructions on every CPU, and run a long loop on one while the others halt.
 * 3. Expect the loop on that CPU's counter, and on no other.
 *
 * smp.interrupts attaches a handler on every CPU, and overflows a counter four times on each in turn. It expects
 * interrupts on that CPU, and not on the others.
 *
 * Each logical processor has its own counters and interrupts through its own local APIC: Intel SDM vol. 3 (2016),
 * 18.2.1.1.
 */
#include "experiments/smp.h"
#include "harness/cpus.h"
#include "harness/patience.h"
#include "harness/setup.h"
#include "harness/workload.h"

/* This is far more than waking a CPU, and an SMI or two, can add to its counter. */
#define WORK 2000000
#define OVERFLOWS 4

static struct findings {
	u64 selectors_written, selectors_read;
	u64 value_written, value_read;
	u64 counted;
	volatile unsigned interrupts;
} found[CPUS_MAX];

static struct pmu_counter *instruction_counter(struct pmu *pmu, unsigned features)
{
	return first_able(pmu, EVENT_INSTRUCTIONS, PMU_GENERAL | features);
}

static u64 own_value(const struct pmu_counter *counter)
{
	return (cpu_index() + 1) << 16 | counter->index;
}

static u64 fold_selectors(struct pmu *pmu)
{
	u64 folded = 0;

	for_each_in_set(pmu, counter, pmu_counters_with(pmu, PMU_GENERAL))
		folded = folded * 31 + register_read(counter->selector);
	return folded;
}

static void write_own_values(struct pmu *pmu)
{
	struct pmu_counter *first = instruction_counter(pmu, 0);

	if (first)
		configure_event(first, EVENT_INSTRUCTIONS, cpu_index() % 2 ? RING_USER : RING_ALL);
	for_each_in_set(pmu, counter, pmu_counters_with(pmu, PMU_WRITABLE))
		pmu_write(counter, own_value(counter));
	found[cpu_index()].selectors_written = fold_selectors(pmu);
}

/* Keeps the first counter that has lost its value, else the last. */
static void read_own_values(struct pmu *pmu)
{
	struct findings *here = &found[cpu_index()];

	here->selectors_read = fold_selectors(pmu);
	for_each_in_set(pmu, counter, pmu_counters_with(pmu, PMU_WRITABLE)) {
		here->value_written = own_value(counter);
		here->value_read = pmu_read(counter);
		if (here->value_read != here->value_written)
			return;
	}
}

/* A stray write shows only on a CPU that wrote earlier, so both orders are needed. */
static void check_writes_stay(struct trial *t, bool backwards)
{
	for_each_cpu(place) {
		unsigned cpu = backwards ? cpu_count() - 1 - place : place;

		if (smp_takes_part(t, cpu))
			smp_run_on(t, cpu, write_own_values);
	}
	smp_run_on_all(t, read_own_values);
	for_each_taking_part(t, cpu) {
		trial_case(t, VALUE(cpu));
		trial_label(t, "CPU %u", cpu);
		check_bits(t, "values-stay", found[cpu].value_read, found[cpu].value_written);
		check_bits(t, "selectors-stay", found[cpu].selectors_read, found[cpu].selectors_written);
	}
}

static void start_counting(struct pmu *pmu)
{
	struct pmu_counter *counter = instruction_counter(pmu, PMU_WRITABLE);

	if (counter)
		pmu_start(counter, EVENT_INSTRUCTIONS);
}

static void stop_counting(struct pmu *pmu)
{
	const struct pmu_counter *counter = instruction_counter(pmu, PMU_WRITABLE);

	found[cpu_index()].counted = counter ? pmu_read(counter) : 0;
	pmu_run(0);
}

static unsigned busiest_other(struct trial *t)
{
	unsigned busiest = t->cpu;

	for_each_taking_part(t, cpu)
		if (cpu != t->cpu && (busiest == t->cpu || found[cpu].counted > found[busiest].counted))
			busiest = cpu;
	return busiest;
}

static void check_events_stay(struct trial *t)
{
	unsigned tries = 0, other;

	if (!instruction_counter(t->pmu, PMU_WRITABLE))
		return;
	do {
		smp_run_on_all(t, start_counting);
		workload_run(&workload_loop, passes_for(EVENT_INSTRUCTIONS, WORK));
		smp_run_on_all(t, stop_counting);
		other = busiest_other(t);
	} while (found[other].counted > WORK / 4 && try_again(t, &tries));
	trial_case(t, VALUE(t->cpu));
	trial_label(t, "CPU %u, at work", t->cpu);
	check_at_least(t, "own-events", (s64)found[t->cpu].counted, WORK / 2);
	trial_case(t, .workload = "halted");
	trial_label(t, "CPU %u, halted", other);
	check_at_most(t, "events-stay", (s64)found[other].counted, WORK / 4);
}

static void counters(struct trial *t)
{
	if (!smp_applies(t))
		return;
	smp_run_on_all(t, smp_reset);
	check_writes_stay(t, false);
	check_writes_stay(t, true);
	check_events_stay(t);
}

EXPERIMENT("smp.counters", counters, "One CPU's writes and events do not reach another's counters", .once = true,
	   .conclude = smp_conclude, .needs = PMU_WRITABLE, .bears = BEARS_COUNTING | BEARS_REPLAY,
	   .meaning = "Counts on one CPU depend on what the others do, so per-thread figures are wrong.");

static bool count_interrupt(const struct interrupted *at)
{
	(void)at;
	found[cpu_index()].interrupts++;
	pmi_unmask();
	return true;
}

static void attach_counting_handler(struct pmu *pmu)
{
	(void)pmu;
	pmi_attach(PMI_USUAL, count_interrupt);
}

/* The overflows come one at a time, so that each has an interrupt of its own. */
static void overflow_a_few_times(struct pmu *pmu)
{
	static struct sampler sampler;
	struct pmu_counter *counter = instruction_counter(pmu, PMU_SAMPLES);

	for (unsigned i = 0; counter && i < OVERFLOWS; i++) {
		sampler = (struct sampler){.limit = 1};
		sampler_begin(&sampler, counter, EVENT_INSTRUCTIONS, SKID_ALLOWANCE / 2);
		pmu_run(counter_bit(counter));
		await_overflows(&sampler, counter, 1);
		sampler_detach(&sampler);
		found[cpu_index()].counted += sampler.interrupts != 0;
	}
	attach_counting_handler(pmu);
}

/* Returns the most interrupts that any other CPU took meanwhile. A sum would grow with the machine's foreign NMIs. */
static unsigned overflow_on(struct trial *t, unsigned source)
{
	unsigned elsewhere = 0;

	for_each_cpu(cpu)
		found[cpu].interrupts = 0;
	found[source].counted = 0;
	smp_run_on(t, source, overflow_a_few_times);
	/* A halted CPU is slow to take an NMI, so we wait for it. */
	halt_for(500);
	for_each_cpu(cpu)
		elsewhere = MAX(elsewhere, cpu == source ? 0 : found[cpu].interrupts);
	return elsewhere;
}

static void interrupts(struct trial *t)
{
	if (!smp_applies(t) || !trial_counter(t, EVENT_INSTRUCTIONS, PMU_GENERAL | PMU_SAMPLES))
		return;
	smp_run_on_all(t, smp_reset);
	smp_run_on_all(t, attach_counting_handler);
	for_each_taking_part(t, source) {
		unsigned tries = 0, elsewhere;

		if (!counters_able(pmu_of(source), EVENT_INSTRUCTIONS, PMU_GENERAL | PMU_SAMPLES))
			continue;
		/* A host may throttle a few, and a foreign NMI may come, so we try again. Misrouting moves them all. */
		do
			elsewhere = overflow_on(t, source);
		while ((!found[source].counted || elsewhere >= OVERFLOWS / 2) && try_again(t, &tries));
		trial_case(t, VALUE(source));
		trial_label(t, "%u overflows on CPU %u", OVERFLOWS, source);
		check_at_least(t, "arrive-there", (s64)found[source].counted, 1);
		check_at_most(t, "not-elsewhere", elsewhere, OVERFLOWS / 2 - 1);
	}
}

EXPERIMENT("smp.interrupts", interrupts, "Each CPU's overflow interrupts reach it, and no other", .once = true,
	   .conclude = smp_conclude, .needs = PMU_SAMPLES, .bears = BEARS_SAMPLING | BEARS_REPLAY,
	   .meaning = "Samples are lost on one CPU, and another reports NMIs for an unknown reason.");
