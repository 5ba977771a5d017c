/*
 * register.cpuid: what CPUID says of the PMU agrees with itself, and with the registers that describe the PMU.
 *
 * 1. Fail if counters are advertised with a width that cannot be, or AMD's PerfMonV2 without a counter.
 * 2. Warn of a field that its version does not have, of leaf 0xA offering what leaf 0x23 lacks, of a feature without
 *    the one that it needs, and of the other vendor's PMU being advertised too.
 * 3. Warn of a facility that is advertised, if its first register cannot be read.
 * 4. On Intel, warn unless IA32_MISC_ENABLE admits the PMU, and IA32_DEBUGCTL has the freeze in SMM that
 *    IA32_PERF_CAPABILITIES offers, and under a hypervisor only then.
 * 5. Where version 6 lists further counters, warn if an address that follows on from the older ones answers with
 *    anything but their values.
 *
 * The other register experiments hold the numbers and widths of counters against the registers. Sources: Intel SDM vol.
 * 3 (2016), 18.2.1, 18.2.2 and 18.18.1; Linux's intel_pmu_init(), update_pmu_cap() and amd_core_pmu_init().
 */
#include "harness/experiment.h"
#include "kernel/machine.h"
#include "lib/vendors.h"
#include "pmu/x86/amd.h"
#include "pmu/x86/ibs.h"
#include "pmu/x86/intel.h"
#include "pmu/x86/intel_cpuid.h"
#include "pmu/x86/intel_registers.h"
#include "pmu/x86/metrics.h"
#include "pmu/x86/misc_enable.h"
#include "pmu/x86/pebs.h"
#include "pmu/x86/selector.h"

#define CPUID_7_1_EAX_ARCH_PERFMON_EXT BIT(8)

/* These say more of a debug store: DTES64 and DS-CPL, and all that KVM's PERF_CAP_PEBS_MASK has. */
#define CPUID_1_ECX_OF_DS (BIT(2) | BIT(4))
#define PERF_CAPABILITIES_OF_PEBS 0x4fc0

/* These are the bits that advertise Intel's other facilities and AMD's, and a register of each. */
enum {
	PROCESSOR_TRACE = 1 << 25,
	HYBRID = 1 << 15,
	SMALL_CORE = 0x20,
	BIG_CORE = 0x40,
	IRPERF = 1 << 1,
	LBR_V2 = 1 << 1,
};
#define TRACE_REGISTER 0x570
#define IRPERF_REGISTER 0xc00000e9
#define CACHE_SELECTOR 0xc0010230
#define NORTHBRIDGE_SELECTOR 0xc0010240
#define IBS_REGISTER 0xc0011030

static void expect_none(struct trial *t, const char *what, u64 bits)
{
	trial_case(t, .access = what);
	check_bits(t, "consistent", bits, 0);
}

/* Such counters are left out by the driver, which may then find no PMU. A pass would count as having tested one. */
static void check_usable(struct trial *t, const char *what, u64 value, s64 least, s64 most)
{
	trial_case(t, .access = what);
	if (t->pmu->driver || (s64)value < least || (s64)value > most)
		check_between(t, "usable", (s64)value, least, most);
}

static void compare_leaves(struct trial *t, struct cpuid leaf, u32 fixed, u32 events)
{
	if (!(cpuid(7, 1).eax & CPUID_7_1_EAX_ARCH_PERFMON_EXT))
		return;
	expect_none(t, "leaf 0x23 promised by an invalid subleaf", cpuid(7, 0).eax < 1);
	u32 subleaves = cpuid(0x23, 0).eax;

	expect_none(t, "leaf 0x23 promised but empty", !subleaves);
	for (u32 left = subleaves & ~1U; left; left &= left - 1) {
		struct cpuid listed = cpuid(0x23, (u32)__builtin_ctz(left));

		expect_none(t, "an empty subleaf of leaf 0x23",
			    listed.eax | listed.ebx | listed.ecx | listed.edx ? 0 : left & -left);
	}
	if (subleaves & BIT(1)) {
		expect_none(t, "general counters not in leaf 0x23",
			    low_bits((unsigned)bit_field(leaf.eax, 15, 8)) & ~cpuid(0x23, 1).eax);
		expect_none(t, "fixed counters not in leaf 0x23", fixed & ~cpuid(0x23, 1).ebx);
	}
	if (subleaves & BIT(3))
		expect_none(t, "events not in leaf 0x23", events & ~cpuid(0x23, 3).eax);
}

static void compare_addresses(struct trial *t, u32 new, u32 old)
{
	u64 value, mark = 0x5a00 + (old & 0xff);

	trial_case(t, .counter = t->test_case.counter, VALUE(old));
	/* A register that does not keep a value is for register.read-back to report. */
	if (new != old && !register_try_write(new, mark) && !register_try_read(new, &mark) &&
	    !register_try_read(old, &value))
		check_bits(t, "old-address", value, mark);
}

/* Linux reaches these counters only by their new addresses, so the old ones may fault. They are only read. */
static void check_old_addresses(struct trial *t)
{
	check_advise(t, "old-address",
		     "An address that follows on from those of the first counters answers, but not for this counter. "
		     "Software that counts up from there reads nonsense.");
	for_each_counter(t, counter, PMU_GENERAL) {
		if (counter->slot != OLD_GENERAL_SLOTS && counter->slot != OLD_GENERAL_SLOTS + 1)
			continue;
		compare_addresses(t, counter->writes[0].number, IA32_PMC0 + counter->slot);
		compare_addresses(t, counter->writes[0].number, IA32_A_PMC0 + counter->slot);
		compare_addresses(t, counter->selector, IA32_PERFEVTSEL0 + counter->slot);
	}
	for_each_counter(t, counter, PMU_FIXED)
		if (counter->slot < OLD_FIXED_SLOTS)
			compare_addresses(t, counter->writes[0].number, IA32_FIXED_CTR0 + counter->slot);
}

/* Linux uses each of these registers on the word of its bit alone. */
static void expect_register(struct trial *t, bool advertised, const char *facility, u32 number)
{
	u64 value;

	if (!advertised)
		return;
	check_advise(t, "facility-registers",
		     "A facility is advertised, but its register faults. A kernel that trusts CPUID may crash when it "
		     "sets the facility up.");
	trial_case(t, .access = facility, VALUE(number));
	check_faults(t, "facility-registers", register_try_read(number, &value), false);
}

static void check_intel_facilities(struct trial *t)
{
	struct cpuid first = cpuid(1, 0), seventh = cpuid(7, 0);
	u64 capabilities = intel_capabilities(), lbr_format = capabilities & PERF_CAPABILITIES_LBR_FORMAT;
	u32 type = cpuid(0x1a, 0).eax >> 24;
	bool debug_store = first.edx & CPUID_1_EDX_DS;

	expect_none(t, "features of a debug store without one", debug_store ? 0 : first.ecx & CPUID_1_ECX_OF_DS);
	expect_none(t, "PEBS without a debug store", debug_store ? 0 : capabilities & PERF_CAPABILITIES_OF_PEBS);
	expect_none(t, "an LBR format of the other kind",
		    (lbr_format == PERF_CAPABILITIES_LBR_FORMAT) != !!(seventh.edx & CPUID_7_EDX_ARCH_LBR) ? lbr_format
													   : 0);
	expect_none(t, "a hybrid part with no core type", (seventh.edx & HYBRID) && !type);
	expect_none(t, "a reserved core type", type == SMALL_CORE || type == BIG_CORE ? 0 : type);
	expect_register(t, debug_store, "the debug store", IA32_DS_AREA);
	expect_register(t, t->pmu->version >= 2 && pmu_is_intel(t->pmu) && pebs_is_advertised(), "PEBS",
			IA32_PEBS_ENABLE);
	expect_register(t, capabilities & PERF_CAPABILITIES_METRICS, "top-down metrics", PERF_METRICS);
	expect_register(t, seventh.ebx & PROCESSOR_TRACE, "Processor Trace", TRACE_REGISTER);
}

static void check_intel_registers(struct trial *t)
{
	const struct pmu_register *debug = pmu_register_at(t->pmu, IA32_DEBUGCTL);
	u64 capabilities = intel_capabilities();

	expect_none(t, "metrics without a slots counter",
		    (capabilities & PERF_CAPABILITIES_METRICS) &&
			    !(intel_read_layout(cpuid(0xa, 0), t->pmu->version).fixed & BIT(3)));
	check_advise(t, "misc-enable",
		     "IA32_MISC_ENABLE denies the PMU that CPUID offers. Linux goes by CPUID; software that asks the "
		     "register will not count.");
	trial_case(t, 0);
	bool offered = misc_enable_offers_pmu();

	check_that(t, "misc-enable", offered, "bit 7 set", offered ? "bit 7 set" : "bit 7 clear");
	bool freezes = capabilities & PERF_CAPABILITIES_SMM_FREEZE;

	if (!debug || !(freezes || (machine.hypervisor[0] &&
				    pmu_register_at(t->pmu, IA32_PERF_CAPABILITIES)->access == REGISTER_READ_ONLY)))
		return;
	u64 value = debug->boot_value ^ DEBUGCTL_FREEZE_WHILE_SMM;
	fault_code fault = register_try_write(IA32_DEBUGCTL, value);

	if (!freezes) {
		expect_none(t, "a freeze in SMM that is not advertised",
			    fault ? 0 : register_read(IA32_DEBUGCTL) & DEBUGCTL_FREEZE_WHILE_SMM);
		return;
	}
	check_advise(
		t, "smm-freeze",
		"The freeze in SMM is advertised, but its bit is refused or dropped. perf's freeze_on_smi will not "
		"work.");
	trial_case(t, .reg = debug, VALUE(value));
	if (fault)
		check_faults(t, "smm-freeze", fault, false);
	else
		check_bits(t, "smm-freeze", register_read(IA32_DEBUGCTL), value);
}

static void check_intel(struct trial *t, struct cpuid leaf)
{
	unsigned version = (unsigned)bit_field(leaf.eax, 7, 0);
	u32 listed = (u32)low_bits((unsigned)bit_field(leaf.eax, 31, 24));
	u32 fixed = (u32)low_bits((unsigned)bit_field(leaf.edx, 4, 0)) | (version >= 5 ? leaf.ecx : 0);

	if (version && bit_field(leaf.eax, 15, 8))
		check_usable(t, "width of general counters", bit_field(leaf.eax, 23, 16), 32, 64);
	if (!t->pmu->driver || !version)
		return;
	if (version >= 2 && fixed)
		check_usable(t, "width of fixed counters", bit_field(leaf.edx, 12, 5), 32, 64);
	expect_none(t, "events past the list's length", leaf.ebx & ~listed);
	expect_none(t, "fixed counters before version 2", version < 2 ? bit_field(leaf.edx, 12, 0) : 0);
	/* Healthy Atoms of version 3 set these: Diamondville bit 13, and Silvermont bit 14. */
	expect_none(t, "reserved bits above their width", version > 3 ? bit_field(leaf.edx, 14, 13) : 0);
	expect_none(t, "a fixed bitmap before version 5", version < 5 ? leaf.ecx : 0);
	expect_none(t, "leaf 0xA varying with ECX", cpuid(0xa, 1).eax ^ leaf.eax);
	expect_none(t, "AMD's PerfMonV2", cpuid(0x80000022, 0).eax & CPUID_80000022_EAX_PERFMON_V2);
	expect_none(t, "AMD's core extension", cpuid(0x80000001, 0).ecx & CPUID_80000001_ECX_PERFCTR_EXT_CORE);
	compare_leaves(t, leaf, fixed, listed & ~leaf.ebx);
	check_intel_facilities(t);
	check_intel_registers(t);
	check_old_addresses(t);
}

static void check_amd(struct trial *t, struct cpuid intels)
{
	struct cpuid leaf = cpuid(0x80000022, 0);
	u32 features = cpuid(0x80000001, 0).ecx;
	bool v2 = leaf.eax & CPUID_80000022_EAX_PERFMON_V2;

	if (v2)
		check_usable(t, "number of counters", bit_field(leaf.ebx, 3, 0), 1, 15);
	if (!t->pmu->driver)
		return;
	expect_none(t, "PerfMonV2 without the core extension", v2 && !(features & CPUID_80000001_ECX_PERFCTR_EXT_CORE));
	expect_none(t, "a number of counters without PerfMonV2", v2 ? 0 : bit_field(leaf.ebx, 3, 0));
	expect_none(t, "Intel's leaf 0xA", intels.eax);
	expect_none(t, "an LBR with no entries", (leaf.eax & LBR_V2) && !bit_field(leaf.ebx, 9, 4));
	expect_register(t, features & CPUID_80000001_ECX_IBS, "IBS", IBS_REGISTER);
	expect_register(t, features & CPUID_80000001_ECX_PERFCTR_NB, "northbridge counters", NORTHBRIDGE_SELECTOR);
	expect_register(t, features & CPUID_80000001_ECX_PERFCTR_LLC, "cache counters", CACHE_SELECTOR);
	expect_register(t, cpuid(0x80000008, 0).ebx & IRPERF, "IRPERF", IRPERF_REGISTER);
}

static void agrees(struct trial *t)
{
	check_advise(t, "consistent",
		     "CPUID contradicts itself about the PMU. Kernels that believe different parts of it will find "
		     "different PMUs.");
	if (vendor_is_amd(machine.vendor))
		check_amd(t, cpuid(0xa, 0));
	else if (cpu_vendor_is(VENDOR_INTEL))
		check_intel(t, cpuid(0xa, 0));
	trial_skip(t, t->pmu->driver ? "CPUID does not describe this PMU" : "no PMU");
}

EXPERIMENT("register.cpuid", agrees, "What CPUID says of the PMU agrees with itself and with the registers",
	   .meaning = "CPUID advertises counters that cannot be used. perf may refuse the PMU, or mask every count "
		      "wrongly.");
