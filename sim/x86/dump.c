/*
 * The dump gives the processor's names, its leaf limits and its PMU. Features, caches and clocks stay the simulator's,
 * since a guest would use what QEMU cannot give it.
 */
#include "sim/x86/dump.h"

#include "lib/memory.h"
#include "lib/text.h"
#include "sim/x86/families/amd.h"
#include "sim/x86/families/netburst.h"

#define FEATURE_APIC (1U << 9)
#define LOGICAL_CPUS 0x00ff0000U /* in EBX of leaf 1 */
#define CORES 0xfc000000U	 /* in EAX of leaf 4 */

static struct sim_dump kept;
static struct dump_identity identity;
static struct model model;
static struct part part;

unsigned core_type_of(const struct sim_cpu *cpu)
{
	unsigned types = dump_type_count(&kept);

	return cpu->index * MIN(types, cpu->machine->cpu_count) / cpu->machine->cpu_count;
}

struct sim_cpuid dumped(const struct sim_cpu *cpu, u32 leaf, u32 subleaf)
{
	return dump_leaf(&kept, core_type_of(cpu), leaf, subleaf);
}

/*
 * Before leaf 0xB, leaves 1 and 4 tell whether a core has two threads. That matters only on Netburst, where they share
 * the counters. Other parts' CPUs are each a package.
 */
static void show_old_topology(const struct sim_cpu *cpu, u32 leaf, u32 subleaf, struct sim_cpuid *result)
{
	bool shares = text_equal(identity.sim_model, "netburst") && identity.version == NETBURST_TWO_THREADS;
	struct sim_cpuid real = shares ? dumped(cpu, leaf, 0) : (struct sim_cpuid){0};

	if (leaf == 1) {
		copy_bits(&result->ebx, real.ebx, LOGICAL_CPUS);
		copy_bits(&result->edx, real.edx, FEATURE_MULTIPLE_THREADS);
	}
	if (leaf == 4 && subleaf == 0)
		copy_bits(&result->eax, real.eax, CORES);
}

static void cpuid(const struct sim_cpu *cpu, u32 leaf, u32 subleaf, struct sim_cpuid *result)
{
	struct sim_cpuid real = dumped(cpu, leaf, 0);

	if (leaf == 0 || leaf == CPUID_EXTENDED) {
		real = dumped(cpu, 0, 0);
		*result = (struct sim_cpuid){result->eax, real.ebx, real.ecx, real.edx};
	}
	/* Drivers trust a hypervisor's CPUID where they would correct a real part's. Its leaves still name us. */
	if (leaf == 1)
		copy_bits(&result->ecx, real.ecx, FEATURE_HYPERVISOR);
	/* The vectors are those that both the processor and QEMU have. */
	if (leaf == 1)
		result->ecx &= real.ecx | ~FEATURES_OF_XSAVE;
	if (leaf == 7)
		result->ebx &= real.ebx | ~FEATURES_OF_AVX2;
	if (leaf == 0xa || (leaf >= BRAND_LEAF && leaf <= BRAND_LEAF + 2 && dumped(cpu, BRAND_LEAF, 0).eax))
		*result = real;
	if (part.last_leaf < 0xb && text_equal(identity.vendor, INTEL))
		show_old_topology(cpu, leaf, subleaf, result);
}

static const struct layer dump_layer = {.cpuid = cpuid};

/* Firmware may have switched an old part's APIC off, and a Pentium that has none does not show it. */
static unsigned apic_of(struct sim_cpuid features, struct choice choice)
{
	unsigned apic = features.ecx & FEATURE_X2APIC ? SIM_APIC_X2APIC_OFFERED : SIM_APIC_XAPIC;

	if (identity.is_32_bit && !(features.edx & FEATURE_APIC))
		apic = choice.usual == SIM_APIC_ABSENT ? SIM_APIC_ABSENT : SIM_APIC_OFF;
	return MIN(apic, choice.max);
}

static const struct dump_vendor *vendor_of(const char *name)
{
	if (text_equal(name, "intel") || text_equal(name, "zhaoxin"))
		return &intel_dumps;
	return text_equal(model.vendor, AMD) ? &amd_dumps : NULL;
}

bool adopt_dump(struct sim_machine *machine, const struct sim_dump *dump, char *why, size_t why_size)
{
	struct sim_cpuid features = dump_leaf(dump, 0, 1, 0);

	kept = *dump;
	identity = dump_identify(dump);
	model = *machine->model;
	part = model.parts[0];
	part.signature = features.eax;
	part.last_leaf = dump_last_leaf(dump, 0);
	part.last_extended_leaf = dump_last_leaf(dump, CPUID_EXTENDED);
	part.missing_features = ~features.edx & (FEATURES_AFTER_P5 | FEATURE_CMOV | FEATURE_MMX);
	model.parts = &part;
	model.version = (struct choice)ONLY(identity.version);
	model.apic.usual = apic_of(features, model.apic);
	model.is_32_bit = identity.is_32_bit;
	model.is_hybrid = false;
	model.has_siblings &= dump_leaf(dump, 0, 0xb, 0).ebx > 1 && dump_type_count(dump) == 1;

	const struct dump_vendor *vendor = vendor_of(identity.sim_model);

	machine->model = &model;
	machine->dump = &kept;
	machine->dump_layers[0] = &dump_layer;
	machine->dump_layers[1] = vendor ? &vendor->layer : NULL;
	return !vendor || vendor->describe(dump, &part, why, why_size);
}

static const struct part no_counters = {.last_leaf = 1};

/* This is no target. It lets the kernel say what it makes of a processor whose PMU has no model. */
REGISTER(sim_models,
	 (&(const struct model){.name = "none",
				.vendor = INTEL,
				.apic = OLD_APIC,
				.parts = &no_counters,
				.costs = {.rdpmc = 30, .rdmsr = 60, .wrmsr = 90, .apic = 25, .cpuid = 80}}));
