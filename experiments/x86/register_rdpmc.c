/*
 * register.rdpmc: RDPMC reads the counters that exist, for the code that may read them.
 *
 * 1. Read each counter by its index, and expect no fault.
 * 2. Expect #GP from an index far past the last counter. One just past it, or in a gap, only warns.
 * 3. On Intel's architectural PMU and on AMD, add each higher bit to the first index of each type, and expect #GP. That
 *    takes in ECX[31], the "fast" flag of older PMUs, and on AMD ECX[30], Intel's type for fixed counters.
 * 4. In 64-bit code, expect WRMSR to ignore the upper halves of RAX and RDX, and RDMSR and RDPMC to clear them. Warn
 *    unless RDPMC ignores that of RCX.
 * 5. Read each counter in ring 3. Expect a fault while CR4.PCE is clear, and ring 0's value while it is set, and
 *    a fault once it is cleared again. RDMSR, WRMSR and a bad index must fault there either way.
 *
 * Sources: Intel SDM vol. 2, RDPMC; AMD APM vol. 3 (24594), RDPMC; Linux's intel_rdpmc_ecx_to_pmc() and
 * amd_rdpmc_ecx_to_pmc(); guest_rd_wr_counters() in its pmu_counters_test.c.
 */
#include "harness/experiment.h"
#include "kernel/cpu.h"
#include "kernel/machine.h"
#include "kernel/x86/cpu.h"
#include "kernel/x86/trap.h"
#include "lib/text.h"
#include "pmu/x86/amd.h"
#include "pmu/x86/intel.h"
#include "pmu/x86/netburst.h"
#include "pmu/x86/user_rdpmc.h"

#define FAR_INDEX 0x3fff
/* VMware's guests read three clocks from this index on, and KVM has them too (Linux, is_vmware_backdoor_pmc). */
#define VMWARE_CLOCKS 0x10000
#define STOPPED (PMU_WRITABLE | PMU_FREEZABLE)
#define UPPER_HALF ((unsigned long)~low_bits(32))

static void expect_fault(struct trial *t, const char *name, u32 index)
{
	u64 value;
	fault_code fault = direct_try_read(index, &value);

	trial_case(t, .access = "rdpmc", VALUE(index));
	trial_label(t, "index %#x", index);
	if (fault)
		check_that(t, name, fault == FAULT_OF_VECTOR(VECTOR_GENERAL_PROTECTION), "#GP", "%s",
			   fault_name(fault));
	else
		check_faults(t, name, fault, true);
}

/* Tries each index of this type that names no counter, up to the one after the last. */
static void try_gaps(struct trial *t, u32 type, unsigned kind)
{
	/* A thread of a Netburst core can read its sibling's counters too. */
	u32 present = pmu_is_netburst(t->pmu) ? (u32)low_bits(NETBURST_SLOTS) : 0;

	for_each_in_set(t->pmu, counter, ALL_COUNTERS)
		if (counter->features & kind)
			present |= 1U << (counter->reads[0].number & 31);
	for (unsigned slot = 0; slot == 0 || (slot < 32 && present >> (slot - 1)); slot++)
		if (!(present & BIT(slot)))
			expect_fault(t, "next-index", type | slot);
}

/* AMD's northbridge, cache and data fabric counters have indices below 32. */
static void try_high_bits(struct trial *t, u32 type)
{
	for (unsigned bit = 5; bit < 30; bit++) {
		u32 index = type | 1U << bit;

		/* The big cores of a hybrid part have the metrics, and do not advertise them. */
		if (index == RDPMC_METRICS && pmu_is_intel(t->pmu) && t->pmu->events[EVENT_SLOTS].counters) {
			if (!(intel_capabilities() & PERF_CAPABILITIES_METRICS) && machine.hypervisor[0] &&
			    !cpu_core_type(cpu_index()))
				expect_fault(t, "next-index", index);
			continue;
		}
		expect_fault(t, "high-bits", index == VMWARE_CLOCKS ? index + 3 : index);
	}
}

static void check_indices(struct trial *t)
{
	bool amd = text_equal(t->pmu->name, "amd");
	u32 others = amd ? cpuid(0x80000001, 0).ecx : 0;

	for_each_counter(t, counter, 0) {
		u64 value;

		check_faults(t, "present", direct_try_read(counter->reads[0].number, &value), false);
	}
	expect_fault(t, "absent", FAR_INDEX);
	/* A core may have more counters than CPUID shows, so this only warns. AMD's northbridge counters come next. */
	check_advise(t, "next-index",
		     "RDPMC reads a counter that is not advertised. Under a hypervisor it may be the host's.");
	if (!(others & CPUID_80000001_ECX_PERFCTR_NB))
		try_gaps(t, 0, PMU_GENERAL);
	if (amd) {
		/* AMD promises the fault only from the K8 on. */
		t->doubt = machine.family < 0xf ? UNCONFIRMED : NULL;
		try_high_bits(t, 0);
		expect_fault(t, "intel-flags", RDPMC_FIXED);
		expect_fault(t, "intel-flags", RDPMC_FAST);
		expect_fault(t, "intel-flags", RDPMC_FAST | RDPMC_FIXED);
		t->doubt = NULL;
	} else if (pmu_is_intel(t->pmu)) {
		try_gaps(t, RDPMC_FIXED, PMU_FIXED);
		expect_fault(t, "absent", RDPMC_FIXED | FAR_INDEX);
		try_high_bits(t, 0);
		try_high_bits(t, RDPMC_FIXED);
		expect_fault(t, "fast-rdpmc", RDPMC_FAST);
		expect_fault(t, "fast-rdpmc-fixed", RDPMC_FAST | RDPMC_FIXED);
	}
}

static void check_result(struct trial *t, const struct pmu_counter *counter, const char *access, fault_code fault,
			 u64 seen, u64 expected)
{
	trial_case(t, .counter = counter, .access = access);
	if (fault)
		check_faults(t, "upper-halves", fault, false);
	else
		check_bits(t, "upper-halves", seen, expected);
}

/* A result's upper halves are folded in, so that any bit left there shows. */
static u64 joined(u64 ax, u64 dx)
{
	return (dx << 32 | ax) ^ (dx & ~low_bits(32));
}

static void read_directly(struct trial *t, const struct pmu_counter *counter, unsigned long above_index, u64 expected)
{
	unsigned long ax = ~0UL, dx = ~0UL;
	fault_code fault = NO_FAULT;

	__asm__ volatile(MAY_FAULT("rdpmc")
			 : "+a"(ax), "+d"(dx), "+S"(fault)
			 : "c"(above_index | counter->reads[0].number)
			 : "memory");
	check_result(t, counter, "rdpmc", fault, joined(ax, dx), expected);
}

/* An MSR's number keeps its upper half clear: QEMU's SVM would look up the wrong bit of its map, and not intercept. */
static void check_upper_halves(struct trial *t, const struct pmu_counter *counter)
{
	const u64 value = 0x12345678;
	unsigned long ax = UPPER_HALF | value, dx = UPPER_HALF;
	fault_code fault = NO_FAULT;

	__asm__ volatile(MAY_FAULT("wrmsr")
			 : "+S"(fault)
			 : "c"(counter->writes[0].number), "a"(ax), "d"(dx)
			 : "memory");
	check_result(t, counter, "wrmsr", fault, pmu_read(counter), value);
	pmu_write(counter, value);
	if (!pmu_plain_route(counter)->direct) {
		fault = NO_FAULT;
		__asm__ volatile(MAY_FAULT("rdmsr")
				 : "+a"(ax), "+d"(dx), "+S"(fault)
				 : "c"(pmu_plain_route(counter)->number)
				 : "memory");
		check_result(t, counter, "rdmsr", fault, joined(ax, dx), value);
	}
	read_directly(t, counter, 0, value);
	t->doubt = "RDPMC heeds the upper half of RCX, which hardware ignores. Compiled code seldom leaves anything "
		   "there.";
	read_directly(t, counter, UPPER_HALF, value);
	t->doubt = NULL;
}

enum instruction {
	RDPMC,
	RDMSR,
	WRMSR,
};

static struct {
	u64 value;
	enum instruction instruction;
	u32 number;
	fault_code fault;
} user;

static void access_in_ring_3(void)
{
	user.fault = user.instruction == RDPMC	 ? direct_try_read(user.number, &user.value)
		     : user.instruction == RDMSR ? register_try_read(user.number, &user.value)
						 : register_try_write(user.number, 0);
}

static fault_code try_in_ring_3(struct trial *t, const struct pmu_counter *counter, enum instruction instruction,
				u32 number)
{
	static const char *const names[] = {"rdpmc", "rdmsr", "wrmsr"};

	user.instruction = instruction;
	user.number = number;
	window_run(&(struct window){.code = (const void *)access_in_ring_3, .user = true});
	trial_case(t, .counter = counter, .access = names[instruction]);
	return user.fault;
}

static void check_privilege(struct trial *t, bool allowed)
{
	cr4_write((cr4_read() & ~(unsigned long)CR4_PCE) | (allowed ? (unsigned long)CR4_PCE : 0));
	for_each_counter(t, counter, 0) {
		bool stopped = (counter->features & STOPPED) == STOPPED;

		if (stopped)
			pmu_write(counter, 0x5a5a5a5aa5a5a500 + counter->index);
		fault_code fault = try_in_ring_3(t, counter, RDPMC, counter->reads[0].number);

		check_faults(t, allowed ? "user-allowed" : "user-forbidden", fault, !allowed);
		if (allowed && stopped && !fault)
			check_bits(t, "user-value", user.value, route_read(counter->reads));
		if (!stopped)
			continue;
		check_faults(t, "user-forbidden", try_in_ring_3(t, counter, RDMSR, pmu_plain_route(counter)->number),
			     true);
		check_faults(t, "user-forbidden", try_in_ring_3(t, counter, WRMSR, counter->writes[0].number), true);
	}
	check_faults(t, "absent", try_in_ring_3(t, NULL, RDPMC, FAR_INDEX), true);
}

static void rdpmc(struct trial *t)
{
	if (!t->pmu->counters[0].reads[0].direct) {
		trial_skip(t, "this CPU has no RDPMC");
		return;
	}
	check_indices(t);
	check_explain(t, "upper-halves",
		      "An instruction heeds the upper half of an operand, or leaves that of a result. Compiled code "
		      "relies on neither happening, and will misread counters or crash.");
	if (sizeof(long) == sizeof(u64))
		for_each_counter(t, counter, STOPPED)
			check_upper_halves(t, counter);
	check_explain(t, "user-forbidden", "Any user program can reach the counters, which the kernel has forbidden.");
	check_privilege(t, false);
	if (user_rdpmc_obstacle())
		return;
	check_privilege(t, true);
	check_privilege(t, false);
}

EXPERIMENT("register.rdpmc", rdpmc, "RDPMC's indices, operands and privilege", .needs = PMU_COUNTS,
	   .meaning = "RDPMC faults where it should read, or reads where it should fault. Programs that read counters "
		      "themselves may crash or misread.");
