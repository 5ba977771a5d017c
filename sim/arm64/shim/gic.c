/*
 * The guest has the real GICv3, and takes its interrupts with no exit. The shim keeps one interrupt, that of EL2's
 * timer, in Group 0 and above every priority of the guest's. HCR_EL2.FMO brings it to EL2.
 */
#include "sim/arm64/shim/shim.h"

#define SHIMS_INTERRUPT 26
#define SHIMS_BIT (1U << SHIMS_INTERRUPT)
#define GUESTS_HIGHEST_PRIORITY 0x10

#define GICD_CTLR_ENABLE_GROUP_0 1
#define FRAME_SIZE 0x10000
#define FIRST_SGI_FRAME 0x080b0000
#define IGROUPR 0x080
#define ISENABLER 0x100
#define ICENABLER 0x180
#define ISPENDR 0x200
#define ICPENDR 0x280
#define ISACTIVER 0x300
#define IPRIORITYR 0x400
#define IPRIORITYR_END 0x800

#define ICH_HCR_TC BIT(10)
#define ICC_SRE_ALL 15
#define ISR_I BIT(7)

#define ICC_PMR_EL1 ARM_REGISTER(3, 0, 4, 6, 0)
#define ICC_DIR_EL1 ARM_REGISTER(3, 0, 12, 11, 1)
#define ICC_RPR_EL1 ARM_REGISTER(3, 0, 12, 11, 3)
#define ICC_SGI1R_EL1 ARM_REGISTER(3, 0, 12, 11, 5)
#define ICC_CTLR_EL1 ARM_REGISTER(3, 0, 12, 12, 4)

static volatile u32 *private_register(const struct vcpu *vcpu, unsigned offset)
{
	return (volatile u32 *)(FIRST_SGI_FRAME + 2ULL * FRAME_SIZE * vcpu->index + offset);
}

/*
 * FMO also gives the guest virtual copies of the registers that both groups share. ICH_HCR_EL2.TC traps them instead.
 * The PMU's line is the real PMU's, whose counter 0 never counts but has its flag set and cleared.
 */
void gic_start(struct vcpu *vcpu)
{
	*(volatile u32 *)GIC_DISTRIBUTOR = GICD_CTLR_ENABLE_GROUP_0;
	*private_register(vcpu, ISENABLER) = SHIMS_BIT;
	WRITE(icc_sre_el2, ICC_SRE_ALL);
	WRITE(icc_igrpen0_el1, 1);
	WRITE(ich_hcr_el2, ICH_HCR_TC);
	gic_let_guest_in(vcpu);
	WRITE(pmcr_el0, 1);
	WRITE(pmintenset_el1, 1);
}

void gic_set_pmu_line(struct vcpu *vcpu, bool level)
{
	vcpu->line = level;
	if (level)
		WRITE(pmovsset_el0, 1);
	else
		WRITE(pmovsclr_el0, 1);
}

/* The shim's own interrupt would hide it, so that must not be pending. */
bool gic_has_guest_interrupt(void)
{
	return READ(isr_el1) & ISR_I;
}

void gic_shut_guest_out(void)
{
	WRITE(icc_pmr_el1, GUESTS_HIGHEST_PRIORITY);
}

void gic_let_guest_in(const struct vcpu *vcpu)
{
	WRITE(icc_pmr_el1, MAX(vcpu->priority_mask, GUESTS_HIGHEST_PRIORITY));
}

void gic_set_wake_up(const struct vcpu *vcpu, bool pending)
{
	*private_register(vcpu, pending ? ISPENDR : ICPENDR) = SHIMS_BIT;
}

bool gic_access(struct vcpu *vcpu, struct access *access)
{
	switch (access->number) {
	case ICC_PMR_EL1:
		if (access->writes) {
			vcpu->priority_mask = (u8)access->value;
			gic_let_guest_in(vcpu);
		} else {
			access->value =
				vcpu->priority_mask < GUESTS_HIGHEST_PRIORITY ? vcpu->priority_mask : READ(icc_pmr_el1);
		}
		return true;
	case ICC_CTLR_EL1:
		if (access->writes)
			WRITE(icc_ctlr_el1, access->value);
		access->value = READ(icc_ctlr_el1);
		return true;
	case ICC_RPR_EL1:
		access->value = READ(icc_rpr_el1);
		return true;
	case ICC_DIR_EL1:
		WRITE(icc_dir_el1, access->value);
		return true;
	case ICC_SGI1R_EL1:
		WRITE(icc_sgi1r_el1, access->value);
		schedule_stir();
		return true;
	default:
		return false;
	}
}

static u64 censor_priorities(u64 first, unsigned size, u64 value)
{
	u64 censored = 0;

	for (unsigned i = 0; i < size; i++)
		if (first + i != SHIMS_INTERRUPT)
			censored |= MAX(value >> 8 * i & 0xff, GUESTS_HIGHEST_PRIORITY) << 8 * i;
	return censored;
}

u64 gic_censor(u64 address, unsigned size, u64 value)
{
	u64 offset = address % FRAME_SIZE, frame = (address - FIRST_SGI_FRAME) / FRAME_SIZE;
	bool is_private = frame < 2ULL * cpu_count && frame % 2 == 0;

	if (!is_private && address - offset != GIC_DISTRIBUTOR)
		return value;
	schedule_stir();
	if (offset >= IPRIORITYR && offset < IPRIORITYR_END)
		return censor_priorities(offset - IPRIORITYR, size, value);
	if (is_private && (offset == IGROUPR || offset == ICENABLER || offset == ISPENDR || offset == ISACTIVER))
		return value & ~SHIMS_BIT;
	return address == GIC_DISTRIBUTOR ? value | GICD_CTLR_ENABLE_GROUP_0 : value;
}
