/*
 * The PMU's state survives a migration to another QEMU, which `barepmu run --migrate` makes when the guest asks. Each
 * experiment expects what the same machine did before it moved, so its other faults are not blamed on migration.
 *
 * migrate.stopped loads and selects every counter, migrates, and expects the same values and control registers.
 *
 * migrate.running starts the counters and migrates. It expects each to have gained no more than the time allows, to
 * count a loop as before, and to have the same control registers.
 *
 * migrate.overflow overflows a counter with interrupts disabled, and migrates. It expects the overflow status, the
 * count, the pending interrupt and the next overflow's interrupt.
 *
 * On x86 the state that must move is what KVM offers for saving: msrs_to_save_pmu[] in Linux's arch/x86/kvm/x86.c.
 */
#include "harness/experiment.h"
#include "harness/measure.h"
#include "harness/migration.h"
#include "harness/patience.h"
#include "kernel/time.h"
#include "pmu/counter_math.h"

#define WORK 200000
/* This is far above what a counter that restarted from 0 reaches, and far from overflow. */
#define HEAD_START 0x10000000

#define SURVIVES "A guest that is migrated while perf or rr runs "

static counter_set load_counters(struct trial *t, enum event_id events[PMU_COUNTERS_MAX])
{
	counter_set usable = pmu_counters_with(t->pmu, PMU_WRITABLE | PMU_FREEZABLE);
	counter_set exact = configure_exact(t, usable, EVENT_INSTRUCTIONS, RING_ALL, events);

	for_each_in_set(t->pmu, counter, usable)
		pmu_write(counter, HEAD_START + 0x10101 * counter->index);
	return exact;
}

static bool is_control(const struct pmu_register *reg)
{
	return reg->access == REGISTER_READ_WRITE && reg->writable && reg->boot_fault == NO_FAULT;
}

static void read_controls(const struct pmu *pmu, u64 values[PMU_REGISTERS_MAX])
{
	for_each_register(pmu, reg)
		values[reg - pmu->registers] = is_control(reg) ? register_read(reg->number) & reg->writable : 0;
}

static void check_controls(struct trial *t, const u64 before[PMU_REGISTERS_MAX])
{
	u64 after[PMU_REGISTERS_MAX] = {0};

	read_controls(t->pmu, after);
	for_each_register(t->pmu, reg) {
		trial_case(t, .reg = reg);
		if (is_control(reg))
			check_bits(t, "selectors", after[reg - t->pmu->registers], before[reg - t->pmu->registers]);
	}
}

static void read_counters(struct pmu *pmu, counter_set counters, u64 values[PMU_COUNTERS_MAX])
{
	for_each_in_set(pmu, counter, counters)
		values[counter->index] = pmu_read(counter);
}

static void stopped(struct trial *t)
{
	counter_set usable = pmu_counters_with(t->pmu, PMU_WRITABLE | PMU_FREEZABLE);
	u64 before[PMU_COUNTERS_MAX] = {0}, controls[PMU_REGISTERS_MAX] = {0};
	enum event_id events[PMU_COUNTERS_MAX];

	if (!host_migrates(t))
		return;
	load_counters(t, events);
	/* Every second counter gets its upper bits set too. */
	for_each_in_set(t->pmu, counter, usable & 0xaaaaaaaa)
		pmu_load(counter, HEAD_START + counter->index);
	read_counters(t->pmu, usable, before);
	read_controls(t->pmu, controls);
	if (!migrate(t))
		return;
	for_each_counter(t, counter, PMU_WRITABLE | PMU_FREEZABLE)
		check_bits(t, "values", pmu_read(counter), before[counter->index]);
	check_controls(t, controls);
}

EXPERIMENT("migrate.stopped", stopped, "Stopped counters and their selectors survive a migration", .once = true,
	   .needs = PMU_WRITABLE | PMU_FREEZABLE, .bears = BEARS_COUNTING | BEARS_REPLAY,
	   .meaning = SURVIVES "loses its counts, or what it was counting.");

/* This writes no selector, since a write could mend what the migration broke. */
static void count_work(struct trial *t, counter_set counters, s64 gains[PMU_COUNTERS_MAX])
{
	u64 before[PMU_COUNTERS_MAX] = {0};

	read_counters(t->pmu, counters, before);
	workload_run(&workload_loop, WORK);
	for_each_in_set(t->pmu, counter, counters)
		gains[counter->index] = counter_gain(before[counter->index], pmu_read(counter), counter->width);
}

static void running(struct trial *t)
{
	u64 before[PMU_COUNTERS_MAX] = {0}, after[PMU_COUNTERS_MAX] = {0}, controls[PMU_REGISTERS_MAX] = {0};
	s64 unmoved[PMU_COUNTERS_MAX] = {0}, moved[PMU_COUNTERS_MAX] = {0};
	enum event_id events[PMU_COUNTERS_MAX];

	if (!host_migrates(t))
		return;
	counter_set counters = load_counters(t, events);

	pmu_run(counters);
	count_work(t, counters, unmoved);
	read_controls(t->pmu, controls);
	u64 start = ticks_now();

	read_counters(t->pmu, counters, before);
	if (!migrate(t))
		return;
	read_counters(t->pmu, counters, after);
	/* A migration may also set the clock back, and then we allow one second. */
	s64 elapsed = (s64)(ticks_now() - start);
	s64 most = (elapsed > 0 ? elapsed : (s64)ticks_per_second) * MOST_EVENTS_IN_A_TICK;

	count_work(t, counters, moved);
	for_each_in_set(t->pmu, counter, counters) {
		trial_case(t, .counter = counter);
		check_between(t, "values", counter_gain(before[counter->index], after[counter->index], counter->width),
			      0, most);
		/* Noise only adds events, so the floor comes from the loop and not from the earlier count. */
		if (unmoved[counter->index] >= WORK / 2)
			check_at_least(t, "counts-on", moved[counter->index], WORK / 2);
	}
	check_controls(t, controls);
}

EXPERIMENT("migrate.running", running, "Running counters keep their counts through a migration, and count on",
	   .once = true, .needs = PMU_WRITABLE | PMU_FREEZABLE, .bears = BEARS_COUNTING | BEARS_REPLAY,
	   .meaning = SURVIVES "sees its counters jump, or stand still.");

struct outcome {
	bool flagged, count_kept, interrupted, next_interrupted;
};

/* Holds back an overflow's interrupt, perhaps across a migration, and then provokes the next overflow. */
static struct outcome hold_overflow(struct trial *t, struct pmu_counter *counter, bool migrating)
{
	static struct sampler sampler;
	struct outcome outcome = {0};

	/* An NMI cannot be held back, so we ask for a vector where there is one. */
	sampler = (struct sampler){.delivery = pmi_obstacle(PMI_VECTOR) ? PMI_USUAL : PMI_VECTOR, .limit = 2};
	interrupts_enable(false);
	sampler_attach(&sampler);
	sampler_add(&sampler, counter, pmu_setting_for(EVENT_INSTRUCTIONS), WORK);
	pmu_run(counter_bit(counter));
	workload_run(&workload_loop, passes_for(EVENT_INSTRUCTIONS, WORK + 2 * SKID_ALLOWANCE));
	pmu_run(0);
	/* With no status register, a counter that was reset to 0 looks overflowed, so we compare its count too. */
	u64 count = pmu_read(counter);

	if (!migrating || migrate(t)) {
		outcome.flagged = pmu_overflowed(counter_bit(counter));
		outcome.count_kept = pmu_read(counter) == count;
	}
	interrupts_enable(true);
	outcome.interrupted = await_overflows(&sampler, counter, 1);
	pmu_run(counter_bit(counter));
	outcome.next_interrupted = await_overflows(&sampler, counter, 2);
	sampler_detach(&sampler);
	return outcome;
}

static void check_kept(struct trial *t, const char *name, bool unmoved, bool moved)
{
	if (unmoved)
		check_that(t, name, moved, "as without a move", "%s", moved ? "the same" : "lost");
	else
		trial_fact(t, name, "not tested: it is missing even without a move");
}

static void overflow(struct trial *t)
{
	if (!host_migrates(t))
		return;
	struct pmu_counter *counter = trial_counter(t, EVENT_INSTRUCTIONS, PMU_SAMPLES);
	unsigned tries = 0;

	if (!counter)
		return;
	struct outcome unmoved = hold_overflow(t, counter, false), moved;

	do
		moved = hold_overflow(t, counter, true);
	while ((moved.interrupted < unmoved.interrupted || moved.next_interrupted < unmoved.next_interrupted) &&
	       moved.flagged && tries < MIGRATION_RETRIES && try_again(t, &tries));
	trial_case(t, .counter = counter);
	check_kept(t, "status", unmoved.flagged, moved.flagged);
	check_kept(t, "count", unmoved.count_kept, moved.count_kept);
	check_kept(t, "pending-interrupt", unmoved.interrupted, moved.interrupted);
	check_kept(t, "next-interrupt", unmoved.next_interrupted, moved.next_interrupted);
}

EXPERIMENT("migrate.overflow", overflow, "An overflow that is not yet served survives a migration", .once = true,
	   .needs = PMU_SAMPLES, .bears = BEARS_SAMPLING | BEARS_REPLAY,
	   .meaning = SURVIVES "loses an overflow, and its sampling may stop for good.");
