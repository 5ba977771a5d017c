/*
 * The PMU's state survives a migration to another QEMU, which `barepmu run --migrate` makes when the guest asks. Each
 * experiment expects what the same machine did before it moved, so its other faults are not blamed on migration.
 *
 * The counters differ in their rings, their interrupt enables and, where software can set them, their status bits.
 * Nothing writes to the PMU between the migration and the checks, since a write could mend what the migration broke.
 *
 * migrate.stopped loads and selects every counter, migrates, and expects the same values, controls and status.
 *
 * migrate.running starts the counters and migrates. It expects the same controls and status, and each counter to have
 * gained no more than the time allows. It then expects each to count a loop in just the rings that it did before.
 *
 * migrate.overflow overflows a counter with interrupts disabled, and migrates. It expects the overflow status, the
 * count, any interrupt enable, the pending interrupt and the next overflow's interrupt.
 *
 * On x86 the state that must move is what KVM offers for saving: msrs_to_save_pmu[] in Linux's arch/x86/kvm/x86.c.
 * Its commits d0c94c49792c and 9228b26194d1 mend counters that stood still or fell after a migration on Arm.
 */
#include "harness/crowding.h"
#include "harness/experiment.h"
#include "harness/measure.h"
#include "harness/migration.h"
#include "harness/patience.h"
#include "harness/setup.h"
#include "kernel/time.h"
#include "pmu/counter_math.h"

#define WORK 200000
/* This is far above what a counter that restarted from 0 reaches, and far from overflow. */
#define HEAD_START 0x10000000

#define SURVIVES "A guest that is migrated while perf or rr runs "

static counter_set load_counters(struct trial *t)
{
	static const u8 rings[] = {RING_ALL, RING_USER, RING_KERNEL};
	counter_set usable = pmu_counters_with(t->pmu, PMU_WRITABLE | PMU_FREEZABLE), busy = 0;
	counter_set fitting = uncrowded(t, usable, 0);
	enum event_id event;

	for_each_in_set(t->pmu, counter, usable) {
		pmu_write(counter, HEAD_START + 0x10101 * counter->index);
		if (!(fitting & counter_bit(counter)) || !steady_event(counter, &event) ||
		    !pmu_fits_beside(counter, &t->pmu->events[event], busy))
			continue;
		struct pmu_setting setting = pmu_setting_for(event);

		if (counter->features & PMU_FILTERS)
			setting.rings = rings[counter->index % ARRAY_SIZE(rings)];
		setting.interrupt = (counter->features & PMU_INTERRUPTS) && counter->index % 2;
		pmu_configure(counter, setting);
		busy |= counter_bit(counter);
		if (t->pmu->global_status_set && counter->index % 4 < 2)
			register_try_write(t->pmu->global_status_set, counter->status_bit);
	}
	return busy;
}

static u64 kept_bits(const struct pmu *pmu, const struct pmu_register *reg)
{
	u64 bits = reg->access == REGISTER_READ_WRITE ? reg->writable : 0;

	if (reg->number == pmu->global_status)
		bits |= global_bits(pmu, pmu_counters_with(pmu, 0));
	return reg->boot_fault == NO_FAULT ? bits : 0;
}

static void read_controls(const struct pmu *pmu, u64 values[PMU_REGISTERS_MAX])
{
	for_each_register(pmu, reg)
		values[reg - pmu->registers] =
			kept_bits(pmu, reg) ? register_read(reg->number) & kept_bits(pmu, reg) : 0;
}

static void check_controls(struct trial *t, const u64 before[PMU_REGISTERS_MAX])
{
	u64 after[PMU_REGISTERS_MAX] = {0};

	read_controls(t->pmu, after);
	for_each_register(t->pmu, reg) {
		trial_case(t, .reg = reg);
		if (kept_bits(t->pmu, reg))
			check_bits(t, reg->number == t->pmu->global_status ? "status" : "selectors",
				   after[reg - t->pmu->registers], before[reg - t->pmu->registers]);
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

	if (!host_migrates(t))
		return;
	load_counters(t);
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

/* The window is bare, since a pacer would write to the PMU. */
static void count_work(struct trial *t, counter_set counters, s64 gains[2][PMU_COUNTERS_MAX])
{
	u64 before[PMU_COUNTERS_MAX] = {0};

	for (unsigned user = 0; user < 2; user++) {
		read_counters(t->pmu, counters, before);
		window_run(&(struct window){.code = workload_loop.code, .passes = WORK, .user = user});
		for_each_in_set(t->pmu, counter, counters)
			gains[user][counter->index] =
				counter_gain(before[counter->index], pmu_read(counter), counter->width);
	}
}

/* Noise only adds events, so the bounds come from the loop and not from the earlier count. */
static void check_work(struct trial *t, const struct pmu_counter *counter, bool user, s64 unmoved, s64 moved)
{
	trial_case(t, .counter = counter, .access = user ? "user code" : "the kernel");
	if (unmoved >= WORK / 2)
		check_at_least(t, "counts-on", moved, counter->setting.event.exact ? WORK / 2 : WORK / 8);
	else if (unmoved < WORK / 8 && counter->setting.event.exact)
		check_at_most(t, "filters", moved, WORK / 2);
}

static void running(struct trial *t)
{
	u64 before[PMU_COUNTERS_MAX] = {0}, after[PMU_COUNTERS_MAX] = {0}, controls[PMU_REGISTERS_MAX] = {0};
	s64 unmoved[2][PMU_COUNTERS_MAX] = {0}, moved[2][PMU_COUNTERS_MAX] = {0};

	if (!host_migrates(t))
		return;
	counter_set counters = load_counters(t);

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
	s64 in_a_second = (s64)(ticks_per_second * most_events_in_a_tick());
	s64 most = elapsed > 0 ? elapsed * (s64)most_events_in_a_tick() : in_a_second;

	count_work(t, counters, moved);
	for_each_in_set(t->pmu, counter, counters) {
		bool exact = counter->setting.event.exact;
		/* A host may hide the pause from the guest's clock, and not from its cycles. */
		s64 allowed = exact ? most : MAX(most, in_a_second);

		trial_case(t, .counter = counter);
		if (exact || (u64)allowed < BIT(counter->width - 1))
			check_between(t, "values",
				      counter_gain(before[counter->index], after[counter->index], counter->width), 0,
				      allowed);
		else
			trial_fact(t, counter->name, "its value is not tested: its cycles may wrap it in the pause");
		for (unsigned user = 0; user < 2; user++)
			check_work(t, counter, user, unmoved[user][counter->index], moved[user][counter->index]);
	}
	check_controls(t, controls);
}

EXPERIMENT("migrate.running", running, "Running counters keep their counts through a migration, and count on",
	   .once = true, .needs = PMU_WRITABLE | PMU_FREEZABLE, .bears = BEARS_COUNTING | BEARS_REPLAY,
	   .meaning = SURVIVES "sees its counters jump, or stand still.");

struct outcome {
	bool flagged, count_kept, enabled, interrupted, next_interrupted;
};

/* Holds back an overflow's interrupt, perhaps across a migration, and then provokes the next overflow. */
static struct outcome hold_overflow(struct trial *t, struct pmu_counter *counter, bool migrating)
{
	static struct sampler sampler;
	struct outcome outcome = {0};
	u32 enable = t->pmu->interrupt_enable;

	/* An NMI cannot be held back, so we ask for a vector where there is one. */
	sampler = (struct sampler){.delivery = pmi_obstacle(PMI_VECTOR) ? PMI_USUAL : PMI_VECTOR, .limit = 2};
	interrupts_enable(false);
	sampler_begin(&sampler, counter, EVENT_INSTRUCTIONS, WORK);
	pmu_run(counter_bit(counter));
	workload_run(&workload_loop, passes_for(EVENT_INSTRUCTIONS, WORK + 2 * SKID_ALLOWANCE));
	pmu_run(0);
	/* With no status register, a counter that was reset to 0 looks overflowed, so we compare its count too. */
	u64 count = pmu_read(counter);

	if (!migrating || migrate(t)) {
		outcome.flagged = pmu_overflowed(counter_bit(counter));
		outcome.count_kept = pmu_read(counter) == count;
	}
	/* KVM may restore the interrupt's line without its enable, and then only the enable can lower it again. */
	outcome.enabled = !enable || (register_read(enable) & counter->status_bit);
	if (!outcome.enabled)
		register_write(enable, counter->status_bit);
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
	if (t->pmu->interrupt_enable)
		check_kept(t, "interrupt-enable", unmoved.enabled, moved.enabled);
	check_kept(t, "pending-interrupt", unmoved.interrupted, moved.interrupted);
	check_kept(t, "next-interrupt", unmoved.next_interrupted, moved.next_interrupted);
}

EXPERIMENT("migrate.overflow", overflow, "An overflow that is not yet served survives a migration", .once = true,
	   .needs = PMU_SAMPLES, .bears = BEARS_SAMPLING | BEARS_REPLAY,
	   .meaning = SURVIVES "loses an overflow, and its sampling may stop for good.");
