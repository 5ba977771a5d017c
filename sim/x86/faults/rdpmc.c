/* Faults of RDPMC: its index, who may use it, and what it returns. */
#include "sim/x86/families/intel.h"
#include "sim/x86/families/kvm.h"
#include "sim/x86/faults/fault.h"

FAULT("kvm-rdpmc-fast-bit", ON_INTEL, "register.rdpmc", "fail",
      "RDPMC with bit 31 set reads 32 bits, as only a Pentium 4 should", .layer.before = kvm_accept_fast_rdpmc);

static void read_fixed_fast(struct sim_cpu *cpu, struct access *access)
{
	if (access->address & RDPMC_FIXED)
		kvm_accept_fast_rdpmc(cpu, access);
}

FAULT("rdpmc-fast-fixed", ON_INTEL, "register.rdpmc", "fail", "RDPMC takes bit 31 as a flag, for fixed counters only",
      .min_version = 2, .layer.before = read_fixed_fast);

static void ignore_index_bits(struct sim_cpu *cpu, struct access *access)
{
	if (access->kind == ACCESS_RDPMC && !access->counter)
		intel_choose_counter(cpu, access, access->address & ~(u32)planted->amount);
}

FAULT("kvm-amd-rdpmc-high-bits", ON_AMD, "register.rdpmc", "fail",
      "RDPMC ignores bits 31 and 30 of its index, which are flags only on Intel", .amount = RDPMC_FAST | RDPMC_FIXED,
      .layer.before = ignore_index_bits);
FAULT("rdpmc-type-ignored", ON_BOTH, "register.rdpmc", "fail", "RDPMC ignores bits 29 to 16 of its index",
      .amount = 0x3fff0000, .layer.before = ignore_index_bits);

static void heed_upper_half(struct sim_cpu *cpu, struct access *access)
{
	(void)cpu;
	if (access->above_address)
		settle(access, SIM_GENERAL_PROTECTION);
}

FAULT("rdpmc-whole-rcx", ON_BOTH, "register.rdpmc", "warn", "RDPMC takes all 64 bits of RCX for its index",
      .layer.before = heed_upper_half);

static void read_absent_counter(struct sim_cpu *cpu, struct access *access)
{
	if (access->kind == ACCESS_RDPMC && access->address == cpu->machine->counters)
		settle(access, SIM_DONE);
}

FAULT("rdpmc-past-last-counter", ON_BOTH, "register.rdpmc", "warn",
      "RDPMC of the index after the last counter reads 0 and does not fault", .layer.before = read_absent_counter);

static void raise_wrong_exception(struct sim_cpu *cpu, struct access *access)
{
	(void)cpu;
	if (access->kind == ACCESS_RDPMC && !access->counter)
		settle(access, SIM_INVALID_OPCODE);
}

FAULT("rdpmc-wrong-exception", ON_BOTH, "register.rdpmc", "fail", "RDPMC of a bad index raises #UD in place of #GP",
      .layer.before = raise_wrong_exception);

static void watch_rings(struct sim_cpu *cpu)
{
	cpu->standing_needs |= SIM_NEED_RINGS;
}

static void refuse_user_read(struct sim_cpu *cpu, struct access *access)
{
	if (access->kind == ACCESS_RDPMC && cpu->ring == 3)
		settle(access, SIM_GENERAL_PROTECTION);
}

FAULT("user-rdpmc-refused", ON_BOTH, "register.rdpmc", "fail", "RDPMC faults in ring 3 although CR4.PCE is set",
      .layer = {.boot = watch_rings, .before = refuse_user_read});

static void truncate_for_user(struct sim_cpu *cpu, struct access *access)
{
	if (access->kind == ACCESS_RDPMC && cpu->ring == 3)
		access->value &= low_bits(32);
}

FAULT("user-rdpmc-truncated", ON_BOTH, "register.rdpmc", "fail", "RDPMC in ring 3 gives only the low 32 bits",
      .layer = {.boot = watch_rings, .after = truncate_for_user});

static void open_rdpmc(struct sim_cpu *cpu)
{
	cpu->standing_needs |= SIM_NEED_USER_RDPMC;
}

FAULT("user-rdpmc-always-allowed", ON_INTEL, "register.rdpmc", "fail",
      "each trapped MSR access leaves CR4.PCE set, so any program can read the counters", .layer.boot = open_rdpmc);

/* fault_state is the last value written. */
static void read_stale_value(struct sim_cpu *cpu, struct access *access)
{
	(void)cpu;
	if (is_write(access, ROLE_COUNTER))
		access->counter->fault_state = access->counter->value;
	if (access->kind == ACCESS_RDPMC && access->counter)
		access->value = access->counter->fault_state;
}

FAULT("rdpmc-stale", "sim:p6,sim:k7", "cost.handler", "fail",
      "RDPMC returns the last value written, so a handler that uses it sees no overflow",
      .layer.after = read_stale_value);

/* A counter's fault_state is the last value written to it. */
static void read_written_value(struct sim_cpu *cpu, struct access *access)
{
	if (is_write(access, ROLE_COUNTER))
		access->counter->fault_state = access->counter->value;
	if (access->kind == ACCESS_RDPMC && access->counter && access->counter->config.interrupts &&
	    (cpu->status & BIT(counter_index(cpu, access->counter))))
		access->value = access->counter->fault_state;
}

FAULT("rdpmc-hides-overflow", ON_INTEL, "cost.handler", "fail",
      "until its overflow is acknowledged, RDPMC gives the value that a counter was loaded with",
      .needs_global_registers = true, .layer.after = read_written_value);
