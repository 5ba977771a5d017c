/*
 * The model of Intel's architectural PMU, versions 1 to 6.
 *
 * Sources: Intel SDM vol. 3 (325384-059US), 18.2, for versions 1 to 4. Linux 6.12, arch/x86/events/intel/core.c, for
 * versions 5 and 6.
 */
#include "sim/x86/families/intel.h"

#include "sim/x86/families/pebs.h"

#define MICROCODE_LEVEL 1ULL
#define MISC_FAST_STRINGS BIT(0)
#define MISC_READ_ONLY (MISC_PERFMON_AVAILABLE | BIT(11) | BIT(12)) /* no BTS, no PEBS */
#define DEBUGCTL_TRACING 0xc3ULL
#define GLOBAL_INUSE_PMI BIT(63)

/* Each fixed counter has these four bits in IA32_FIXED_CTR_CTRL (SDM 18.2.2 and 18.2.3). */
#define FIXED_CTRL_OS 1U
#define FIXED_CTRL_USR 2U
#define FIXED_CTRL_ANY_THREAD 4U
#define FIXED_CTRL_PMI 8U

static const struct event_code events[] = {
	{0xc0, 0x00, MASK_EXACT, EVENT_INSTRUCTIONS},
	{0x3c, 0x00, MASK_EXACT, EVENT_CYCLES},
	{0xc4, 0x00, MASK_EXACT, EVENT_BRANCHES},
	{0x3c, 0x01, MASK_EXACT, EVENT_REFERENCE_CYCLES},
	{0xc5, 0x00, MASK_EXACT, EVENT_MISPREDICTS},
	{0x2e, 0x4f, MASK_EXACT, EVENT_DATA_ACCESSES},
	{0x2e, 0x41, MASK_EXACT, EVENT_CACHE_MISSES},
	{0xa4, 0x01, MASK_EXACT, EVENT_SLOTS},
	{0x73, 0x00, MASK_EXACT, SLOTS_OF_BAD_SPECULATION},
	{0x9c, 0x01, MASK_EXACT, SLOTS_OF_FRONT_END},
	{0xc2, 0x02, MASK_EXACT, SLOTS_RETIRING},
	/* The rest are not architectural, but most big cores have them. */
	{0xc0, 0x01, MASK_EXACT, EVENT_INSTRUCTIONS},
	{0xc4, 0x01, MASK_EXACT, EVENT_CONDITIONAL_BRANCHES},
	{0xc4, 0x11, MASK_EXACT, EVENT_CONDITIONAL_BRANCHES},
	{0xc4, 0x7e, MASK_EXACT, EVENT_CONDITIONAL_BRANCHES}, /* the small cores' */
	{0xc4, 0x40, MASK_EXACT, EVENT_FAR_TRANSFERS},
	{0xcb, 0x01, MASK_EXACT, EVENT_INTERRUPTS},
	{0xd0, 0x21, MASK_EXACT, EVENT_LOCKED},
	{0xd0, 0x81, MASK_EXACT, EVENT_DATA_ACCESSES},
	{0},
};

/* No real part has fixed counter 7, so here it counts nothing. */
static const enum event fixed_events[COUNTER_SLOTS - FIRST_FIXED] = {
	EVENT_INSTRUCTIONS,	  EVENT_CYCLES,	      EVENT_REFERENCE_CYCLES, EVENT_SLOTS,
	SLOTS_OF_BAD_SPECULATION, SLOTS_OF_FRONT_END, SLOTS_RETIRING,
};

void intel_add_microcode(struct sim_cpu *cpu)
{
	cpu->microcode = MICROCODE_LEVEL << 32;
	add_msr(cpu, IA32_BIOS_SIGN_ID, ROLE_OTHER, WRITE_LENIENT, &cpu->microcode, 0);
}

void intel_add_misc_enable(struct sim_cpu *cpu)
{
	struct msr *misc = add_msr(cpu, IA32_MISC_ENABLE, ROLE_OTHER, WRITE_LENIENT, NULL, ~MISC_READ_ONLY);

	*misc->storage = MISC_READ_ONLY | MISC_FAST_STRINGS;
}

/* IA32_A_PMCx takes a value of the full width, and the bits above that are reserved (SDM 18.2.5). */
void intel_add_full_width_writes(struct sim_cpu *cpu)
{
	*find_msr(cpu, IA32_PERF_CAPABILITIES)->storage |= PERF_CAPABILITIES_FW_WRITE;
	for_each_in_set(index, cpu->present & GENERAL_COUNTERS)
		add_counter_msr(cpu, IA32_A_PMC0 + (u32)index, index, WRITE_STRICT);
}

void intel_add_tsx(struct sim_cpu *cpu)
{
	cpu->has_tsx = true;
	for (struct msr *msr = cpu->msrs; msr < cpu->msrs + cpu->msr_count; msr++)
		if (msr->role == ROLE_SELECT)
			msr->writable |=
				PERFEVTSEL_IN_TX | (msr->counter == &cpu->counters[2] ? PERFEVTSEL_IN_TXCP : 0);
}

/* AnyThread comes with version 3 (SDM 18.2.3). Version 5 deprecates it, but the model still accepts it. */
static bool has_any_thread(const struct sim_cpu *cpu)
{
	return cpu->machine->version >= 3;
}

static void add_general_counter(struct sim_cpu *cpu, u32 index)
{
	u64 select_bits = PERFEVTSEL_COMMON_BITS | (has_any_thread(cpu) ? PERFEVTSEL_ANY_THREAD : 0);

	/* A write to IA32_PMCx extends the sign of bit 31 (SDM 18.2.1.1). */
	add_counter_msr(cpu, IA32_PMC0 + index, index, WRITE_SIGN_EXTENDED);
	add_select_msr(cpu, IA32_PERFEVTSEL0 + index, index, WRITE_STRICT, select_bits);
	if (cpu->machine->version >= 6) {
		add_counter_msr(cpu, IA32_PMC_GP0_CTR + 4 * index, index, WRITE_STRICT);
		add_select_msr(cpu, IA32_PMC_GP0_CTR + 4 * index + 1, index, WRITE_STRICT, select_bits);
	}
}

static void add_fixed_counters(struct sim_cpu *cpu)
{
	u64 field = FIXED_CTRL_OS | FIXED_CTRL_USR | FIXED_CTRL_PMI | (has_any_thread(cpu) ? FIXED_CTRL_ANY_THREAD : 0);
	u64 control_bits = 0;

	for_each_in_set(fixed, cpu->present >> FIRST_FIXED) {
		control_bits |= field << (4 * fixed);
		add_counter_msr(cpu, IA32_FIXED_CTR0 + (u32)fixed, FIRST_FIXED + fixed, WRITE_STRICT);
		if (cpu->machine->version >= 6)
			add_counter_msr(cpu, IA32_PMC_FX0_CTR + 4 * (u32)fixed, FIRST_FIXED + fixed, WRITE_STRICT);
	}
	add_msr(cpu, IA32_FIXED_CTR_CTRL, ROLE_FIXED_CONTROL, WRITE_STRICT, &cpu->fixed_control, control_bits);
}

/*
 * Version 2 brings the global registers (SDM 18.2.2), and version 4 STATUS_SET and INUSE (SDM 18.2.4.2 and 18.2.4.3).
 */
static void add_global_registers(struct sim_cpu *cpu)
{
	unsigned version = cpu->machine->version;
	u64 status_bits = cpu->present | GLOBAL_STATUS_OVF_DS_BUFFER | GLOBAL_STATUS_COND_CHGD |
			  (version >= 3 ? GLOBAL_STATUS_OVF_UNCORE : 0) |
			  (version >= 4 ? GLOBAL_STATUS_LBR_FRZ | GLOBAL_STATUS_CTR_FRZ : 0);

	add_msr(cpu, IA32_PERF_GLOBAL_CTRL, ROLE_GLOBAL_CONTROL, WRITE_STRICT, &cpu->global_control, cpu->present);
	add_msr(cpu, IA32_PERF_GLOBAL_STATUS, ROLE_STATUS, WRITE_FAULTS, &cpu->status, 0);
	add_msr(cpu, IA32_PERF_GLOBAL_STATUS_RESET, ROLE_STATUS_CLEAR, WRITE_STRICT, &cpu->status, status_bits);
	if (version >= 4) {
		add_msr(cpu, IA32_PERF_GLOBAL_STATUS_SET, ROLE_STATUS_SET, WRITE_STRICT, &cpu->status,
			status_bits & ~GLOBAL_STATUS_COND_CHGD);
		add_msr(cpu, IA32_PERF_GLOBAL_INUSE, ROLE_OTHER, WRITE_FAULTS, NULL, 0);
	}
}

static void boot(struct sim_cpu *cpu)
{
	unsigned version = cpu->machine->version;
	struct msr *debug =
		add_msr(cpu, IA32_DEBUGCTL, ROLE_OTHER, WRITE_STRICT, &cpu->debug_control, DEBUGCTL_TRACING);

	cpu->pmi_masks_lvt = true;
	add_counters(cpu, intel_counters(cpu), cpu->machine->width);
	cpu->global_control = cpu->present & GENERAL_COUNTERS;
	if (version >= 2) {
		add_global_registers(cpu);
		add_fixed_counters(cpu);
		debug->writable |= DEBUGCTL_FREEZE_LBRS_ON_PMI | DEBUGCTL_FREEZE_PERFMON_ON_PMI;
	}
	for_each_in_set(index, cpu->present & GENERAL_COUNTERS)
		add_general_counter(cpu, (u32)index);
	if (version >= 3) {
		add_msr(cpu, MSR_SMI_COUNT, ROLE_FOREIGN, WRITE_FAULTS, &cpu->smi_count, 0);
		debug->writable |= DEBUGCTL_FREEZE_WHILE_SMM;
	}
	if (intel_has_capabilities(cpu))
		*add_msr(cpu, IA32_PERF_CAPABILITIES, ROLE_OTHER, WRITE_FAULTS, NULL, 0)->storage =
			version >= 3 ? PERF_CAPABILITIES_SMM_FREEZE : 0;
	if (intel_has_full_width_writes(cpu))
		intel_add_full_width_writes(cpu);
	if (intel_has_tsx(cpu))
		intel_add_tsx(cpu);
	intel_add_microcode(cpu);
	intel_add_misc_enable(cpu);
}

static struct counter_config general_config(u64 select)
{
	struct counter_config config = decode_select(select);

	/* IN_TX counts only inside a transaction, and none ever starts here. */
	if (config.enabled && !(select & PERFEVTSEL_IN_TX))
		config.event = find_event(events, bit_field(select, 7, 0), bit_field(select, 15, 8));
	return config;
}

static struct counter_config fixed_config(u64 control, u64 fixed)
{
	u64 field = control >> (4 * fixed);

	return (struct counter_config){
		.enabled = field & (FIXED_CTRL_OS | FIXED_CTRL_USR),
		.interrupts = field & FIXED_CTRL_PMI,
		.event = fixed_events[fixed],
		.rings = (field & FIXED_CTRL_OS ? RING_0 : 0) | (field & FIXED_CTRL_USR ? RINGS_1_TO_3 : 0),
	};
}

/* A counter runs if its own enable and its global control bit are set, and CTR_Frz is clear (SDM 18.2.4.1). */
static void program(struct sim_cpu *cpu)
{
	u64 open = cpu->status & GLOBAL_STATUS_CTR_FRZ ? 0 : cpu->global_control;

	for_each_in_set(index, cpu->present) {
		struct counter *counter = &cpu->counters[index];

		counter->config = index < FIRST_FIXED ? general_config(counter->select)
						      : fixed_config(cpu->fixed_control, index - FIRST_FIXED);
		if (!(open & BIT(index)))
			counter->config.enabled = false;
	}
}

/* A general counter is in use if it has an event, and a fixed one if it has a ring (SDM 18.2.4.3). */
static u64 counters_in_use(const struct sim_cpu *cpu)
{
	u64 in_use = 0;

	for_each_in_set(index, cpu->present) {
		const struct counter *counter = &cpu->counters[index];

		if (index < FIRST_FIXED ? bit_field(counter->select, 7, 0) : counter->config.rings)
			in_use |= BIT(index);
		if (counter->config.interrupts)
			in_use |= GLOBAL_INUSE_PMI;
	}
	return in_use;
}

void intel_choose_counter(struct sim_cpu *cpu, struct access *access, u32 index)
{
	if (index & RDPMC_FIXED)
		choose_counter(cpu, access, (u64)FIRST_FIXED + (index & ~RDPMC_FIXED));
	else if (index < FIRST_FIXED)
		choose_counter(cpu, access, index);
}

static void before(struct sim_cpu *cpu, struct access *access)
{
	if (access->kind == ACCESS_RDPMC)
		intel_choose_counter(cpu, access, access->address);
	if (access->kind == ACCESS_RDPMC && access->address == RDPMC_METRICS && find_msr(cpu, IA32_PERF_METRICS)) {
		access->value = *find_msr(cpu, IA32_PERF_METRICS)->storage;
		settle(access, SIM_DONE);
	}
	if (access->msr && access->address == IA32_PERF_GLOBAL_INUSE)
		*access->msr->storage = counters_in_use(cpu);
}

/*
 * Up to version 3 the freeze clears the global control, and from version 4 it sets CTR_Frz (SDM 17.4.7). The other
 * counters still count the whole of the step that overflowed.
 */
void intel_freeze_counters(struct sim_cpu *cpu)
{
	if (!(cpu->debug_control & DEBUGCTL_FREEZE_PERFMON_ON_PMI))
		return;
	if (cpu->machine->version >= 4)
		cpu->status |= GLOBAL_STATUS_CTR_FRZ;
	else
		cpu->global_control = 0;
	reprogram(cpu);
}

static void freeze_on_pmi(struct sim_cpu *cpu, struct overflow *overflow)
{
	if (overflow->interrupts)
		intel_freeze_counters(cpu);
}

const struct layer intel_layer = {
	.boot = boot,
	.cpuid = intel_cpuid,
	.before = before,
	.program = program,
	.overflow = freeze_on_pmi,
};

#define PART(last_leaf, ...)                                                                                           \
	{                                                                                                              \
		INTEL_GENERIC_SIGNATURE, last_leaf, 0x80000008, __VA_ARGS__                                            \
	}

/* These are the usual PEBS format, the usual and the latest kind of LBR, and what lbr=1 gives. */
#define FACILITIES(format, kind, latest_kind, legacy)                                                                  \
	.pebs = {format, 0, 5}, .lbr = {kind, 0, latest_kind}, .legacy_lbr = &(legacy)

static const struct part parts[] = {
	PART(0xd, .counters = {2, 1, 8}, .width = {40, 32, 64}),
	PART(0xd, .counters = {2, 1, 8}, .width = {40, 32, 64}, .fixed = {3, 0, 3},
	     FACILITIES(0, LBR_NONE, LBR_LEGACY, nehalem_lbr)),
	PART(0xd, .counters = {4, 1, 8}, .width = {48, 32, 64}, .fixed = {3, 0, 3},
	     FACILITIES(1, LBR_LEGACY, LBR_LEGACY, nehalem_lbr)),
	PART(0xd, .counters = {4, 1, 8}, .width = {48, 32, 64}, .fixed = {3, 0, 3},
	     FACILITIES(3, LBR_LEGACY, LBR_LEGACY, skylake_lbr)),
	PART(0x1c, .counters = {4, 1, 8}, .width = {48, 32, 64}, .fixed = {4, 0, 7},
	     FACILITIES(4, LBR_MODERN, LBR_MODERN, skylake_lbr)),
	PART(0x23, .counters = {10, 1, 10}, .width = {48, 32, 64}, .fixed = {4, 0, 8},
	     FACILITIES(5, LBR_MODERN, LBR_MODERN, skylake_lbr)),
};

static const struct part hybrid_part = PART(0x23, .counters = {6, 4, 10}, .width = {48, 32, 64}, .fixed = ONLY(4),
					    FACILITIES(5, LBR_MODERN, LBR_MODERN, skylake_lbr));

#define COSTS                                                                                                          \
	{                                                                                                              \
		.rdpmc = 24, .rdmsr = 86, .wrmsr = 124, .apic = 48, .pmi = 640, .cpuid = 104                           \
	}

MODEL("intel", "x86_64", "intel-arch", "Intel architectural PMU, version 1 to 6 (5 unless set)", .vendor = INTEL,
      .has_siblings = true, .has_vmx = true, .version = {5, 1, 6}, .apic = MODERN_APIC(SIM_APIC_XAPIC), .parts = parts,
      .costs = COSTS, .layers = {&intel_layer}, .facilities = {&pebs_layer, &lbr_layer, &metrics_layer});

MODEL("hybrid", "x86_64", "intel-arch", "Intel hybrid part: with --cpus, the later half are small cores",
      .vendor = INTEL, .is_hybrid = true, .version = ONLY(6), .apic = MODERN_APIC(SIM_APIC_X2APIC_ENABLED),
      .parts = &hybrid_part, .costs = COSTS, .layers = {&intel_layer},
      .facilities = {&pebs_layer, &lbr_layer, &metrics_layer});
