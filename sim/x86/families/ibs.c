/*
 * The model of family 10h's instruction-based sampling: two samplers that interrupt through an extended LVT entry.
 *
 * Source: Linux 6.12, arch/x86/events/amd/ibs.c and asm/perf_event.h.
 */
#include "sim/noise.h"
#include "sim/x86/families/amd.h"
#include "sim/x86/lvt.h"

#define FEATURE_EXTENDED_APIC (1U << 3)
#define IBS_LEAF 0x8000001b
/* The flags are valid: both samplers, an op count that can be read and written, and counting of ops. */
#define REVISION_C_FLAGS 0x1f

#define PERIOD_UNIT 16
#define IBS_FETCH_CNT_SHIFT 16
#define IBS_OP_CUR_CNT_SHIFT 32
#define IBS_OP_CUR_CNT (0xfffffULL << IBS_OP_CUR_CNT_SHIFT)
#define IBS_FETCH_COMP BIT(50)
#define OP_RANDOM_BITS 7
#define STRAY_NMI_CHANCES 4

#define APIC_VERSION 0x30
#define APIC_HAS_EXTENDED_SPACE (1U << 31)
#define APIC_EXTENDED_FEATURES 0x400
#define APIC_EXTENDED_LVT0 0x500
#define EXTENDED_LVTS 4
#define LVT_BITS 0x107ffU
#define LVT_NMI 0x400U

/* This is the northbridge's miscellaneous function (bus 0, device 0x18, function 3), as written to port 0xcf8. */
#define NORTHBRIDGE_MISC 0x8000c300U
#define PCI_FUNCTION_BITS 0x80ffff00U
#define NORTHBRIDGE_MISC_ID 0x12031022U
#define PCI_IBS_CTL 0x1cc
#define NB_CFG_ENABLE_CF8_EXT_CFG BIT(46)

enum {
	FETCH,
	OP,
	SAMPLERS,
};

static const struct {
	u64 enable, valid;
} kinds[SAMPLERS] = {
	[FETCH] = {IBS_FETCH_EN, IBS_FETCH_VAL},
	[OP] = {IBS_OP_EN, IBS_OP_VAL},
};

struct sampler {
	u64 control, address, count;
};

struct ibs {
	struct sampler samplers[SAMPLERS];
	u32 lvts[EXTENDED_LVTS];
};

static struct ibs units[SIM_MAX_CPUS];
static u64 node_control; /* firmware assigns no LVT offset on this family */

static bool has_leaf(const struct sim_cpu *cpu)
{
	return cpu->machine->part->last_extended_leaf >= IBS_LEAF;
}

static void boot(struct sim_cpu *cpu)
{
	struct ibs *ibs = &units[cpu->index];
	struct sampler *fetch = &ibs->samplers[FETCH], *op = &ibs->samplers[OP];

	*ibs = (struct ibs){.lvts = {LVT_MASKED, LVT_MASKED, LVT_MASKED, LVT_MASKED}};
	node_control = 0;
	cpu->standing_needs |= SIM_NEED_PCI;
	add_msr(cpu, IBS_FETCH_CTL, ROLE_OTHER, WRITE_LENIENT, &fetch->control, low_bits(58));
	add_msr(cpu, IBS_FETCH_LIN_AD, ROLE_OTHER, WRITE_LENIENT, &fetch->address, ~0ULL);
	add_msr(cpu, IBS_FETCH_LIN_AD + 1, ROLE_OTHER, WRITE_LENIENT, NULL, ~0ULL);
	add_msr(cpu, IBS_OP_CTL, ROLE_OTHER, WRITE_LENIENT, &op->control,
		(low_bits(19) & ~BIT(16)) | (has_leaf(cpu) ? IBS_OP_CNT_CTL | IBS_OP_CUR_CNT : 0));
	add_msr(cpu, IBS_OP_RIP, ROLE_OTHER, WRITE_LENIENT, &op->address, ~0ULL);
	for (u32 data = IBS_OP_RIP + 1; data < IBS_CTL; data++)
		add_msr(cpu, data, ROLE_OTHER, WRITE_LENIENT, NULL, ~0ULL);
	add_msr(cpu, IBS_CTL, ROLE_FOREIGN, WRITE_FAULTS, &node_control, 0);
}

static void cpuid(const struct sim_cpu *cpu, u32 leaf, u32 subleaf, struct sim_cpuid *result)
{
	(void)cpu;
	(void)subleaf;
	if (leaf == 0x80000001)
		result->ecx |= FEATURE_IBS | FEATURE_EXTENDED_APIC;
	if (leaf == IBS_LEAF)
		result->eax = REVISION_C_FLAGS;
}

static u64 period(u64 control)
{
	return bit_field(control, 15, 0) * PERIOD_UNIT;
}

static bool is_sampling(u64 control, unsigned kind)
{
	return (control & kinds[kind].enable) && !(control & kinds[kind].valid) && period(control);
}

static void interrupt(struct sim_cpu *cpu)
{
	u64 offset = bit_field(node_control, 3, 0);

	if ((node_control & IBS_CTL_LVT_OFFSET_VALID) && offset < EXTENDED_LVTS &&
	    (units[cpu->index].lvts[offset] & (LVT_MASKED | LVT_MODE)) == LVT_NMI)
		cpu->signals |= SIM_SIGNAL_NMI;
}

/* The control register shows the count so far: a fetch's in units of 16, and from revision C an op's. */
static void show_count(const struct sim_cpu *cpu, struct sampler *sampler, unsigned kind)
{
	u64 shown = kind == FETCH ? sampler->count / PERIOD_UNIT << IBS_FETCH_CNT_SHIFT
				  : sampler->count << IBS_OP_CUR_CNT_SHIFT;

	if (kind == FETCH || has_leaf(cpu))
		sampler->control = (sampler->control & ~(kind == FETCH ? IBS_FETCH_CNT : IBS_OP_CUR_CNT)) | shown;
}

/* Each instruction is taken to be one fetch, and one op. */
static void count(struct sim_cpu *cpu, const struct step *step)
{
	for (unsigned kind = 0; kind < SAMPLERS; kind++) {
		struct sampler *sampler = &units[cpu->index].samplers[kind];
		bool by_cycles = kind == OP && !(sampler->control & IBS_OP_CNT_CTL);

		if (!is_sampling(sampler->control, kind))
			continue;
		sampler->count += step->events[by_cycles ? EVENT_CYCLES : EVENT_INSTRUCTIONS];
		sampler->count = MIN(sampler->count, period(sampler->control));
		show_count(cpu, sampler, kind);
		if (sampler->count < period(sampler->control))
			continue;
		sampler->control |= kinds[kind].valid | (kind == FETCH ? IBS_FETCH_COMP : 0);
		sampler->address = cpu->next_address;
		sampler->count = random_next(&cpu->random) & low_bits(OP_RANDOM_BITS);
		interrupt(cpu);
	}
}

static u64 budget(const struct sim_cpu *cpu)
{
	u64 instructions = SIM_NEVER;

	for (unsigned kind = 0; kind < SAMPLERS; kind++) {
		const struct sampler *sampler = &units[cpu->index].samplers[kind];
		u64 end = period(sampler->control);

		if (is_sampling(sampler->control, kind))
			instructions = MIN(instructions, end - MIN(sampler->count, end));
	}
	return instructions;
}

/* Software assigns the LVT offset in the northbridge, which it reaches with EnableCf8ExtCfg (Linux, setup_ibs_ctl). */
static void access_northbridge(struct sim_cpu *cpu, struct access *access)
{
	u64 reg = access->address & 0xfc;

	if (*find_msr(cpu, MSR_AMD_NB_CFG)->storage & NB_CFG_ENABLE_CF8_EXT_CFG)
		reg |= bit_field(access->address, 27, 24) << 8;
	if (access->kind == ACCESS_PCI_WRITE && reg == PCI_IBS_CTL)
		node_control = access->value & (IBS_CTL_LVT_OFFSET_VALID | 0xf);
	if (access->kind == ACCESS_PCI_READ && reg == PCI_IBS_CTL)
		access->value = node_control;
	if (access->kind == ACCESS_PCI_READ && reg == 0)
		access->value = NORTHBRIDGE_MISC_ID;
	settle(access, SIM_DONE);
}

static void before(struct sim_cpu *cpu, struct access *access)
{
	bool is_pci = access->kind == ACCESS_PCI_READ || access->kind == ACCESS_PCI_WRITE;

	if (is_pci && (access->address & PCI_FUNCTION_BITS) == NORTHBRIDGE_MISC)
		access_northbridge(cpu, access);
}

static u32 lvt_number(u32 offset)
{
	return (offset - APIC_EXTENDED_LVT0) / 16;
}

static void after(struct sim_cpu *cpu, struct access *access)
{
	struct ibs *ibs = &units[cpu->index];

	if (access->kind == ACCESS_APIC_WRITE && lvt_number(access->address) < EXTENDED_LVTS)
		ibs->lvts[lvt_number(access->address)] = (u32)access->value & LVT_BITS;
	if (access->kind != ACCESS_WRMSR)
		return;
	if (access->address == IBS_FETCH_CTL)
		ibs->samplers[FETCH].count =
			bit_field(access->value, 31, IBS_FETCH_CNT_SHIFT) * PERIOD_UNIT +
			(access->value & IBS_RAND_EN ? random_next(&cpu->random) % PERIOD_UNIT : 0);
	if (access->address == IBS_OP_CTL && has_leaf(cpu))
		ibs->samplers[OP].count = (access->value & IBS_OP_CUR_CNT) >> IBS_OP_CUR_CNT_SHIFT;
	/* The op sampler may still interrupt if it is stopped before its period is cleared (erratum 420). */
	if (access->address == IBS_OP_CTL && is_sampling(access->previous, OP) && !(access->value & kinds[OP].enable) &&
	    one_in(&cpu->random, STRAY_NMI_CHANCES))
		interrupt(cpu);
}

static void apic_value(const struct sim_cpu *cpu, u32 offset, u32 *value)
{
	if (offset == APIC_VERSION)
		*value |= APIC_HAS_EXTENDED_SPACE;
	if (offset == APIC_EXTENDED_FEATURES)
		*value = EXTENDED_LVTS << 16;
	if (lvt_number(offset) < EXTENDED_LVTS)
		*value = units[cpu->index].lvts[lvt_number(offset)];
}

static const struct layer ibs_layer = {
	.boot = boot,
	.cpuid = cpuid,
	.before = before,
	.after = after,
	.stepped = count,
	.budget = budget,
	.apic_value = apic_value,
};

/* Revision B has no leaf 0x8000001b, and so none of the later extensions. */
static const struct part barcelona = {0x100f23, 5, 0x8000001a, .counters = ONLY(4), .width = ONLY(48)};
static const struct part shanghai = {0x100f42, 5, IBS_LEAF, .counters = ONLY(4), .width = ONLY(48)};

#define FAMILY_10H                                                                                                     \
	.vendor = AMD, .version = ONLY(AMD_LEGACY), .apic = {SIM_APIC_XAPIC, SIM_APIC_OFF, SIM_APIC_XAPIC},            \
	.costs = {.rdpmc = 12, .rdmsr = 58, .wrmsr = 96, .apic = 24, .pmi = 400, .cpuid = 54},                         \
	.layers = {&amd_layer, &ibs_layer}

MODEL("barcelona", "x86_64", "amd", "AMD family 10h: four counters, and IBS fetch and op sampling", FAMILY_10H,
      .parts = &barcelona);
MODEL("shanghai", "x86_64", "amd", "AMD family 10h, revision C: its IBS can also count ops, and shows its count",
      FAMILY_10H, .parts = &shanghai);
