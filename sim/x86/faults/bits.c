/* Control registers that take what they should refuse, or refuse, drop or change what they should keep. */
#include "sim/x86/families/amd.h"
#include "sim/x86/families/intel.h"
#include "sim/x86/faults/fault.h"

FAULT("kvm-amd-no-host-guest-bits", ON_AMD, "register.read-back", "warn",
      "a select drops its HostOnly and GuestOnly bits",
      ALTERS(.role = ROLE_SELECT, .lost = PERF_CTL_GUEST_ONLY | PERF_CTL_HOST_ONLY));
FAULT("kvm-amd-host-only-gp", ON_AMD, "register.read-back", "fail",
      "HostOnly, which perf sets by default, faults as if it were reserved",
      ALTERS(.role = ROLE_SELECT, .lost = PERF_CTL_GUEST_ONLY | PERF_CTL_HOST_ONLY, RULE(WRITE_STRICT)));
FAULT("xen-amd-reserved-gp", ON_AMD, "register.reserved", "warn",
      "a reserved bit of a select faults, where AMD ignores it", .min_version = AMD_CORE_EXTENSION,
      ALTERS(.role = ROLE_SELECT, RULE(WRITE_STRICT)));
FAULT("checkpoint-bit-anywhere", ON_INTEL, "register.reserved", "warn",
      "every select takes IN_TXCP, which is for counter 2 of a core with TSX",
      ALTERS(.role = ROLE_SELECT, .gained = PERFEVTSEL_IN_TXCP));
FAULT("reserved-bits-accepted", ON_INTEL, "register.reserved", "fail",
      "enabling an absent counter in the global control does not fault", .min_version = 2,
      ALTERS(.role = ROLE_GLOBAL_CONTROL, RULE(WRITE_LENIENT)));
FAULT("reserved-bits-kept", ON_AMD, "register.reserved", "warn",
      "the global control keeps the bits of counters that do not exist", .needs_global_registers = true,
      ALTERS(.role = ROLE_GLOBAL_CONTROL, .gained = GENERAL_COUNTERS));
FAULT("capabilities-writable", ON_INTEL, "register.reserved", "fail", "a guest can rewrite IA32_PERF_CAPABILITIES",
      .min_version = 2, ALTERS(.number = IA32_PERF_CAPABILITIES, .gained = ~0ULL, RULE(WRITE_LENIENT)));
FAULT("misc-enable-writable", ON_INTEL, "register.misc-enable", "warn",
      "a guest can clear the bit of IA32_MISC_ENABLE that denies PEBS",
      ALTERS(.number = IA32_MISC_ENABLE, .gained = MISC_PEBS_UNAVAILABLE));
FAULT("misc-enable-refused", ON_INTEL, "register.misc-enable", "warn",
      "IA32_MISC_ENABLE refuses a write that leaves its read-only bits as they are",
      ALTERS(.number = IA32_MISC_ENABLE, RULE(WRITE_STRICT)));
FAULT("debug-reserved-accepted", ON_INTEL, "register.reserved", "warn",
      "the reserved bits of IA32_DEBUGCTL do not fault", .min_version = 2,
      ALTERS(.number = IA32_DEBUGCTL, RULE(WRITE_LENIENT)));

static void read_zero(struct sim_cpu *cpu, struct access *access)
{
	(void)cpu;
	if (!access->counter && (!access->msr || access->msr->role >= ROLE_OTHER))
		return;
	access->value = 0;
	settle(access, SIM_DONE);
}

FAULT("emulator-msr-reads-zero", ON_BOTH, "register.read-back", "fail",
      "the PMU's registers take any write and always read 0", .layer.before = read_zero);

static void never_refuse(struct sim_cpu *cpu)
{
	for (struct msr *msr = cpu->msrs; msr < cpu->msrs + cpu->msr_count; msr++)
		if (msr->rule == WRITE_STRICT || msr->rule == WRITE_FAULTS)
			msr->rule = WRITE_LENIENT;
}

FAULT("no-write-faults", ON_INTEL, "register.reserved", "fail",
      "no write faults: reserved bits are dropped, and read-only registers ignore it", .layer.boot = never_refuse);

static void refuse_harmless_bits(struct sim_cpu *cpu)
{
	find_msr(cpu, IA32_DEBUGCTL)->writable &= ~DEBUGCTL_FREEZE_PERFMON_ON_PMI;
	for_each_register(msr, cpu, ROLE_SELECT)
		msr->writable &= ~(PERFEVTSEL_PC | PERFEVTSEL_ANY_THREAD);
	find_msr(cpu, IA32_FIXED_CTR_CTRL)->writable &= ~0x44444444ULL; /* AnyThread */
	find_msr(cpu, IA32_PERF_GLOBAL_STATUS_RESET)->writable &= ~(GLOBAL_STATUS_LBR_FRZ | GLOBAL_STATUS_CTR_FRZ);
	find_msr(cpu, IA32_PERF_GLOBAL_STATUS_SET)->writable &= ~(GLOBAL_STATUS_LBR_FRZ | GLOBAL_STATUS_CTR_FRZ);
}

FAULT("harmless-bits-refused", ON_INTEL, "register.reserved", "warn",
      "pin control, AnyThread and every bit of the freezes fault, as a cautious hypervisor has it", .min_version = 4,
      .layer.boot = refuse_harmless_bits);

static void be_skylake_with_hidden_counters(struct sim_cpu *cpu)
{
	cpu->signature = 0x506e3; /* Skylake */
	for (struct msr *msr = cpu->msrs; msr < cpu->msrs + cpu->msr_count; msr++)
		if (msr->role == ROLE_GLOBAL_CONTROL || msr->role == ROLE_STATUS_CLEAR || msr->role == ROLE_STATUS_SET)
			msr->writable |= 0xf0;
}

FAULT("hidden-counter-bits", ON_INTEL, "register.reserved", "warn",
      "the global registers take the bits of counters 4 to 7, on a Skylake that shows only four", .min_version = 2,
      .layer.boot = be_skylake_with_hidden_counters);

static void be_goldmont_without_any_thread(struct sim_cpu *cpu)
{
	cpu->signature = 0x506c9; /* Goldmont */
	for_each_register(msr, cpu, ROLE_SELECT)
		msr->writable &= ~PERFEVTSEL_ANY_THREAD;
}

FAULT("atom-no-any-thread", ON_INTEL, "register.read-back", "warn",
      "the AnyThread bit faults, on a Goldmont, whose cores have one thread", .min_version = 3,
      .layer.boot = be_goldmont_without_any_thread, MISREPORTS(0xa, .cleared.edx = ANY_THREAD_DEPRECATED));

static void drop_select_bit(struct sim_cpu *cpu, struct access *access)
{
	if (is_write(access, ROLE_SELECT))
		last_counter(cpu)->select &= ~BIT(30);
}

FAULT("select-bit-stuck", ON_BOTH, "register.read-back", "fail", "bit 30 of the last counter's select is stuck at 0",
      .layer.after = drop_select_bit);

static void drop_user_bit(struct sim_cpu *cpu, const struct step *step)
{
	if (step->kind == STEP_CPUID)
		last_counter(cpu)->select &= ~PERFEVTSEL_USR;
}

FAULT("exit-changes-select", ON_AMD, "register.still", "fail", "a CPUID exit clears USR in the last counter's select",
      .layer.stepped = drop_user_bit);

static void select_before_refusing(struct sim_cpu *cpu, struct access *access)
{
	(void)cpu;
	if (is_write(access, ROLE_SELECT))
		*access->msr->storage = access->value & access->msr->writable;
}

FAULT("refused-select-lands", ON_INTEL, "register.reserved", "fail",
      "a write with a reserved bit faults, but changes the select all the same",
      .layer.before = select_before_refusing);

static void refuse_high_event(struct sim_cpu *cpu, struct access *access)
{
	(void)cpu;
	if (is_write(access, ROLE_SELECT) && (access->value & PERF_CTL_EVENT_11_8))
		settle(access, SIM_GENERAL_PROTECTION);
}

FAULT("kvm-amd-evtsel-high-gp", ON_AMD, "register.read-back", "fail",
      "the top four bits of the event number are taken as reserved, and fault", .layer.before = refuse_high_event);

static void show_guest_only(struct sim_cpu *cpu, struct access *access)
{
	(void)cpu;
	if (is_read(access, ROLE_SELECT) && access->value)
		access->value |= PERF_CTL_GUEST_ONLY;
}

FAULT("xen-amd-guest-only-shows", ON_AMD, "register.read-back", "warn",
      "a select reads back with the GuestOnly bit that the hypervisor added", .layer.after = show_guest_only);

static void split_aliases(struct sim_cpu *cpu)
{
	for_each_register(msr, cpu, ROLE_SELECT)
		if (msr->number < PERF_LEGACY_CTR0)
			msr->storage = &msr->counter->fault_state;
}

FAULT("legacy-selects-apart", ON_AMD, "register.routes", "fail",
      "the legacy selects hold what is written, but are not those of the core extension",
      .min_version = AMD_CORE_EXTENSION, .layer.boot = split_aliases);

static void move_interrupt_bit(struct sim_cpu *cpu, struct access *access)
{
	(void)cpu;
	if (reads(access, IA32_PERF_GLOBAL_INUSE) && (access->value & BIT(63)))
		access->value ^= BIT(63) | BIT(62);
}

FAULT("in-use-wrong-bit", ON_INTEL, "register.in-use", "warn", "the interrupt shows as in use in bit 62, not 63",
      .min_version = 4, .layer.after = move_interrupt_bit);
