/* The guest's timers follow the model's clock: the virtual one by CNTVOFF_EL2, and the physical one by traps. */
#include "sim/arm64/shim/shim.h"

#define CNTPCT_EL0 ARM_REGISTER(3, 3, 14, 0, 1)
#define CNTP_TVAL_EL0 ARM_REGISTER(3, 3, 14, 2, 0)
#define CNTP_CTL_EL0 ARM_REGISTER(3, 3, 14, 2, 1)
#define CNTP_CVAL_EL0 ARM_REGISTER(3, 3, 14, 2, 2)

#define TIMER_ENABLE 1
#define TIMER_MASK 2
#define TIMER_STATUS 4

/* Nine years. */
#define HEAD_START BIT(58)

/*
 * Costs and waits move the guest's clock faster than the real one, and QEMU's virtual timer never fires while
 * CNTVOFF_EL2 is negative. With sleep=off, this wait takes no time.
 */
void timers_take_head_start(struct vcpu *vcpu)
{
	WRITE(cnthp_cval_el2, vcpu->world.armed = HEAD_START);
	for (u64 now = 0; now < HEAD_START; now = READ(cntpct_el0))
		__asm__ volatile("wfi");
	world_cancel_alarm(&vcpu->world);
}

static bool may_fire(u64 control)
{
	return (control & (TIMER_ENABLE | TIMER_MASK)) == TIMER_ENABLE;
}

static u64 ticks_until(u64 control, u64 due)
{
	return may_fire(control) && due > machine.clock ? due - machine.clock : ARM_NEVER;
}

/* The real timer's compare value stays 0, so it fires whenever it is enabled. */
u64 timers_update_physical(struct vcpu *vcpu)
{
	bool fires = may_fire(vcpu->physical_timer_control) && vcpu->physical_timer_due <= machine.clock;

	if (fires != vcpu->physical_timer_fires)
		WRITE(cntp_ctl_el0, fires);
	vcpu->physical_timer_fires = fires;
	return ticks_until(vcpu->physical_timer_control, vcpu->physical_timer_due);
}

u64 timers_update(struct vcpu *vcpu)
{
	u64 physical = timers_update_physical(vcpu), virtual = ticks_until(READ(cntv_ctl_el0), READ(cntv_cval_el0));

	WRITE(cntvoff_el2, READ(cntpct_el0) - machine.clock);
	return MIN(physical, virtual);
}

bool timers_access(struct vcpu *vcpu, struct access *access)
{
	u64 *due = &vcpu->physical_timer_due, *control = &vcpu->physical_timer_control;

	switch (access->number) {
	case CNTPCT_EL0:
		access->value = machine.clock;
		return true;
	case CNTP_TVAL_EL0:
		if (access->writes)
			*due = machine.clock + (u64)(s32)access->value;
		access->value = (u32)(*due - machine.clock);
		return true;
	case CNTP_CVAL_EL0:
		if (access->writes)
			*due = access->value;
		access->value = *due;
		return true;
	case CNTP_CTL_EL0:
		if (access->writes)
			*control = access->value & (TIMER_ENABLE | TIMER_MASK);
		access->value = *control | (*control & TIMER_ENABLE && *due <= machine.clock ? TIMER_STATUS : 0);
		return true;
	default:
		return false;
	}
}
