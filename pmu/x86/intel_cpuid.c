/*
 * Reads the counters and events of Intel's architectural PMU from CPUID.
 *
 * Sources: Intel SDM vol. 3 (325384-059US), 18.2.1 and 18.2.2, for leaf 0xA. Linux 6.12, arch/x86/events/intel/core.c,
 * for leaf 0x23 and hybrid parts.
 */
#include "pmu/x86/intel_cpuid.h"

#include "kernel/machine.h"
#include "kernel/register.h"
#include "pmu/x86/intel.h"
#include "pmu/x86/selector.h"

#define CPUID_7_EBX_HLE BIT(4)
#define CPUID_7_EBX_RTM BIT(11)
#define CPUID_7_EDX_HYBRID BIT(15)
#define CPUID_7_1_EAX_ARCH_PERFMON_EXT BIT(8)
#define CPUID_A_EDX_ANY_THREAD_DEPRECATED BIT(15)
#define PERFEVTSEL_EQ BIT(36)
#define PERFEVTSEL_UMASK2 (0xffULL << 40)

/*
 * Arrow Lake-H reports version 5 and lists version 6's counters. Linux reaches all ten at the old addresses, which are
 * free that far.
 */
#define VERSION_5_GENERAL_SLOTS 10

/* CPUID leaf 0x1A gives the core's type in EAX bits 31:24. */
#define CORE_TYPE_CORE 0x40
#define CORE_TYPE_ATOM 0x20

u64 intel_capabilities(void)
{
	u64 capabilities = 0;

	if (cpuid(1, 0).ecx & CPUID_1_ECX_PDCM)
		register_try_read(IA32_PERF_CAPABILITIES, &capabilities);
	return capabilities;
}

bool intel_has_transactions(void)
{
	return cpuid(7, 0).ebx & (CPUID_7_EBX_HLE | CPUID_7_EBX_RTM);
}

bool intel_is_hybrid(void)
{
	return cpuid(7, 0).edx & CPUID_7_EDX_HYBRID;
}

enum intel_core intel_this_core(void)
{
	if (!cpu_vendor_is("GenuineIntel"))
		return CORE_UNKNOWN;
	return intel_core_of(machine.family, machine.model, cpuid(0x1a, 0).eax >> 24 == CORE_TYPE_ATOM);
}

bool intel_is_core_duo(void)
{
	return intel_this_core() == CORE_MEROM && machine.model == 0xe && bit_field(cpuid(0xa, 0).eax, 7, 0) == 1;
}

/*
 * Nehalem miscounts retired mispredicts, and CPUID may withdraw that event (erratum AAJ80). Linux then counts
 * BR_MISP_EXEC.ANY (intel_nehalem_quirk).
 */
void intel_replace_flawed_events(struct pmu *pmu)
{
	if (intel_this_core() == CORE_NEHALEM && !pmu->events[EVENT_BRANCH_MISSES].counters)
		pmu->events[EVENT_BRANCH_MISSES] = (struct pmu_event){
			.code = 0x7f89,
			.counters = pmu_counters_with(pmu, PMU_GENERAL),
			.caveat = "on this Nehalem, mispredicts include those of wrong paths (erratum AAJ80)",
		};
}

/* Leaf 0xA gives only what all cores of a hybrid part share. Leaf 0x23 describes this core (Linux, update_pmu_cap). */
static void read_extended_leaf(struct layout *layout)
{
	if (cpuid(7, 0).eax < 1 || !(cpuid(7, 1).eax & CPUID_7_1_EAX_ARCH_PERFMON_EXT))
		return;
	struct cpuid leaf = cpuid(0x23, 0);

	layout->more_selector_bits = (leaf.ebx & 1 ? PERFEVTSEL_UMASK2 : 0) | (leaf.ebx & 2 ? PERFEVTSEL_EQ : 0);
	/* EAX has a bit for each valid subleaf, but a hypervisor may blank one. 1 lists counters, and 3 events. */
	if ((leaf.eax & BIT(1)) && cpuid(0x23, 1).eax) {
		layout->general = cpuid(0x23, 1).eax;
		layout->fixed = cpuid(0x23, 1).ebx;
	}
	if ((leaf.eax & BIT(3)) && cpuid(0x23, 3).eax)
		layout->events = cpuid(0x23, 3).eax;
}

struct layout intel_read_layout(struct cpuid leaf, unsigned version)
{
	struct layout layout = {
		.general = (u32)low_bits((unsigned)bit_field(leaf.eax, 15, 8)),
		.general_width = (unsigned)bit_field(leaf.eax, 23, 16),
		.events = ~leaf.ebx & (u32)low_bits((unsigned)bit_field(leaf.eax, 31, 24)),
		.any_thread = version >= 3 && !(leaf.edx & CPUID_A_EDX_ANY_THREAD_DEPRECATED),
	};

	if (version >= 2) {
		layout.fixed = (u32)low_bits((unsigned)bit_field(leaf.edx, 4, 0)) | (version >= 5 ? leaf.ecx : 0);
		layout.fixed_width = (unsigned)bit_field(leaf.edx, 12, 5);
	}
	/*
	 * Early Core 2 and Atom parts have three fixed counters, but report none or one (SDM 18.2.2, note). A
	 * hypervisor that reports fewer is believed, as in Linux's intel_pmu_init.
	 */
	if (version >= 2 && version <= 4 && cpu_vendor_is("GenuineIntel") &&
	    !(cpuid(1, 0).ecx & CPUID_1_ECX_HYPERVISOR)) {
		layout.fixed |= 7;
		if (!layout.fixed_width)
			layout.fixed_width = layout.general_width;
	}
	/*
	 * Alder Lake and Raptor Lake lack leaf 0x23, and report the small cores' counters on every core. Their big
	 * cores have two more general counters and one more fixed (Linux, intel_pmu_init).
	 */
	if (intel_is_hybrid() && cpuid(0x1a, 0).eax >> 24 == CORE_TYPE_CORE && layout.general == 0x3f &&
	    layout.fixed == 7) {
		layout.general = 0xff;
		layout.fixed = 0xf;
	}
	read_extended_leaf(&layout);
	layout.advertised = layout.general | (u64)layout.fixed << 32;
	layout.general &= (u32)low_bits(version >= 6 ? SLOTS_MAX : VERSION_5_GENERAL_SLOTS);
	layout.fixed &= layout.fixed_width ? (u32)low_bits(version >= 6 ? SLOTS_MAX : OLD_FIXED_SLOTS) : 0;
	return layout;
}

/*
 * Haswell and Broadwell need a period above 100 for INST_RETIRED.ALL (errata HSD11 and BDM11), and we keep to that for
 * every event. The figures are Linux's (hsw_limit_period, bdw_limit_period, nhm_limit_period).
 */
u64 intel_least_period(void)
{
	enum intel_core core = intel_this_core();

	if (core == CORE_HASWELL || core == CORE_BROADWELL)
		return 128;
	return core == CORE_NEHALEM ? 32 : 2;
}
