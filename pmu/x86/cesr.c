#include "pmu/x86/cesr.h"

#include "pmu/x86/selector.h"

#define CTR0 0x12
#define SLOTS 2

static u64 in_half(u32 bits, unsigned slot)
{
	return (u64)bits << 16 * slot;
}

static void add_counter(struct pmu *pmu, const struct cesr_layout *layout, unsigned slot)
{
	unsigned features = PMU_GENERAL | PMU_WRITABLE | (layout->has_rings ? PMU_FREEZABLE | PMU_FILTERS : 0);
	struct pmu_counter *counter = pmu_add_counter(pmu, "ctr", slot, layout->width, features);
	u8 bits = (u8)layout->width;

	counter->selector = CESR;
	if (layout->has_rdpmc)
		pmu_add_route(counter->reads, (struct pmu_route){"rdpmc", slot, true, bits, false});
	pmu_add_route(counter->reads, (struct pmu_route){"rdmsr", CTR0 + slot, false, bits, false});
	pmu_add_route(counter->writes, (struct pmu_route){"wrmsr", CTR0 + slot, false, bits, false});
	if (layout->has_rings)
		pmu_add_gate(counter, (struct pmu_gate){"rings", CESR, in_half(CESR_CC_CPL012 | CESR_CC_CPL3, slot),
							false, false});
}

void cesr_describe(struct pmu *pmu, const char *name, const struct cesr_layout *layout)
{
	u32 inert = layout->has_rings ? layout->writable & ~(CESR_CC_CPL012 | CESR_CC_CPL3) : 0;

	pmu_add_untested(pmu, layout->writable & CESR_PC, "the counters' pins");
	pmu->name = name;
	pmu->model = layout;
	pmu->features = PMU_UNADVERTISED;
	for (unsigned slot = 0; slot < SLOTS; slot++)
		add_counter(pmu, layout, slot);
	pmu_add_register(pmu,
			 (struct pmu_register){.kind = "selector",
					       .number = CESR,
					       .writable = in_half(layout->writable, 0) | in_half(layout->writable, 1),
					       .inert = in_half(inert, 0) | in_half(inert, 1),
					       .reserved = in_half(layout->reserved, 0) | in_half(layout->reserved, 1),
					       .unconfirmed = true,
					       .power_on_mask = layout->resets_to_0 ? 0xffffffff : 0},
			 "CESR");
}

void cesr_add_events(struct pmu *pmu, const struct cesr_event *events, unsigned count)
{
	for (const struct cesr_event *event = events; event < events + count; event++)
		pmu->events[event->id] = (struct pmu_event){
			.code = event->code,
			.counters = event->counters,
			.exact = event_counts_retired(event->id),
		};
}

void cesr_add_pentium_events(struct pmu *pmu)
{
	static const struct cesr_event events[] = {
		{EVENT_INSTRUCTIONS, 0x16, CESR_BOTH_COUNTERS},
		{EVENT_BRANCHES, 0x12, CESR_BOTH_COUNTERS},
		{EVENT_CACHE_REFERENCES, 0x28, CESR_BOTH_COUNTERS},
		{EVENT_CACHE_MISSES, 0x29, CESR_BOTH_COUNTERS},
	};

	cesr_add_events(pmu, events, ARRAY_SIZE(events));
}

void cesr_find_held(struct pmu *pmu)
{
	for_each_in_set(pmu, counter, ALL_COUNTERS)
		if (pmu_register_at(pmu, CESR)->boot_value & in_half(CESR_CC_CPL012 | CESR_CC_CPL3, counter->slot))
			pmu_hold(pmu, counter, CESR, in_half(0xffff, counter->slot));
}

/* One write of the CESR programs both counters, so we rebuild it from both settings each time. */
void cesr_transition(const struct pmu *pmu, counter_set from, counter_set to, struct register_list *out)
{
	const struct cesr_layout *layout = pmu->model;
	u64 value = held_bits(pmu, CESR);

	(void)from;
	for_each_in_set(pmu, counter, pmu_counters_with(pmu, 0)) {
		unsigned rings = layout->has_rings && (to & counter_bit(counter)) ? counter->setting.rings : 0;
		u64 code = counter->setting.event.code;

		value |= in_half((layout->encode ? layout->encode(code) : (u16)code) |
					 (rings & RING_KERNEL ? CESR_CC_CPL012 : 0) |
					 (rings & RING_USER ? CESR_CC_CPL3 : 0),
				 counter->slot);
	}
	register_list_add(out, CESR, value);
}

void cesr_configure(const struct pmu *pmu, const struct pmu_counter *counter, struct register_list *out)
{
	(void)counter;
	cesr_transition(pmu, pmu->running, pmu->running, out);
}
