/*
 * What each bit of each register of Intel's architectural PMU should do, and which registers a version lacks.
 *
 * Sources: Intel SDM vol. 3 (325384-059US), 18.2, for versions 1 to 4. Linux 6.12, asm/perf_event.h and
 * intel_pmu_refresh(), for later ones and for the bits that PEBS and LBRs add.
 */
#include "pmu/x86/intel_registers.h"

#include "kernel/machine.h"
#include "pmu/x86/amd.h"
#include "pmu/x86/intel.h"
#include "pmu/x86/lbr.h"
#include "pmu/x86/misc_enable.h"
#include "pmu/x86/pebs.h"
#include "pmu/x86/selector.h"

#define CPUID_1C_ECX_OF_INFO 0xf0003 /* mispredicts, cycles and counts of events */
#define CPUID_7_EBX_PT BIT(25)
#define PERFEVTSEL_LBR_LOG BIT(35)
#define PERFEVTSEL_RDPMC_USER_DISABLE BIT(37)
#define GLOBAL_STATUS_OVF_UNCORE BIT(61)
#define GLOBAL_STATUS_COND_CHGD BIT(63)

/*
 * These status bits belong to no counter: TraceToPAPMI (55) and, from 58 up, LBR_Frz, CTR_Frz, ASCI, OvfUncore,
 * OvfDSBuffer and CondChgd (SDM 18.2.4.2). Later parts add metrics (48) and auto-reload (54).
 */
#define GLOBAL_STATUS_OTHERS (BIT(48) | BIT(54) | BIT(55) | 0x3fULL << 58)

/* No part with an architectural PMU has these bits (Linux, asm/msr-index.h). */
#define DEBUGCTL_UNDEFINED (~low_bits(16) | 0x38)

/* The driver knows so many events of CPUID's list, but for this one. */
#define KNOWN_EVENTS 12
#define EVENT_BIT_BACK_END BIT(8)

/* A real core keeps the bits of a feature that is fused or switched off, so only a hypervisor should refuse them. */
static u64 if_virtual(u64 bits)
{
	return machine.hypervisor[0] ? bits : 0;
}

static bool has_adaptive_pebs(void)
{
	return intel_capabilities() & PERF_CAPABILITIES_PEBS_BASELINE;
}

void intel_add_global_control(struct pmu *pmu, const struct layout *layout)
{
	u64 counters = layout->general | (u64)layout->fixed << 32;
	u64 metrics = intel_capabilities() & PERF_CAPABILITIES_METRICS || (layout->fixed & BIT(3))
			      ? 0
			      : if_virtual(GLOBAL_CTRL_EN_PERF_METRICS);
	/* These cores have eight counters, but show only four while two threads share them (SDM 18.9.2). */
	bool may_hide_counters = intel_this_core() >= CORE_SANDY_BRIDGE && intel_this_core() <= CORE_SKYLAKE;

	pmu->features |= PMU_STATUS;
	pmu->global_control = IA32_PERF_GLOBAL_CTRL;
	pmu->global_status = IA32_PERF_GLOBAL_STATUS;
	pmu->global_status_clear = IA32_PERF_GLOBAL_OVF_CTRL;
	pmu->global_status_set = pmu->version >= 4 ? IA32_PERF_GLOBAL_STATUS_SET : 0;
	pmu->status_others = GLOBAL_STATUS_OTHERS;
	pmu_add_register(pmu,
			 (struct pmu_register){
				 .kind = "global-control",
				 .number = IA32_PERF_GLOBAL_CTRL,
				 .writable = counters,
				 .inert = counters,
				 .reserved = ~(counters | layout->advertised | GLOBAL_CTRL_EN_PERF_METRICS) | metrics,
				 .doubtful = (may_hide_counters ? ~counters & 0xf0 : 0) | metrics,
				 .power_on = layout->general,
				 .power_on_mask = counters},
			 "GLOBAL_CTRL");
}

/* Returns those of a selector's bits 32 to 47 that something advertises. */
static u64 advertised_high_bits(const struct pmu *pmu, const struct layout *layout, unsigned slot)
{
	u64 bits = layout->more_selector_bits | (pmu->version >= 6 ? PERFEVTSEL_RDPMC_USER_DISABLE : 0);

	if (intel_has_transactions())
		bits |= PERFEVTSEL_IN_TX | (slot == 2 ? PERFEVTSEL_IN_TXCP : 0);
	return bits | (has_adaptive_pebs() ? PERFEVTSEL_ADAPTIVE : 0) |
	       (cpuid(7, 0).edx & CPUID_7_EDX_ARCH_LBR ? PERFEVTSEL_LBR_LOG : 0);
}

/*
 * AnyThread comes with version 3. SDM 18.2.3 promises it only on cores with two threads, and Xen refuses it on purpose
 * (commit 9f5390441a), so it is doubtful either way.
 */
void intel_add_selector(struct pmu *pmu, const struct layout *layout, const struct pmu_counter *counter)
{
	u64 sure = SELECT_COMMON_BITS | layout->more_selector_bits;
	u64 unadvertised = if_virtual((0xffffULL << 32 & ~advertised_high_bits(pmu, layout, counter->slot)) |
				      (pmu->version < 3 ? PERFEVTSEL_ANY_THREAD : 0));
	struct pmu_register facts = {
		.kind = "selector",
		.number = counter->selector,
		.writable = sure | (layout->any_thread ? PERFEVTSEL_ANY_THREAD : 0),
		.inert = sure & ~PERFEVTSEL_EN,
		.reserved = 0xffffULL << 48 | unadvertised,
		.doubtful = PERFEVTSEL_ANY_THREAD | unadvertised,
	};

	if (pmu->version >= 6 && counter->slot < OLD_GENERAL_SLOTS)
		facts.alias = IA32_PMC_GPn_CFG_A(counter->slot);
	pmu_add_register(pmu, facts, "PERFEVTSEL%u", counter->slot);
}

static void add_fixed_control(struct pmu *pmu, const struct layout *layout)
{
	/* Bits 32 and up enable adaptive PEBS on the fixed counters, and what version 6 adds. */
	u64 unadvertised = has_adaptive_pebs() || pmu->version >= 6 ? 0 : ~low_bits(32), any_thread = 0;
	struct pmu_register facts = {.kind = "fixed-control", .number = IA32_FIXED_CTR_CTRL};

	for (unsigned slot = 0; slot < 8; slot++) {
		if (layout->fixed & BIT(slot)) {
			facts.writable |= FIXED_CTRL_FIELD(slot, FIXED_CTRL_OS | FIXED_CTRL_USR | FIXED_CTRL_PMI);
			facts.inert |= FIXED_CTRL_FIELD(slot, FIXED_CTRL_PMI);
			any_thread |= FIXED_CTRL_FIELD(slot, FIXED_CTRL_ANY_THREAD);
		} else if (!(layout->advertised & BIT(32 + slot))) {
			facts.reserved |= FIXED_CTRL_FIELD(slot, 0xf);
		}
	}
	unadvertised = if_virtual(unadvertised | (pmu->version < 3 ? any_thread : 0));
	facts.writable |= layout->any_thread ? any_thread : 0;
	facts.reserved |= unadvertised;
	facts.doubtful = any_thread | unadvertised;
	pmu_add_register(pmu, facts, "FIXED_CTR_CTRL");
}

/* A handler writes back whatever status it read, so each bit that this version defines must be clearable. */
static void add_status(struct pmu *pmu)
{
	const struct pmu_register *control = pmu_register_at(pmu, IA32_PERF_GLOBAL_CTRL);
	u64 frozen = GLOBAL_STATUS_LBR_FRZ | GLOBAL_STATUS_CTR_FRZ;
	u64 undefined = if_virtual((~low_bits(48) & ~GLOBAL_STATUS_OTHERS) | (pmu->version < 4 ? frozen : 0) |
				   (pmu->version < 3 ? GLOBAL_STATUS_OVF_UNCORE : 0));
	struct pmu_register command = {
		.kind = "status-clear",
		.number = IA32_PERF_GLOBAL_OVF_CTRL,
		.access = REGISTER_WRITE_ONLY,
		.reserved = (control->reserved & low_bits(48)) | undefined,
		.tolerated = GLOBAL_STATUS_COND_CHGD | GLOBAL_STATUS_OVF_DS_BUFFER |
			     (pmu->version >= 4 ? frozen | if_virtual(GLOBAL_STATUS_OVF_UNCORE) : 0),
		.doubtful = control->doubtful | undefined,
		.idle = control->writable,
	};

	pmu_add_register(pmu,
			 (struct pmu_register){
				 .kind = "status", .number = IA32_PERF_GLOBAL_STATUS, .access = REGISTER_READ_ONLY},
			 "GLOBAL_STATUS");
	pmu_add_register(pmu, command, "GLOBAL_OVF_CTRL");
	command.kind = "status-set";
	command.number = IA32_PERF_GLOBAL_STATUS_SET;
	command.idle = 0;
	command.tolerated &= ~GLOBAL_STATUS_COND_CHGD;
	command.reserved |= if_virtual(GLOBAL_STATUS_COND_CHGD);
	command.doubtful |= GLOBAL_STATUS_COND_CHGD;
	if (pmu->version >= 4)
		pmu_add_register(pmu, command, "GLOBAL_STATUS_SET");
}

/* Such a register describes the PMU, so any of its bits may be set. */
static struct pmu_register *add_description(struct pmu *pmu, u32 number, const char *name)
{
	return pmu_add_register(pmu,
				(struct pmu_register){.kind = "description",
						      .number = number,
						      .access = REGISTER_READ_ONLY,
						      .unconfirmed = true,
						      .explained = ~0ULL},
				"%s", name);
}

/* A hypervisor that passes the PMU through may expose these, and so may a core that hides counters. */
static void add_absent(struct pmu *pmu, const struct layout *layout)
{
	bool full_writes = intel_capabilities() & PERF_CAPABILITIES_FW_WRITE;
	unsigned general = (unsigned)__builtin_ctzll(~layout->advertised);
	unsigned fixed = (unsigned)__builtin_ctzll(~(layout->advertised >> 32));

	if (pmu->version < 2) {
		pmu->later_global_control = IA32_PERF_GLOBAL_CTRL;
		add_later_register(pmu, IA32_PERF_GLOBAL_CTRL, "GLOBAL_CTRL");
		add_later_register(pmu, IA32_PERF_GLOBAL_STATUS, "GLOBAL_STATUS");
		add_later_register(pmu, IA32_FIXED_CTR_CTRL, "FIXED_CTR_CTRL");
	}
	/* From Nehalem to Broadwell, the uncore's global registers have these two addresses. */
	if (pmu->version == 2 || (pmu->version == 3 && machine.hypervisor[0])) {
		add_later_register(pmu, IA32_PERF_GLOBAL_STATUS_SET, "GLOBAL_STATUS_SET");
		add_later_register(pmu, IA32_PERF_GLOBAL_INUSE, "GLOBAL_INUSE");
	}
	if (pmu->version < 6 && machine.hypervisor[0])
		add_later_register(pmu, IA32_PMC_GPn_CTR(0), "PMC_GP0_CTR");
	if (!full_writes)
		add_later_register(pmu, IA32_A_PMC0, "A_PMC0");
	/* We also read the first counter that is missing, unless its address could be another register's. */
	if (general < OLD_GENERAL_SLOTS) {
		add_further_register(pmu, IA32_PMC0 + general, "PMC", general);
		add_further_register(pmu, IA32_PERFEVTSEL0 + general, "PERFEVTSEL", general);
		if (full_writes)
			add_further_register(pmu, IA32_A_PMC0 + general, "A_PMC", general);
	}
	if (fixed < OLD_FIXED_SLOTS)
		add_further_register(pmu, IA32_FIXED_CTR0 + fixed, "FIXED_CTR", fixed);
	if (pmu->version >= 6 && general < SLOTS_MAX)
		add_further_register(pmu, IA32_PMC_GPn_CTR(general), "PMC_GP_CTR", general);
	add_foreign_register(pmu, PERF_LEGACY_CTL0, "AMD PerfEvtSel0");
	add_foreign_register(pmu, PERF_LEGACY_CTR0, "AMD PerfCtr0");
	add_foreign_register(pmu, PERF_CTR(0), "AMD PERF_CTR0");
	add_foreign_register(pmu, PERF_CNTR_GLOBAL_CTL, "AMD GLOBAL_CTL");
}

void intel_add_other_registers(struct pmu *pmu, const struct layout *layout)
{
	if (layout->fixed)
		add_fixed_control(pmu, layout);
	if (pmu->version >= 2) {
		add_status(pmu);
		pmu_add_register(pmu,
				 (struct pmu_register){.kind = "debug-control",
						       .number = IA32_DEBUGCTL,
						       .reserved = if_virtual(DEBUGCTL_UNDEFINED),
						       .doubtful = DEBUGCTL_UNDEFINED,
						       .explained = DEBUGCTL_FREEZE_WHILE_SMM},
				 "DEBUGCTL");
	}
	/* Their facilities reset these two registers. They are listed for their values at boot. */
	if (pmu->version >= 2 && (cpuid(1, 0).edx & CPUID_1_EDX_DS) && !register_try_read(IA32_PEBS_ENABLE, &(u64){0}))
		pmu_add_register(pmu, (struct pmu_register){.kind = "pebs", .number = IA32_PEBS_ENABLE, .shared = true},
				 "PEBS_ENABLE");
	if (lbr_describe(pmu).kind == LBR_ARCHITECTURAL) {
		pmu_add_register(pmu, (struct pmu_register){.kind = "lbr", .number = IA32_LBR_CTL, .shared = true},
				 "LBR_CTL");
		add_later_register(pmu, MSR_LASTBRANCH_TOS, "LASTBRANCH_TOS");
	}
	if (pmu->version >= 4)
		add_description(pmu, IA32_PERF_GLOBAL_INUSE, "GLOBAL_INUSE")->doubtful = ~0ULL;
	if (cpuid(1, 0).ecx & CPUID_1_ECX_PDCM)
		add_description(pmu, IA32_PERF_CAPABILITIES, "PERF_CAPABILITIES");
	else if (machine.hypervisor[0])
		add_later_register(pmu, IA32_PERF_CAPABILITIES, "PERF_CAPABILITIES");
	add_absent(pmu, layout);
}

void intel_add_untested(struct pmu *pmu, const struct layout *layout)
{
	u64 misc = 0;
	bool debug_store = cpuid(1, 0).edx & CPUID_1_EDX_DS;
	/* Leaf 0x23 has a bit for each of its subleaves. Subleaf 2 is for reloading, and 4 and 5 for PEBS. */
	u32 subleaves = cpuid(0x23, 0).eax;

	if (debug_store)
		register_try_read(IA32_MISC_ENABLE, &misc);
	pmu_add_untested(pmu, pebs_is_unknown() || (subleaves & BIT(4)), "PEBS of this format");
	pmu_add_untested(pmu, debug_store && !(misc & MISC_ENABLE_NO_BTS), "BTS");
	pmu_add_untested(pmu, lbr_describe(pmu).has_call_stack, "the LBR's call-stack mode");
	pmu_add_untested(pmu, cpuid(0x1c, 0).ecx & CPUID_1C_ECX_OF_INFO, "an LBR entry's flags and counts");
	pmu_add_untested(pmu, subleaves & BIT(2), "automatic counter reload");
	pmu_add_untested(pmu, cpuid(7, 0).ebx & CPUID_7_EBX_PT, "Processor Trace");
	pmu_add_untested(pmu, layout->events & EVENT_BIT_BACK_END, "the event for back-end slots");
	pmu_add_untested(pmu, layout->events >> KNOWN_EVENTS, "architectural events from number 12");
	pmu_add_untested(pmu, layout->advertised != (layout->general | (u64)layout->fixed << 32),
			 "counters with no known address");
	pmu_add_untested(pmu, pmu->version > 6, "what follows version 6");
	pmu_add_untested(pmu, pmu->version >= 3 && !machine.hypervisor[0], "the uncore");
}
