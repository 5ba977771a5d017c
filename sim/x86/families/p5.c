/*
 * The models of the Pentium, Cyrix and WinChip: two counters under one control register, the CESR, and no interrupt.
 *
 * Sources: Intel SDM vol. 3 (325384-059US), 18.23, for the Pentium. perfctr 2.6.41, x86.c, event_set_p5.c and
 * event_set_centaur.c, for the other two and for the events.
 */
#include "sim/x86/families/intel.h"

#define MSR_CESR 0x11
#define MSR_CTR0 0x12
#define COUNTERS 2

/* Each counter has 16 bits of the CESR, with these among them (SDM 18.23.1). */
#define CESR_CC_CPL012 BIT(6)
#define CESR_CC_CPL3 BIT(7)
#define CESR_CC_CLOCKS BIT(8)
#define CESR_CYRIX_HIGH_EVENT BIT(10)
#define BOTH_HALVES(bits) ((bits)*0x10001ULL)

#define PENTIUM_MMX 2
#define MMX_UNHALTED_CYCLES 0x30
#define MMX_MISPREDICT_FLUSHES 0x35

#define WINCHIP_C6 1
#define C6_CLOCKS 0x00
#define WINCHIP_2_CLOCKS 0x3f

static const struct event_code pentium_events[] = {
	{0x16, 0, MASK_IGNORED, EVENT_INSTRUCTIONS}, {0x12, 0, MASK_IGNORED, EVENT_BRANCHES},
	{0x15, 0, MASK_IGNORED, EVENT_MISPREDICTS}, /* pipeline flushes, which have no other cause here */
	{0x27, 0, MASK_IGNORED, EVENT_INTERRUPTS},   {0x28, 0, MASK_IGNORED, EVENT_DATA_ACCESSES},
	{0x29, 0, MASK_IGNORED, EVENT_CACHE_MISSES}, {0},
};

static const struct event_code c6_events[] = {
	{C6_CLOCKS, 0, MASK_IGNORED, EVENT_CLOCKS},
	{0x02, 0, MASK_IGNORED, EVENT_INSTRUCTIONS},
	{0x47, 0, MASK_IGNORED, EVENT_CACHE_MISSES},
	{0},
};

static const struct event_code winchip_2_events[] = {
	{WINCHIP_2_CLOCKS, 0, MASK_IGNORED, EVENT_CLOCKS},
	{0x16, 0, MASK_IGNORED, EVENT_INSTRUCTIONS},
	{0x03, 0, MASK_IGNORED, EVENT_CACHE_MISSES},
	{0x28, 0, MASK_IGNORED, EVENT_DATA_ACCESSES},
	{0},
};

/* The whole CESR is kept as counter 0's select. */
static void add_registers(struct sim_cpu *cpu, u64 bits_of_a_half)
{
	add_counters(cpu, low_bits(COUNTERS), cpu->machine->width);
	add_select_msr(cpu, MSR_CESR, 0, WRITE_STRICT, BOTH_HALVES(bits_of_a_half));
	for (u32 index = 0; index < COUNTERS; index++)
		add_counter_msr(cpu, MSR_CTR0 + index, index, WRITE_LENIENT);
}

static u64 cesr_half(const struct sim_cpu *cpu, u64 index)
{
	return (cpu->counters[0].select >> (16 * index)) & 0xffff;
}

static struct counter_config pentium_config(u64 half, enum event event)
{
	return (struct counter_config){
		.enabled = true,
		.event = event,
		.rings = (half & CESR_CC_CPL012 ? 0x7U : 0) | (half & CESR_CC_CPL3 ? 0x8U : 0),
		.threshold = half & CESR_CC_CLOCKS ? 1 : 0,
	};
}

static void boot_pentium(struct sim_cpu *cpu)
{
	add_registers(cpu, low_bits(10));
}

static enum event pentium_event(const struct sim_cpu *cpu, u64 index, u64 code)
{
	if (cpu->machine->version >= PENTIUM_MMX && index == 0) {
		if (code == MMX_UNHALTED_CYCLES)
			return EVENT_CYCLES;
		if (code == MMX_MISPREDICT_FLUSHES)
			return EVENT_MISPREDICTS;
	}
	return find_event(pentium_events, code, 0);
}

static void program_pentium(struct sim_cpu *cpu)
{
	for_each_in_set(index, cpu->present) {
		u64 half = cesr_half(cpu, index);

		cpu->counters[index].config = pentium_config(half, pentium_event(cpu, index, bit_field(half, 5, 0)));
	}
}

static void lack_rdpmc_before_mmx(struct sim_cpu *cpu, struct access *access)
{
	if (access->kind == ACCESS_RDPMC && cpu->machine->version < PENTIUM_MMX)
		settle(access, SIM_INVALID_OPCODE);
}

static bool writing[SIM_MAX_CPUS];

static void note_write(struct sim_cpu *cpu, struct access *access)
{
	writing[cpu->index] = access->kind == ACCESS_WRMSR;
}

/* A serializing instruction is a branch too, and an interrupt is a branch and an instruction (SDM table 19-38). */
static void count_as_branches(struct sim_cpu *cpu, struct step *step)
{
	if (step->kind == STEP_CPUID || step->kind == STEP_INTERRUPT ||
	    (step->kind == STEP_ACCESS && writing[cpu->index]))
		step->events[EVENT_BRANCHES]++;
	if (step->kind == STEP_INTERRUPT)
		step->events[EVENT_INSTRUCTIONS]++;
}

static void boot_cyrix(struct sim_cpu *cpu)
{
	add_registers(cpu, low_bits(10) | CESR_CYRIX_HIGH_EVENT);
}

static void program_cyrix(struct sim_cpu *cpu)
{
	for_each_in_set(index, cpu->present) {
		u64 half = cesr_half(cpu, index);
		u64 code = bit_field(half, 5, 0) | (half & CESR_CYRIX_HIGH_EVENT ? 0x40 : 0);

		cpu->counters[index].config = pentium_config(half, find_event(pentium_events, code, 0));
	}
}

static u64 winchip_reset_cesr(const struct sim_cpu *cpu)
{
	return BOTH_HALVES(cpu->machine->version == WINCHIP_C6 ? C6_CLOCKS : WINCHIP_2_CLOCKS);
}

static void boot_winchip(struct sim_cpu *cpu)
{
	add_registers(cpu, low_bits(8));
	cpu->counters[0].select = winchip_reset_cesr(cpu);
	/* A guest here must keep time by the PIT, from which the hypervisor hides its exits only under this need. */
	cpu->standing_needs |= SIM_NEED_RDTSC;
}

/* The WinChip has no ring filter, and its counters cannot be stopped. */
static void program_winchip(struct sim_cpu *cpu)
{
	const struct event_code *events = cpu->machine->version == WINCHIP_C6 ? c6_events : winchip_2_events;

	for_each_in_set(index, cpu->present)
		cpu->counters[index].config = (struct counter_config){
			.enabled = true,
			.event = find_event(events, cesr_half(cpu, index), 0),
			.rings = ALL_RINGS,
		};
}

/* The WinChip's TSC is made of its two counters, so it tells the time only while the CESR is as reset left it. */
static u64 winchip_rdtsc(const struct sim_cpu *cpu, u64 tsc)
{
	if (cpu->counters[0].select == winchip_reset_cesr(cpu))
		return tsc;
	return cpu->counters[1].value << 32 | (cpu->counters[0].value & low_bits(32));
}

static const struct layer pentium = {.boot = boot_pentium,
				     .before = lack_rdpmc_before_mmx,
				     .after = note_write,
				     .program = program_pentium,
				     .step = count_as_branches};
static const struct layer cyrix = {.boot = boot_cyrix, .program = program_cyrix};
static const struct layer winchip = {.boot = boot_winchip, .program = program_winchip, .rdtsc = winchip_rdtsc};

#define PART(signature, bits, missing)                                                                                 \
	{                                                                                                              \
		signature, 1, 0, .counters = ONLY(COUNTERS), .width = ONLY(bits), .missing_features = (missing)        \
	}

static const struct part pentium_parts[] = {
	PART(0x52c, 40, FEATURES_AFTER_P5 | FEATURE_CMOV | FEATURE_MMX),
	PART(0x581, 40, FEATURES_AFTER_P5 | FEATURE_CMOV),
};

static const struct part cyrix_part = PART(0x601, 48, FEATURES_AFTER_P5);

static const struct part winchip_parts[] = {
	PART(0x541, 40, FEATURES_AFTER_P5 | FEATURE_CMOV),
	PART(0x585, 40, FEATURES_AFTER_P5 | FEATURE_CMOV),
};

#define COSTS                                                                                                          \
	{                                                                                                              \
		.rdpmc = 12, .rdmsr = 22, .wrmsr = 36, .apic = 16, .cpuid = 14                                         \
	}

MODEL("p5", "i586", "p5", "Pentium: version 1 is plain, without RDPMC; 2 has MMX (unless set)", .vendor = INTEL,
      .is_32_bit = true, .version = {PENTIUM_MMX, 1, PENTIUM_MMX}, .apic = NO_APIC, .parts = pentium_parts,
      .costs = COSTS, .layers = {&pentium});

MODEL("cyrix", "i586", "cyrix", "Cyrix 6x86MX: the Pentium's registers with 48-bit counters", .vendor = "CyrixInstead",
      .is_32_bit = true, .version = ONLY(1), .apic = NO_APIC, .parts = &cyrix_part, .costs = COSTS, .layers = {&cyrix});

MODEL("winchip", "i586", "winchip", "Centaur WinChip: version 1 is the C6, 2 the WinChip 2 (unless set)",
      .vendor = "CentaurHauls", .is_32_bit = true, .version = {2, WINCHIP_C6, 2}, .apic = NO_APIC,
      .parts = winchip_parts, .costs = COSTS, .layers = {&winchip});
