/*
 * The driver of AMD's core PMU: legacy (version 0), PerfCtrExtCore (version 1) and PerfMonV2 (version 2).
 *
 * Sources: AMD Athlon Processor x86 Code Optimization Guide (22007E), "Performance Counter Usage", for the legacy
 * registers. Linux 6.12, arch/x86/events/amd/core.c, for the later ones and the events.
 */
#include "pmu/x86/amd.h"
#include "kernel/machine.h"
#include "kernel/x86/cpu.h"
#include "lib/vendors.h"
#include "pmu/x86/amd_events.h"
#include "pmu/x86/ibs.h"
#include "pmu/x86/intel.h"
#include "pmu/x86/intel_registers.h"
#include "pmu/x86/lbr.h"
#include "pmu/x86/selector.h"

#define CPUID_80000008_EBX_IRPERF BIT(1)
#define CPUID_80000008_EBX_BRS BIT(31)

#define WIDTH 48
#define LEGACY_SLOTS 4
#define CORE_SLOTS 6
#define PERF_CTL_EVENT_11_8 (0xfULL << 32)
#define PERF_CTL_HOST_GUEST_ONLY (3ULL << 40)
#define GLOBAL_STATUS_LBR_FREEZE BIT(58)
#define GLOBAL_STATUS_PMC_FREEZE BIT(59)

enum {
	K7,
	K8_TO_16H,
	ZEN,
};

/* Each event has a code for each generation above, or 0 if it has none (see Linux, amd_pmu_event_map). */
static const struct {
	enum event_id id;
	u16 codes[3];
} events[] = {
	{EVENT_INSTRUCTIONS, {0x00c0, 0x00c0, 0x00c0}},	    {EVENT_BRANCHES, {0x00c2, 0x00c2, 0x00c2}},
	{EVENT_CYCLES, {0x0076, 0x0076, 0x0076}},	    {EVENT_BRANCH_MISSES, {0x00c3, 0x00c3, 0x00c3}},
	{EVENT_CACHE_REFERENCES, {0x0040, 0x077d, 0xff60}}, {EVENT_CACHE_MISSES, {0x0041, 0x077e, 0x0964}},
	{EVENT_CONDITIONAL_BRANCHES, {0, 0, 0x00d1}},
};

/*
 * On Zen no value written to PERF_CTL faults (Linux commit 9b026073db2f), though Xen refuses the reserved bits. We have
 * no such word on older parts, and so expect nothing of theirs.
 */
static void add_selector(struct pmu *pmu, const struct pmu_counter *counter)
{
	struct pmu_register facts = {.kind = "selector", .number = counter->selector, .writable = SELECT_COMMON_BITS};

	if (pmu->version && counter->slot < LEGACY_SLOTS)
		facts.alias = PERF_LEGACY_CTL0 + counter->slot;
	if (machine.family >= 0x10) {
		facts.writable |= PERF_CTL_EVENT_11_8;
		facts.optional = PERF_CTL_HOST_GUEST_ONLY;
	}
	if (machine.family >= 0x17)
		facts.tolerated = ~(facts.writable | facts.optional | PERFEVTSEL_PC);
	facts.inert = facts.writable & ~PERFEVTSEL_EN;
	pmu_add_register(pmu, facts, "PERF_CTL%u", counter->slot);
}

static void add_counter(struct pmu *pmu, unsigned slot)
{
	struct pmu_counter *counter = pmu_add_counter(pmu, "pmc", slot, WIDTH, SELECTOR_FEATURES);
	u32 number = pmu->version ? PERF_CTR(slot) : PERF_LEGACY_CTR0 + slot;

	counter->selector = pmu->version ? PERF_CTL(slot) : PERF_LEGACY_CTL0 + slot;
	counter->status_bit = BIT(slot);
	counter->drops_excess = machine.family >= 0xf;
	pmu_add_route(counter->reads, (struct pmu_route){"rdpmc", slot, true, WIDTH, false});
	pmu_add_route(counter->reads, (struct pmu_route){"rdmsr", number, false, WIDTH, false});
	pmu_add_route(counter->writes, (struct pmu_route){"wrmsr", number, false, WIDTH, false});
	if (pmu->version && slot < LEGACY_SLOTS) {
		pmu_add_route(counter->reads,
			      (struct pmu_route){"rdmsr-alias", PERF_LEGACY_CTR0 + slot, false, WIDTH, false});
		pmu_add_route(counter->writes,
			      (struct pmu_route){"wrmsr-alias", PERF_LEGACY_CTR0 + slot, false, WIDTH, false});
	}
	if (pmu->global_control)
		pmu_add_gate(counter, (struct pmu_gate){"global", PERF_CNTR_GLOBAL_CTL, BIT(slot), false, false});
	selector_add_gates(counter, true);
	add_selector(pmu, counter);
}

static void add_global_control(struct pmu *pmu, unsigned slots)
{
	pmu->features |= PMU_STATUS | PMU_STATUS_BY_PMI;
	pmu->global_control = PERF_CNTR_GLOBAL_CTL;
	pmu->global_status = PERF_CNTR_GLOBAL_STATUS;
	pmu->global_status_clear = PERF_CNTR_GLOBAL_STATUS_CLR;
	pmu->global_status_set = PERF_CNTR_GLOBAL_STATUS_SET;
	pmu->status_others = GLOBAL_STATUS_LBR_FREEZE | GLOBAL_STATUS_PMC_FREEZE;
	pmu_add_register(pmu,
			 (struct pmu_register){.kind = "global-control",
					       .number = PERF_CNTR_GLOBAL_CTL,
					       .writable = low_bits(slots),
					       .inert = low_bits(slots),
					       .tolerated = ~low_bits(slots),
					       .lenient = true,
					       .power_on = low_bits(slots),
					       .power_on_mask = low_bits(slots)},
			 "GLOBAL_CTL");
}

/* AMD ignores a write to the status or to a reserved bit, where Intel faults (Linux, kvm_pmu_set_msr). */
static void add_status(struct pmu *pmu, unsigned slots)
{
	struct pmu_register facts = {
		.kind = "status", .number = PERF_CNTR_GLOBAL_STATUS, .access = REGISTER_READ_ONLY, .lenient = true};

	pmu_add_register(pmu, facts, "GLOBAL_STATUS");
	facts.access = REGISTER_WRITE_ONLY;
	facts.tolerated = ~(low_bits(slots) | pmu->status_others);
	facts.kind = "status-set";
	facts.number = PERF_CNTR_GLOBAL_STATUS_SET;
	pmu_add_register(pmu, facts, "GLOBAL_STATUS_SET");
	facts.kind = "status-clear";
	facts.number = PERF_CNTR_GLOBAL_STATUS_CLR;
	facts.idle = low_bits(slots);
	pmu_add_register(pmu, facts, "GLOBAL_STATUS_CLR");
}

static void add_absent(struct pmu *pmu, unsigned slots)
{
	if (pmu->version == 0) {
		add_later_register(pmu, PERF_CTL(0), "PERF_CTL0 (core)");
		add_later_register(pmu, PERF_CTR(0), "PERF_CTR0 (core)");
	} else {
		add_further_register(pmu, PERF_CTL(slots), "PERF_CTL", slots);
		add_further_register(pmu, PERF_CTR(slots), "PERF_CTR", slots);
	}
	if (pmu->version == 1) {
		add_later_register(pmu, PERF_CNTR_GLOBAL_CTL, "GLOBAL_CTL");
		add_later_register(pmu, PERF_CNTR_GLOBAL_STATUS, "GLOBAL_STATUS");
	}
	add_foreign_register(pmu, IA32_PMC0, "IA32_PMC0");
	add_foreign_register(pmu, IA32_PERFEVTSEL0, "IA32_PERFEVTSEL0");
	add_foreign_register(pmu, IA32_A_PMC0, "IA32_A_PMC0");
	add_foreign_register(pmu, IA32_PERF_GLOBAL_CTRL, "IA32_GLOBAL_CTRL");
}

/* Linux's cpufeatures.h and scattered.c have these bits. */
static void add_untested(struct pmu *pmu)
{
	u32 features = cpuid(0x80000001, 0).ecx, more = cpuid(0x80000008, 0).ebx;
	struct cpuid v2 = cpuid(0x80000022, 0);

	pmu_add_untested(pmu, features & CPUID_80000001_ECX_IBS, "an IBS sample's data");
	pmu_add_untested(pmu, more & CPUID_80000008_EBX_BRS, "branch sampling");
	pmu_add_untested(pmu, more & CPUID_80000008_EBX_IRPERF, "IRPERF");
	pmu_add_untested(pmu, features & CPUID_80000001_ECX_PERFCTR_NB, "northbridge or data fabric counters");
	pmu_add_untested(pmu, features & CPUID_80000001_ECX_PERFCTR_LLC, "L2 or L3 counters");
	pmu_add_untested(pmu, bit_field(v2.ebx, 23, 16), "memory controller counters");
}

static void constrain(const struct pmu *pmu, struct pmu_event *event)
{
	u64 number = (event->code & PERFEVTSEL_EVENT) | (event->code & PERF_CTL_EVENT_11_8) >> 24;

	if (machine.family == 0x15 && pmu->version)
		event->counters &= amd_family_15h_slots(number, bit_field(event->code, 15, 8));
	/* Event 3 (retired FLOPs) needs two merged counters (Linux, amd_is_pair_event_code). We give it one. */
	if (machine.family >= 0x17 && number == 0x003)
		event->caveat = "event 3 may add more in a cycle than one counter can take, so this count may be low";
}

static bool probe(struct pmu *pmu)
{
	if (!vendor_is_amd(machine.vendor) || machine.family < 6)
		return false;
	struct cpuid v2 = cpuid(0x80000022, 0);
	unsigned generation = machine.family >= 0x17 ? ZEN : machine.family >= 0xf ? K8_TO_16H : K7;

	/* CPUID's feature bits choose the registers, and the family only the events (Linux, amd_core_pmu_init). */
	pmu->name = "amd";
	pmu->version = v2.eax & CPUID_80000022_EAX_PERFMON_V2				? 2
		       : cpuid(0x80000001, 0).ecx & CPUID_80000001_ECX_PERFCTR_EXT_CORE ? 1
											: 0;
	unsigned slots = pmu->version == 2 ? (unsigned)bit_field(v2.ebx, 3, 0)
			 : pmu->version	   ? CORE_SLOTS
					   : LEGACY_SLOTS;

	pmu->features = PMU_PLAIN_EDGE;
	pmu->starts_clear = true;
	pmu->bad_index_bits = generation == K7 ? 0 : RDPMC_BAD_BITS | RDPMC_FIXED;
	if (pmu->version == 0)
		pmu->features |= PMU_UNADVERTISED;
	if (pmu->version == 2)
		add_global_control(pmu, slots);
	else
		pmu->later_global_control = PERF_CNTR_GLOBAL_CTL;
	for (unsigned slot = 0; slot < slots; slot++)
		add_counter(pmu, slot);
	if (pmu->version == 2)
		add_status(pmu, slots);
	add_absent(pmu, slots);
	add_untested(pmu);
	for (unsigned i = 0; i < ARRAY_SIZE(events); i++) {
		struct pmu_event *event = &pmu->events[events[i].id];

		event->code = events[i].codes[generation];
		event->counters = event->code ? (counter_set)low_bits(slots) : 0;
		event->exact = event_counts_retired(events[i].id);
		constrain(pmu, event);
	}
	return slots > 0;
}

PMU_DRIVER(.probe = probe, .find_held = selector_find_held, .constrain = constrain, .configure = selector_configure,
	   .transition = selector_transition, .acknowledge = global_acknowledge,
	   .facilities = {&ibs_facility, &lbr_facility});
