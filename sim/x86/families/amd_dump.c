/*
 * Real parts of AMD's and Hygon's: their counters, and how they differ from the generic model.
 *
 * Source: Linux 6.12, arch/x86/events/amd/core.c and uncore.c.
 */
#include "lib/format.h"
#include "sim/x86/dump.h"
#include "sim/x86/families/amd.h"
#include "sim/x86/families/lbr.h"

#define FEATURE_PERFCTR_EXT_NB (1U << 24)
#define PERFMON_LEAF (CPUID_EXTENDED + 0x22)
#define TOPOLOGY_LEAF (CPUID_EXTENDED + 0x26)
#define HETEROGENEOUS (1U << 30)
#define CORE_TYPE 0xf0000000U

/* RDPMC numbers the northbridge's counters after six of the core's, so the model has no room for more. */
#define CORE_COUNTERS 6
#define NORTHBRIDGE_COUNTERS 4

static bool describe(const struct sim_dump *dump, struct part *part, char *why, size_t why_size)
{
	unsigned version = dump_identify(dump).version, counters = version == AMD_LEGACY ? 4 : CORE_COUNTERS;

	if (version == AMD_PERFMON_V2)
		counters = dump_leaf(dump, 0, PERFMON_LEAF, 0).ebx & 0xf;
	if (version == AMD_PERFMON_V2 && (dump_leaf(dump, 0, PERFMON_LEAF, 0).eax & FEATURE_LBR_EXT_V2))
		part->lbr = (struct choice){LBR_MODERN, 0, LBR_MODERN};
	part->counters = (struct choice)ONLY(counters);
	if (counters > CORE_COUNTERS)
		format(why, why_size, "--cpuid: leaf 0x80000022 lists %u counters, and the model holds only %u",
		       counters, CORE_COUNTERS);
	return counters <= CORE_COUNTERS;
}

/* Nothing happens in the model's northbridge, so its counters read 0. */
static void read_northbridge(struct sim_cpu *cpu, struct access *access)
{
	if (access->kind == ACCESS_RDPMC && access->address - CORE_COUNTERS < NORTHBRIDGE_COUNTERS &&
	    (dumped(cpu, CPUID_EXTENDED + 1, 0).ecx & FEATURE_PERFCTR_EXT_NB))
		settle(access, SIM_DONE);
}

static void cpuid(const struct sim_cpu *cpu, u32 leaf, u32 subleaf, struct sim_cpuid *result)
{
	struct sim_cpuid real = dumped(cpu, leaf, subleaf);

	if (leaf == CPUID_EXTENDED + 1)
		copy_bits(&result->ecx, dumped(cpu, leaf, 0).ecx, FEATURE_PERFCTR_EXT_NB);
	if (leaf == PERFMON_LEAF && !(dumped(cpu, leaf, 0).eax & FEATURE_LBR_FREEZE))
		result->eax &= ~FEATURE_LBR_FREEZE;
	/* With no level in it, this leaf gives only the core's type. */
	if (leaf == TOPOLOGY_LEAF && (real.eax & HETEROGENEOUS))
		*result = (struct sim_cpuid){.eax = HETEROGENEOUS, .ebx = real.ebx & CORE_TYPE};
}

const struct dump_vendor amd_dumps = {describe, {.cpuid = cpuid, .before = read_northbridge}};
