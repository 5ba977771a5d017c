/* An interrupt that no handler can end. */
#include "sim/x86/families/netburst.h"
#include "sim/x86/faults/fault.h"

static void keep_flag_while_running(struct sim_cpu *cpu, struct access *access)
{
	(void)cpu;
	if (is_write(access, ROLE_SELECT) && (access->value & CCCR_ENABLE))
		access->value |= *access->msr->storage & CCCR_OVF;
}

FAULT("cccr-flag-storms", "sim:netburst", "cost.handler", "fail",
      "a running counter keeps OVF set, and so interrupts at each unmask", .layer.before = keep_flag_while_running);
