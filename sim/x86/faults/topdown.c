/* Faults of the counters of slots, and of PERF_METRICS. */
#include "sim/x86/families/intel.h"
#include "sim/x86/faults/fault.h"

#define TOPDOWN_FAULT(name, experiment, verdict, summary, ...)                                                         \
	FAULT(name, ON_INTEL, experiment, verdict, summary, .min_version = 5, __VA_ARGS__)

TOPDOWN_FAULT("slots-stand-still", "topdown.slots", "fail", "fixed counter 3 counts nothing",
	      SWAPS(FIXED(3), EVENT_SLOTS, EVENT_NONE));
TOPDOWN_FAULT("slots-are-cycles", "topdown.slots", "warn", "fixed counter 3 counts one slot in a cycle",
	      SWAPS(FIXED(3), EVENT_SLOTS, EVENT_CYCLES));

static bool reads_metrics(const struct access *access)
{
	return reads(access, IA32_PERF_METRICS) || (access->kind == ACCESS_RDPMC && access->address == RDPMC_METRICS);
}

static void drop_back_end(struct sim_cpu *cpu, struct access *access)
{
	(void)cpu;
	if (reads_metrics(access))
		access->value &= low_bits(24);
}

TOPDOWN_FAULT("metrics-lack-back-end", "topdown.metrics", "fail", "the back end's share reads 0",
	      .layer.after = drop_back_end);

static void swap_shares(struct sim_cpu *cpu, struct access *access)
{
	u64 differing = (access->value ^ access->value >> 8) & 0xff;

	(void)cpu;
	if (reads_metrics(access))
		access->value ^= differing << 8 | differing;
}

TOPDOWN_FAULT("metrics-swapped", "topdown.metrics", "warn", "retiring and bad speculation have each other's byte",
	      .layer.after = swap_shares);

static void zero_by_rdpmc(struct sim_cpu *cpu, struct access *access)
{
	(void)cpu;
	if (reads_metrics(access) && access->kind == ACCESS_RDPMC)
		access->value = 0;
}

TOPDOWN_FAULT("metrics-rdpmc-zero", "topdown.metrics", "fail", "RDPMC reads the metrics as 0",
	      .layer.after = zero_by_rdpmc);

static void clear_on_write(struct sim_cpu *cpu, struct access *access)
{
	(void)cpu;
	if (writes(access, IA32_PERF_METRICS))
		access->value = 0;
}

TOPDOWN_FAULT("metrics-not-restored", "topdown.metrics", "warn", "any write clears the metrics",
	      .layer.before = clear_on_write);

static void refuse_metrics(struct sim_cpu *cpu, struct access *access)
{
	(void)cpu;
	if (access->msr && access->address == IA32_PERF_METRICS)
		settle(access, SIM_GENERAL_PROTECTION);
}

TOPDOWN_FAULT("metrics-advertised-absent", "topdown.metrics", "fail",
	      "the metrics are advertised, but their register faults", .layer.before = refuse_metrics);

static void swap_counters(struct sim_cpu *cpu)
{
	cpu->counters[FIRST_FIXED + 4].config.event = SLOTS_RETIRING;
	cpu->counters[FIRST_FIXED + 6].config.event = SLOTS_OF_BAD_SPECULATION;
}

FAULT("top-down-counters-swapped", "sim:hybrid", "topdown.slots", "warn",
      "a small core's fixed counters 4 and 6 count each other's event", .min_cpus = 2, .layer.program = swap_counters);
