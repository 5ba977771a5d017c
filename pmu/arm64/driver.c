/*
 * The driver of Arm's PMUv3, from v3 to v3p9. PMCR.E stays set, and PMCNTENSET and PMCNTENCLR start and stop counters,
 * so that a stop withdraws no interrupt. Each counter overflows at its full width: PMCR.LC is set, and LP from v3p5.
 *
 * Sources: Linux 6.12, drivers/perf/arm_pmuv3.c, and arch/arm64/kvm/pmu-emul.c and sys_regs.c.
 */
#include "pmu/driver.h"

#include "kernel/machine.h"
#include "pmu/arm64/pmuv3.h"

#define FEATURES (PMU_SAMPLES | PMU_FILTERS)
#define COUNTS_NOTHING (FILTER_P | FILTER_U)
#define COMMON_EVENTS 0x403fULL
#define EL0_HAS_AARCH32 2

bool pmuv3_advertises(u64 code)
{
	unsigned bit = (unsigned)(code % 32) + (code & 0x4000 ? 32 : 0);

	return !(code & ~COMMON_EVENTS) && (register_read(code & 32 ? PMCEID1 : PMCEID0) & BIT(bit));
}

u64 pmuv3_filter(unsigned rings)
{
	return (rings & RING_KERNEL ? 0 : FILTER_P) | (rings & RING_USER ? 0 : FILTER_U);
}

static u64 event_mask(const struct pmu *pmu)
{
	return low_bits(pmu->version >= PMUV3(1) ? 16 : 10);
}

static struct pmu_counter *add_counter(struct pmu *pmu, const char *prefix, unsigned slot, unsigned bit, u32 number,
				       u32 selector)
{
	bool general = bit < CYCLE_BIT;
	u8 width = general && pmu->version < PMUV3(5) ? 32 : 64;
	struct pmu_counter *counter =
		pmu_add_counter(pmu, prefix, slot, width, FEATURES | (general ? PMU_GENERAL : PMU_FIXED));

	counter->selector = selector;
	counter->status_bit = BIT(bit);
	counter->drops_excess = true;
	pmu_add_route(counter->reads, (struct pmu_route){"mrs", number, true, width, false});
	pmu_add_route(counter->writes, (struct pmu_route){"msr", number, false, width, false});
	if (general) {
		number = PM_SELECTED(PMXEVCNTR, bit);
		pmu_add_route(counter->reads, (struct pmu_route){"selected", number, false, width, false});
		pmu_add_route(counter->writes, (struct pmu_route){"msr-selected", number, false, width, false});
	}
	pmu_add_gate(counter, (struct pmu_gate){"enable", PMCNTENSET, BIT(bit), false, false});
	pmu_add_gate(counter, (struct pmu_gate){"filter", selector, COUNTS_NOTHING, true, false});
	pmu_add_gate(counter, (struct pmu_gate){"pmcr", PMCR, PMCR_E, false, true});
	return counter;
}

/* The cycle counter comes first, so that it is the first choice for cycles, as it is in armv8pmu_get_event_idx(). */
static void add_counters(struct pmu *pmu)
{
	u64 unused;

	add_counter(pmu, "cycles", 0, CYCLE_BIT, PMCCNTR, PMCCFILTR)->name[sizeof("cycles") - 1] = '\0';
	for (unsigned n = 0, count = PMCR_N(register_read(PMCR)); n < count; n++)
		add_counter(pmu, "pmc", n, n, PMEVCNTR(n), PMEVTYPER(n));
	if (!bit_field(register_read(FEATURES_DEBUG1), 39, 36))
		return;
	/* Firmware that is older than the instruction counter leaves it trapped. */
	if (register_try_read(PMICNTR, &unused) == NO_FAULT)
		add_counter(pmu, "instr", 1, INSTRUCTION_BIT, PMICNTR, PMICFILTR)->name[sizeof("instr") - 1] = '\0';
	else
		pmu_add_untested(pmu, true, "the instruction counter, which faults");
}

/* The bits of counters that do not exist read as 0, and ignore writes. */
static struct pmu_register pair(const char *kind, u32 set, u32 clear, u64 writable, u64 counters)
{
	return (struct pmu_register){.kind = kind,
				     .number = set,
				     .clear = clear,
				     .writable = writable,
				     .inert = writable,
				     .tolerated = low_bits(CYCLE_BIT) & ~counters,
				     .lenient = true};
}

/* Without AArch32, LC is always set and there is no D (Linux, reset_pmcr). */
static void add_control(struct pmu *pmu)
{
	u64 lp = pmu->version >= PMUV3(5) ? PMCR_LP : 0;
	bool aarch32 = bit_field(register_read(FEATURES_PROCESSOR0), 3, 0) == EL0_HAS_AARCH32;
	u64 writable = PMCR_E | lp | (aarch32 ? PMCR_LC | PMCR_D : 0);

	pmu_add_register(pmu,
			 (struct pmu_register){.kind = "control",
					       .number = PMCR,
					       .writable = writable,
					       .inert = writable,
					       .idle = PMCR_E | PMCR_LC | lp},
			 "PMCR_EL0");
}

/* We have no text that says that the number of an event which the core lacks reads back, but for a common one's. */
static void add_selector(struct pmu *pmu, const struct pmu_counter *counter)
{
	unsigned bit = (unsigned)__builtin_ctzll(counter->status_bit);
	u64 events = bit < CYCLE_BIT ? event_mask(pmu) : 0;
	struct pmu_register facts = {.kind = "selector",
				     .number = counter->selector,
				     .alias = bit <= CYCLE_BIT ? PM_SELECTED(PMXEVTYPER, bit) : 0,
				     .indirect = true,
				     .writable = events | COUNTS_NOTHING,
				     .inert = events ? events & COMMON_EVENTS : FILTER_U,
				     .doubtful = events & ~COMMON_EVENTS,
				     .idle = COUNTS_NOTHING};

	if (bit < CYCLE_BIT)
		pmu_add_register(pmu, facts, "PMEVTYPER%u_EL0", bit);
	else
		pmu_add_register(pmu, facts, "PM%cCFILTR_EL0", bit == CYCLE_BIT ? 'C' : 'I');
}

static void add_plain(struct pmu *pmu, const char *name, const char *kind, u32 number, enum register_access access)
{
	pmu_add_register(
		pmu,
		(struct pmu_register){
			.kind = kind, .number = number, .access = access, .unconfirmed = true, .explained = ~0ULL},
		"%s", name);
}

/* A reset writes these in order, so it stops the counters and their interrupt before it sets PMCR.E. */
static void add_registers(struct pmu *pmu)
{
	u64 all = global_bits(pmu, pmu_counters_with(pmu, 0));
	u64 user = PMUSERENR_EN | PMUSERENR_SW | PMUSERENR_CR | PMUSERENR_ER;
	unsigned general = set_size(pmu_counters_with(pmu, PMU_GENERAL));
	struct pmu_register absent = {.kind = "past-the-last", .access = REGISTER_ABSENT, .unconfirmed = true};

	pmu_add_register(pmu, pair("global-control", PMCNTENSET, PMCNTENCLR, all, all), "PMCNTENSET_EL0");
	pmu_add_register(pmu, pair("interrupt-enable", PMINTENSET, PMINTENCLR, all, all), "PMINTENSET_EL1");
	pmu_add_register(pmu, pair("status", PMOVSSET, PMOVSCLR, 0, all), "PMOVSSET_EL0");
	pmu_add_register(
		pmu,
		(struct pmu_register){
			.kind = "status-clear", .number = PMOVSCLR, .access = REGISTER_WRITE_ONLY, .idle = all},
		"PMOVSCLR_EL0");
	add_control(pmu);
	for_each_in_set(pmu, counter, ALL_COUNTERS)
		add_selector(pmu, counter);
	pmu_add_register(
		pmu, (struct pmu_register){.kind = "user-enable", .number = PMUSERENR, .writable = user, .inert = user},
		"PMUSERENR_EL0");
	/* Every access by the selected route changes PMSELR, so register.selection alone tests it. */
	add_plain(pmu, "PMSELR_EL0", "selection", PMSELR, REGISTER_READ_WRITE);
	add_plain(pmu, "PMSWINC_EL0", "increment", PMSWINC, REGISTER_WRITE_ONLY);
	add_plain(pmu, "PMCEID0_EL0", "events", PMCEID0, REGISTER_READ_ONLY);
	add_plain(pmu, "PMCEID1_EL0", "events", PMCEID1, REGISTER_READ_ONLY);
	if (general == CYCLE_BIT)
		return;
	absent.number = PMEVCNTR(general);
	pmu_add_register(pmu, absent, "PMEVCNTR%u_EL0", general);
	absent.number = PMEVTYPER(general);
	pmu_add_register(pmu, absent, "PMEVTYPER%u_EL0", general);
}

/* These are Linux's choices, in armv8_pmuv3_perf_map, with the retired form first where there are two. */
static void add_events(struct pmu *pmu)
{
	static const struct {
		enum event_id id;
		u16 code;
	} events[] = {
		{EVENT_INSTRUCTIONS, ARM_INST_RETIRED},
		{EVENT_BRANCHES, ARM_BR_RETIRED},
		{EVENT_CYCLES, ARM_CPU_CYCLES},
		{EVENT_BRANCH_MISSES, ARM_BR_MIS_PRED_RETIRED},
		{EVENT_BRANCH_MISSES, ARM_BR_MIS_PRED},
		{EVENT_CACHE_REFERENCES, ARM_L1D_CACHE},
		{EVENT_CACHE_MISSES, ARM_L1D_CACHE_REFILL},
	};

	for (unsigned i = 0; i < ARRAY_SIZE(events); i++)
		if (!pmu->events[events[i].id].counters)
			pmu->events[events[i].id] = (struct pmu_event){
				.code = events[i].code,
				.counters = pmuv3_advertises(events[i].code) ? pmu_counters_with(pmu, PMU_GENERAL) : 0,
				.exact = event_counts_retired(events[i].id),
			};
	for_each_in_set(pmu, counter, pmu_counters_with(pmu, PMU_FIXED))
		pmu->events[counter->selector == PMCCFILTR ? EVENT_CYCLES : EVENT_INSTRUCTIONS].counters |=
			counter_bit(counter);
}

static void add_untested(struct pmu *pmu, u64 debug)
{
	u64 machine_id = 0, tested = BIT(ARM_SW_INCR) | BIT(ARM_EXC_TAKEN) | BIT(ARM_CHAIN);
	u64 first = register_read(PMCEID0), second = register_read(PMCEID1);

	for (enum event_id id = 0; id < EVENT_KINDS; id++)
		tested |= BIT(pmu->events[id].code);
	pmu_add_untested(pmu, (((u32)first | second << 32) & ~tested) || (first | second) >> 32,
			 "further common events");
	if (pmu->version >= PMUV3(4))
		register_try_read(PMMIR, &machine_id);
	pmu_add_untested(pmu, bit_field(debug, 35, 32), "statistical profiling (SPE)");
	pmu_add_untested(pmu, bit_field(debug, 55, 52), "branch records (BRBE)");
	pmu_add_untested(pmu, bit_field(register_read(FEATURES_PROCESSOR0), 47, 44), "activity monitors (AMU)");
	pmu_add_untested(pmu, pmu->version >= PMUV3(7), "freeze on overflow");
	pmu_add_untested(pmu, bit_field(machine_id, 23, 20), "thresholds");
	pmu_add_untested(pmu, pmu->version >= PMUV3(9), "EL0's access to single counters");
}

static bool probe(struct pmu *pmu)
{
	static const u8 minors[] = {
		[PMU_V3P1] = 1, [PMU_V3P4] = 4, [PMU_V3P5] = 5, [PMU_V3P7] = 7, [PMU_V3P8] = 8, [PMU_V3P9] = 9};
	u64 debug = register_read(FEATURES_DEBUG0), version = bit_field(debug, 11, 8), unused;

	/* With version 0 the registers may still answer, as QEMU's do. */
	if (!version || version == PMU_NOT_V3 || register_try_read(PMCR, &unused) != NO_FAULT)
		return false;
	pmu->name = "arm-pmuv3";
	/* A later version keeps what the earlier ones have. */
	pmu->version = PMUV3(minors[MIN(version, PMU_V3P9)]);
	pmu->features = PMU_STATUS | PMU_LEVEL;
	pmu->starts_unknown = pmu->replays_by_branches = true;
	pmu->global_control = PMCNTENSET;
	pmu->interrupt_enable = PMINTENSET;
	pmu->global_status = pmu->global_status_set = PMOVSSET;
	pmu->global_status_clear = PMOVSCLR;
	add_counters(pmu);
	add_registers(pmu);
	add_events(pmu);
	add_untested(pmu, debug);
	return true;
}

/* A reset clears PMCR.E and nothing else, so an enable means something only if that is set. */
static void find_held(struct pmu *pmu)
{
	u64 enabled =
		pmu_register_at(pmu, PMCR)->boot_value & PMCR_E ? pmu_register_at(pmu, PMCNTENSET)->boot_value : 0;
	u64 interrupts = pmu_register_at(pmu, PMINTENSET)->boot_value;

	for_each_in_set(pmu, counter, ALL_COUNTERS) {
		if (!(enabled & counter->status_bit) || pmu_kernel_left(interrupts & counter->status_bit))
			continue;
		pmu_hold(pmu, counter, PMCNTENSET, counter->status_bit);
		pmu_hold(pmu, counter, PMINTENSET, counter->status_bit);
		pmu_hold(pmu, counter, PMOVSCLR, counter->status_bit);
		pmu_hold(pmu, counter, counter->selector, ~0ULL);
		pmu_hold(pmu, counter, PMCR, PMCR_E);
	}
	/* The last gate, PMCR.E, would stop firmware's counters too. */
	for_each_in_set(pmu, counter, pmu_register_at(pmu, PMCR)->held ? ALL_COUNTERS : 0)
		counter->gates[2] = (struct pmu_gate){0};
}

static void prepare(struct pmu *pmu)
{
	static bool tried, paced;

	if (!tried) {
		tried = true;
		paced = pmuv3_needs_pacer(pmu);
		if (paced)
			machine_note("an event counter interrupts only when the PMU is next touched, so a pacer is in "
				     "use: each workload ends with a write of 0 to PMCNTENSET_EL0");
	}
	pmu->pacer = paced ? PMCNTENSET : 0;
}

/* CHAIN counts the overflows of the even counter below. The fixed counters take no raw event. */
static void constrain(const struct pmu *pmu, struct pmu_event *event)
{
	for_each_in_set(pmu, counter, event->counters)
		if ((event->code & ~event_mask(pmu)) || (event->code == ARM_CHAIN && counter->slot % 2 == 0))
			event->counters &= ~counter_bit(counter);
	if (!(event->code & ~COMMON_EVENTS) && !pmuv3_advertises(event->code))
		event->caveat = "PMCEID0 and PMCEID1 do not list this event, so it may well count nothing";
}

static void configure(const struct pmu *pmu, const struct pmu_counter *counter, struct register_list *out)
{
	const struct pmu_setting *setting = &counter->setting;
	u64 code = counter->features & PMU_GENERAL ? setting->event.code : 0;

	(void)pmu;
	register_list_add(out, setting->interrupt ? PMINTENSET : PMINTENCLR, counter->status_bit);
	register_list_add(out, counter->selector, code | pmuv3_filter(setting->rings));
}

static void transition(const struct pmu *pmu, counter_set from, counter_set to, struct register_list *out)
{
	if (from & ~to)
		register_list_add(out, PMCNTENCLR, global_bits(pmu, from & ~to));
	if (to & ~from)
		register_list_add(out, PMCNTENSET, global_bits(pmu, to & ~from));
}

PMU_NAME("arm-pmuv3");
PMU_DRIVER(.probe = probe, .find_held = find_held, .prepare = prepare, .constrain = constrain, .configure = configure,
	   .transition = transition, .acknowledge = global_acknowledge);

const char *pmu_explain_absence(void)
{
	u64 version = bit_field(register_read(FEATURES_DEBUG0), 11, 8);

	if (version == PMU_NOT_V3)
		return "This core has a PMU of its maker's own design, as Apple's have, and barepmu drives only PMUv3.";
	if (version)
		return "ID_AA64DFR0_EL1 advertises a PMU, but PMCR_EL0 faults. Firmware or the hypervisor withholds "
		       "it.";
	return "ID_AA64DFR0_EL1 advertises no PMU. Under QEMU, give the CPU pmu=on; in a cloud, choose an instance "
	       "that offers its counters.";
}
