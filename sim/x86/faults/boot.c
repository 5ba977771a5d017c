/* Faults in the state that the kernel finds at boot. */
#include "sim/x86/families/intel.h"
#include "sim/x86/families/kvm.h"
#include "sim/x86/faults/fault.h"

FAULT("kvm-global-ctrl-reset-zero", ON_BOTH, "register.boot-state", "warn",
      "the global control comes up 0, so a select's enable bit alone counts nothing", .needs_global_registers = true,
      .layer.boot = kvm_clear_global_control);

static void clear_on_first_cpu(struct sim_cpu *cpu)
{
	if (cpu->index == 0)
		cpu->global_control = 0;
}

FAULT("spr-global-ctrl-zero", ON_INTEL, "register.boot-state", "warn",
      "firmware hands over the package's first CPU, and no other, with the global control 0", .min_version = 2,
      .layer.boot = clear_on_first_cpu);

static void hold_fixed_counters(struct sim_cpu *cpu)
{
	cpu->fixed_control = 0x330;
	cpu->global_control |= BIT(FIRST_FIXED + 1) | BIT(FIRST_FIXED + 2);
}

FAULT("firmware-holds-fixed-ctrs", ON_INTEL, "register.boot-state", "warn",
      "firmware leaves fixed counters 1 and 2 running for its own use", .min_version = 2, .counters = FIXED(2),
      .layer.boot = hold_fixed_counters);

static void hold_general_counter(struct sim_cpu *cpu)
{
	last_counter(cpu)->select = PERFEVTSEL_EN | PERFEVTSEL_OS | PERFEVTSEL_USR | 0xc0;
}

FAULT("firmware-holds-general-ctr", ON_BOTH, "register.boot-state", "warn",
      "firmware leaves the last general counter running for its own use", .layer.boot = hold_general_counter);

static void inherit_watchdog(struct sim_cpu *cpu)
{
	cpu->counters[0].select = 0x530076;
	cpu->counters[0].value = counter_mask(&cpu->counters[0]) - 50000000;
}

FAULT("qemu-amd-pmu-survives-reset", ON_AMD, "register.boot-state", "warn",
      "the previous boot's watchdog counter is still armed after a reset", .layer.boot = inherit_watchdog);

static void leave_condition_changed(struct sim_cpu *cpu)
{
	cpu->status |= GLOBAL_STATUS_COND_CHGD;
}

FAULT("condition-changed-at-boot", ON_INTEL, "register.boot-state", "warn",
      "the status comes up with CondChgd set, for which a handler may claim every NMI", .min_version = 2,
      .layer.boot = leave_condition_changed);

static void leave_count(struct sim_cpu *cpu)
{
	last_counter(cpu)->value = 0x1234567;
}

FAULT("count-survives-reset", ON_BOTH, "register.boot-state", "warn",
      "the last general counter comes up stopped, but with an old count", .layer.boot = leave_count);

static void keep_overflow(struct sim_cpu *cpu)
{
	cpu->status |= BIT(0);
}

FAULT("overflow-survives-reset", ON_INTEL, "register.boot-state", "warn",
      "the status comes up with an overflow of the boot before", .needs_global_registers = true,
      .layer.boot = keep_overflow);
