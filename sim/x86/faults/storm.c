/* Interrupts that no handler can end. */
#include "sim/x86/families/netburst.h"
#include "sim/x86/faults/fault.h"
#include "sim/x86/lvt.h"

static void keep_flag_while_running(struct sim_cpu *cpu, struct access *access)
{
	(void)cpu;
	if (is_write(access, ROLE_SELECT) && (access->value & CCCR_ENABLE))
		access->value |= *access->msr->storage & CCCR_OVF;
}

FAULT("cccr-flag-storms", "sim:netburst", "cost.handler", "fail",
      "a running counter keeps OVF set, and so interrupts at each unmask", .layer.before = keep_flag_while_running);

static void note_overflow(struct sim_cpu *cpu, struct overflow *overflow)
{
	(void)overflow;
	cpu->fault_state = true;
}

static void repeat_at_unmask(struct sim_cpu *cpu, struct access *access)
{
	bool unmasks =
		access->kind == ACCESS_APIC_WRITE && access->address == APIC_LVTPC && !(access->value & LVT_MASKED);
	bool armed = false;

	for_each_in_set(index, cpu->present)
		armed |= cpu->counters[index].config.interrupts;
	cpu->fault_state = cpu->fault_state && armed;
	if (unmasks && cpu->fault_state)
		raise_pmi(cpu, 0, true);
}

FAULT("unmask-storms", ON_INTEL, "cost.handler", "fail",
      "after an overflow each unmask interrupts again, until no select asks for an interrupt",
      .layer = {.after = repeat_at_unmask, .overflow = note_overflow});
