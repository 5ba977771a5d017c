#include "harness/setup.h"

#include "harness/listener.h"
#include "harness/workload.h"

counter_set counters_able(const struct pmu *pmu, enum event_id event, unsigned features)
{
	return pmu->events[event].counters & pmu_counters_with(pmu, features);
}

struct pmu_counter *first_able(struct pmu *pmu, enum event_id event, unsigned features)
{
	return pmu_first(pmu, counters_able(pmu, event, features));
}

void configure_event(struct pmu_counter *counter, enum event_id event, unsigned rings)
{
	pmu_configure(counter, (struct pmu_setting){.event = pmu_here()->events[event], .rings = rings});
}

void configure_raw(struct pmu_counter *counter, u64 code)
{
	pmu_configure(counter, (struct pmu_setting){.event = pmu_raw_event(code, 0), .rings = RING_ALL});
}

void cycle_gates(const struct pmu_counter *counter)
{
	for (const struct pmu_gate *gate = counter->gates; gate->name; gate++)
		register_write(gate->number, gate_shut(gate));
}

void sampler_begin(struct sampler *sampler, struct pmu_counter *counter, enum event_id event, u64 period)
{
	sampler_attach(sampler);
	sampler_add(sampler, counter, pmu_setting_for(event), period);
}

void attach_minimal(const struct pmu_counter *counter, u64 period)
{
	struct register_list rearm = {0};

	pmu_list_write(counter, pmu_load_value(counter, period), &rearm);
	pmu_list_acknowledge(counter_bit(counter), &rearm);
	pmi_attach_minimal(&rearm, pmu_here()->features & PMU_MASKS_ON_PMI);
}

/* An emulator pays for each branch, so only the events for branches get the tight loop. */
const struct workload *workload_for(enum event_id event, u64 events, unsigned long *passes)
{
	*passes = passes_for(event, events);
	if (event == EVENT_INSTRUCTIONS)
		*passes = (unsigned long)(events / workload_straight.instructions + 1);
	else if (!event_counts_retired(event))
		*passes = *passes / LOOP_PASSES_IN_A_STRAIGHT_ONE + 1;
	else
		return &workload_loop;
	return &workload_straight;
}

void run_events(enum event_id event, u64 events, counter_set counters, bool user)
{
	unsigned long passes;
	const struct workload *workload = workload_for(event, events, &passes);

	workload_run_counted(workload, passes, counters, user);
}
