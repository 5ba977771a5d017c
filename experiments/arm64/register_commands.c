/*
 * The registers whose writes are commands do just what they are told.
 *
 * register.pairs takes the enables, the interrupt enables and the flags. For each counter it sets and clears that
 * counter's bit among others, and writes 0 to both names. It expects only that bit to change, as read by either name.
 *
 * register.resets loads every counter, and writes PMCR.P and then PMCR.C, with the counters stopped and running. It
 * expects P to zero just the event counters and C just the cycle counter. It warns if a flag appears, or either
 * reads 1.
 *
 * register.selection expects PMSELR to keep each counter's number. It warns if it drops another, or if PMSWINC can be
 * read. It reports what PMXEVCNTR does past the last counter, where cores differ.
 *
 * Sources: Linux 6.12, armv8pmu_reset(), and access_pmcnten(), access_pmovs() and kvm_pmu_handle_pmcr() in its KVM.
 */
#include "experiments/arm64/raw.h"

#include "harness/workload.h"

#define LOADED 0x90000000ULL
/* A running counter gains less than this between its reset and the read. */
#define FRESH 0x10000000ULL

static void command(struct trial *t, const struct pmu_register *reg, u64 ours, bool sets, u64 bits, u64 *state)
{
	trial_case(t, .reg = reg, .access = sets ? "set" : "clear", VALUE(bits));
	register_write(sets ? reg->number : reg->clear, bits);
	u64 expected = sets ? *state | bits : *state & ~bits;

	*state = register_read(reg->number) & ours;
	check_bits(t, !bits ? "zero-does-nothing" : sets ? "sets" : "clears", *state, expected);
	check_bits(t, "both-names-read", register_read(reg->clear) & ours, *state);
}

static void pairs(struct trial *t)
{
	counter_set counters = pmu_counters_with(t->pmu, 0);
	u64 ours = global_bits(t->pmu, counters);

	for_each_register(t->pmu, reg) {
		u64 state = 0;

		if (!reg->clear)
			continue;
		command(t, reg, ours, true, ours & 0x5555555555555555, &state);
		for_each_in_set(t->pmu, counter, counters) {
			bool was_set = state & counter->status_bit;

			command(t, reg, ours, was_set, counter->status_bit, &state);
			command(t, reg, ours, !was_set, counter->status_bit, &state);
			command(t, reg, ours, was_set, counter->status_bit, &state);
		}
		command(t, reg, ours, true, 0, &state);
		command(t, reg, ours, false, 0, &state);
		command(t, reg, ours, false, ours, &state);
	}
}

static void reset_by(struct trial *t, u64 bit, bool running)
{
	counter_set counters = pmu_counters_with(t->pmu, 0);
	const char *name = bit == PMCR_P ? "PMCR.P" : "PMCR.C";
	u64 values[PMU_COUNTERS_MAX] = {0};

	/* A value with its top bit set looks like an overflow, to an emulator that sees it fall to 0. */
	for_each_in_set(t->pmu, counter, counters) {
		pmu_configure(counter, pmu_setting_for(EVENT_CYCLES));
		pmu_write(counter, LOADED << (counter->width - 32));
	}
	pmu_run(running ? counters : 0);
	raw_pmcr(t, bit, 0);
	pmu_run(0);
	for_each_in_set(t->pmu, counter, counters)
		values[counter->index] = pmu_read(counter);
	for_each_in_set(t->pmu, counter, counters) {
		bool zeroed = bit == PMCR_P ? counter->features & PMU_GENERAL : counter->selector == PMCCFILTR;
		u64 from = zeroed ? 0 : LOADED << (counter->width - 32);

		trial_case(t, .counter = counter, .access = name, .workload = running ? "running" : "stopped");
		check_between(t, zeroed ? "zeroes" : "leaves-the-others", (s64)(values[counter->index] - from), 0,
			      running ? FRESH : 0);
		check_equal(t, "no-flag", status_shows(counter), 0);
	}
	trial_case(t, .access = name);
	check_bits(t, "reads-0", register_read(PMCR) & bit, 0);
	pmu_acknowledge(counters);
}

static void resets(struct trial *t)
{
	if (!raw_owns_pmcr(t))
		return;
	check_advise(t, "no-flag", "Zeroing the counters sets a flag, so the first handler reports a false sample.");
	check_advise(t, "reads-0", "P or C reads as 1, so code that changes one bit of PMCR_EL0 zeroes counters too.");
	for (unsigned running = 0; running < 2; running++) {
		reset_by(t, PMCR_P, running);
		reset_by(t, PMCR_C, running);
	}
}

static void selection(struct trial *t)
{
	unsigned general = PMCR_N(register_read(PMCR));
	u64 value = 0;

	check_advise(t, "kept-past-the-last", "PMSELR_EL0 drops the number of an absent counter. Linux selects none.");
	for (unsigned n = 0; n <= CYCLE_BIT; n++) {
		trial_case(t, .reg = pmu_register_at(t->pmu, PMSELR), VALUE(n));
		register_write(PMSELR, n);
		check_bits(t, n < general || n == CYCLE_BIT ? "kept" : "kept-past-the-last", register_read(PMSELR), n);
	}
	check_advise(t, "write-only", "PMSWINC_EL0 can be read. Software that does so will crash on other machines.");
	trial_case(t, .reg = pmu_register_at(t->pmu, PMSWINC));
	check_faults(t, "write-only", register_try_read(PMSWINC, &value), true);
	if (general == CYCLE_BIT)
		return;
	fault_code fault = register_try_read(PM_SELECTED(PMXEVCNTR, general), &value);

	if (fault)
		trial_fact(t, "past-the-last", "a read of PMXEVCNTR_EL0 gives %s", fault_name(fault));
	else
		trial_fact(t, "past-the-last", "PMXEVCNTR_EL0 reads %#llx", value);
}

EXPERIMENT("register.pairs", pairs, "Each set and clear register changes just the bits that it is given",
	   .needs = PMU_STATUS, .bears = BEARS_COUNTING | BEARS_SAMPLING,
	   .meaning = "A write for one counter reaches another, or does nothing. perf's events start, stop or silence "
		      "each other.");
EXPERIMENT("register.resets", resets, "PMCR.P and PMCR.C zero their own counters, and flag nothing",
	   .needs = PMU_WRITABLE, .bears = BEARS_COUNTING,
	   .meaning = "PMCR_EL0 zeroes the wrong counters. Software that starts from a reset reads wrong counts.");
EXPERIMENT("register.selection", selection, "PMSELR keeps each selection, and PMSWINC cannot be read",
	   .needs = PMU_COUNTS, .bears = BEARS_COUNTING,
	   .meaning = "PMSELR_EL0 loses its value, so the selected route reaches the wrong counter.");
