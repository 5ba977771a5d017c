/* Faults of the global status, and of the commands that clear and set it. */
#include "sim/x86/families/amd.h"
#include "sim/x86/families/intel.h"
#include "sim/x86/families/kvm.h"
#include "sim/x86/faults/fault.h"

static void never_set_status(struct sim_cpu *cpu, struct overflow *overflow)
{
	if (&cpu->counters[overflow->counter] == last_counter(cpu))
		overflow->sets_status = false;
}

FAULT("status-never-set", ON_BOTH, "overflow.status", "fail", "the last general counter never sets its status bit",
      .needs_global_registers = true, .layer.overflow = never_set_status);

static void need_interrupt_bit(struct sim_cpu *cpu, struct overflow *overflow)
{
	overflow->sets_status = cpu->counters[overflow->counter].config.interrupts;
}

FAULT("status-needs-interrupt", ON_AMD, "overflow.status", "warn",
      "only a counter that interrupts sets its status bit, which AMD's text leaves open",
      .needs_global_registers = true, .layer.overflow = need_interrupt_bit);

static void lose_second_overflow(struct sim_cpu *cpu, struct overflow *overflow)
{
	if (cpu->fault_state == cpu->clock)
		overflow->sets_status = false;
	cpu->fault_state = cpu->clock;
}

FAULT("simultaneous-overflow-lost", ON_BOTH, "overflow.together", "fail",
      "of two counters that overflow together, only one sets its status bit", .needs_global_registers = true,
      .layer.overflow = lose_second_overflow);

static void flag_buffer_on_overflow(struct sim_cpu *cpu, struct overflow *overflow)
{
	(void)overflow;
	cpu->status |= GLOBAL_STATUS_OVF_DS_BUFFER;
}

FAULT("overflow-flags-buffer", ON_INTEL, "overflow.wrap", "warn",
      "an overflow also sets the status bit of the debug store, which nothing uses", .min_version = 2,
      .layer.overflow = flag_buffer_on_overflow);

static void flag_start_on_zero(struct sim_cpu *cpu)
{
	struct counter *counter = last_counter(cpu);

	if (counter->config.enabled && counter->config.interrupts && !is_running(cpu, counter) && !counter->value)
		cpu->status |= BIT(counter_index(cpu, counter));
}

FAULT("start-sets-status", ON_INTEL, "overflow.quiet", "fail", "starting the last general counter on 0 sets its status",
      .needs_global_registers = true, .layer.program = flag_start_on_zero);

static void load_old_microcode(struct sim_cpu *cpu)
{
	cpu->microcode = 0x0a101116;
}

static void show_stray_bits(struct sim_cpu *cpu, struct access *access)
{
	if (is_read(access, ROLE_STATUS) && access->value && one_in(&cpu->random, 2))
		access->value |= BIT(random_between(&cpu->random, 16, 31));
}

FAULT("zen4-status-reserved-bits", ON_AMD, "overflow.status", "warn",
      "reserved bits show in the status after an overflow, on a Zen 4 with old microcode",
      .min_version = AMD_PERFMON_V2, .layer = {.boot = load_old_microcode, .after = show_stray_bits});
FAULT("status-stray-bits", ON_INTEL, "overflow.status", "fail",
      "reserved bits show in the status after an overflow, on a part with no such erratum", .min_version = 2,
      .layer.after = show_stray_bits);

/* It takes a command of at least `amount` bits. */
static void clear_all(struct sim_cpu *cpu, struct access *access)
{
	if (is_write(access, ROLE_STATUS_CLEAR) && (u64)__builtin_popcountll(access->value) >= planted->amount)
		cpu->status = 0;
}

FAULT("status-clear-clears-all", ON_BOTH, "overflow.status", "fail", "clearing one status bit clears them all",
      .needs_global_registers = true, .amount = 1, .layer.after = clear_all);
FAULT("clearing-two-clears-all", ON_BOTH, "register.status", "fail",
      "a command that clears several status bits clears them all", .needs_global_registers = true, .amount = 2,
      .layer.after = clear_all);

static void clear_before_refusing(struct sim_cpu *cpu, struct access *access)
{
	if (is_write(access, ROLE_STATUS_CLEAR))
		cpu->status &= ~access->value;
}

FAULT("refused-clear-lands", ON_INTEL, "register.status", "fail",
      "a command with a reserved bit faults, but clears the status all the same", .min_version = 2,
      .layer.before = clear_before_refusing);

static void clear_on_global_write(struct sim_cpu *cpu, struct access *access)
{
	if (is_write(access, ROLE_GLOBAL_CONTROL) && (access->value & (access->value - 1)))
		cpu->status &= ~access->value;
}

FAULT("enabling-clears-status", ON_BOTH, "register.status", "fail",
      "enabling several counters at once clears their status bits", .needs_global_registers = true,
      .layer.after = clear_on_global_write);

static void clear_status_on_write(struct sim_cpu *cpu, struct access *access)
{
	if (is_write(access, ROLE_SELECT) && !access->value)
		cpu->status &= ~BIT(counter_index(cpu, access->msr->counter));
}

FAULT("release-clears-status", ON_INTEL, "overflow.status", "fail", "clearing a counter's select clears its status too",
      .needs_global_registers = true, .layer.after = clear_status_on_write);

static void zero_on_acknowledge(struct sim_cpu *cpu, struct access *access)
{
	if (is_write(access, ROLE_STATUS_CLEAR) && (access->value & 1))
		cpu->counters[0].value = 0;
}

FAULT("acknowledge-zeroes-counter", ON_BOTH, "register.status", "fail",
      "clearing the first counter's status bit clears the counter too", .needs_global_registers = true,
      .layer.after = zero_on_acknowledge);

static void remember_command(struct sim_cpu *cpu, struct access *access)
{
	if (is_write(access, ROLE_STATUS_CLEAR))
		cpu->fault_state = access->value;
	if (is_read(access, ROLE_STATUS_CLEAR))
		access->value = cpu->fault_state;
}

FAULT("clear-command-reads-back", ON_BOTH, "register.status", "warn",
      "the register that clears status bits reads as the last value written", .needs_global_registers = true,
      .layer.after = remember_command);
FAULT("status-set-faults", ON_AMD, "overflow.status", "fail", "the register that sets status bits faults",
      .needs_global_registers = true, ALTERS(.role = ROLE_STATUS_SET, RULE(WRITE_FAULTS)));
FAULT("kvm-no-status-set", ON_AMD, "overflow.status", "warn",
      "the register that sets status bits faults, under a KVM that may be older than 6.18",
      .needs_global_registers = true, ALTERS(.role = ROLE_STATUS_SET, RULE(WRITE_FAULTS)),
      .layer.cpuid = kvm_show_signature);

static void ignore_status_set(struct sim_cpu *cpu, struct access *access)
{
	(void)cpu;
	if (is_write(access, ROLE_STATUS_SET))
		settle(access, SIM_DONE);
}

FAULT("status-set-ignored", ON_AMD, "overflow.status", "fail", "the register that sets status bits does nothing",
      .needs_global_registers = true, .layer.before = ignore_status_set);

static void assign_status(struct sim_cpu *cpu, struct access *access)
{
	if (is_write(access, ROLE_STATUS_SET) && access->value)
		cpu->status = access->value & access->msr->writable;
}

FAULT("status-set-replaces", ON_AMD, "register.status", "fail", "setting status bits clears the others",
      .needs_global_registers = true, .layer.after = assign_status);

static void ignore_buffer_bit(struct sim_cpu *cpu, struct access *access)
{
	if (is_write(access, ROLE_STATUS_SET))
		cpu->status &= ~GLOBAL_STATUS_OVF_DS_BUFFER;
}

FAULT("buffer-bit-not-settable", ON_INTEL, "register.status", "warn",
      "the command that sets status bits ignores that of the debug store", .min_version = 4,
      .layer.after = ignore_buffer_bit);

static void swap_status_bits(struct sim_cpu *cpu)
{
	find_msr(cpu, IA32_PERF_GLOBAL_STATUS_RESET)->writable &= ~GLOBAL_STATUS_OVF_UNCORE;
	find_msr(cpu, IA32_PERF_GLOBAL_STATUS_SET)->writable |= GLOBAL_STATUS_COND_CHGD;
}

FAULT("status-commands-wrong-bits", ON_INTEL, "register.reserved", "warn",
      "the uncore's status bit cannot be cleared, and CondChgd can be set", .min_version = 4,
      .layer.boot = swap_status_bits);
