/* Faults of last branch records. The errata are in Linux's arch/x86/events/intel/lbr.c. */
#include "sim/x86/families/intel.h"
#include "sim/x86/faults/fault.h"

#define HOST_ADDRESS 0x01ffffff81e01234ULL /* in the bits that every format keeps */
#define CALLS (BIT(BRANCH_CALL) | BIT(BRANCH_INDIRECT_CALL))
#define LBR_CTL_EVERYTHING 0x7f0007

#define LBR_FAULT(name, targets, experiment, verdict, summary, ...)                                                    \
	FAULT(name, targets, experiment, verdict, summary, .needs_lbr = true, __VA_ARGS__)

static void record_twice(struct sim_cpu *cpu, struct lbr_entry *entry)
{
	if (++cpu->fault_state % 7 == 0)
		lbr_push(cpu, entry);
}

LBR_FAULT("lbr-entry-twice", ON_BOTH, "lbr.stack", "fail", "some branches are recorded twice, as Haswell's aborts are",
	  .layer.branch = record_twice);

static void lose_oldest(struct sim_cpu *cpu, struct access *access)
{
	const struct lbr *lbr = &cpu->lbr;
	const u64 *storage = is_read(access, ROLE_FACILITY) ? access->msr->storage : NULL;

	if (storage == &lbr->from[lbr->depth - 1] || storage == &lbr->to[lbr->depth - 1])
		access->value = 0;
}

LBR_FAULT("lbr-one-short", ON_BOTH, "lbr.stack", "fail", "the last entry reads 0", .layer.after = lose_oldest);

static void keep_running(struct sim_cpu *cpu, struct access *access)
{
	if (is_write(access, ROLE_FACILITY) && access->msr->storage == &cpu->lbr.control)
		cpu->lbr.control |= access->previous;
}

LBR_FAULT("lbr-never-stops", ON_BOTH, "lbr.stack", "fail", "an LBR that was started cannot be stopped",
	  .layer.after = keep_running);

static void record_exit(struct sim_cpu *cpu, const struct step *step)
{
	if (step->kind == STEP_CPUID)
		sim_branch(cpu, &(struct branch){HOST_ADDRESS, HOST_ADDRESS + 0x40, BRANCH_CALL}, cpu->ring);
}

LBR_FAULT("lbr-leaks-host", ON_BOTH, "lbr.stack", "fail", "the LBR goes on recording in the host after a CPUID",
	  .layer.stepped = record_exit);

static void record_way_back(struct sim_cpu *cpu, struct access *access)
{
	if (is_write(access, ROLE_FACILITY) && access->msr->storage == &cpu->lbr.control && cpu->lbr.control & 1)
		lbr_push(cpu, &(struct lbr_entry){.from = HOST_ADDRESS, .to = HOST_ADDRESS + 0x40});
}

LBR_FAULT("lbr-starts-in-host", ON_INTEL, "lbr.filters", "fail",
	  "the write that starts the LBR leaves a branch of the host's in it", .layer.after = record_way_back);

static void record_hosts_handler(struct sim_cpu *cpu, struct overflow *overflow)
{
	if (overflow->interrupts && (cpu->debug_control & DEBUGCTL_FREEZE_LBRS_ON_PMI))
		lbr_push(cpu, &(struct lbr_entry){.from = HOST_ADDRESS, .to = HOST_ADDRESS + 0x40});
}

LBR_FAULT("lbr-leaks-at-freeze", ON_INTEL, "lbr.freeze", "fail",
	  "a frozen LBR ends with a branch of the host's handler", .layer.overflow = record_hosts_handler);

static void refuse_kernel_address(struct sim_cpu *cpu, struct access *access)
{
	if (is_write(access, ROLE_FACILITY) && access->value >> 63 &&
	    (uintptr_t)access->msr->storage - (uintptr_t)cpu->lbr.from < sizeof(cpu->lbr.from))
		settle(access, SIM_GENERAL_PROTECTION);
}

LBR_FAULT("lbr-refuses-restore", ON_INTEL, "lbr.stack", "fail",
	  "a kernel's address cannot be written to an entry, much as in format 4 without TSX",
	  .layer.before = refuse_kernel_address);

static void accept_any_depth(struct sim_cpu *cpu, struct access *access)
{
	(void)cpu;
	if (is_write(access, ROLE_FACILITY) && access->address == IA32_LBR_DEPTH)
		settle(access, SIM_DONE);
}

LBR_FAULT("lbr-any-depth", ON_INTEL, "lbr.stack", "warn", "a depth that is not offered is ignored, with no fault",
	  .layer.before = accept_any_depth);

static void read_nothing(struct sim_cpu *cpu, struct lbr_entry *entry)
{
	(void)cpu;
	*entry = (struct lbr_entry){0};
}

LBR_FAULT("lbr-records-nothing", ON_BOTH, "lbr.stack", "fail", "the LBR is advertised, but its entries stay 0",
	  .layer.branch = read_nothing);

static void need_jumps_for_calls(struct sim_cpu *cpu)
{
	if (!(cpu->lbr.types & BIT(BRANCH_JUMP)))
		cpu->lbr.types &= ~(unsigned)CALLS;
}

LBR_FAULT("lbr-calls-need-jumps", ON_BOTH, "lbr.filters", "fail",
	  "calls are recorded only if jumps are too, as on Nehalem", .layer.program = need_jumps_for_calls);

static void show_kernel(struct sim_cpu *cpu)
{
	cpu->lbr.rings |= RING_0;
}

LBR_FAULT("lbr-shows-kernel", ON_BOTH, "lbr.filters", "fail", "the filter never keeps the kernel's branches out",
	  .layer.program = show_kernel);

static void never_freeze(struct sim_cpu *cpu, struct access *access)
{
	if (writes(access, IA32_DEBUGCTL))
		cpu->debug_control &= ~DEBUGCTL_FREEZE_LBRS_ON_PMI;
}

LBR_FAULT("lbr-no-freeze", ON_BOTH, "lbr.freeze", "fail", "a PMI does not freeze the LBR, as on an early Atom",
	  .layer.after = never_freeze);

static void freeze_on_any_overflow(struct sim_cpu *cpu, struct overflow *overflow)
{
	(void)overflow;
	lbr_freeze(cpu);
}

LBR_FAULT("lbr-freezes-unasked", ON_BOTH, "lbr.freeze", "warn", "an overflow with no interrupt freezes the LBR",
	  .layer.overflow = freeze_on_any_overflow);

static void hide_freeze(struct sim_cpu *cpu, struct access *access)
{
	(void)cpu;
	if (is_read(access, ROLE_STATUS))
		access->value &= ~GLOBAL_STATUS_LBR_FRZ;
}

LBR_FAULT("lbr-freeze-hidden", ON_BOTH, "lbr.freeze", "fail", "the global status does not show a frozen LBR",
	  .layer.after = hide_freeze);

static void start_recording(struct sim_cpu *cpu)
{
	if (cpu->machine->lbr == LBR_LEGACY)
		cpu->debug_control |= DEBUGCTL_LBR;
	else
		cpu->lbr.control = LBR_CTL_EVERYTHING;
}

LBR_FAULT("lbr-on-at-boot", ON_INTEL, "register.boot-state", "warn",
	  "the CPU starts with its LBR on, which Linux allows for since 6.12.16", .layer.boot = start_recording);
LBR_FAULT("kvm-offers-legacy-lbr", ON_INTEL, "register.cpuid", "warn",
	  "a host's architectural LBR is offered as a legacy one (before Linux 6.1.29)", .min_version = 5,
	  MISREPORTS(7, .cleared.edx = FEATURE_ARCHITECTURAL_LBR));

static void add_top_of_stack(struct sim_cpu *cpu)
{
	add_msr(cpu, MSR_LASTBRANCH_TOS, ROLE_OTHER, WRITE_LENIENT, NULL, 0);
}

LBR_FAULT("lbr-keeps-top-of-stack", ON_INTEL, "register.absent", "warn",
	  "an architectural LBR has the legacy top-of-stack register too", .min_version = 5,
	  .layer.boot = add_top_of_stack);
