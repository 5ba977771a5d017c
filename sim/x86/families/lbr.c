/*
 * The model of last branch records. It has no call-stack mode, and leaves the flags and cycle counts of an entry 0.
 *
 * Sources: Intel SDM vol. 3 (325384-059US), 17.4.7, 17.4.8 and 17.7.2, for the legacy LBR. Linux 6.12,
 * arch/x86/events/intel/lbr.c and amd/lbr.c, for the others.
 */
#include "sim/x86/families/lbr.h"

#include "lib/text.h"
#include "sim/x86/families/amd.h"
#include "sim/x86/families/intel.h"

#define MSR_LBR_INFO_0 0xdc0
#define IA32_LBR_0_INFO 0x1200
#define IA32_LBR_0_FROM_IP 0x1500
#define IA32_LBR_0_TO_IP 0x1600
#define MSR_AMD_SAMP_BR_FROM 0xc0010300

#define LBR_FORMAT_INFO 5
#define LBR_FORMAT_INFO2 7
#define LBR_FORMAT_ARCHITECTURAL 0x3f
#define LBR_SELECT_BITS 0x1ff
#define LBR_CTL_BITS 0x7f0007
#define LBR_TYPE_OTHER 8
#define DBG_EXTN_CFG_LBRV2EN BIT(6)
#define AMD_ADDRESS_BITS 58

/* Leaf 0x1c offers depths of 8, 16 and 32 in EAX, both filters in EBX, and the branch's type in ECX. */
#define DEPTHS 0xb
#define DEPTH_UNIT 8
#define HAS_FILTERS 0x3
#define HAS_TYPE 0x4

/* A bit of LBR_SELECT suppresses its ring or type, and one of IA32_LBR_CTL lets it through. */
static const struct filter_bits {
	u8 ring_0, user, types[BRANCH_TYPES];
} select_bits = {0, 1, {2, 6, 7, 4, 3, 5, 8}}, control_bits = {1, 2, {16, 18, 17, 20, 19, 21, 22}};

const struct legacy_lbr nehalem_lbr = {3, 16, 0x680, 0x6c0, true};
const struct legacy_lbr skylake_lbr = {LBR_FORMAT_INFO, 32, 0x680, 0x6c0, true};

bool lbr_is_amds(const struct sim_cpu *cpu)
{
	return text_equal(cpu->machine->model->vendor, AMD);
}

struct sim_cpuid lbr_leaf(void)
{
	return (struct sim_cpuid){.eax = DEPTHS, .ebx = HAS_FILTERS, .ecx = HAS_TYPE};
}

static void boot_legacy(struct sim_cpu *cpu, struct lbr *lbr, const struct legacy_lbr *kind)
{
	lbr->depth = kind->depth;
	*find_msr(cpu, IA32_PERF_CAPABILITIES)->storage |= kind->format;
	add_msr(cpu, MSR_LASTBRANCH_TOS, ROLE_FACILITY, WRITE_LENIENT, &lbr->top, kind->depth - 1);
	if (kind->filters)
		add_msr(cpu, MSR_LBR_SELECT, ROLE_FACILITY, WRITE_STRICT, &lbr->select, LBR_SELECT_BITS);
	add_bank(cpu, (struct bank){kind->from, kind->depth, 1, lbr->from});
	add_bank(cpu, (struct bank){kind->to, kind->depth, 1, lbr->to});
	if (kind->format == LBR_FORMAT_INFO || kind->format == LBR_FORMAT_INFO2)
		add_bank(cpu, (struct bank){MSR_LBR_INFO_0, kind->depth, 1, lbr->info});
	add_switch(cpu, &cpu->debug_control, DEBUGCTL_LBR);
}

static void boot_architectural(struct sim_cpu *cpu, struct lbr *lbr)
{
	lbr->depth = BRANCHES_KEPT;
	*find_msr(cpu, IA32_PERF_CAPABILITIES)->storage |= LBR_FORMAT_ARCHITECTURAL;
	add_msr(cpu, IA32_LBR_CTL, ROLE_FACILITY, WRITE_STRICT, &lbr->control, LBR_CTL_BITS);
	add_msr(cpu, IA32_LBR_DEPTH, ROLE_FACILITY, WRITE_STRICT, &lbr->depth, ~0ULL);
	add_bank(cpu, (struct bank){IA32_LBR_0_FROM_IP, BRANCHES_KEPT, 1, lbr->from});
	add_bank(cpu, (struct bank){IA32_LBR_0_TO_IP, BRANCHES_KEPT, 1, lbr->to});
	add_bank(cpu, (struct bank){IA32_LBR_0_INFO, BRANCHES_KEPT, 1, lbr->info});
	add_switch(cpu, &lbr->control, LBR_CTL_LBREN);
}

static void boot_amd(struct sim_cpu *cpu, struct lbr *lbr)
{
	lbr->depth = AMD_LBR_DEPTH;
	add_msr(cpu, MSR_AMD_LBR_SELECT, ROLE_FACILITY, WRITE_LENIENT, &lbr->select, LBR_SELECT_BITS);
	add_msr(cpu, MSR_AMD_DBG_EXTN_CFG, ROLE_FACILITY, WRITE_LENIENT, &lbr->control, DBG_EXTN_CFG_LBRV2EN);
	add_msr(cpu, IA32_DEBUGCTL, ROLE_OTHER, WRITE_LENIENT, &cpu->debug_control, DEBUGCTL_FREEZE_LBRS_ON_PMI);
	find_msr(cpu, PERF_CNTR_GLOBAL_STATUS_CLR)->writable |= GLOBAL_STATUS_LBR_FRZ;
	add_bank(cpu, (struct bank){MSR_AMD_SAMP_BR_FROM, AMD_LBR_DEPTH, 2, lbr->from});
	add_bank(cpu, (struct bank){MSR_AMD_SAMP_BR_FROM + 1, AMD_LBR_DEPTH, 2, lbr->to});
	add_switch(cpu, &lbr->control, DBG_EXTN_CFG_LBRV2EN);
}

static void boot(struct sim_cpu *cpu)
{
	struct lbr *lbr = &cpu->lbr;

	if (cpu->machine->lbr == LBR_LEGACY)
		boot_legacy(cpu, lbr, cpu->machine->part->legacy_lbr);
	if (cpu->machine->lbr == LBR_MODERN)
		(lbr_is_amds(cpu) ? boot_amd : boot_architectural)(cpu, lbr);
}

static void let_through(struct lbr *lbr, const struct filter_bits *bits, u64 open)
{
	lbr->rings = (open & BIT(bits->ring_0) ? RING_0 : 0) | (open & BIT(bits->user) ? RINGS_1_TO_3 : 0);
	for (unsigned type = 0; type < BRANCH_TYPES; type++)
		if (open & BIT(bits->types[type]))
			lbr->types |= 1U << type;
}

static void program(struct sim_cpu *cpu)
{
	struct lbr *lbr = &cpu->lbr;

	lbr->types = 0;
	if (cpu->status & GLOBAL_STATUS_LBR_FRZ)
		return;
	if (lbr->control & LBR_CTL_LBREN)
		let_through(lbr, &control_bits, lbr->control);
	if ((lbr->control & DBG_EXTN_CFG_LBRV2EN) ||
	    (cpu->machine->lbr == LBR_LEGACY && (cpu->debug_control & DEBUGCTL_LBR)))
		let_through(lbr, &select_bits, ~lbr->select);
	if (lbr->types)
		cpu->counter_needs |= SIM_NEED_BRANCHES | (lbr->rings == ALL_RINGS ? 0 : SIM_NEED_RINGS);
}

/* A write to IA32_LBR_DEPTH takes only a depth that is offered, and empties the stack. */
static void set_depth(struct sim_cpu *cpu, struct access *access)
{
	struct lbr *lbr = &cpu->lbr;

	if (!is_write(access, ROLE_FACILITY) || access->address != IA32_LBR_DEPTH)
		return;
	settle(access, SIM_GENERAL_PROTECTION);
	for_each_in_set(bit, DEPTHS) {
		if (access->value == (bit + 1) * DEPTH_UNIT) {
			*lbr = (struct lbr){.depth = access->value, .control = lbr->control};
			settle(access, SIM_DONE);
		}
	}
}

/* Up to Intel's version 3 the freeze clears DEBUGCTL's LBR bit. From version 4, and on AMD, it sets a status bit. */
void lbr_freeze(struct sim_cpu *cpu)
{
	if (!(cpu->debug_control & DEBUGCTL_FREEZE_LBRS_ON_PMI) || !cpu->machine->lbr)
		return;
	if (cpu->machine->lbr == LBR_LEGACY && cpu->machine->version < 4)
		cpu->debug_control &= ~DEBUGCTL_LBR;
	else
		cpu->status |= GLOBAL_STATUS_LBR_FRZ;
	reprogram(cpu);
}

static void freeze_on_pmi(struct sim_cpu *cpu, struct overflow *overflow)
{
	if (overflow->interrupts)
		lbr_freeze(cpu);
}

/* The legacy stack is a ring. In the others, entry 0 is always the newest. */
void lbr_push(struct sim_cpu *cpu, const struct lbr_entry *entry)
{
	struct lbr *lbr = &cpu->lbr;

	if (cpu->machine->lbr == LBR_LEGACY) {
		lbr->top = (lbr->top + 1) % lbr->depth;
	} else {
		for (u64 place = lbr->depth - 1; place; place--) {
			lbr->from[place] = lbr->from[place - 1];
			lbr->to[place] = lbr->to[place - 1];
			lbr->info[place] = lbr->info[place - 1];
		}
	}
	lbr->from[lbr->top] = entry->from;
	lbr->to[lbr->top] = entry->to;
	lbr->info[lbr->top] = entry->info;
}

struct lbr_entry lbr_entry_of_age(const struct sim_cpu *cpu, u64 age)
{
	const struct lbr *lbr = &cpu->lbr;

	if (age >= lbr->depth)
		return (struct lbr_entry){0};

	u64 place = cpu->machine->lbr == LBR_LEGACY ? (lbr->top - age) % lbr->depth : age;

	return (struct lbr_entry){lbr->from[place], lbr->to[place], lbr->info[place]};
}

unsigned sim_branch_types(const struct sim_cpu *cpu)
{
	return cpu->counter_needs & SIM_NEED_BRANCHES ? cpu->lbr.types : 0;
}

void sim_branch(struct sim_cpu *cpu, const struct branch *branch, unsigned ring)
{
	struct lbr_entry entry = {.from = branch->from, .to = branch->to};

	if (!(sim_branch_types(cpu) & BIT(branch->type)) || !(cpu->lbr.rings & BIT(ring)))
		return;
	if (cpu->machine->lbr == LBR_MODERN)
		entry.info = (u64)(branch->type == BRANCH_FAR ? LBR_TYPE_OTHER : branch->type) << LBR_INFO_TYPE_SHIFT;
	if (cpu->lbr.control & DBG_EXTN_CFG_LBRV2EN) {
		entry.from &= low_bits(AMD_ADDRESS_BITS);
		entry.to = (entry.to & low_bits(AMD_ADDRESS_BITS)) | AMD_LBR_TO_VALID;
	}
	CALL_LAYERS(cpu, branch, &entry);
	lbr_push(cpu, &entry);
}

const struct layer lbr_layer = {.boot = boot, .before = set_depth, .program = program, .overflow = freeze_on_pmi};
