/* The firmware's calls, and the machine's end. */
#include "kernel/arm64/firmware.h"

#include "kernel/guard.h"
#include "kernel/interrupt.h"
#include "kernel/machine.h"
#include "kernel/serial/serial.h"

#define PSCI_SYSTEM_OFF 0x84000008
#define PSCI_SYSTEM_RESET 0x84000009

/* Before version 1.1 of the convention, a call may change these too. */
#define CALL(instruction)                                                                                              \
	__asm__ volatile(instruction " #0"                                                                             \
			 : "+r"(x0), "+r"(x1), "+r"(x2), "+r"(x3)                                                      \
			 :                                                                                             \
			 : "x4", "x5", "x6", "x7", "x8", "x9", "x10", "x11", "x12", "x13", "x14", "x15", "x16", "x17", \
			   "memory")

struct firmware firmware;

s32 firmware_call(u64 words[4])
{
	if (firmware.conduit == NO_PSCI)
		return PSCI_NOT_SUPPORTED;
	register u64 x0 __asm__("x0") = words[0], x1 __asm__("x1") = words[1];
	register u64 x2 __asm__("x2") = words[2], x3 __asm__("x3") = words[3];

	if (firmware.conduit == PSCI_BY_HVC)
		CALL("hvc");
	else
		CALL("smc");
	words[0] = x0;
	words[1] = x1;
	words[2] = x2;
	words[3] = x3;
	return (s32)words[0];
}

void machine_end(enum ending ending)
{
	__asm__ volatile("msr daifset, #0xf");
	timer_stop();
	alarm_stop();
	console_drain();
	if (ending != END_HALT)
		firmware_call((u64[4]){ending == END_REBOOT ? PSCI_SYSTEM_RESET : PSCI_SYSTEM_OFF});
	for (;;)
		__asm__ volatile("wfi");
}
