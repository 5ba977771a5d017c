/*
 * The driver of last branch records.
 *
 * Sources: Intel SDM vol. 3 (325384-059US), 17.4.7, 17.4.8 and 17.7.2, for the legacy LBR. Linux 6.12,
 * arch/x86/events/intel/lbr.c and amd/lbr.c, for each core's stack, the later kinds and the errata.
 */
#include "pmu/x86/lbr.h"

#include "kernel/machine.h"
#include "pmu/x86/amd.h"
#include "pmu/x86/intel.h"
#include "pmu/x86/intel_registers.h"

#define CPUID_80000022_EAX_LBR_V2 BIT(1)
#define CPUID_80000022_EAX_LBR_FREEZE BIT(2)
#define MSR_LBR_SELECT 0x1c8
#define AMD_LBR_SELECT 0xc000010e
#define AMD_DBG_EXTN_CFG 0xc000010f
#define DBG_EXTN_CFG_LBRV2EN BIT(6)
#define AMD_SAMP_BR_FROM 0xc0010300
#define AMD_TO_VALID BIT(63)
#define AMD_TO_SPECULATIVE BIT(62)
#define AMD_TO_ERRONEOUS BIT(61) /* erratum 1452 */
#define LAST_LEGACY_FORMAT 7

static bool is_knights_landing(void)
{
	return machine.model == 0x57 || machine.model == 0x85;
}

/* No CPUID leaf gives the depth. For a core that we do not know, the format suggests it. */
static struct lbr describe_legacy(const struct pmu *pmu, unsigned format)
{
	enum intel_core core = intel_this_core();
	bool is_silvermont = core == CORE_ATOM && format < 5 && !is_knights_landing();
	bool is_old = core == CORE_MEROM || core == CORE_BONNELL, low = is_old || is_silvermont;
	struct lbr lbr = {LBR_LEGACY,
			  .depth = format >= 5 && core != CORE_BROADWELL ? 32 : 16,
			  .from = low ? 0x40 : 0x680,
			  .to = low ? 0x60 : 0x6c0,
			  .info = format == 5 || format == 7 ? 0xdc0 : 0,
			  .stride = 1,
			  .control = IA32_DEBUGCTL,
			  .filter = is_old ? 0 : MSR_LBR_SELECT,
			  .enable = DEBUGCTL_LBR,
			  .filters_rings = !is_old,
			  .filters_types = !is_old,
			  .has_call_stack = format >= 4,
			  .calls_need_jumps = core == CORE_NEHALEM || core == CORE_WESTMERE || is_silvermont,
			  .freezes = core != CORE_BONNELL || machine.model != 0x1c || machine.stepping >= 10,
			  .freeze_sets_status = pmu->version >= 4};

	if (low || (core == CORE_ATOM && is_knights_landing()))
		lbr.depth = core == CORE_MEROM ? 4 : 8;
	return lbr;
}

static struct lbr describe_architectural(struct cpuid leaf)
{
	return (struct lbr){LBR_ARCHITECTURAL,
			    .depth = 8 * (32 - (unsigned)__builtin_clz((u8)leaf.eax)),
			    .depths = (u8)leaf.eax,
			    .from = 0x1500,
			    .to = 0x1600,
			    .info = 0x1200,
			    .stride = 1,
			    .control = IA32_LBR_CTL,
			    .filter = IA32_LBR_CTL,
			    .enable = 1,
			    .filters_rings = leaf.ebx & 1,
			    .filters_types = leaf.ebx & 2,
			    .tells_type = leaf.ecx & 4,
			    .has_call_stack = leaf.ebx & 4,
			    .freezes = true,
			    .freeze_sets_status = true};
}

static struct lbr describe_amd(struct cpuid leaf)
{
	unsigned depth = (unsigned)bit_field(leaf.ebx, 9, 4);

	return (struct lbr){(leaf.eax & CPUID_80000022_EAX_LBR_V2) && depth ? LBR_AMD : LBR_ABSENT,
			    .depth = depth,
			    .from = AMD_SAMP_BR_FROM,
			    .to = AMD_SAMP_BR_FROM + 1,
			    .stride = 2,
			    .control = AMD_DBG_EXTN_CFG,
			    .filter = AMD_LBR_SELECT,
			    .enable = DBG_EXTN_CFG_LBRV2EN,
			    .filters_rings = true,
			    .filters_types = true,
			    .fuses = true,
			    .freezes = leaf.eax & CPUID_80000022_EAX_LBR_FREEZE,
			    .freeze_sets_status = true};
}

struct lbr lbr_describe(const struct pmu *pmu)
{
	if (pmu->version < 2)
		return (struct lbr){0};
	if (!pmu_is_intel(pmu))
		return describe_amd(cpuid(0x80000022, 0));
	struct cpuid leaf = cpuid(0x1c, 0);

	if ((u8)leaf.eax && (cpuid_raw(7, 0).edx & CPUID_7_EDX_ARCH_LBR))
		return describe_architectural(leaf);
	unsigned format = intel_capabilities() & PERF_CAPABILITIES_LBR_FORMAT;

	return format && format <= LAST_LEGACY_FORMAT ? describe_legacy(pmu, format) : (struct lbr){0};
}

static const char *probe(const struct pmu *pmu)
{
	return lbr_describe(pmu).kind ? NULL : "this CPU offers no LBR";
}

static void try_to_clear(u32 number, u64 bits)
{
	u64 value = 0;

	if (!register_try_read(number, &value) && (value & bits))
		register_try_write(number, value & ~bits);
}

static void reset(const struct pmu *pmu)
{
	struct lbr lbr = lbr_describe(pmu);

	if (!lbr.kind)
		return;
	try_to_clear(lbr.control, lbr.enable);
	if (lbr.filter)
		try_to_clear(lbr.filter, ~0ULL);
	if (lbr.freezes)
		try_to_clear(IA32_DEBUGCTL, DEBUGCTL_FREEZE_LBRS_ON_PMI);
	if (lbr.freezes && lbr.freeze_sets_status)
		register_try_write(pmu->global_status_clear, GLOBAL_STATUS_LBR_FRZ);
}

const struct pmu_facility lbr_facility = {"only Intel's architectural PMU and AMD's have their LBRs tested", probe,
					  reset};

/* A bit of IA32_LBR_CTL lets its ring or type through. One of LBR_SELECT, which AMD has too, suppresses it. */
u64 lbr_filter_value(const struct lbr *lbr, unsigned rings, unsigned types)
{
	static const u8 enabling[] = {16, 18, 17, 20, 19, 21, 22}, suppressing[] = {2, 6, 7, 4, 3, 5, 8};
	bool enables = lbr->kind == LBR_ARCHITECTURAL;
	u64 value = !lbr->filters_rings ? 0 : enables ? rings << 1 : rings ^ RING_ALL;

	for (unsigned type = 0; type < LBR_TYPES && lbr->filters_types; type++)
		if ((types >> type & 1) == enables)
			value |= BIT(enables ? enabling[type] : suppressing[type]);
	return value;
}

/* The legacy stack is a ring. In the others, entry 0 is the newest. */
static unsigned newest(const struct lbr *lbr)
{
	return lbr->kind == LBR_LEGACY ? (unsigned)register_read(MSR_LASTBRANCH_TOS) % lbr->depth : 0;
}

static void clear_entry(const struct lbr *lbr, unsigned place)
{
	register_write(lbr->from + place * lbr->stride, 0);
	register_write(lbr->to + place * lbr->stride, 0);
}

void lbr_wipe(const struct lbr *lbr)
{
	if (lbr->kind == LBR_ARCHITECTURAL)
		register_write(IA32_LBR_DEPTH, lbr->depth);
	for (unsigned place = 0; lbr->kind != LBR_ARCHITECTURAL && place < lbr->depth; place++)
		clear_entry(lbr, place);
}

struct lbr_switch lbr_prepare(const struct lbr *lbr, unsigned rings, unsigned types, bool freeze)
{
	/* A read ends at the first empty entry, so the older ones need no clearing. */
	if (lbr->kind == LBR_ARCHITECTURAL)
		lbr_wipe(lbr);
	else
		clear_entry(lbr, newest(lbr));
	if (freeze)
		register_write(IA32_DEBUGCTL, register_read(IA32_DEBUGCTL) | DEBUGCTL_FREEZE_LBRS_ON_PMI);
	u64 off = lbr_filter_value(lbr, rings, types);

	if (lbr->filter != lbr->control) {
		if (lbr->filter)
			register_write(lbr->filter, off);
		off = register_read(lbr->control) & ~lbr->enable;
	}
	return (struct lbr_switch){{lbr->control, off | lbr->enable}, {lbr->control, off}};
}

unsigned lbr_read(const struct lbr *lbr, struct lbr_entry *entries, unsigned most)
{
	unsigned top = newest(lbr), count = 0;

	for (; count < MIN(most, lbr->depth); count++) {
		unsigned place =
			lbr->kind == LBR_LEGACY ? (top + lbr->depth - count) % lbr->depth : count * lbr->stride;
		u64 from = register_read(lbr->from + place), to = register_read(lbr->to + place);
		bool amds = lbr->kind == LBR_AMD;

		if (!(amds ? to & (AMD_TO_VALID | AMD_TO_SPECULATIVE) : from))
			break;
		u64 type = lbr->tells_type ? bit_field(register_read(lbr->info + place), 59, 56) : 0;

		entries[count] =
			(struct lbr_entry){lbr_address(from), lbr_address(to), (enum lbr_type)MIN(type, LBR_FAR),
					   amds && (to & (AMD_TO_VALID | AMD_TO_ERRONEOUS)) != AMD_TO_VALID};
	}
	return count;
}

bool lbr_is_frozen(const struct lbr *lbr)
{
	if (lbr->freeze_sets_status)
		return register_read(pmu_here()->global_status) & GLOBAL_STATUS_LBR_FRZ;
	return !(register_read(lbr->control) & lbr->enable);
}
