/*
 * The simulator's own reading of CPUID. No driver uses it, so that one mistake cannot agree with itself.
 *
 * Sources: Linux 6.12, intel_pmu_init, p6_pmu_init, amd_core_pmu_init and zhaoxin_pmu_init. perfctr 2.6.41, x86.c, for
 * the parts that Linux does not drive.
 */
#include "lib/sim_dump.h"

#include "lib/memory.h"
#include "lib/text.h"

#define LEAF_1_ECX_HYPERVISOR BIT(31)
#define LEAF_1_EDX_MMX BIT(23)
#define LEAF_1_EDX_HTT BIT(28)
#define LEAF_7_EDX_HYBRID BIT(15)
#define EXTENDED_1_ECX_IBS BIT(10)
#define EXTENDED_1_ECX_CORE_EXTENSION BIT(23)
#define EXTENDED_1_EDX_LONG_MODE BIT(29)
#define EXTENDED_26_EAX_HETEROGENEOUS BIT(30)

#define CORE_DUO 0x0e
/* This model is a late Pentium M, and ends at leaf 2 of itself. */
#define EP80579 0x15

bool dump_keeps(u32 leaf, u32 subleaf)
{
	switch (leaf) {
	case 7:
		return subleaf <= 1;
	case 0x23:
		return subleaf <= 1 || subleaf == 3;
	case 0 ... 1:
	case 4:
	case 0xa ... 0xb:
	case 0x1a:
	case 0x1c:
	case CPUID_EXTENDED ... CPUID_EXTENDED + 4:
	case CPUID_EXTENDED + 0x22:
	case CPUID_EXTENDED + 0x26:
		return !subleaf;
	default:
		return false;
	}
}

const struct sim_leaf *dump_find(const struct sim_dump *dump, unsigned type, u32 leaf, u32 subleaf)
{
	for (const struct sim_leaf *line = dump->leaves; line < dump->leaves + dump->count; line++)
		if (line->type == type && line->leaf == leaf && line->subleaf == subleaf)
			return line;
	return NULL;
}

/* A processor without the extended leaves gives another leaf's values for the first of them. */
u32 dump_last_leaf(const struct sim_dump *dump, u32 leaf)
{
	const struct sim_leaf *first = dump_find(dump, 0, leaf & CPUID_EXTENDED, 0);

	return first && first->value.eax - first->leaf <= 0xffff ? first->value.eax : 0;
}

struct sim_cpuid dump_leaf(const struct sim_dump *dump, unsigned type, u32 leaf, u32 subleaf)
{
	const struct sim_leaf *line = dump_find(dump, type, leaf, subleaf);

	return line && leaf <= dump_last_leaf(dump, leaf) ? line->value : (struct sim_cpuid){0};
}

unsigned dump_type_count(const struct sim_dump *dump)
{
	unsigned count = 0;

	while (dump_find(dump, count, 0, 0))
		count++;
	return count;
}

bool dump_is_hybrid(const struct sim_dump *dump)
{
	return (dump_leaf(dump, 0, 7, 0).edx & LEAF_7_EDX_HYBRID) ||
	       (dump_leaf(dump, 0, CPUID_EXTENDED + 0x26, 0).eax & EXTENDED_26_EAX_HETEROGENEOUS);
}

bool dump_is_virtual(const struct sim_dump *dump)
{
	return dump_leaf(dump, 0, 1, 0).ecx & LEAF_1_ECX_HYPERVISOR;
}

static void choose(struct dump_identity *id, const char *model, unsigned version, bool is_32_bit)
{
	id->sim_model = model;
	id->version = version;
	id->is_32_bit = is_32_bit;
}

/* Leaf 1 counts a package's threads, and leaf 4 its cores. */
static bool has_two_threads(const struct sim_dump *dump)
{
	struct sim_cpuid features = dump_leaf(dump, 0, 1, 0);

	return (features.edx & LEAF_1_EDX_HTT) &&
	       (features.ebx >> 16 & 0xff) > (dump_leaf(dump, 0, 4, 0).eax >> 26) + 1;
}

/* Leaf 0xA numbers no version for these, so the signature tells. */
static void identify_early_intel(const struct sim_dump *dump, struct dump_identity *id)
{
	unsigned model = id->model;

	if (id->family == 5 && model <= 8)
		choose(id, "p5", dump_leaf(dump, 0, 1, 0).edx & LEAF_1_EDX_MMX ? 2 : 1, true);
	else if (id->family == 6 && (model == 9 || model == 0xd))
		choose(id, "pentium-m", model == 9 ? 1 : 2, true);
	else if (id->family == 6 && model >= 1 && model <= 0xb && model != 2 && model != 4)
		choose(id, "p6", model == 1 ? 1 : model <= 6 ? 2 : 3, true);
	else if (id->family == 0xf)
		choose(id, "netburst", has_two_threads(dump) ? 2 : 1, true);
	else if (dump_last_leaf(dump, 0) >= 0xa)
		id->absence = dump_find(dump, 0, 0xa, 0) ? "its leaf 0xa lists no counters" : "the dump lacks leaf 0xa";
	else if (id->family > 0xf || (id->family == 6 && model >= CORE_DUO && model != EP80579))
		id->absence =
			"it has no leaf 0xa. Switch off \"Limit CPUID Maxval\" in its firmware, and dump it again";
}

static void identify_intel(const struct sim_dump *dump, struct dump_identity *id)
{
	u32 pmu = dump_leaf(dump, 0, 0xa, 0).eax;

	if ((pmu & 0xff) && (pmu & 0xff00)) {
		choose(id, "intel", pmu & 0xff, id->family == 6 && id->model == CORE_DUO);
		id->other_model = dump_is_hybrid(dump) ? "hybrid" : NULL;
	} else if (dump_is_virtual(dump)) {
		id->absence = "the dump is of a guest, whose hypervisor lists no counters in leaf 0xa";
	} else {
		identify_early_intel(dump, id);
	}
}

static void identify_amd(const struct sim_dump *dump, struct dump_identity *id)
{
	u32 features = dump_leaf(dump, 0, CPUID_EXTENDED + 1, 0).ecx;
	struct sim_cpuid pmu = dump_leaf(dump, 0, CPUID_EXTENDED + 0x22, 0);
	unsigned version = pmu.eax & 1 ? 3 : features & EXTENDED_1_ECX_CORE_EXTENSION ? 2 : 1;

	if (id->family < 6) {
		id->absence = "AMD's counters begin with the K7";
	} else if (version == 3 && !(pmu.ebx & 0xf)) {
		id->absence = "its leaf 0x80000022 lists no counters";
	} else if (id->family == 6 && version == 1 && !dump_is_virtual(dump)) {
		choose(id, "k7", 1, true);
	} else if (id->family == 0x10 && version == 1 && (features & EXTENDED_1_ECX_IBS)) {
		/* Revision C added leaf 0x8000001b, and what it lists. */
		choose(id, dump_last_leaf(dump, CPUID_EXTENDED) >= CPUID_EXTENDED + 0x1b ? "shanghai" : "barcelona", 1,
		       false);
		id->other_model = "amd";
	} else {
		choose(id, "amd", version, false);
	}
}

static void identify_centaur(const struct sim_dump *dump, struct dump_identity *id)
{
	u32 pmu = dump_leaf(dump, 0, 0xa, 0).eax;
	unsigned model = id->model;
	bool is_zx_c = id->family == 6 && (model == 0x19 || (model == 0xf && id->stepping >= 0xe));

	if (id->family == 5 && (model == 4 || model == 8 || model == 9))
		choose(id, "winchip", model == 4 ? 1 : 2, true);
	else if (!is_zx_c && !(id->family == 7 && (model == 0x1b || model == 0x3b)))
		id->absence = "of VIA's and Zhaoxin's parts, only the ZX-C, KX-5000 and KX-6000 have known events";
	else if ((pmu & 0xff) == 2 && (pmu & 0xff00))
		choose(id, "zhaoxin", 2, false);
	else
		id->absence = "its leaf 0xa lists no counters of version 2";
}

struct dump_identity dump_identify(const struct sim_dump *dump)
{
	struct sim_cpuid first = dump_leaf(dump, 0, 0, 0);
	const u32 name[] = {first.ebx, first.edx, first.ecx};
	u32 signature = dump_leaf(dump, 0, 1, 0).eax, family = signature >> 8 & 0xf;
	struct dump_identity id = {
		.family = family == 0xf ? family + (signature >> 20 & 0xff) : family,
		.model = (signature >> 4 & 0xf) | (family >= 6 ? signature >> 12 & 0xf0 : 0),
		.stepping = signature & 0xf,
		.absence = "no source describes its counters",
	};

	memcpy(id.vendor, name, sizeof(name));
	choose(&id, "none", 1, true);
	if (text_equal(id.vendor, "GenuineIntel"))
		identify_intel(dump, &id);
	else if (text_equal(id.vendor, "AuthenticAMD") || text_equal(id.vendor, "HygonGenuine"))
		identify_amd(dump, &id);
	else if (text_equal(id.vendor, "CentaurHauls") || text_equal(id.vendor, "  Shanghai  "))
		identify_centaur(dump, &id);
	else if (text_equal(id.vendor, "CyrixInstead") && id.family == 6)
		choose(&id, "cyrix", 1, true);
	/* A dump that leaves out the extended features has the word size of its generation. */
	if (dump_last_leaf(dump, CPUID_EXTENDED) > CPUID_EXTENDED && dump_find(dump, 0, CPUID_EXTENDED + 1, 0))
		id.is_32_bit = !(dump_leaf(dump, 0, CPUID_EXTENDED + 1, 0).edx & EXTENDED_1_EDX_LONG_MODE);
	return id;
}
