/*
 * The model of Netburst. An ESCR selects an event, and a CCCR selects an ESCR for its counter. Each of two threads has
 * its own ring and interrupt bits, but they do not share their registers here, and each takes the other for halted.
 *
 * Sources: Intel SDM vol. 3 (325384-059US), 18.15 and table 18-63. Linux 6.12, arch/x86/events/intel/p4.c, for errata.
 * How often an erratum strikes is the model's own choice.
 */
#include "sim/x86/families/netburst.h"

#include "sim/noise.h"
#include "sim/x86/lvt.h"

#define COUNTERS 18
#define MAX_THRESHOLD 15
#define ACTIVE_THREAD_SINGLE 1
#define ACTIVE_THREAD_ANY 3

#define CORRUPT_WRITE_CHANCES 4
/* Waiting exactly for a rare event would mean single-stepping. */
#define RARE_EVENT_STEP 256
#define COUNTERS_WITH_CASCNT 0x39000

#define MISC_LIMIT_CPUID BIT(22)
#define LIMITED_LAST_LEAF 3

/* ESCRs come in pairs, each wired to half of a block of counters. */
struct wiring {
	u32 first_escr;
	unsigned escr_select;
	u32 counters[2];		 /* the set that each of the pair reaches */
	const struct event_code *events; /* NULL for the cache unit, whose mask is wider than a byte */
};

#define BSQ_CACHE_REFERENCE 0x0c
#define CACHE_HITS 0x3fU
#define CACHE_MISSES 0x700U

static const struct event_code bus_events[] = {{0x13, 0x1, MASK_ANY_OF, EVENT_CYCLES}, {0}};
static const struct event_code branch_type_events[] = {
	{0x04, 0x02, MASK_EXACT, EVENT_CONDITIONAL_BRANCHES},
	{0x04, 0x1e, MASK_EXACT, EVENT_BRANCHES},
	{0},
};
static const struct event_code retirement_events[] = {
	{0x02, 0x1, MASK_ANY_OF, EVENT_INSTRUCTIONS}, /* instr_retired: none here is tagged or bogus */
	{0x03, 0x1, MASK_ANY_OF, EVENT_MISPREDICTS},
	{0},
};
static const struct event_code branch_events[] = {
	{0x06, 0x4, MASK_ANY_OF, EVENT_BRANCHES}, /* every branch passes for taken and predicted */
	{0x06, 0xa, MASK_EXACT, EVENT_MISPREDICTS},
	{0},
};

static const struct wiring wirings[] = {
	{MSR_BSU_ESCR0, 7, {0x3, 0xc}, NULL},
	{MSR_FSB_ESCR0, 6, {0x3, 0xc}, bus_events},
	{MSR_TBPU_ESCR0, 2, {0x30, 0xc0}, branch_type_events},
	{MSR_CRU_ESCR0, 4, {0x13000, 0x2c000}, retirement_events},
	{MSR_CRU_ESCR2, 5, {0x13000, 0x2c000}, branch_events},
};

struct quirks {
	const struct counter *just_written;
	u64 armed;  /* counters that have overflowed, and interrupt on their next event */
	u64 forced; /* counters with FORCE_OVF */
	u64 before[COUNTERS];
	bool lvt_masked, interrupting;
};

static struct quirks quirks[SIM_MAX_CPUS];

static unsigned model_of(const struct sim_cpu *cpu)
{
	return (unsigned)bit_field(cpu->signature, 7, 4);
}

static bool is_second_thread(const struct sim_cpu *cpu)
{
	return cpu->machine->version == NETBURST_TWO_THREADS && cpu->index % 2;
}

/* The ESCRs' range of addresses has holes, and two more from model 3. */
static bool is_escr(const struct sim_cpu *cpu, u32 msr)
{
	if ((msr & ~1U) == MSR_IQ_ESCR0)
		return model_of(cpu) <= 2;
	return msr != 0x3bf && msr != 0x3c6 && msr != 0x3c7 && (msr <= 0x3cd || msr >= 0x3e0);
}

static void boot(struct sim_cpu *cpu)
{
	quirks[cpu->index] = (struct quirks){.lvt_masked = true};
	cpu->pmi_masks_lvt = true;
	add_counters(cpu, low_bits(COUNTERS), cpu->machine->width);
	for (u32 index = 0; index < COUNTERS; index++) {
		add_counter_msr(cpu, MSR_BPU_COUNTER0 + index, index, WRITE_LENIENT);
		add_select_msr(cpu, MSR_BPU_CCCR0 + index, index, WRITE_STRICT,
			       CCCR_BITS |
				       (model_of(cpu) >= 2 && (COUNTERS_WITH_CASCNT & BIT(index)) ? CCCR_CASCNT : 0));
	}
	for (u32 msr = MSR_BSU_ESCR0; msr <= MSR_CRU_ESCR5; msr++)
		if (is_escr(cpu, msr))
			add_msr(cpu, msr, ROLE_OTHER, WRITE_STRICT, NULL, ESCR_BITS);
	add_msr(cpu, MSR_PEBS_ENABLE, ROLE_OTHER, WRITE_LENIENT, NULL, 0);
	add_msr(cpu, MSR_PEBS_MATRIX_VERT, ROLE_OTHER, WRITE_LENIENT, NULL, 0);
	add_msr(cpu, IA32_DEBUGCTL, ROLE_OTHER, WRITE_STRICT, &cpu->debug_control, low_bits(7));
	intel_add_microcode(cpu);
	intel_add_misc_enable(cpu);
	if (cpu->machine->version == NETBURST_TWO_CORES)
		*find_msr(cpu, IA32_MISC_ENABLE)->storage |= MISC_LIMIT_CPUID;
}

static bool limits_cpuid(const struct sim_cpu *cpu)
{
	for (unsigned i = 0; i < cpu->msr_count; i++)
		if (cpu->msrs[i].number == IA32_MISC_ENABLE)
			return *cpu->msrs[i].storage & MISC_LIMIT_CPUID;
	return false;
}

/* Leaf 1 shows two threads and two cores alike. Only leaf 4, which firmware can hide, tells them apart. */
static void cpuid(const struct sim_cpu *cpu, u32 leaf, u32 subleaf, struct sim_cpuid *result)
{
	(void)subleaf;
	if (leaf == 0 && limits_cpuid(cpu))
		result->eax = MIN(result->eax, LIMITED_LAST_LEAF);
	if (leaf == 1 && cpu->machine->version != NETBURST_ONE_THREAD) {
		result->ebx = (result->ebx & ~0xff0000U) | 2U << 16;
		result->edx |= FEATURE_HTT;
	}
	if (leaf == 4 && cpu->machine->version == NETBURST_TWO_CORES)
		result->eax = limits_cpuid(cpu) ? 0 : (result->eax & 0x3ffffff) | 1U << 26;
}

static enum event escr_event(const struct wiring *wiring, u64 escr)
{
	u64 code = bit_field(escr, 30, 25);
	u64 mask = bit_field(escr, 24, 9);

	if (wiring->events)
		return find_event(wiring->events, code, mask);
	if (code != BSQ_CACHE_REFERENCE)
		return EVENT_NONE;
	if (mask & CACHE_HITS)
		return EVENT_DATA_ACCESSES;
	return mask & CACHE_MISSES ? EVENT_CACHE_MISSES : EVENT_NONE;
}

static void follow_wiring(struct sim_cpu *cpu, u64 index, struct counter_config *config)
{
	u64 escr_select = bit_field(cpu->counters[index].select, 15, 13);

	for (const struct wiring *wiring = wirings; wiring < wirings + ARRAY_SIZE(wirings); wiring++) {
		if (wiring->escr_select != escr_select || !((wiring->counters[0] | wiring->counters[1]) & BIT(index)))
			continue;

		u64 escr = *find_msr(cpu, wiring->first_escr + (wiring->counters[1] & BIT(index) ? 1 : 0))->storage;

		config->event = escr_event(wiring, escr);
		config->rings = (escr & (is_second_thread(cpu) ? ESCR_T1_OS : ESCR_T0_OS) ? RING_0 : 0) |
				(escr & (is_second_thread(cpu) ? ESCR_T1_USR : ESCR_T0_USR) ? RINGS_1_TO_3 : 0);
	}
}

/* A cycle counts if it has more events than the threshold, or with Complement at most that many (SDM 18.15.5.2). */
static void apply_comparison(u64 cccr, struct counter_config *config)
{
	unsigned threshold = (unsigned)bit_field(cccr, 23, 20);

	config->edge = cccr & CCCR_EDGE;
	if ((cccr & CCCR_COMPLEMENT) && threshold == MAX_THRESHOLD && !config->edge) {
		/* This holds in every clock tick, in any ring and in a halt (SDM 18.17.2). */
		config->event = EVENT_CLOCKS;
		config->rings = ALL_RINGS;
		return;
	}
	config->threshold = threshold + 1;
	config->invert = cccr & CCCR_COMPLEMENT;
}

/* Returns the counter whose overflow starts this one: the same one of the block's other pair (SDM 18.15.5.6). */
static const struct counter *alternate(const struct sim_cpu *cpu, u64 index)
{
	return &cpu->counters[index < 16 ? index ^ 2 : index - 2];
}

static void program(struct sim_cpu *cpu)
{
	quirks[cpu->index].forced = 0;
	for_each_in_set(index, cpu->present) {
		struct counter *counter = &cpu->counters[index];
		u64 cccr = counter->select;
		u64 threads = bit_field(cccr, 17, 16);
		bool cascaded = (cccr & CCCR_CASCADE) && (alternate(cpu, index)->select & CCCR_OVF);

		/* Model 2 raises no PMI in cascade mode, by an erratum (SDM 18.15.5.7). */
		counter->config = (struct counter_config){
			.enabled = ((cccr & CCCR_ENABLE) || cascaded) &&
				   (threads == ACTIVE_THREAD_SINGLE || threads == ACTIVE_THREAD_ANY),
			.interrupts = (cccr & (is_second_thread(cpu) ? CCCR_OVF_PMI_T1 : CCCR_OVF_PMI_T0)) &&
				      !((cccr & CCCR_CASCADE) && model_of(cpu) == 2),
		};
		quirks[cpu->index].forced |= cccr & CCCR_FORCE_OVF ? BIT(index) : 0;
		if (!counter->config.enabled)
			continue;
		follow_wiring(cpu, index, &counter->config);
		if (cccr & CCCR_COMPARE)
			apply_comparison(cccr, &counter->config);
	}
}

static void choose_fast_counter(struct sim_cpu *cpu, struct access *access)
{
	if (access->kind == ACCESS_RDPMC)
		choose_counter(cpu, access, access->address & ~RDPMC_FAST);
}

/*
 * One write to a running counter may not take, and a second does (erratum N15; Linux, p4_pmu_set_period). Here a bad
 * write lands 2^32 too high.
 */
static void corrupt_single_write(struct sim_cpu *cpu, const struct access *access)
{
	struct counter *written = is_write(access, ROLE_COUNTER) ? access->counter : NULL;
	bool repeats = written == quirks[cpu->index].just_written;

	quirks[cpu->index].just_written = repeats ? NULL : written;
	if (written && !repeats && is_running(cpu, written) && one_in(&cpu->random, CORRUPT_WRITE_CHANCES))
		written->value = (written->value + BIT(32)) & counter_mask(written);
}

/* The PMI stays asserted while OVF is set, so unmasking LVTPC too early brings another (Linux, p4_pmu_handle_irq). */
static void write_lvt(struct sim_cpu *cpu, u64 lvt)
{
	bool unmasks = quirks[cpu->index].lvt_masked && !(lvt & LVT_MASKED);

	quirks[cpu->index].lvt_masked = lvt & LVT_MASKED;
	for_each_in_set(index, unmasks ? cpu->present : 0)
		if ((cpu->counters[index].select & CCCR_OVF) && cpu->counters[index].config.interrupts)
			raise_pmi(cpu, 0, true);
}

static void after(struct sim_cpu *cpu, struct access *access)
{
	corrupt_single_write(cpu, access);
	if (access->kind == ACCESS_RDPMC && (access->address & RDPMC_FAST)) {
		access->value &= low_bits(32);
		access->cost -= access->cost / 3;
	}
	if (is_write(access, ROLE_SELECT) && !(access->value & CCCR_OVF))
		quirks[cpu->index].armed &= ~BIT(counter_index(cpu, access->msr->counter));
	if (access->kind == ACCESS_APIC_WRITE && access->address == APIC_LVTPC)
		write_lvt(cpu, access->value);
}

static u64 watched(const struct sim_cpu *cpu)
{
	return (quirks[cpu->index].armed | quirks[cpu->index].forced) & cpu->running;
}

static void begin_step(struct sim_cpu *cpu, struct step *step)
{
	if (step->kind == STEP_DELIVERY)
		quirks[cpu->index].lvt_masked = true;
	for_each_in_set(index, watched(cpu))
		quirks[cpu->index].before[index] = cpu->counters[index].value;
}

static void flag_overflow(struct sim_cpu *cpu, u64 index)
{
	cpu->counters[index].select |= CCCR_OVF;
	reprogram(cpu);
}

/* OVF is set at the wrap, but the PMI waits for the next event (SDM 18.15.5.8). The next cycle is as good as now. */
static void overflow(struct sim_cpu *cpu, struct overflow *overflow)
{
	struct quirks *state = &quirks[cpu->index];
	const struct counter *counter = &cpu->counters[overflow->counter];

	if (state->interrupting)
		return;
	flag_overflow(cpu, overflow->counter);
	if (!overflow->interrupts || counter->value || counter->config.event == EVENT_CYCLES ||
	    counter->config.event == EVENT_CLOCKS)
		return;
	overflow->interrupts = false;
	state->armed |= BIT(overflow->counter);
	state->before[overflow->counter] = 0;
}

/* Noise and faults have their say on this interrupt, as on any other. */
static void interrupt(struct sim_cpu *cpu, u64 index)
{
	struct overflow late = {
		.counter = (unsigned)index, .interrupts = true, .skid = cpu->machine->skid, .merges = true};

	quirks[cpu->index].interrupting = true;
	CALL_LAYERS(cpu, overflow, &late);
	quirks[cpu->index].interrupting = false;
	if (late.interrupts)
		raise_pmi(cpu, late.skid, late.merges);
}

static void end_step(struct sim_cpu *cpu, const struct step *step)
{
	struct quirks *state = &quirks[cpu->index];

	(void)step;
	for_each_in_set(index, watched(cpu)) {
		if (cpu->counters[index].value == state->before[index])
			continue;
		state->armed &= ~BIT(index);
		if (state->forced & BIT(index))
			flag_overflow(cpu, index);
		if (cpu->counters[index].config.interrupts)
			interrupt(cpu, index);
	}
}

static u64 budget(const struct sim_cpu *cpu)
{
	u64 instructions = SIM_NEVER;

	for_each_in_set(index, watched(cpu)) {
		const struct counter_config *config = &cpu->counters[index].config;

		if (config->interrupts && (config->rings & BIT(cpu->ring)))
			instructions =
				MIN(instructions, config->event <= EVENT_CONDITIONAL_BRANCHES ? 1 : RARE_EVENT_STEP);
	}
	return instructions;
}

static const struct layer netburst = {
	.boot = boot,
	.cpuid = cpuid,
	.before = choose_fast_counter,
	.after = after,
	.program = program,
	.step = begin_step,
	.stepped = end_step,
	.overflow = overflow,
	.budget = budget,
};

static const struct part parts[] = {
	{0xf29, 2, 0x80000004, .counters = ONLY(COUNTERS), .width = ONLY(40)},
	{0xf29, 2, 0x80000004, .counters = ONLY(COUNTERS), .width = ONLY(40)},
	{0xf47, 5, 0x80000004, .counters = ONLY(COUNTERS), .width = ONLY(40)},
};

MODEL("netburst", "i586", "netburst",
      "Pentium 4: version 1 has one thread (unless set), 2 two; 3 is a Pentium D whose firmware limits CPUID",
      .vendor = INTEL, .is_32_bit = true, .version = {NETBURST_ONE_THREAD, NETBURST_ONE_THREAD, NETBURST_TWO_CORES},
      .apic = OLD_APIC, .parts = parts,
      .costs = {.rdpmc = 150, .rdmsr = 260, .wrmsr = 850, .apic = 120, .pmi = 1800, .cpuid = 400},
      .layers = {&netburst});
