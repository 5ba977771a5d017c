/*
 * The model of PERF_METRICS: each of its low four bytes is a share of fixed counter 3's slots, out of 255. The upper
 * four stay 0, as on Ice Lake.
 *
 * Source: Linux 6.12, icl_set_topdown_event_period() and icl_get_metrics_event_value() in arch/x86/events/intel/core.c.
 */
#include "sim/x86/dump.h"
#include "sim/x86/families/intel.h"

#define WHOLE 255
#define SLOTS_COUNTER (FIRST_FIXED + 3)

/* The fourth share, the back end's, is whatever these leave. */
static const enum event parts[] = {SLOTS_RETIRING, SLOTS_OF_BAD_SPECULATION, SLOTS_OF_FRONT_END};

/* No hybrid part advertises the register, since its small cores lack it. KVM's guests have none. */
static void boot(struct sim_cpu *cpu)
{
	const struct sim_machine *machine = cpu->machine;

	if (!(cpu->present & BIT(SLOTS_COUNTER)) || !intel_has_capabilities(cpu))
		return;
	if (!machine->model->is_hybrid && !(machine->dump && dump_is_hybrid(machine->dump)))
		*find_msr(cpu, IA32_PERF_CAPABILITIES)->storage |= PERF_CAPABILITIES_METRICS;
	add_msr(cpu, IA32_PERF_METRICS, ROLE_FACILITY, WRITE_STRICT, &cpu->metrics.shares, ~0ULL);
	for (struct msr *msr = cpu->msrs; msr < cpu->msrs + cpu->msr_count; msr++)
		if (msr->role == ROLE_GLOBAL_CONTROL || msr->role == ROLE_STATUS_CLEAR || msr->role == ROLE_STATUS_SET)
			msr->writable |= GLOBAL_PERF_METRICS;
	add_switch(cpu, &cpu->global_control, GLOBAL_PERF_METRICS);
}

static void program(struct sim_cpu *cpu)
{
	if ((cpu->global_control & GLOBAL_PERF_METRICS) && cpu->counters[SLOTS_COUNTER].config.enabled)
		cpu->counter_needs |= SIM_NEED_MISPREDICTS;
}

/* Software restores the counter first, and the shares then apply to its value. */
static void restore(struct sim_cpu *cpu, struct access *access)
{
	if (!is_write(access, ROLE_FACILITY) || access->address != IA32_PERF_METRICS)
		return;
	for (unsigned i = 0; i < ARRAY_SIZE(parts); i++)
		cpu->metrics.slots[i] = cpu->counters[SLOTS_COUNTER].value * (u8)(access->value >> 8 * i) / WHOLE;
}

/* A lost slot takes no time here, so in a fast core the parts may exceed the counter. They are then scaled down. */
static void share_out(struct sim_cpu *cpu, const struct step *step)
{
	const struct counter *counter = &cpu->counters[SLOTS_COUNTER];
	struct metrics *metrics = &cpu->metrics;
	u64 all = 0, spent = 0, shown = 0, shares = 0;

	if (!(cpu->global_control & GLOBAL_PERF_METRICS) || !is_running(cpu, counter) ||
	    !(counter->config.rings & BIT(step->ring)) || !counter->value)
		return;
	for (unsigned i = 0; i < ARRAY_SIZE(parts); i++)
		all += metrics->slots[i] += step->events[parts[i]];
	for (unsigned i = 0; i < ARRAY_SIZE(parts); i++) {
		spent += metrics->slots[i];

		u64 share = spent * WHOLE / MAX(all, counter->value) - shown;

		shares |= share << 8 * i;
		shown += share;
	}
	metrics->shares = shares | (WHOLE - shown) << 24;
}

const struct layer metrics_layer = {.boot = boot, .after = restore, .program = program, .stepped = share_out};
