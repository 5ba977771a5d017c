/*
 * The driver of Intel's architectural PMU, versions 1 to 6.
 *
 * Sources: Intel SDM vol. 3 (325384-059US), 18.2, for versions 1 to 4. Linux 6.12, arch/x86/events/intel/core.c and
 * asm/perf_event.h, for versions 5 and 6 and for errata.
 */
#include "pmu/x86/intel.h"

#include "kernel/machine.h"
#include "lib/text.h"
#include "lib/vendors.h"
#include "pmu/x86/intel_cpuid.h"
#include "pmu/x86/intel_registers.h"
#include "pmu/x86/lbr.h"
#include "pmu/x86/metrics.h"
#include "pmu/x86/pebs.h"
#include "pmu/x86/selector.h"

#define FIXED_SLOTS_WITH_BOTH_ADDRESSES 4

/* The first seven are in SDM 18.2.1.2. The last three are Skymont's (Linux, intel_skt_event_constraints). */
static const struct {
	enum event_id id;
	u16 code;
	unsigned cpuid_bit;
	int fixed_slot;
} architectural_events[] = {
	{EVENT_CYCLES, 0x003c, 0, 1},		{EVENT_INSTRUCTIONS, 0x00c0, 1, 0},
	{EVENT_REFERENCE_CYCLES, 0x013c, 2, 2}, {EVENT_CACHE_REFERENCES, 0x4f2e, 3, -1},
	{EVENT_CACHE_MISSES, 0x412e, 4, -1},	{EVENT_BRANCHES, 0x00c4, 5, -1},
	{EVENT_BRANCH_MISSES, 0x00c5, 6, -1},	{EVENT_SLOTS, 0x01a4, 7, 3},
	{EVENT_BAD_SPECULATION, 0x0073, 9, 4},	{EVENT_FRONT_END_BOUND, 0x019c, 10, 5},
	{EVENT_RETIRING, 0x02c2, 11, 6},
};

bool pmu_is_intel(const struct pmu *pmu)
{
	return text_equal(pmu->name, "intel-arch");
}

static void add_global_gate(const struct pmu *pmu, struct pmu_counter *counter, unsigned bit)
{
	counter->status_bit = BIT(bit);
	if (pmu->global_control)
		pmu_add_gate(counter, (struct pmu_gate){"global", IA32_PERF_GLOBAL_CTRL, BIT(bit), false, false});
}

static void add_alias(struct pmu_counter *counter, u32 number, bool excess_faults)
{
	u8 width = (u8)counter->width;

	pmu_add_route(counter->reads, (struct pmu_route){"rdmsr-alias", number, false, width, false});
	pmu_add_route(counter->writes, (struct pmu_route){"wrmsr-alias", number, false, width, excess_faults});
}

static void add_general(struct pmu *pmu, const struct layout *layout, unsigned slot, bool full_writes)
{
	struct pmu_counter *counter = pmu_add_counter(pmu, "pmc", slot, layout->general_width, SELECTOR_FEATURES);
	u8 width = (u8)layout->general_width;
	bool old = pmu->version < 6 || slot < OLD_GENERAL_SLOTS;

	counter->selector = old ? IA32_PERFEVTSEL0 + slot : IA32_PMC_GPn_CFG_A(slot);
	pmu_add_route(counter->reads, (struct pmu_route){"rdpmc", slot, true, width, false});
	if (old)
		pmu_add_route(counter->reads, (struct pmu_route){"rdmsr", IA32_PMC0 + slot, false, width, false});
	/* IA32_A_PMCx takes the full width and no more. IA32_PMCx extends the sign of bit 31 (SDM 18.2.5). */
	if (old && full_writes) {
		pmu_add_route(counter->reads,
			      (struct pmu_route){"rdmsr-full", IA32_A_PMC0 + slot, false, width, false});
		pmu_add_route(counter->writes,
			      (struct pmu_route){"wrmsr-full", IA32_A_PMC0 + slot, false, width, true});
	}
	if (old)
		pmu_add_route(counter->writes, (struct pmu_route){"wrmsr", IA32_PMC0 + slot, false, 32, false});
	if (pmu->version >= 6)
		add_alias(counter, IA32_PMC_GPn_CTR(slot), true);
	add_global_gate(pmu, counter, slot);
	selector_add_gates(counter, true);
	counter->drops_excess = true;
	intel_add_selector(pmu, layout, counter);
}

static void add_fixed(struct pmu *pmu, const struct layout *layout, unsigned slot)
{
	struct pmu_counter *counter =
		pmu_add_counter(pmu, "fixed", slot, layout->fixed_width, PMU_FIXED | PMU_SAMPLES | PMU_FILTERS);
	u8 width = (u8)layout->fixed_width;

	pmu_add_route(counter->reads, (struct pmu_route){"rdpmc", RDPMC_FIXED + slot, true, width, false});
	if (pmu->version < 6 || slot < FIXED_SLOTS_WITH_BOTH_ADDRESSES) {
		pmu_add_route(counter->reads, (struct pmu_route){"rdmsr", IA32_FIXED_CTR0 + slot, false, width, false});
		pmu_add_route(counter->writes,
			      (struct pmu_route){"wrmsr", IA32_FIXED_CTR0 + slot, false, width, false});
	}
	if (pmu->version >= 6)
		add_alias(counter, IA32_PMC_FXn_CTR(slot), false);
	add_global_gate(pmu, counter, 32 + slot);
	pmu_add_gate(counter, (struct pmu_gate){"rings", IA32_FIXED_CTR_CTRL,
						FIXED_CTRL_FIELD(slot, FIXED_CTRL_OS | FIXED_CTRL_USR), false, false});
}

counter_set intel_counters_for(const struct pmu *pmu, bool general, int fixed_slot)
{
	counter_set counters = 0;

	for_each_in_set(pmu, counter, ALL_COUNTERS)
		if (counter->features & PMU_GENERAL ? general : (int)counter->slot == fixed_slot)
			counters |= counter_bit(counter);
	return counters;
}

static void add_events(struct pmu *pmu, const struct layout *layout)
{
	for (unsigned i = 0; i < ARRAY_SIZE(architectural_events); i++) {
		enum event_id id = architectural_events[i].id;
		struct pmu_event *event = &pmu->events[id];

		event->code = architectural_events[i].code;
		event->exact = event_counts_retired(id);
		event->counters = intel_counters_for(pmu, layout->events & BIT(architectural_events[i].cpuid_bit),
						     architectural_events[i].fixed_slot);
	}
}

/* This event's code depends on the model, and a hypervisor may report one model while it runs on another. */
static void add_conditional_branches(struct pmu *pmu, const struct layout *layout)
{
	enum intel_core core = intel_this_core();
	struct pmu_event *event = &pmu->events[EVENT_CONDITIONAL_BRANCHES];

	event->code = intel_conditional_branches(core);
	event->exact = true;
	if (event->code && !(event->code & ~(low_bits(16) | layout->more_selector_bits)))
		event->counters = pmu->events[EVENT_BRANCHES].counters;
	if (core == CORE_UNKNOWN || core == CORE_UNKNOWN_SMALL || machine.hypervisor[0])
		event->doubt = "Conditional branches are miscounted, so rr would diverge. Their code depends on the "
			       "model, which is new to barepmu or a hypervisor's choice: the PMU may be sound.";
}

bool intel_describe(struct pmu *pmu)
{
	struct cpuid leaf = cpuid(0xa, 0);

	pmu->version = (unsigned)bit_field(leaf.eax, 7, 0);
	if (!pmu->version)
		return false;
	struct layout layout = intel_read_layout(leaf, pmu->version);
	bool full_writes = intel_capabilities() & PERF_CAPABILITIES_FW_WRITE;

	if (!layout.general || layout.general_width < 32 || layout.general_width > 64)
		return false;
	pmu->name = "intel-arch";
	pmu->features = PMU_MASKS_ON_PMI;
	pmu->least_period = intel_least_period();
	/* Broadwell needs a period's low six bits clear (erratum BDM55; Linux's bdw_limit_period()). */
	pmu->period_step = intel_this_core() == CORE_BROADWELL ? 64 : 0;
	pmu->starts_clear = true;
	pmu->bad_index_bits = cpu_vendor_is(VENDOR_INTEL) ? RDPMC_BAD_BITS : 0;
	if (pmu->version >= 2)
		intel_add_global_control(pmu, &layout);
	for (unsigned slot = 0; slot < SLOTS_MAX; slot++)
		if (layout.general & BIT(slot))
			add_general(pmu, &layout, slot, full_writes);
	for (unsigned slot = 0; slot < SLOTS_MAX; slot++)
		if (layout.fixed & BIT(slot))
			add_fixed(pmu, &layout, slot);
	intel_add_other_registers(pmu, &layout);
	intel_add_untested(pmu, &layout);
	add_events(pmu, &layout);
	add_conditional_branches(pmu, &layout);
	intel_replace_flawed_events(pmu);
	return true;
}

static bool probe(struct pmu *pmu)
{
	return cpu_vendor_is("GenuineIntel") && !intel_is_core_duo() && intel_describe(pmu);
}

/* Firmware owns a counter that it left enabled (as in Linux, check_hw_exists). */
void intel_find_held(struct pmu *pmu)
{
	selector_find_held(pmu);
	for_each_in_set(pmu, counter, pmu_counters_with(pmu, PMU_FIXED)) {
		u64 control = pmu_register_at(pmu, IA32_FIXED_CTR_CTRL)->boot_value;

		if ((control & FIXED_CTRL_FIELD(counter->slot, FIXED_CTRL_OS | FIXED_CTRL_USR)) &&
		    !pmu_kernel_left(control & FIXED_CTRL_FIELD(counter->slot, FIXED_CTRL_PMI))) {
			pmu_hold(pmu, counter, IA32_FIXED_CTR_CTRL, FIXED_CTRL_FIELD(counter->slot, 0xf));
			pmu_hold(pmu, counter, IA32_PERF_GLOBAL_CTRL, counter->status_bit);
		}
	}
	/* IA32_DEBUGCTL also controls tracing, so a reset clears only the LBR and the freezes on a PMI. */
	for_each_register(pmu, reg)
		if (reg->number == IA32_DEBUGCTL)
			reg->held = ~(DEBUGCTL_LBR | DEBUGCTL_FREEZE_LBRS_ON_PMI | DEBUGCTL_FREEZE_PERFMON_ON_PMI);
}

static void prepare(struct pmu *pmu)
{
	/* A hypervisor may refuse this bit, so it does not share a write with the counters' own. */
	if (pmu->version >= 4)
		register_try_write(IA32_PERF_GLOBAL_OVF_CTRL, GLOBAL_STATUS_CTR_FRZ);
}

void intel_match_known_event(const struct pmu *pmu, struct pmu_event *event)
{
	for (const struct pmu_event *known = pmu->events; known < pmu->events + EVENT_KINDS; known++) {
		if (known->counters && known->code && known->code == event->code) {
			event->counters |= known->counters;
			event->exact = known->exact;
		}
	}
}

/* A fixed counter counts only its own event, and has no unit mask or counter mask (SDM 18.2.2). */
void intel_constrain(const struct pmu *pmu, struct pmu_event *event)
{
	/* Hardware has no event 0. perf and Intel's event lists use it, with unit mask N + 1, for fixed counter N. */
	if (!(event->code & PERFEVTSEL_EVENT)) {
		event->counters = 0;
		for_each_in_set(pmu, counter, pmu_counters_with(pmu, PMU_FIXED))
			if (event->code == (u64)(counter->slot + 1) << 8)
				event->counters = counter_bit(counter);
		return;
	}
	intel_match_known_event(pmu, event);
	if ((event->code & (PERFEVTSEL_IN_TX | PERFEVTSEL_IN_TXCP)) && !intel_has_transactions()) {
		event->counters = 0;
		event->caveat = "in_tx and in_tx_cp (bits 32 and 33) need TSX, which this processor does not offer";
	} else if (event->code & pmu_register_at(pmu, pmu->counters[0].selector)->reserved & ~PERFEVTSEL_IN_TXCP) {
		event->counters = 0;
		event->caveat = "it sets a bit of the selector that this PMU does not have";
	}
	/* Only IA32_PERFEVTSEL2 has IN_TXCP (SDM 18.11.5; Linux, hsw_get_event_constraints). */
	u32 slots = intel_slots_for(intel_this_core(), event->code) & (event->code & PERFEVTSEL_IN_TXCP ? 0x4 : ~0U);

	for_each_in_set(pmu, counter, event->counters)
		if (!(slots & BIT(counter->slot)))
			event->counters &= ~counter_bit(counter);
}

u64 intel_fixed_control(const struct pmu *pmu, counter_set counters)
{
	u64 control = held_bits(pmu, IA32_FIXED_CTR_CTRL);

	for_each_in_set(pmu, fixed, counters & pmu_counters_with(pmu, PMU_FIXED))
		control |=
			FIXED_CTRL_FIELD(fixed->slot, (fixed->setting.rings & RING_KERNEL ? FIXED_CTRL_OS : 0) |
							      (fixed->setting.rings & RING_USER ? FIXED_CTRL_USR : 0) |
							      (fixed->setting.interrupt ? FIXED_CTRL_PMI : 0));
	return control;
}

void intel_configure(const struct pmu *pmu, const struct pmu_counter *counter, struct register_list *out)
{
	if (counter->features & PMU_GENERAL)
		selector_configure(pmu, counter, out);
	else
		register_list_add(out, IA32_FIXED_CTR_CTRL, intel_fixed_control(pmu, ALL_COUNTERS));
}

PMU_DRIVER(.probe = probe, .find_held = intel_find_held, .prepare = prepare, .constrain = intel_constrain,
	   .configure = intel_configure, .transition = selector_transition, .acknowledge = global_acknowledge,
	   .facilities = {&pebs_facility, &lbr_facility, &metrics_facility});
