/* Brings up the boot CPU. */
#include "kernel/arm64/firmware.h"
#include "kernel/arm64/gic.h"
#include "kernel/arm64/trap.h"
#include "kernel/boot_info.h"
#include "kernel/guard.h"
#include "kernel/machine.h"
#include "kernel/options.h"
#include "kernel/serial/serial.h"
#include "kernel/time.h"

/* Arm's Base System Architecture asks for at least this. */
#define LEAST_TIMER_HZ 10000000

/* A tree gives the rate only where firmware leaves CNTFRQ_EL0 wrong. */
static void read_tick_rate(void)
{
	ticks_per_second = firmware.timer_hz ? firmware.timer_hz : (u32)mrs(cntfrq_el0);
	if (ticks_per_second)
		return;
	ticks_per_second = LEAST_TIMER_HZ;
	machine_note("the firmware has not set CNTFRQ_EL0, so times in seconds are a guess");
}

void kernel_start(void)
{
	accessors_build();
	options_parse(boot_info.command_line);
	read_tick_rate();
	console_start();
	identity_read();
	gic_start();
	cpu_start();
	pmi_read_option();
	pmi_start_here();
	if (pmi_id())
		machine_describe("pmu-irq", "%u", pmi_id());
	if (!cpu_here()->gic_private)
		machine_note("no GICv2 or GICv3 serves this CPU, so there are no interrupts and no hang alarm");
	else if (!alarm_start(1))
		machine_note("the physical timer or its interrupt is missing, so there is no hang alarm");
	alarm_stop();
}
