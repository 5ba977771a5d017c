/*
 * Top-down analysis divides the pipeline's slots among four causes. None of these counts is exact, so only a counter
 * that stands still and a wrong sum fail. All count user code alone, which leaves out interrupts and SMIs.
 *
 * topdown.slots counts straight and unpredictable code beside its cycles:
 * 1. On fixed counter 3, expect a core's width of slots in each cycle.
 * 2. On a small core's fixed counters 4 to 6, expect about a retiring slot for each instruction, more bad speculation
 *    in the unpredictable code, and no more slots in all than the cycles have.
 *
 * topdown.metrics reads PERF_METRICS after the same two workloads:
 * 1. Expect the four shares to sum to the whole, RDPMC and RDMSR to agree, and no part to exceed its share.
 * 2. Expect the shares to follow the workload as in step 2 above.
 * 3. Expect a restored pair to go on from where it was, and no shares without bit 48 of the global control.
 * 4. Time a read of the slots and the metrics.
 *
 * Source: Linux's icl_set_topdown_event_period(), icl_get_metrics_event_value() and intel_skt_event_constraints.
 */
#include "experiments/x86/facility.h"
#include "harness/measure.h"
#include "harness/setup.h"
#include "pmu/x86/intel.h"
#include "pmu/x86/intel_registers.h"
#include "pmu/x86/metrics.h"
#include "pmu/x86/selector.h"

#define PASSES 4000
#define COPIES 4
/* These sum to the whole, and are unlike those of either workload. */
#define RESTORED_SHARES 0x0a1923b9

/* Slots by their cause, for each of the two workloads. */
struct spent {
	s64 of[2][METRIC_BYTES];
};

static const struct workload *const workloads[] = {&workload_straight, &workload_unpredictable};
static struct pmu_counter *slots;

static void advise(struct trial *t)
{
	check_advise(t, "follows",
		     "The slots are not spent as this code must spend them, so perf's top-down breakdown misleads.");
}

/* A core may fuse two instructions into one slot, or split one. A sibling thread cannot change the retiring slots. */
static void expect_follows(const struct spent *spent)
{
	s64 instructions = workload_events(workloads[0], EVENT_INSTRUCTIONS, PASSES);

	expect_between("follows", spent->of[0][METRIC_RETIRING], instructions * 2 / 3, instructions * 3 / 2);
	expect_between("follows", spent->of[1][METRIC_BAD_SPECULATION] - spent->of[0][METRIC_BAD_SPECULATION],
		       PASSES / 40, INT64_MAX);
	expect_between("follows", spent->of[1][METRIC_FRONT_END], PASSES / 40, INT64_MAX);
}

static void count_slots(const void *unused)
{
	enum {
		SLOTS = METRIC_BACK_END,
		CYCLES
	};
	static const u8 events[] = {EVENT_RETIRING, EVENT_BAD_SPECULATION, EVENT_FRONT_END_BOUND, EVENT_SLOTS,
				    EVENT_CYCLES};
	struct pmu_counter *counters[ARRAY_SIZE(events)];
	struct spent spent;
	counter_set set = 0;

	(void)unused;
	for (unsigned i = 0; i < ARRAY_SIZE(events); i++) {
		counters[i] = first_able(pmu_here(), events[i], PMU_FIXED);
		if (counters[i]) {
			configure_event(counters[i], events[i], RING_USER);
			set |= counter_bit(counters[i]);
		}
	}
	for (unsigned work = 0; work < ARRAY_SIZE(workloads); work++) {
		s64 counts[ARRAY_SIZE(events)], sum = 0;

		for_each_in_set(pmu_here(), counter, set)
			pmu_write(counter, 0);
		workload_run_counted(workloads[work], PASSES, set, true);
		for (unsigned i = 0; i < ARRAY_SIZE(events); i++) {
			counts[i] = counters[i] ? (s64)pmu_read(counters[i]) : 0;
			if (counters[i] && work && i != CYCLES)
				expect_between("advances", counts[i], 1, INT64_MAX);
			if (i < SLOTS)
				sum += spent.of[work][i] = counts[i];
		}
		if (counters[CYCLES] && counters[SLOTS])
			expect_between("width", counts[SLOTS], SLOTS_IN_A_CYCLE_LEAST * counts[CYCLES],
				       SLOTS_IN_A_CYCLE_MOST * counts[CYCLES]);
		if (counters[CYCLES] && sum)
			expect_between("width", sum, 0, SLOTS_IN_A_CYCLE_MOST * counts[CYCLES]);
	}
	if (counters[METRIC_RETIRING] && counters[METRIC_BAD_SPECULATION] && counters[METRIC_FRONT_END])
		expect_follows(&spent);
}

static void fixed_slots(struct trial *t)
{
	advise(t);
	check_advise(t, "width", "The slots are out of proportion to the cycles, so perf's top-down shares are wrong.");
	if (pmu_is_intel(t->pmu) &&
	    (counters_able(t->pmu, EVENT_SLOTS, PMU_FIXED) || counters_able(t->pmu, EVENT_BAD_SPECULATION, PMU_FIXED)))
		attempt(t, count_slots, NULL);
	else
		trial_skip(t, "no free fixed counter counts slots");
}

/* Software writes the counter first. */
static u64 run_from(u64 count, u64 metrics, const struct workload *workload, unsigned long passes, u64 enable)
{
	u64 held = held_bits(pmu_here(), IA32_PERF_GLOBAL_CTRL);

	pmu_write(slots, count);
	register_write(PERF_METRICS, metrics);
	workload_run_gated(workload, passes,
			   (struct register_write){IA32_PERF_GLOBAL_CTRL, held | slots->status_bit | enable},
			   (struct register_write){IA32_PERF_GLOBAL_CTRL, held}, true);
	return register_read(PERF_METRICS);
}

static s64 share(u64 metrics, unsigned byte)
{
	return (u8)(metrics >> 8 * byte);
}

static void expect_whole(u64 metrics)
{
	s64 sum = 0;

	for (unsigned byte = 0; byte < METRIC_BYTES; byte++)
		sum += share(metrics, byte);
	expect_between("sum", sum, METRICS_WHOLE - METRICS_ROUNDING, METRICS_WHOLE + METRICS_ROUNDING);
}

static void read_metrics(const void *unused)
{
	struct spent spent;
	u64 count = 0;

	(void)unused;
	for (unsigned work = 0; work < ARRAY_SIZE(workloads); work++) {
		u64 metrics = run_from(0, 0, workloads[work], PASSES, GLOBAL_CTRL_EN_PERF_METRICS);

		count = pmu_read(slots);
		for (unsigned byte = 0; byte < METRIC_BYTES; byte++) {
			spent.of[work][byte] = share(metrics, byte) * (s64)count / METRICS_WHOLE;
			expect_between("follows", share(metrics, METRIC_BYTES + byte), 0,
				       share(metrics, byte) + METRICS_ROUNDING);
		}
		expect_whole(metrics);
		expect_bits("routes", direct_read(RDPMC_METRICS), metrics);
	}
	expect_follows(&spent);

	/* So short a run hardly changes the shares. */
	u64 restored = run_from(16 * count, RESTORED_SHARES, workloads[0], 1, GLOBAL_CTRL_EN_PERF_METRICS);

	for (unsigned byte = 0; byte < METRIC_BYTES; byte++)
		expect_between("control", share(restored, byte) - share(RESTORED_SHARES, byte), -METRICS_ROUNDING,
			       METRICS_ROUNDING);
	/* A wide core may have no share for the back end in either workload. If the restore took, this has one. */
	if (share(restored, METRIC_RETIRING) + METRICS_ROUNDING >= share(RESTORED_SHARES, METRIC_RETIRING))
		expect_whole(restored);
	expect_bits("control", run_from(0, 0, workloads[0], PASSES, 0), 0);
}

static void metrics(struct trial *t)
{
	if (!trial_open(t, &metrics_facility))
		return;
	slots = metrics_slots_counter(t->pmu);
	advise(t);
	check_advise(t, "control",
		     "The metrics do not stop, or do not go on from a restored value, so perf's shares jump when tasks "
		     "switch.");
	configure_event(slots, EVENT_SLOTS, RING_USER);
	attempt(t, read_metrics, NULL);
	time_reads(t, "metrics-read", (const u32[]){slots->reads[0].number, RDPMC_METRICS}, 2, true, COPIES);
}

EXPERIMENT("topdown.slots", fixed_slots, "The fixed counters of slots agree with the cycles and with the code",
	   .needs = PMU_COUNTS, .bears = BEARS_COUNTING,
	   .meaning = "A counter of slots stands still, so perf stat's top-down breakdown is wrong.");
EXPERIMENT("topdown.metrics", metrics, "The top-down metrics sum to the whole, and what it costs to read them",
	   .needs = PMU_COUNTS, .bears = BEARS_COUNTING, .meaning = "perf stat's top-down breakdown is wrong.");
