/*
 * The driver of the Pentium Pro, II and III: two 40-bit counters behind one enable bit.
 *
 * Sources: Intel SDM vol. 3 (325384-059US), 18.22. Linux 6.12, arch/x86/events/intel/p6.c, for the events.
 */
#include "pmu/x86/p6.h"

#include "kernel/machine.h"
#include "kernel/x86/cpu.h"
#include "pmu/x86/amd.h"
#include "pmu/x86/selector.h"

#define PERFCTR0 0xc1
#define PERFEVTSEL0 0x186
#define SLOTS 2
#define WIDTH 40
/* WRMSR takes 32 bits and extends their sign (SDM 18.22.2). */
#define WRITE_BITS 32
/* L2_RQSTS with no MESI state never counts, so it idles one counter while the other runs (Linux, P6_NOP_EVENT). */
#define L2_RQSTS_NO_STATE 0x2e

static const struct {
	enum event_id id;
	u16 code;
} events[] = {
	{EVENT_INSTRUCTIONS, 0x00c0},  {EVENT_BRANCHES, 0x00c4},	 {EVENT_CYCLES, 0x0079},
	{EVENT_BRANCH_MISSES, 0x00c5}, {EVENT_CACHE_REFERENCES, 0x0f2e}, {EVENT_CACHE_MISSES, 0x012e},
};

bool p6_family(void)
{
	return cpu_vendor_is("GenuineIntel") && machine.family == 6 && bit_field(cpuid(0xa, 0).eax, 7, 0) == 0;
}

static void add_counter(struct pmu *pmu, unsigned slot)
{
	struct pmu_counter *counter = pmu_add_counter(pmu, "pmc", slot, WIDTH, SELECTOR_FEATURES);
	u32 selector = PERFEVTSEL0 + slot;
	u64 lacking = slot ? PERFEVTSEL_EN : 0;

	counter->selector = selector;
	pmu_add_route(counter->reads, (struct pmu_route){"rdpmc", slot, true, WIDTH, false});
	pmu_add_route(counter->reads, (struct pmu_route){"rdmsr", PERFCTR0 + slot, false, WIDTH, false});
	pmu_add_route(counter->writes, (struct pmu_route){"wrmsr", PERFCTR0 + slot, false, WRITE_BITS, false});
	pmu_add_gate(counter, (struct pmu_gate){"enable", PERFEVTSEL0, PERFEVTSEL_EN, false, true});
	pmu_add_gate(counter, (struct pmu_gate){"rings", selector, PERFEVTSEL_USR | PERFEVTSEL_OS, false, false});
	pmu_add_gate(counter, (struct pmu_gate){"selector", selector, ~0ULL, false, slot == 0});
	/* PC only chooses when the pin toggles, so it is safe to set (SDM 18.22.1). */
	pmu_add_register(pmu,
			 (struct pmu_register){.kind = "selector",
					       .number = selector,
					       .writable = (SELECT_COMMON_BITS | PERFEVTSEL_PC) & ~lacking,
					       .inert = SELECT_COMMON_BITS & ~PERFEVTSEL_EN,
					       .reserved = PERFEVTSEL_ANY_THREAD | lacking,
					       .unconfirmed = true,
					       .power_on_mask = 0xffffffff},
			 "EVNTSEL%u", slot);
}

void p6_describe(struct pmu *pmu, const char *name)
{
	pmu->name = name;
	pmu->features |= PMU_UNADVERTISED;
	for (unsigned slot = 0; slot < SLOTS; slot++)
		add_counter(pmu, slot);
	add_further_register(pmu, PERFCTR0 + SLOTS, "PERFCTR", SLOTS);
	add_further_register(pmu, PERFEVTSEL0 + SLOTS, "EVNTSEL", SLOTS);
	add_foreign_register(pmu, PERF_LEGACY_CTL0, "AMD PerfEvtSel0");
	pmu_add_untested(pmu, true, "LBR, the counters' pins");
	pmu->starts_clear = true;
	for (unsigned i = 0; i < ARRAY_SIZE(events); i++)
		pmu->events[events[i].id] = (struct pmu_event){
			.code = events[i].code,
			.counters = (counter_set)low_bits(SLOTS),
			.exact = event_counts_retired(events[i].id),
		};
}

/* Only PerfEvtSel0 has EN, and it enables both counters (SDM 18.22.1). If firmware set it, firmware holds both. */
void p6_find_held(struct pmu *pmu)
{
	u64 select = pmu_register_at(pmu, PERFEVTSEL0)->boot_value;

	/* Linux leaves EN set even over an idle event, which has no ring (p6_pmu_enable_all). */
	if (!(select & PERFEVTSEL_EN) ||
	    pmu_kernel_left((select & PERFEVTSEL_INT) || !(select & (PERFEVTSEL_OS | PERFEVTSEL_USR))))
		return;
	for_each_in_set(pmu, counter, ALL_COUNTERS)
		pmu_hold(pmu, counter, counter->selector, ~0ULL);
}

static u64 selector_among(const struct pmu_counter *counter, counter_set running)
{
	u64 value = running & counter_bit(counter) ? selector_value(&counter->setting) : L2_RQSTS_NO_STATE;

	return value | (running && counter->slot == 0 ? PERFEVTSEL_EN : 0);
}

/* EN may already be set for the other counter, so a counter gets its event only when it is to start. */
void p6_configure(const struct pmu *pmu, const struct pmu_counter *counter, struct register_list *out)
{
	register_list_add(out, counter->selector, selector_among(counter, pmu->running));
}

void p6_write_selectors(const struct pmu *pmu, p6_selector *selector, counter_set from, counter_set to,
			struct register_list *out)
{
	for (unsigned i = 0; i < pmu->counter_count; i++) {
		const struct pmu_counter *counter = &pmu->counters[from ? i : pmu->counter_count - 1 - i];

		if (selector(counter, from) != selector(counter, to))
			register_list_add(out, counter->selector, selector(counter, to));
	}
}

void p6_transition(const struct pmu *pmu, counter_set from, counter_set to, struct register_list *out)
{
	p6_write_selectors(pmu, selector_among, from, to, out);
}

static bool probe(struct pmu *pmu)
{
	static const u8 versions[] = {
		[1] = P6_PENTIUM_PRO, [3] = P6_PENTIUM_II,  [5] = P6_PENTIUM_II,    [6] = P6_PENTIUM_II,
		[7] = P6_PENTIUM_III, [8] = P6_PENTIUM_III, [0xa] = P6_PENTIUM_III, [0xb] = P6_PENTIUM_III,
	};

	if (!p6_family() || machine.model >= ARRAY_SIZE(versions) || !versions[machine.model])
		return false;
	pmu->version = versions[machine.model];
	p6_describe(pmu, "p6");
	return true;
}

PMU_DRIVER(.probe = probe, .find_held = p6_find_held, .constrain = p6_constrain, .configure = p6_configure,
	   .transition = p6_transition);
