/* What Arm cores, QEMU's Arm PMU and KVM on Arm are known to get wrong. */
#include "harness/errata.h"

#define KVM .hypervisor = "KVM"
/* Beneath KVM, QEMU's late overflow and its escaped accesses still show. KVM's own model replaces the rest. */
#define BARE_QEMU .on_qemu = true, .hypervisor = "QEMU"

#define ANY_LOSS (-(1LL << 32))

#define LATE_OVERFLOW                                                                                                  \
	.effect = "QEMU notices an event counter's overflow only when the PMU is touched, or an exception is taken",   \
	.source = "QEMU 10.0, pmevcntr_op_finish()"

ERRATUM("qemu-late-overflow", .on_qemu = true, LATE_OVERFLOW,
	UPSETS(UPSET("overflow.prompt", "event-counter"),
	       UPSET("overflow.prompt", "polled-flag", .events = "instructions"),
	       UPSET("overflow.skid", "interrupts-in-workload", .size = -1),
	       UPSET("cost.interrupt", "interrupts", .events = "instructions", .size = -1),
	       UPSET("script.*", "prompt-overflow")));

ERRATUM("qemu-late-overflow", BARE_QEMU, LATE_OVERFLOW, UPSETS(UPSET("virtual.extend", "wraps", .size = -5)));

ERRATUM("qemu-pmcr-level", BARE_QEMU, .effect = "in QEMU a write of PMCR.E does not move the interrupt line",
	.source = "QEMU 10.0, pmcr_write()",
	UPSETS(UPSET("overflow.level", "raised", .workloads = "pmcr"),
	       UPSET("overflow.level", "dropped", .workloads = "pmcr")));

ERRATUM("qemu-half-range", BARE_QEMU,
	.effect = "QEMU takes a fall of bit 31 for an overflow, and so misses a wrap from below 2^31",
	.source = "QEMU 10.0, pmccntr_op_start()",
	UPSETS(UPSET("overflow.lengths", "half-range", .size = -1),
	       UPSET("overflow.half-range", "half-range", .size = -1)));

ERRATUM("qemu-el0-escape", .on_qemu = true, KVM,
	.effect = "QEMU does not trap to KVM what the real PMUSERENR's CR, ER and SW allow, so EL0 reaches the host's "
		  "PMU",
	.source = "QEMU 10.0, pmreg_access_xevcntr() and its kin",
	UPSETS(UPSET("register.el0", "denied", .workloads = "* or EN"),
	       UPSET("register.el0", "value", .workloads = "* or EN", .size = 64)));

ERRATUM("qemu-hidden-counters", BARE_QEMU,
	.effect = "QEMU lets EL1 set the enables and flags of the counters that MDCR_EL2.HPMN keeps for EL2",
	.source = "QEMU 10.0, pmu_counter_mask()", UPSETS(UPSET("register.reserved", "dropped")));

ERRATUM("qemu-other-cpus", BARE_QEMU, .effect = "QEMU has one count of instructions for all CPUs",
	.source = "QEMU 10.0, instructions_get_count()",
	UPSETS(UPSET("smp.counters", "events-stay", .size = 100000000)));

ERRATUM("qemu-trap-overcount", .on_qemu = true, KVM,
	.effect = "when a read of a register traps, QEMU counts the rest of its block of code twice",
	.source = "QEMU, helper_access_check_cp_reg()",
	UPSETS(UPSET("count.trapped", "instructions-at-most", .workloads = "m??", .size = 336),
	       UPSET("count.trapped", "no-surplus", .workloads = "exits", .size = 48),
	       EXPLORED("count", "trapped", .events = "instructions"), EXPLORED("overflow-spurious", "trapped")));

ERRATUM("kvm-arm-short-cycles", KVM, .linux_before = LINUX(6, 2, 0),
	.effect = "before 6.2, with PMCR.LC clear, the cycle counter passes 2^32 with no flag or interrupt",
	.source = "Linux 6.1, compute_period(); commit 58ff6569bc6e",
	UPSETS(UPSET("overflow.lengths", "flag", .workloads = "short", .events = "cycles", .size = -1),
	       UPSET("overflow.lengths", "interrupt", .workloads = "short", .events = "cycles", .size = -1)));

ERRATUM("kvm-arm-long-period", KVM,
	.effect = "KVM gives perf a period above 2^63, which is negative there, so a counter just below 2^63 overflows",
	.source = "Linux 6.12, compute_period() and armpmu_event_set_period()",
	UPSETS(UPSET("overflow.quiet", "no-interrupt", .value = 0x7fffffffffffff9c),
	       EXPLORED("overflow-spurious", "half-way")));

/* These experiments name this workload only if a write of the enables, after each of the counter's, saves the total. */
#define SAVED_BY_ENABLES .workloads = "a write while running", .noisy = true

/*
 * Whether it shows depends on where the host's interrupts and task switches fall, since those mend it. An overflow that
 * user code did not reach comes after its acknowledgement, and so looks spurious.
 */
ERRATUM("kvm-arm-write-stops-el0", KVM, .host_setting = "host.vhe",
	.effect = "on a host with VHE, a write to a running counter stops the counting of user code",
	.source = "Linux 6.12, kvm_pmu_set_counter_value() and kvm_vcpu_pmu_restore_guest()",
	UPSETS(UPSET("register.write-running", "goes-on", .size = ANY_LOSS, .noisy = true),
	       UPSET("overflow.reload", "one-interrupt", .workloads = "after a long run", .size = -1, .noisy = true),
	       UPSET("overflow.handlers", "events-missed", .workloads = "no acknowledgement", .size = 10000,
		     .noisy = true),
	       UPSET("overflow.gaps", "all-come", .events = "cycles", .noisy = true),
	       UPSET("virtual.*", "total", SAVED_BY_ENABLES, .size = ANY_LOSS),
	       UPSET("virtual.*", "notified", SAVED_BY_ENABLES),
	       UPSET("virtual.tasks", "borrow-rule", SAVED_BY_ENABLES),
	       UPSET("virtual.extend", "wraps", SAVED_BY_ENABLES, .size = -5),
	       UPSET("overflow.edges", "one-interrupt", .workloads = "start, load", .size = -1, .noisy = true),
	       EXPLORED("count", "running-write"), EXPLORED("overflow-missing", "running-write"),
	       EXPLORED("overflow-spurious", "running-write")));

ERRATUM("kvm-arm-overflow-stops-el0", KVM, .host_setting = "host.vhe", .linux_before = LINUX(6, 6, 0),
	.effect = "before 6.6, on a host with VHE, a counter stops counting user code at its overflow",
	.source = "Linux 6.1, kvm_pmu_perf_overflow(); commit b1f778a223a2",
	UPSETS(EXPLORED("count", "user-overflow")));

ERRATUM("kvm-arm-no-divider", KVM, .effect = "KVM keeps PMCR.D, but does not divide the cycles",
	.source = "Linux 6.12, kvm_pmu_handle_pmcr()", UPSETS(UPSET("count.divider", "divides", .size = 1 << 24)));

ERRATUM("kvm-arm-increment-unfiltered", KVM, .effect = "KVM counts software increments whatever the filter",
	.source = "Linux 6.12, kvm_pmu_counter_increment()", UPSETS(UPSET("count.increment", "filtered", .size = 10)));

ERRATUM("kvm-arm-el0-undefined", KVM,
	.effect = "KVM makes an access that PMUSERENR denies an undefined instruction, and no trapped access",
	.source = "Linux 6.12, check_pmu_access_disabled()", UPSETS(UPSET("register.el0", "class")));

ERRATUM("kvm-arm-restore-clears", KVM, .linux_from = LINUX(6, 7, 0), .linux_before = LINUX(6, 15, 0),
	.backports = {LINUX(6, 14, 3)},
	.effect = "from 6.7 to 6.14, KVM restores the set and clear registers as a guest would write them, so a "
		  "migration clears the enables and keeps stale flags",
	.source = "Linux 6.12, set_pmreg(); commit f2aeb7bbd574",
	UPSETS(UPSET("migrate.*", "selectors", .registers = "PM*NTENSET_EL?", .size = PMU_COUNTERS_MAX),
	       UPSET("migrate.*", "status", .registers = "PMOVSSET_EL0", .size = PMU_COUNTERS_MAX),
	       UPSET("migrate.*", "counts-on", .size = ANY_LOSS), UPSET("migrate.*", "interrupt-enable")));

ERRATUM("kvm-arm-trapped-uncounted", KVM,
	.effect = "an instruction that traps does not retire, and KVM on Arm adds nothing for completing it",
	.source = "Linux 6.12, arch/arm64/kvm/pmu-emul.c",
	UPSETS(UPSET("count.trapped", "instructions-at-least", .size = -48),
	       EXPLORED("count", "trapped", .events = "instructions")));

ERRATUM("a53-miscounts", .vendor = "ARM", .first_model = 0xd03, .last_model = 0xd03,
	.effect = "instructions may overcount at immediate branches, and an exception is filtered by where it goes",
	.source = "Cortex-A53 erratum 855827",
	UPSETS(UPSET("count.kinds", "instructions", .workloads = "jumps", .size = 9000),
	       UPSET("count.split", "exception-filter"), UPSET("count.split", "exception-filter", .size = -1)));
