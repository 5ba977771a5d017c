/* The virtual timer is the periodic one. The physical timer is the hang alarm, which passes a closed priority mask. */
#include "kernel/arm64/firmware.h"
#include "kernel/arm64/gic.h"
#include "kernel/arm64/trap.h"
#include "kernel/guard.h"
#include "kernel/time.h"

#define CNTP_CTL_EL0 SYSREG(3, 3, 14, 2, 1)
#define CTL_ENABLE 1
#define CTL_ENABLE_ISTATUS 5

static bool has_alarm;

u64 ticks_now(void)
{
	return mrs(cntvct_el0);
}

/* A hypervisor may keep the physical timer to itself. */
void timers_start_here(void)
{
	timer_stop();
	if (gic_has(firmware.timer_id)) {
		gic_claim(firmware.timer_id);
		gic_enable(firmware.timer_id, PRIORITY_IRQ);
	}
	if (gic_has(firmware.alarm_id) && register_try_write(CNTP_CTL_EL0, 0) == NO_FAULT) {
		has_alarm = true;
		gic_claim(firmware.alarm_id);
		gic_enable(firmware.alarm_id, PRIORITY_ALARM);
	}
}

bool timer_start(u64 period_ticks, void (*handler)(const struct interrupted *))
{
	if (!gic_has(firmware.timer_id))
		return false;
	timer_stop();
	cpu_here()->timer_handler = handler;
	cpu_here()->timer_period = period_ticks;
	msr(cntv_cval_el0, ticks_now() + period_ticks);
	msr(cntv_ctl_el0, CTL_ENABLE);
	isb();
	return true;
}

void timer_stop(void)
{
	msr(cntv_ctl_el0, 0);
	isb();
}

bool timer_rang(void)
{
	if ((mrs(cntv_ctl_el0) & CTL_ENABLE_ISTATUS) != CTL_ENABLE_ISTATUS)
		return false;
	u64 period = cpu_here()->timer_period, due = mrs(cntv_cval_el0), now = ticks_now();

	msr(cntv_cval_el0, (now - due < period ? due : now) + period);
	isb();
	return true;
}

bool alarm_start(unsigned seconds)
{
	if (!has_alarm)
		return false;
	msr(cntp_cval_el0, mrs(cntpct_el0) + seconds * ticks_per_second);
	msr(cntp_ctl_el0, CTL_ENABLE);
	isb();
	return true;
}

void alarm_stop(void)
{
	if (has_alarm)
		msr(cntp_ctl_el0, 0);
	isb();
}

bool alarm_rang(void)
{
	bool rang = (mrs(cntp_ctl_el0) & CTL_ENABLE_ISTATUS) == CTL_ENABLE_ISTATUS;

	if (rang)
		alarm_stop();
	return rang;
}
