/*
 * Real parts with an architectural PMU: the counters that each has, whatever its CPUID says, and how it differs from
 * the generic model.
 *
 * Sources: Intel SDM vol. 3 (325384-059US), 18.2.2 and 18.5. Linux 6.12, arch/x86/events/intel/core.c.
 */
#include "lib/format.h"
#include "lib/text.h"
#include "sim/x86/dump.h"
#include "sim/x86/families/intel.h"

#define PERFMON_LEAF 0x23
#define SUBLEAF_COUNTERS 1
#define SUBLEAF_EVENTS 3
#define SUBLEAF_PEBS 4
#define HAS_UMASK2 1U
#define HAS_EQ 2U

#define PERFEVTSEL_EQ BIT(36)
#define PERFEVTSEL_UMASK2 (0xffULL << 40)

#define CORE_DUO 0x0e
#define BR_MISP_EXEC_ANY 0x7f89
/* Lion Cove counts taken forward branches under UMASK2. */
#define BR_INST_RETIRED_COND (0x11c4 | BIT(40))

#define LATEST_PEBS_FORMAT 5
#define LBR_DEPTHS 0xffU /* in EAX of leaf 0x1c */

#define OLD_LBR(format, depth, filters) (&(const struct legacy_lbr){format, depth, 0x40, 0x60, filters})
#define LATER_LBR(format, depth) (&(const struct legacy_lbr){format, depth, 0x680, 0x6c0, true})

/* No dump holds IA32_PERF_CAPABILITIES, so the model number gives the formats. The stacks are Linux's (lbr.c). */
static const struct generation {
	u8 models[12];
	unsigned pebs;
	const struct legacy_lbr *lbr;
} generations[] = {
	{{0x0f, 0x16, 0x17, 0x1d}, 0, OLD_LBR(2, 4, false)},				       /* Core 2 */
	{{0x1c, 0x26, 0x27, 0x35, 0x36}, 0, OLD_LBR(2, 8, false)},			       /* Bonnell */
	{{0x37, 0x4a, 0x4c, 0x4d, 0x5a, 0x75}, 2, OLD_LBR(3, 8, true)},			       /* Silvermont */
	{{0x57, 0x85}, 2, LATER_LBR(1, 8)},						       /* Knights Landing */
	{{0x1a, 0x1e, 0x1f, 0x2e, 0x25, 0x2c, 0x2f, 0x2a, 0x2d, 0x3a, 0x3e}, 1, &nehalem_lbr}, /* to Ivy Bridge */
	{{0x3c, 0x3f, 0x45, 0x46, 0x3d, 0x47, 0x4f, 0x56}, 2, LATER_LBR(4, 16)},	       /* Haswell, Broadwell */
	{{0x4e, 0x5e, 0x55, 0x8e, 0x9e, 0xa5, 0xa6, 0x66}, 3, &skylake_lbr},
	{{0x5c, 0x5f}, 3, LATER_LBR(6, 32)},				     /* Goldmont */
	{{0x7a}, 3, LATER_LBR(7, 32)},					     /* Goldmont Plus */
	{{0x86, 0x96, 0x9c}, 4, LATER_LBR(7, 32)},			     /* Tremont */
	{{0x7d, 0x7e, 0x6a, 0x6c, 0x8c, 0x8d, 0xa7, 0x8a}, 4, &skylake_lbr}, /* Ice Lake to Rocket Lake */
	{{0x8f, 0xcf, 0x97, 0x9a, 0xb7, 0xba, 0xbf, 0xbe}, 4, NULL},	     /* Golden Cove, Gracemont */
};

static struct dump_identity identity;

static bool is_intel_model(unsigned model)
{
	return text_equal(identity.vendor, INTEL) && identity.family == 6 && identity.model == model;
}

static bool is_big_core(const struct sim_dump *dump, unsigned type)
{
	return dump_is_hybrid(dump) && dump_leaf(dump, type, CORE_TYPE_LEAF, 0).eax >> 24 == CORE_TYPE_CORE;
}

static bool has_perfmon_leaf(const struct sim_dump *dump, unsigned type)
{
	return dump_leaf(dump, type, 7, 0).eax && (dump_leaf(dump, type, 7, 1).eax & FEATURE_PERFMON_LEAF);
}

/* An old cpuid tool prints only subleaf 0, and then the others count as absent. */
static bool has_subleaf(const struct sim_dump *dump, unsigned type, u32 subleaf)
{
	return has_perfmon_leaf(dump, type) && (dump_leaf(dump, type, PERFMON_LEAF, 0).eax & BIT(subleaf)) &&
	       dump_leaf(dump, type, PERFMON_LEAF, subleaf).eax;
}

static u64 counters_of(const struct sim_dump *dump, unsigned type)
{
	struct sim_cpuid leaf = dump_leaf(dump, type, 0xa, 0), list = dump_leaf(dump, type, PERFMON_LEAF, 1);
	unsigned general = MIN(leaf.eax >> 8 & 0xff, 32), version = identity.version;
	u64 fixed = version >= 2 ? low_bits(leaf.edx & 0x1f) | (version >= 5 ? leaf.ecx : 0) : 0;

	if (has_subleaf(dump, type, SUBLEAF_COUNTERS))
		return list.eax | (u64)list.ebx << FIRST_FIXED;
	/* Every real part from version 2 has three fixed counters. Conroe reports none, and Diamondville one. */
	if (version >= 2 && version < 5 && !dump_is_virtual(dump) && text_equal(identity.vendor, INTEL))
		fixed |= 0x7;
	/* Golden Cove has eight and four, but beside Gracemont it reports that core's six and three. */
	if (is_big_core(dump, type) && general == 6 && fixed == 0x7) {
		general = 8;
		fixed = 0xf;
	}
	return low_bits(general) | fixed << FIRST_FIXED;
}

u64 intel_dump_counters(const struct sim_cpu *cpu)
{
	return counters_of(cpu->machine->dump, core_type_of(cpu));
}

static unsigned fixed_width(struct sim_cpuid leaf)
{
	return leaf.edx >> 5 & 0xff ? leaf.edx >> 5 & 0xff : leaf.eax >> 16 & 0xff;
}

static const struct generation *find_generation(void)
{
	for (const struct generation *row = generations; row < generations + ARRAY_SIZE(generations); row++)
		for (unsigned i = 0; i < ARRAY_SIZE(row->models) && row->models[i]; i++)
			if (is_intel_model(row->models[i]))
				return row;
	return NULL;
}

/*
 * A guest's dump does not tell whether it had a legacy LBR. Parts with architectural PEBS, which leaf 0x23 lists, have
 * no debug store for it.
 */
static void describe_facilities(const struct sim_dump *dump, struct part *part)
{
	const struct generation *known = find_generation();
	struct sim_cpuid features = dump_leaf(dump, 0, 1, 0);
	unsigned pebs = known ? known->pebs : LATEST_PEBS_FORMAT, lbr = LBR_NONE;

	if (!text_equal(identity.vendor, INTEL) || identity.version < 2 || !(features.ecx & FEATURE_PDCM))
		return;
	if ((features.edx & FEATURE_DS) && (features.ecx & FEATURE_DTES64) && (known || identity.version >= 5) &&
	    !(has_perfmon_leaf(dump, 0) && (dump_leaf(dump, 0, PERFMON_LEAF, 0).eax & BIT(SUBLEAF_PEBS)))) {
		part->pebs = (struct choice){pebs, 0, pebs};
		part->has_pebs_format_0 = !pebs;
	}
	part->legacy_lbr = known && !dump_is_virtual(dump) ? known->lbr : NULL;
	if (part->legacy_lbr)
		lbr = LBR_LEGACY;
	if ((dump_leaf(dump, 0, 7, 0).edx & FEATURE_ARCHITECTURAL_LBR) && identity.version >= 4 &&
	    (dump_leaf(dump, 0, ARCHITECTURAL_LBR_LEAF, 0).eax & LBR_DEPTHS))
		lbr = LBR_MODERN;
	part->lbr = (struct choice){lbr, 0, lbr};
}

static bool describe(const struct sim_dump *dump, struct part *part, char *why, size_t why_size)
{
	struct sim_cpuid leaf = dump_leaf(dump, 0, 0xa, 0);
	unsigned width = leaf.eax >> 16 & 0xff;

	identity = dump_identify(dump);

	/* Beyond these, the old addresses are other registers'. */
	unsigned most_general = identity.version >= 6 ? 12 : 10, most_fixed = identity.version >= 6 ? 8 : 7;
	u64 first = counters_of(dump, 0);

	for (unsigned type = 0; type < dump_type_count(dump); type++) {
		if (counters_of(dump, type) & ~(low_bits(most_general) | low_bits(most_fixed) << FIRST_FIXED)) {
			format(why, why_size,
			       "--cpuid: the model of version %u holds only %u general and %u fixed counters",
			       identity.version, most_general, most_fixed);
			return false;
		}
	}
	if (MIN(width, fixed_width(leaf)) < 32 || MAX(width, fixed_width(leaf)) > 64) {
		format(why, why_size,
		       "--cpuid: leaf 0xa gives counters of %u and %u bits, and the model takes 32 to 64", width,
		       fixed_width(leaf));
		return false;
	}
	part->counters = (struct choice)ONLY((unsigned)__builtin_popcountll(first & GENERAL_COUNTERS));
	part->fixed = (struct choice)ONLY((unsigned)__builtin_popcountll(first >> FIRST_FIXED));
	part->width = (struct choice)ONLY(width);
	describe_facilities(dump, part);
	return true;
}

static u32 selector_extensions(const struct sim_cpu *cpu)
{
	return has_perfmon_leaf(cpu->machine->dump, core_type_of(cpu))
		       ? dumped(cpu, PERFMON_LEAF, 0).ebx & (HAS_UMASK2 | HAS_EQ)
		       : 0;
}

static void boot(struct sim_cpu *cpu)
{
	u32 extensions = selector_extensions(cpu);

	add_counters(cpu, cpu->present & ~GENERAL_COUNTERS, fixed_width(dump_leaf(cpu->machine->dump, 0, 0xa, 0)));
	for_each_register(msr, cpu, ROLE_COUNTER)
		msr->writable = counter_mask(msr->counter);
	for_each_register(msr, cpu, ROLE_SELECT)
		msr->writable |=
			(extensions & HAS_UMASK2 ? PERFEVTSEL_UMASK2 : 0) | (extensions & HAS_EQ ? PERFEVTSEL_EQ : 0);
}

/* The Core Duo's second counter obeys the first one's enable bit, and not its own (erratum AE49). */
static void share_enable(struct sim_cpu *cpu)
{
	u64 *second = &cpu->counters[1].select, written = *second;

	*second = (written & ~PERFEVTSEL_EN) | (cpu->counters[0].select & PERFEVTSEL_EN);
	intel_layer.program(cpu);
	*second = written;
}

static void program(struct sim_cpu *cpu)
{
	bool is_nehalem = is_intel_model(0x1a) || is_intel_model(0x1e) || is_intel_model(0x1f) || is_intel_model(0x2e);

	if (is_intel_model(CORE_DUO) && identity.version == 1)
		share_enable(cpu);
	for_each_in_set(index, cpu->present & GENERAL_COUNTERS) {
		struct counter *counter = &cpu->counters[index];
		u64 code = counter->select & (0xffff | PERFEVTSEL_UMASK2);

		if (is_nehalem && code == BR_MISP_EXEC_ANY)
			counter->config.event = EVENT_MISPREDICTS;
		if ((code & PERFEVTSEL_UMASK2) && code != BR_INST_RETIRED_COND)
			counter->config.event = EVENT_NONE;
	}
}

/* The other subleaves are of automatic reloads and architectural PEBS, which the model lacks. */
static struct sim_cpuid perfmon_leaf(const struct sim_cpu *cpu, u32 subleaf)
{
	const struct sim_dump *dump = cpu->machine->dump;
	unsigned type = core_type_of(cpu);
	struct sim_cpuid real = dumped(cpu, PERFMON_LEAF, subleaf);

	if (subleaf == 0) {
		real.eax = (real.eax & 1) | (u32)has_subleaf(dump, type, SUBLEAF_COUNTERS) << SUBLEAF_COUNTERS |
			   (u32)has_subleaf(dump, type, SUBLEAF_EVENTS) << SUBLEAF_EVENTS;
		real.ebx = selector_extensions(cpu);
	}
	return real;
}

static void cpuid(const struct sim_cpu *cpu, u32 leaf, u32 subleaf, struct sim_cpuid *result)
{
	if (leaf == 1 && !(dumped(cpu, 1, 0).ecx & FEATURE_PDCM))
		result->ecx &= ~FEATURE_PDCM;
	if (leaf == 7 && subleaf == 0) {
		result->eax = MIN(dumped(cpu, 7, 0).eax, 1);
		copy_bits(&result->edx, dumped(cpu, 7, 0).edx, FEATURE_HYBRID);
	}
	if (leaf == 7 && subleaf == 1)
		copy_bits(&result->eax, dumped(cpu, 7, 1).eax, FEATURE_PERFMON_LEAF);
	if (leaf == CORE_TYPE_LEAF)
		*result = dumped(cpu, leaf, 0);
	if (leaf == PERFMON_LEAF)
		*result = perfmon_leaf(cpu, subleaf);
}

const struct dump_vendor intel_dumps = {describe, {.boot = boot, .cpuid = cpuid, .program = program}};
