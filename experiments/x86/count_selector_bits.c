/*
 * count.selector-bits: the fields of IA32_PERFEVTSELx, or of AMD's PERF_CTL, have their effects. On each counter,
 * starting from the event for branches:
 *
 * 1. Flip each bit of the event select, and expect a count other than that of branches.
 * 2. On Intel from version 2, expect some bit of UMASK to change the count.
 * 3. Set AnyThread, and on counter 2 IN_TXCP, and expect the counter still to count.
 * 4. Set IN_TX, and expect 0 outside a transaction.
 * 5. Warn if microcode may use counter 3, since TSX_FORCE_ABORT exists and is clear.
 *
 * count.gates, count.rings, count.qualifiers and overflow.delivery test the other bits.
 *
 * Sources: Intel SDM vol. 3 (2016), 18.2.1.1 and 18.11.5; check_for_kvm_in_txcp_bug() in rr's src/PerfCounters_x86.h;
 * Linux's hsw_hw_config() and intel_tfa_commit_scheduling().
 */
#include "harness/bounds.h"
#include "harness/experiment.h"
#include "harness/setup.h"
#include "kernel/x86/cpu.h"
#include "pmu/x86/intel.h"
#include "pmu/x86/selector.h"

#define PASSES 101
/* AMD has EventSelect[11:8] in bits 35:32. Only the lowest tells events apart on every part that has them. */
#define PERF_CTL_EVENT_SELECT_8 BIT(32)
#define PERF_CTL_EVENT_SELECT_9 BIT(33)
#define MSR_TSX_FORCE_ABORT 0x10f
#define RTM_FORCE_ABORT BIT(0)
#define CPUID_7_EDX_TSX_FORCE_ABORT BIT(13)

/* The workload has near branches of every kind, so no other event comes to the same number. */
static bool counts_all_branches(struct trial *t, struct pmu_counter *counter, u64 flipped)
{
	const struct job job = {.workload = &workload_branchy, .passes = PASSES, .counters = counter_bit(counter)};
	struct pmu_setting setting = pmu_setting_for(EVENT_BRANCHES);

	setting.event.code ^= flipped;
	pmu_configure(counter, setting);
	return measure_single(t, &job, 2) == workload_events(job.workload, EVENT_BRANCHES, PASSES);
}

static void flip_event_bits(struct trial *t, struct pmu_counter *counter, u64 writable)
{
	u64 bits = PERFEVTSEL_EVENT | (cpu_vendor_is("GenuineIntel") ? 0 : writable & PERF_CTL_EVENT_SELECT_8),
	    ignored = 0;

	/* AMD's events from 0xE0 up may be the northbridge's, which other cores share, so we leave bit 5 alone. */
	if (!cpu_vendor_is("GenuineIntel"))
		bits &= ~0x20ULL;
	for (unsigned bit = 0; bit < 64; bit++)
		if ((bits & BIT(bit)) && counts_all_branches(t, counter, BIT(bit)))
			ignored |= BIT(bit);
	/* An emulator that forgets to shift the high bits adds them to the low ones, and so takes 0x2C0 for 0xC2. */
	if ((bits & PERF_CTL_EVENT_SELECT_8) && counts_all_branches(t, counter, PERF_CTL_EVENT_SELECT_9 | BIT(1)))
		ignored |= PERF_CTL_EVENT_SELECT_9;
	check_bits(t, "ignored-event-bits", ignored, 0);
}

/* Since the Core 2, the unit mask picks kinds of branch. Which bit picks which depends on the model. */
static void flip_unit_mask(struct trial *t, struct pmu_counter *counter)
{
	unsigned effective = 0;

	for (unsigned bit = 8; bit < 16 && !effective; bit++)
		effective += !counts_all_branches(t, counter, BIT(bit));
	check_at_least(t, "unit-mask-bits-with-effect", effective, 1);
}

/* Linux refuses IN_TXCP with a short period, which has left KVM's guests with a dead counter. So we load a period. */
static void count_with(struct trial *t, struct pmu_counter *counter, const char *name, u64 bit, bool interrupt)
{
	struct pmu_setting setting = pmu_setting_for(EVENT_BRANCHES);
	/* AnyThread adds the sibling's branches, which may vary between the runs that are subtracted. */
	const struct job job = {&workload_loop, bit == PERFEVTSEL_ANY_THREAD ? 100000 : 2000,
				.counters = counter_bit(counter)};

	setting.event.code |= bit;
	setting.interrupt = interrupt;
	pmu_load(counter, 0x7fffffff);
	pmu_configure(counter, setting);
	check_within(t, name, &job, (s64)job.passes / 2, INT64_MAX);
}

static void count_any_thread(struct trial *t, struct pmu_counter *counter, const struct pmu_register *selector)
{
	t->doubt = selector->doubtful & PERFEVTSEL_ANY_THREAD ? UNCONFIRMED : NULL;
	/* A refused write is for register.read-back to report. */
	if (register_try_write(selector->number, PERFEVTSEL_ANY_THREAD) == NO_FAULT)
		count_with(t, counter, "any-thread", PERFEVTSEL_ANY_THREAD, false);
	t->doubt = NULL;
}

static void check_transactions(struct trial *t, struct pmu_counter *counter)
{
	u64 force_abort = 0;

	if (counter->slot == 2) {
		count_with(t, counter, "checkpointed", PERFEVTSEL_IN_TXCP, false);
		count_with(t, counter, "checkpointed", PERFEVTSEL_IN_TXCP, true);
	}
	struct pmu_setting setting = pmu_setting_for(EVENT_BRANCHES);

	setting.event.code |= PERFEVTSEL_IN_TX;
	pmu_configure(counter, setting);
	check_equal(t, "in-transaction-only", measure_one(t, counter, &workload_loop, PASSES, false), 0);
	if (counter->slot != 3 || !(cpuid(7, 0).edx & CPUID_7_EDX_TSX_FORCE_ABORT) ||
	    register_try_read(MSR_TSX_FORCE_ABORT, &force_abort))
		return;
	check_advise(t, "safe-from-transactions",
		     "Microcode uses this counter during transactions unless they are forced to abort. Linux avoids "
		     "it, or forces them to.");
	check_bits(t, "safe-from-transactions", force_abort & RTM_FORCE_ABORT, RTM_FORCE_ABORT);
}

static void selector_bits(struct trial *t)
{
	if (!counters_able(t->pmu, EVENT_BRANCHES, PMU_QUALIFIERS)) {
		trial_skip(t, "no counter with such a selector can count branches");
		return;
	}
	for_each_counter(t, counter, PMU_QUALIFIERS) {
		const struct pmu_register *selector = pmu_register_at(t->pmu, counter->selector);

		if (!selector || !pmu_can_count(counter, EVENT_BRANCHES))
			continue;
		count_with(t, counter, "counts", 0, false);
		flip_event_bits(t, counter, selector->writable);
		if (pmu_is_intel(t->pmu) && t->pmu->version >= 2)
			flip_unit_mask(t, counter);
		if (selector->writable & PERFEVTSEL_ANY_THREAD)
			count_any_thread(t, counter, selector);
		if (pmu_is_intel(t->pmu) && intel_has_transactions())
			check_transactions(t, counter);
		pmu_release(counter);
	}
}

EXPERIMENT("count.selector-bits", selector_bits,
	   "The event number, unit mask, AnyThread and transaction bits have their effects", .needs = PMU_QUALIFIERS,
	   .bears = BEARS_COUNTING,
	   .meaning = "A selector bit is ignored, or stops the counter. perf counts another event than the one asked "
		      "for, or nothing, and says nothing of it.");
