/* Faults of the freeze on PMI. */
#include "sim/x86/families/intel.h"
#include "sim/x86/faults/fault.h"

static void thaw(struct sim_cpu *cpu, struct overflow *overflow)
{
	(void)overflow;
	cpu->status &= ~GLOBAL_STATUS_CTR_FRZ;
	reprogram(cpu);
}

FAULT("freeze-ignored", ON_INTEL, "overflow.freeze", "fail", "freeze on PMI is accepted and does nothing",
      .min_version = 4, .layer.overflow = thaw);

static void spare_fixed(struct sim_cpu *cpu)
{
	for_each_in_set(index, cpu->present & cpu->global_control & ~GENERAL_COUNTERS)
		cpu->counters[index].config.enabled = true;
}

FAULT("freeze-spares-fixed", ON_INTEL, "overflow.freeze", "fail", "freeze on PMI leaves the fixed counters running",
      .min_version = 4, .counters = FIXED(0), .layer.program = spare_fixed);

static void freeze_on_overflow(struct sim_cpu *cpu, struct overflow *overflow)
{
	(void)overflow;
	if (cpu->debug_control & DEBUGCTL_FREEZE_PERFMON_ON_PMI)
		cpu->status |= GLOBAL_STATUS_CTR_FRZ;
	reprogram(cpu);
}

FAULT("freeze-without-pmi", ON_INTEL, "overflow.freeze", "warn",
      "an overflow freezes the counters even if it asks for no interrupt", .min_version = 4,
      .layer.overflow = freeze_on_overflow);

static void drop_freeze_bit(struct sim_cpu *cpu, struct access *access)
{
	(void)access;
	cpu->debug_control &= ~DEBUGCTL_FREEZE_PERFMON_ON_PMI;
}

FAULT("freeze-bit-dropped", ON_INTEL, "overflow.freeze", "warn",
      "a hypervisor drops the bit for freeze on PMI, without a fault", .needs_global_registers = true,
      .layer.after = drop_freeze_bit);

static void keep_freeze(struct sim_cpu *cpu, struct access *access)
{
	if (is_write(access, ROLE_STATUS_CLEAR) && (cpu->debug_control & DEBUGCTL_FREEZE_PERFMON_ON_PMI))
		access->value &= ~GLOBAL_STATUS_CTR_FRZ;
}

FAULT("freeze-never-thaws", ON_INTEL, "overflow.freeze", "fail", "CTR_Frz cannot be cleared while freeze on PMI is on",
      .min_version = 4, .layer.before = keep_freeze);
