/*
 * The driver of the Pentium 4 and its Xeons: 18 counters of 40 bits, or 9 for each of two sibling threads.
 *
 * Sources: Intel SDM vol. 3 (325384-059US), 18.15 to 18.17. Linux 6.12, arch/x86/events/intel/p4.c, and perfctr 2.6.41,
 * x86.c, for errata.
 */
#include "pmu/x86/netburst.h"

#include "pmu/counter.h"
#include "pmu/x86/intel.h"

#define WIDTH 40
/* With a period of 8 or less, one instruction can be interrupted for ever (perfctr, "Known quirks" in x86.c). */
#define LEAST_PERIOD 9

#define ESCR_T1_USR BIT(0)
#define ESCR_T1_OS BIT(1)
#define ESCR_RINGS 0xfULL /* those two, then T0_USR and T0_OS */
#define ESCR_T0_RINGS 0xcULL
#define ESCR_EVENT_BITS 0x7ffffff0ULL
/* Bits 63:32 of an ESCR and a CCCR are reserved too. The two ends stand for them. */
#define UPPER_HALF (BIT(32) | BIT(63))
#define ESCR_RESERVED (BIT(31) | UPPER_HALF)

#define CCCR_FILTER_BITS (CCCR_EVERY_TICK | CCCR_EDGE)
#define CCCR_OVF_PMI_T0 BIT(26)
#define CCCR_OVF_PMI_T1 BIT(27)
#define CCCR_RESERVED (0x30000fffULL | UPPER_HALF)
/* From model 2, the CCCRs of counters 12, 15, 16 and 17 have this bit, for extended cascading (SDM 18.15.5.7). */
#define CCCR_CASCNT BIT(11)
#define SLOTS_WITH_CASCNT 0x39000U

static const struct {
	enum event_id id;
	u64 escr, cccr;
} events[] = {
	/* instr_retired's mask 0x3 takes the instructions that are not bogus, tagged or not. */
	{EVENT_INSTRUCTIONS, ESCR_OF(0x02, 0x3), CCCR_ESCR_SELECT(4)},
	{EVENT_BRANCHES, ESCR_OF(0x06, 0xf), CCCR_ESCR_SELECT(5)},	     /* branch_retired */
	{EVENT_CYCLES, ESCR_OF(0x13, 0x1), CCCR_ESCR_SELECT(6)},	     /* global_power_events */
	{EVENT_BRANCH_MISSES, ESCR_OF(0x03, 0x1), CCCR_ESCR_SELECT(4)},	     /* mispred_branch_retired */
	{EVENT_CACHE_REFERENCES, ESCR_OF(0x0c, 0x73f), CCCR_ESCR_SELECT(7)}, /* BSQ_cache_reference */
	{EVENT_CACHE_MISSES, ESCR_OF(0x0c, 0x700), CCCR_ESCR_SELECT(7)},
	/* execution_event is on CRU_ESCR2 or 3, which leaves cycles free for a profiler (Linux, p4_event_aliases). */
	{EVENT_WATCHDOG, ESCR_OF(0x0c, 0xff), CCCR_ESCR_SELECT(5) | CCCR_EVERY_TICK},
};

/* Model 4, stepping 4 lacks OVF_PMI_T1, so both threads use OVF_PMI_T0 (Linux 2.6, setup_p4_watchdog). */
static u64 interrupt_bit(const struct netburst_cpu *cpu)
{
	return cpu->thread && !(cpu->model == 4 && cpu->stepping == 4) ? CCCR_OVF_PMI_T1 : CCCR_OVF_PMI_T0;
}

static u64 ring_bits(const struct netburst_cpu *cpu, unsigned rings)
{
	return ((rings & RING_KERNEL ? ESCR_T1_OS : 0) | (rings & RING_USER ? ESCR_T1_USR : 0))
	       << (cpu->thread ? 0 : 2);
}

static u32 shared_selector(const struct pmu *pmu, const struct pmu_counter *counter, const struct pmu_event *event)
{
	return event->code ? netburst_escr(netburst_cpu_of(pmu), counter->slot, netburst_select(event, counter->slot))
				     .number
			   : 0;
}

/* front_end_event, replay_event and execution_event count only micro-ops that were tagged elsewhere (SDM 18.15.6). */
static bool counts_tagged(const struct pmu_event *event)
{
	u64 number = bit_field(event->code, 30, 25);

	return (event->extra & CCCR_EVERY_TICK) != CCCR_EVERY_TICK &&
	       (event->extra & CCCR_ESCR_SELECT(7)) == CCCR_ESCR_SELECT(5) &&
	       (number == 0x08 || number == 0x09 || number == 0x0c);
}

static void constrain(const struct pmu *pmu, struct pmu_event *event)
{
	u32 slots = netburst_slots_for(event);

	event->code &= ~ESCR_RINGS;
	if (counts_tagged(event))
		event->caveat = "it counts only micro-ops that another register has tagged, and count() tags none";
	for_each_in_set(pmu, counter, ALL_COUNTERS)
		if (!(slots & 1U << counter->slot) || !shared_selector(pmu, counter, event))
			event->counters &= ~counter_bit(counter);
}

/* Returns the counter's CCCR, with Enable and OVF clear. */
static u64 cccr_value(const struct pmu *pmu, const struct pmu_counter *counter)
{
	const struct pmu_setting *setting = &counter->setting;

	return CCCR_ACTIVE_THREAD_ANY | CCCR_ESCR_SELECT(netburst_select(&setting->event, counter->slot)) |
	       (setting->event.extra & CCCR_FILTER_BITS) |
	       (setting->interrupt ? interrupt_bit(netburst_cpu_of(pmu)) : 0);
}

/* Counters share ESCRs, so we leave an idle counter's last one alone: another counter may be using it. */
static void configure(const struct pmu *pmu, const struct pmu_counter *counter, struct register_list *out)
{
	const struct pmu_setting *setting = &counter->setting;
	u32 escr = shared_selector(pmu, counter, &setting->event);

	if (escr)
		register_list_add(out, escr, setting->event.code | ring_bits(netburst_cpu_of(pmu), setting->rings));
	register_list_add(out, counter->selector, cccr_value(pmu, counter));
}

static void transition(const struct pmu *pmu, counter_set from, counter_set to, struct register_list *out)
{
	for_each_in_set(pmu, counter, from ^ to) {
		bool counts = (to & counter_bit(counter)) && counter->setting.rings;

		register_list_add(out, counter->selector, cccr_value(pmu, counter) | (counts ? CCCR_ENABLE : 0));
	}
}

/*
 * A PMI can arrive with OVF clear (Linux, p4_pmu_clear_cccr_ovf), and our stop clears OVF, so we test the value too.
 * The PMI comes with the event after the overflow (SDM 18.15.5.8). We load no less for that, as Linux does not: it is
 * one event of skid, and a counter that stops on 0 has overflowed without an interrupt.
 */
static counter_set overflowed(const struct pmu *pmu, counter_set among)
{
	counter_set found = 0;

	for_each_in_set(pmu, counter, among)
		if (pmu_past_overflow(counter, pmu_read(counter)) >= 0 || (register_read(counter->selector) & CCCR_OVF))
			found |= counter_bit(counter);
	return found;
}

/* The PMI stays asserted while OVF is set, so we must clear OVF before unmasking LVTPC (Linux, p4_pmu_handle_irq). */
static void acknowledge(const struct pmu *pmu, counter_set counters, struct register_list *out)
{
	for_each_in_set(pmu, counter, counters)
		register_list_add(out, counter->selector, register_read(counter->selector) & ~CCCR_OVF);
}

static void add_counter(struct pmu *pmu, unsigned slot)
{
	struct pmu_counter *counter = pmu_add_counter(pmu, "pmc", slot, WIDTH, PMU_GENERAL | PMU_SAMPLES | PMU_FILTERS);
	const struct netburst_cpu *cpu = netburst_cpu_of(pmu);
	u64 extended = cpu->model >= 2 && (SLOTS_WITH_CASCNT & 1U << slot) ? CCCR_CASCNT : 0;

	counter->selector = MSR_BPU_CCCR0 + slot;
	pmu_add_route(counter->reads, (struct pmu_route){"rdpmc", slot, true, WIDTH, false});
	pmu_add_route(counter->reads, (struct pmu_route){"rdmsr", MSR_BPU_COUNTER0 + slot, false, WIDTH, false});
	pmu_add_route(counter->reads, (struct pmu_route){"rdpmc-fast", RDPMC_FAST | slot, true, 32, false});
	pmu_add_route(counter->writes, (struct pmu_route){"wrmsr", MSR_BPU_COUNTER0 + slot, false, WIDTH, false});
	pmu_add_gate(counter, (struct pmu_gate){"enable", counter->selector, CCCR_ENABLE, false, false});
	pmu_add_register(pmu,
			 (struct pmu_register){
				 .kind = "cccr",
				 .number = counter->selector,
				 .writable = CCCR_ENABLE | CCCR_ESCR_SELECT(7) | CCCR_FILTER_BITS | CCCR_FORCE_OVF |
					     CCCR_CASCADE | extended | interrupt_bit(cpu) |
					     (cpu->has_sibling ? CCCR_ACTIVE_THREAD_ANY : 0),
				 .inert = CCCR_ESCR_SELECT(7) | CCCR_FILTER_BITS | CCCR_FORCE_OVF | interrupt_bit(cpu),
				 .reserved = CCCR_RESERVED & ~extended,
				 .doubtful = extended, /* the SDM does not say that it reads back */
				 .power_on_mask = ~CCCR_ACTIVE_THREAD_ANY,
				 .explained = CCCR_ACTIVE_THREAD_ANY,
				 .unconfirmed = true,
				 .idle = CCCR_ACTIVE_THREAD_ANY},
			 "CCCR%u", slot);
}

/* The ESCRs' range of addresses has holes, so we find them through each counter's wiring. */
static void add_escrs(struct pmu *pmu, unsigned slot)
{
	u64 writable = ESCR_EVENT_BITS | (netburst_cpu_of(pmu)->has_sibling ? ESCR_RINGS : ESCR_T0_RINGS);

	for (unsigned select = 0; select < 8; select++) {
		struct netburst_escr escr = netburst_escr(netburst_cpu_of(pmu), slot, select);

		if (escr.number && !pmu_register_at(pmu, escr.number))
			pmu_add_register(pmu,
					 (struct pmu_register){.kind = "escr",
							       .number = escr.number,
							       .writable = writable,
							       .inert = writable,
							       .reserved = ESCR_RESERVED,
							       .power_on_mask = ~0ULL,
							       .unconfirmed = true},
					 "%s_ESCR%u", escr.unit, escr.ordinal);
	}
}

static bool is_ours(const struct netburst_cpu *cpu, unsigned slot)
{
	return !cpu->has_sibling || netburst_half_of(slot) == cpu->thread;
}

static bool probe(struct pmu *pmu)
{
	static struct netburst_cpu threads[2];
	struct netburst_cpu cpu;

	if (!netburst_identify(&cpu))
		return false;
	threads[cpu.thread] = cpu;
	pmu->model = &threads[cpu.thread];
	pmu->name = "netburst";
	/* Each PMI masks LVTPC (SDM 18.15.5.8). One write to a counter may not take (erratum N15). */
	pmu->features = PMU_MASKS_ON_PMI | PMU_WRITE_TWICE | PMU_UNADVERTISED | PMU_PMI_AT_NEXT;
	pmu->core_wide = pmu->starts_clear = true;
	pmu->least_period = LEAST_PERIOD;
	for (unsigned slot = 0; slot < NETBURST_SLOTS; slot++)
		if (is_ours(&cpu, slot))
			add_counter(pmu, slot);
	for_each_in_set(pmu, counter, ALL_COUNTERS)
		add_escrs(pmu, counter->slot);
	netburst_add_limits(pmu);
	for (unsigned i = 0; i < ARRAY_SIZE(events); i++) {
		struct pmu_event *event = &pmu->events[events[i].id];

		*event = (struct pmu_event){
			.code = events[i].escr, .extra = events[i].cccr, .counters = pmu_counters_with(pmu, 0)};
		event->exact = event_counts_retired(events[i].id);
		constrain(pmu, event);
	}
	return true;
}

/* A counter that firmware left running also holds its ESCR, so we give up every counter that is wired to that one. */
static void find_held(struct pmu *pmu)
{
	for_each_in_set(pmu, counter, ALL_COUNTERS) {
		u64 cccr = pmu_register_at(pmu, counter->selector)->boot_value;
		unsigned select = (unsigned)bit_field(cccr, 15, 13);
		u32 escr = netburst_escr(netburst_cpu_of(pmu), counter->slot, select).number;

		if (!(cccr & (CCCR_ENABLE | CCCR_CASCADE)) ||
		    pmu_kernel_left(cccr & (CCCR_OVF_PMI_T0 | CCCR_OVF_PMI_T1)))
			continue;
		pmu_hold(pmu, counter, counter->selector, ~0ULL);
		for_each_in_set(pmu, sharer, ALL_COUNTERS)
			if (escr && netburst_escr(netburst_cpu_of(pmu), sharer->slot, select).number == escr)
				pmu_hold(pmu, sharer, escr, ~0ULL);
	}
}

/* After kexec, a sibling's counter may still be sending NMIs to this thread, so we stop it (Linux, p4_pmu_init). */
static void prepare(struct pmu *pmu)
{
	const struct netburst_cpu *cpu = netburst_cpu_of(pmu);
	struct netburst_cpu sibling = *cpu;

	sibling.thread = !cpu->thread;
	for (unsigned slot = 0; slot < NETBURST_SLOTS && interrupt_bit(cpu) != interrupt_bit(&sibling); slot++) {
		u64 cccr = 0;

		if (!is_ours(cpu, slot) && register_try_read(MSR_BPU_CCCR0 + slot, &cccr) == NO_FAULT &&
		    (cccr & interrupt_bit(cpu)))
			register_try_write(MSR_BPU_CCCR0 + slot, CCCR_ACTIVE_THREAD_ANY);
	}
}

counter_set netburst_thread_half(const struct pmu *pmu)
{
	counter_set share = 0;

	for_each_in_set(pmu, counter, pmu_counters_with(pmu, 0))
		if (netburst_half_of(counter->slot) == netburst_cpu_of(pmu)->thread)
			share |= counter_bit(counter);
	return share;
}

bool pmu_is_netburst(const struct pmu *pmu)
{
	return pmu->driver && pmu->driver->probe == probe;
}

PMU_DRIVER(.probe = probe, .find_held = find_held, .prepare = prepare, .constrain = constrain,
	   .shared_selector = shared_selector, .configure = configure, .transition = transition,
	   .overflowed = overflowed, .acknowledge = acknowledge);
