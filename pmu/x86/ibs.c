/*
 * The driver of AMD's instruction-based sampling.
 *
 * Source: Linux 6.12, arch/x86/events/amd/ibs.c and asm/perf_event.h.
 */
#include "pmu/x86/ibs.h"

#include "kernel/machine.h"
#include "kernel/register.h"
#include "kernel/x86/apic.h"
#include "kernel/x86/cpu.h"

#define ABSENT "this CPU offers no IBS"

#define CPUID_IBS_LEAF 0x8000001b
#define IBS_CAPS_AVAIL BIT(0)
#define IBS_CAPS_FETCH_SAM BIT(1)
#define IBS_CAPS_OP_SAM BIT(2)
#define IBS_CAPS_RDWR_OP_CNT BIT(3)
#define IBS_CAPS_OP_CNT BIT(4)
#define IBS_CAPS_OP_CNT_EXT BIT(6)
#define IBS_CAPS_RIP_INVALID_CHK BIT(7)

#define IBS_CTL 0xc001103a
#define IBS_CTL_LVT_OFFSET_VALID 0x100
#define APIC_EILVT(offset) (0x500 + 0x10 * (offset))
/* By custom, offset 0 belongs to the machine-check threshold interrupt. */
#define USUAL_OFFSET 1

#define IBS_FETCH_CTL 0xc0011030
#define IBS_FETCH_EN BIT(48)
#define IBS_FETCH_VAL BIT(49)
#define IBS_RAND_EN BIT(57)
#define IBS_FETCH_LIN_AD 0xc0011031
#define IBS_OP_CTL 0xc0011033
#define IBS_OP_EN BIT(17)
#define IBS_OP_VAL BIT(18)
#define IBS_OP_CNT_CTL BIT(19)
#define IBS_OP_MAX_CNT_EXT (0x7fULL << 20)
#define IBS_OP_RIP 0xc0011034
#define IBS_OP_DATA 0xc0011035
#define IBS_RIP_INVALID BIT(38)
#define IBS_MAX_CNT 0xffffULL

#define NB_CFG 0xc001001f
#define NB_CFG_ENABLE_CF8_EXT_CFG BIT(46)
#define PCI_ADDRESS 0xcf8
#define PCI_DATA 0xcfc
#define FIRST_NODE_DEVICE 0x18
#define NODES_MAX 8
#define MISC_FUNCTION 3
#define MISC_FUNCTION_ID 0x12031022
#define MISC_IBS_CTL 0x1cc

static const struct unit {
	const char *name;
	u32 control, address;
	u64 enable, valid, flag;
} units[IBS_KINDS] = {
	[IBS_FETCH] = {"fetch", IBS_FETCH_CTL, IBS_FETCH_LIN_AD, IBS_FETCH_EN, IBS_FETCH_VAL, IBS_CAPS_FETCH_SAM},
	[IBS_OP] = {"op", IBS_OP_CTL, IBS_OP_RIP, IBS_OP_EN, IBS_OP_VAL, IBS_CAPS_OP_SAM},
};

/* CPUID is too slow for a handler, so ibs_open() keeps the IBS leaf's flags here. */
static u64 flags;
static bool routed;

const char *ibs_name(enum ibs_kind kind)
{
	return units[kind].name;
}

bool ibs_offers(enum ibs_kind kind)
{
	return flags & units[kind].flag;
}

struct ibs_control ibs_control(enum ibs_kind kind)
{
	if (kind == IBS_FETCH)
		return (struct ibs_control){IBS_FETCH_CTL, IBS_MAX_CNT | IBS_RAND_EN, IBS_RAND_EN, 0xffffULL << 16};
	u64 by_ops = flags & IBS_CAPS_OP_CNT ? IBS_OP_CNT_CTL : 0;

	return (struct ibs_control){IBS_OP_CTL,
				    IBS_MAX_CNT | by_ops | (flags & IBS_CAPS_OP_CNT_EXT ? IBS_OP_MAX_CNT_EXT : 0),
				    by_ops, flags & IBS_CAPS_RDWR_OP_CNT ? low_bits(27) << 32 : 0};
}

static void select_node_register(unsigned node, u32 offset)
{
	u32 address = 1U << 31 | (offset >> 8) << 24 | (FIRST_NODE_DEVICE + node) << 11 | MISC_FUNCTION << 8 |
		      (offset & 0xfc);

	__asm__ volatile("outl %0, %1" : : "a"(address), "Nd"((u16)PCI_ADDRESS));
}

static bool node_exists(unsigned node)
{
	u32 id;

	select_node_register(node, 0);
	__asm__ volatile("inl %1, %0" : "=a"(id) : "Nd"((u16)PCI_DATA));
	return id == MISC_FUNCTION_ID;
}

/*
 * Family 10h's firmware assigns IBS no LVT entry, so we tell each node's northbridge of one (Linux, setup_ibs_ctl).
 * That register lies above offset 0xff, which port 0xcf8 reaches only with EnableCf8ExtCfg set.
 */
static void assign_offset(void)
{
	u64 config = 0;

	if (register_try_read(NB_CFG, &config) != NO_FAULT ||
	    register_try_write(NB_CFG, config | NB_CFG_ENABLE_CF8_EXT_CFG) != NO_FAULT)
		return;
	for (unsigned node = 0; node < NODES_MAX && node_exists(node); node++) {
		select_node_register(node, MISC_IBS_CTL);
		__asm__ volatile("outl %0, %1" : : "a"(IBS_CTL_LVT_OFFSET_VALID | USUAL_OFFSET), "Nd"((u16)PCI_DATA));
	}
	register_write(NB_CFG, config);
}

/* Returns the APIC offset of IBS's LVT entry, or 0 if none is assigned. */
static u32 apic_entry(void)
{
	u64 control = 0;

	register_try_read(IBS_CTL, &control);
	return control & IBS_CTL_LVT_OFFSET_VALID ? APIC_EILVT((u32)bit_field(control, 3, 0)) : 0;
}

static bool is_advertised(void)
{
	return cpuid(0x80000001, 0).ecx & CPUID_80000001_ECX_IBS;
}

static const char *probe(const struct pmu *pmu)
{
	(void)pmu;
	return is_advertised() ? apic_obstacle() : ABSENT;
}

/* An NMI may still follow. */
static void reset(const struct pmu *pmu)
{
	(void)pmu;
	for (enum ibs_kind kind = 0; kind < IBS_KINDS && is_advertised(); kind++)
		if (!register_try_read(units[kind].control, &(u64){0}))
			ibs_stop(kind);
	if (routed)
		ibs_mask();
}

const struct pmu_facility ibs_facility = {ABSENT, probe, reset};

const char *ibs_open(void)
{
	const char *absence = facility_open(pmu_here(), &ibs_facility);

	if (absence)
		return absence;
	flags = cpuid(CPUID_IBS_LEAF, 0).eax;
	/* Early parts lack the leaf, and have just the two samplers (Linux, IBS_CAPS_DEFAULT). */
	if (!(flags & IBS_CAPS_AVAIL))
		flags = units[IBS_FETCH].flag | units[IBS_OP].flag;
	if (!apic_entry() && machine.family == 0x10)
		assign_offset();
	if (!apic_entry())
		return "firmware has given IBS no entry in the local APIC";
	apic_write(apic_entry(), APIC_DM_NMI);
	routed = true;
	return NULL;
}

void ibs_mask(void)
{
	routed = false;
	apic_write(apic_entry(), APIC_LVT_MASKED | APIC_DM_NMI);
}

void ibs_start(enum ibs_kind kind, u32 period, u64 mode)
{
	/*
	 * Families 16h to 18h reset the fetch count only when IbsFetchEn goes from 0 to 1 (Linux, perf_ibs_fetch_init).
	 */
	if (kind == IBS_FETCH && machine.family >= 0x16 && machine.family <= 0x18)
		register_write(units[kind].control, period / 16);
	register_write(units[kind].control, units[kind].enable | mode | period / 16);
}

void ibs_stop(enum ibs_kind kind)
{
	u64 control = register_read(units[kind].control);

	/*
	 * Family 10h may raise an interrupt that cannot be cleared, unless the period is cleared before the enable bit
	 * (erratum 420; Linux, perf_ibs_disable_event).
	 */
	if (control & units[kind].enable)
		register_write(units[kind].control, control & ~IBS_MAX_CNT);
	register_write(units[kind].control, 0);
}

bool ibs_take(enum ibs_kind kind, struct ibs_sample *sample)
{
	if (!(register_read(units[kind].control) & units[kind].valid))
		return false;
	sample->address = register_read(units[kind].address);
	/* Early family 19h parts report some fetches at address 0 (erratum 1197), so we take that as no address. */
	sample->has_address = kind == IBS_FETCH ? sample->address != 0
						: !((flags & IBS_CAPS_RIP_INVALID_CHK) &&
						    (register_read(IBS_OP_DATA) & IBS_RIP_INVALID));
	return true;
}
