/*
 * The driver of Zhaoxin's ZX-C, KX-5000 and KX-6000. They have the registers of Intel's version 2, with events of their
 * own. The Nano before them and the parts after them fill in leaf 0xA too, but no source gives their events.
 *
 * Source: Linux 6.12, arch/x86/events/zhaoxin/core.c.
 */
#include "kernel/machine.h"
#include "lib/memory.h"
#include "lib/vendors.h"
#include "pmu/x86/intel.h"
#include "pmu/x86/intel_registers.h"
#include "pmu/x86/selector.h"

enum generation {
	ZX_C,
	KX_5000, /* Linux's ZXD */
	KX_6000, /* Linux's ZXE */
	UNKNOWN,
};

/* Each event has a code for each generation, or 0 if the general counters are not known to count it. */
static const struct {
	enum event_id id;
	u16 codes[UNKNOWN];
	unsigned cpuid_bit;
	int fixed_slot;
} events[] = {
	{EVENT_CYCLES, {0x0082, 0x0082, 0x0082}, 0, 1},	     {EVENT_INSTRUCTIONS, {0, 0x00c0, 0x00c0}, 1, 0},
	{EVENT_REFERENCE_CYCLES, {0, 0x0083, 0x0083}, 2, 2}, {EVENT_CACHE_REFERENCES, {0, 0x0515, 0x0515}, 3, -1},
	{EVENT_CACHE_MISSES, {0, 0x051a, 0x051a}, 4, -1},    {EVENT_BRANCHES, {0, 0x0700, 0x0028}, 5, -1},
	{EVENT_BRANCH_MISSES, {0, 0x0709, 0x0029}, 6, -1},
};

static enum generation this_generation(void)
{
	if (!vendor_is_zhaoxin(machine.vendor) || bit_field(cpuid(0xa, 0).eax, 7, 0) != 2)
		return UNKNOWN;
	/* The earlier steppings of model 0xf are the Nano's. */
	if (machine.family == 6 && ((machine.model == 0xf && machine.stepping >= 0xe) || machine.model == 0x19))
		return ZX_C;
	if (machine.family == 7 && (machine.model == 0x1b || machine.model == 0x3b))
		return machine.model == 0x1b ? KX_5000 : KX_6000;
	return UNKNOWN;
}

static void add_events(struct pmu *pmu, enum generation generation)
{
	u32 lacking = cpuid(0xa, 0).ebx;

	memset(pmu->events, 0, sizeof(pmu->events));
	for (unsigned i = 0; i < ARRAY_SIZE(events); i++) {
		struct pmu_event *event = &pmu->events[events[i].id];

		event->code = events[i].codes[generation];
		event->exact = event_counts_retired(events[i].id);
		event->counters = intel_counters_for(pmu, event->code && !(lacking & BIT(events[i].cpuid_bit)),
						     events[i].fixed_slot);
		if (!event->code)
			event->doubt = "Linux does not use this fixed counter on a ZX-C, so we assume that it counts "
				       "what Intel's does. The PMU may be sound.";
	}
}

static bool describe(struct pmu *pmu, enum generation generation)
{
	if (!intel_describe(pmu))
		return false;
	pmu->name = "zhaoxin";
	/* A write to a general counter sets all its bits, where Intel's extends the sign of bit 31. */
	for_each_in_set(pmu, counter, ALL_COUNTERS)
		for (struct pmu_route *route = counter->writes; route->name; route++)
			route->bits = (u8)counter->width;
	/* Only Intel promises which accesses fault, and what a reset leaves. */
	pmu->starts_clear = false;
	for_each_register(pmu, reg) {
		reg->unconfirmed = true;
		reg->doubtful |= reg->reserved | reg->tolerated;
		reg->power_on_mask = 0;
	}
	add_events(pmu, generation);
	return true;
}

static bool probe(struct pmu *pmu)
{
	enum generation generation = this_generation();

	return (generation == KX_5000 || generation == KX_6000) && describe(pmu, generation);
}

PMU_DRIVER(.probe = probe, .find_held = intel_find_held, .constrain = intel_match_known_event,
	   .configure = intel_configure, .transition = selector_transition, .acknowledge = global_acknowledge);

/*
 * The ZX-C clears a status bit only while the global control is on (Linux, zxc_pmu_ack_status). So that stays on from
 * the first counter's setting until the next reset, and each counter starts and stops by its own control.
 */
static bool probe_zx_c(struct pmu *pmu)
{
	if (this_generation() != ZX_C || !describe(pmu, ZX_C))
		return false;
	for_each_in_set(pmu, counter, ALL_COUNTERS) {
		struct pmu_gate *kept = counter->gates;

		for (const struct pmu_gate *gate = counter->gates; gate->name; gate++)
			if (gate->number != IA32_PERF_GLOBAL_CTRL)
				*kept++ = *gate;
		kept->name = NULL;
	}
	pmu_add_untested(pmu, true, "stopping by the global control");
	return true;
}

static void find_held_zx_c(struct pmu *pmu)
{
	intel_find_held(pmu);
	pmu->global_control = 0;
}

static u64 all_on(const struct pmu *pmu)
{
	return global_bits(pmu, pmu_counters_with(pmu, 0)) | held_bits(pmu, IA32_PERF_GLOBAL_CTRL);
}

static void prepare_zx_c(struct pmu *pmu)
{
	for_each_in_set(pmu, counter, pmu_counters_with(pmu, PMU_GENERAL))
		register_try_write(counter->selector, 0);
	register_try_write(IA32_FIXED_CTR_CTRL, intel_fixed_control(pmu, 0));
	register_try_write(IA32_PERF_GLOBAL_CTRL, all_on(pmu));
	register_try_write(pmu->global_status_clear, global_bits(pmu, pmu_counters_with(pmu, 0)));
}

static void configure_zx_c(const struct pmu *pmu, const struct pmu_counter *counter, struct register_list *out)
{
	if (counter->features & PMU_GENERAL)
		selector_configure(pmu, counter, out);
	else
		register_list_add(out, IA32_FIXED_CTR_CTRL, intel_fixed_control(pmu, pmu->running));
	register_list_add(out, IA32_PERF_GLOBAL_CTRL, all_on(pmu));
}

static void transition_zx_c(const struct pmu *pmu, counter_set from, counter_set to, struct register_list *out)
{
	counter_set general = pmu_counters_with(pmu, PMU_GENERAL);

	selector_transition(pmu, from & general, to & general, out);
	if ((from ^ to) & ~general)
		register_list_add(out, IA32_FIXED_CTR_CTRL, intel_fixed_control(pmu, to));
}

PMU_DRIVER(.probe = probe_zx_c, .find_held = find_held_zx_c, .prepare = prepare_zx_c,
	   .constrain = intel_match_known_event, .configure = configure_zx_c, .transition = transition_zx_c,
	   .acknowledge = global_acknowledge);
