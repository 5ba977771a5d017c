#include "harness/errata.h"

#include "lib/vendors.h"

#define INTEL .vendor = VENDOR_INTEL
#define AMD .vendor = VENDOR_AMD
#define KVM .hypervisor = "KVMKVMKVM"
#define KVM_ARM .hypervisor = "KVM"

#define VMRUN_COUNTS                                                                                                   \
	.size = ENTRIES_MAX, .noisy = true,                                                                            \
	.effect = "AMD charges a guest an instruction and a branch for each entry to it",                              \
	.source = "kvm-unit-tests, x86/pmu.c"

/*
 * No source gives the size of an overcount. count.far makes up to 64 far transfers and count.lock-speculation 1,000
 * locked instructions, and a few events for each is what microcode or a replay could add.
 */
#define FAR_SURPLUS 128
#define LOCKED_SURPLUS 4000
/* A host interrupts its guest far less often than once in a thousand instructions. */
#define ENTRIES_MAX 800

#define NEHALEM 0x1a, 0x1e, 0x2e
#define HASWELL 0x3c, 0x3f, 0x45, 0x46
/* Family 18h is Hygon's licensed Zen. */
#define ZEN .family = 0x17, .last_family = 0x18, .last_model = 0x2f

/* The source of this erratum names the servers, and says the same of every Atom up to Sierra Forest. */
#define ATOM_OVERCOUNT(...)                                                                                            \
	{                                                                                                              \
		"atom-overcount", INTEL, .family = 6, __VA_ARGS__, .experiments = "count.far", .size = FAR_SURPLUS,    \
					 .effect = "far transfers and IRET are overcounted on these Atom cores",       \
					 .source = "Intel erratum SRF7, as kvm-unit-tests lib/x86/pmu.c describes it"  \
	}

#define ZEN_OVERCOUNT(number, ...)                                                                                     \
	{                                                                                                              \
		"zen-overcount", AMD, __VA_ARGS__,                                                                     \
			.experiments = "count.far", .checks = "*-at-most", .size = FAR_SURPLUS, .noisy = true,         \
			.effect = "events that are counted at retirement may be overcounted",                          \
			.source = "AMD erratum " #number                                                               \
	}

/* These workloads have a CPUID in each of their 16 passes. */
#define CPUID_BRANCH(workload)                                                                                         \
	{                                                                                                              \
		"core-cpuid-branch", INTEL, .family = 6, .models = {0x0e, 0x0f, 0x16}, .experiments = "count.trapped", \
					    .checks = "branches-at-most", .workloads = (workload), .size = 16,         \
					    .effect = "CPUID counts as a branch", .source = "Intel erratum W146"       \
	}

#define LOCK_SPECULATION                                                                                               \
	"zen-lock-speculation", AMD, .family = 0x17, .last_family = 0x1a, .experiments = "count.lock-speculation",     \
				     .workloads = "speculating", .size = LOCKED_SURPLUS,                               \
				     .effect = "work undone after a locked instruction stays counted",                 \
				     .source = "rr issue 2034"

#define ZEN4_STATUS_BITS(model, stepping_, microcode)                                                                  \
	{                                                                                                              \
		"zen4-status-bits", AMD, .family = 0x19, .models = {model}, .stepping = (stepping_),                   \
					 .microcode_before = (microcode), .experiments = "overflow.status",            \
					 .checks = "no-stray-bits", .size = 8,                                         \
					 .effect = "old microcode sets reserved bits in the global status",            \
					 .source = "Linux commit 599522d9d2e1"                                         \
	}

/* The search shrinks what it finds, and names as the workload what the remaining steps need.
 * Which sequence shows a deviation, if any, depends on where the host's interrupts fall. */
#define EXPLORED(check, trait) .experiments = "explore.*", .checks = (check), .workloads = "*" trait "*", .noisy = true

#define KVM_LOST_OVERFLOW                                                                                              \
	"kvm-lost-overflow", KVM,                                                                                      \
		.linux_from = LINUX(6, 8, 0), .emulated_only = true,                                                   \
		.effect = "from 6.8, KVM misses a wrap that comes just before an instruction that it traps",           \
		.source = "Linux 6.12, pmc_pause_counter()"

#define KVM_FAST_RDPMC                                                                                                 \
	"kvm-fast-rdpmc", INTEL, KVM, .linux_before = LINUX(6, 9, 0),                                                  \
				      .effect = "KVM before 6.9 takes bit 31 of the index for Netburst's 32-bit read", \
				      .source = "Linux commit 5728a4a0ea79"

#define KVM_AMD_RDPMC                                                                                                  \
	"kvm-amd-rdpmc-high-bits", AMD, KVM, .linux_before = LINUX(6, 9, 0),                                           \
					     .effect = "KVM before 6.9 ignores bits 31 and 30 of the index on AMD",    \
					     .source = "Linux commit ecb490770ad4"

#define KVM_NO_STATUS_SET                                                                                              \
	"kvm-no-status-set", AMD, KVM, .linux_before = LINUX(6, 18, 0), .backports = {LINUX(6, 12, 54)},               \
				       .effect = "KVM before 6.18 and 6.12.54 offers PerfMonV2 without this register", \
				       .source = "Linux commit 68e61f6fd656"

#define KVM_HASWELL_SHORT_PERIOD                                                                                       \
	"kvm-haswell-short-period", INTEL, KVM,                                                                        \
		.family = 6, .models = {HASWELL, NEHALEM},                                                             \
		.effect = "the host refuses a period under 32, so a counter stalls at an exit that near its overflow", \
		.source = "Linux 6.12, hsw_limit_period() and nhm_limit_period()"

#define KVM_BRANCH_PERIOD_ONE                                                                                          \
	"kvm-branch-period-one", INTEL, KVM, .linux_before = LINUX(6, 19, 0),                                          \
					     .backports = {LINUX(6, 1, 162), LINUX(6, 12, 68)}, .emulated_only = true, \
					     .events = "branches",                                                     \
					     .effect = "before 6.19 and its backports, the host takes a branch "       \
						       "period of 1 for a request to trace branches",                  \
					     .source = "Linux commit 91dcfae0ff2b"

#define KVM_WRITE_OFFSET(...)                                                                                          \
	{                                                                                                              \
		"kvm-write-offset", KVM, .emulated_only = true, __VA_ARGS__,                                           \
					 .effect = "KVM takes a running counter's new period from the value written, " \
						   "less what it had counted",                                         \
					 .source = "Linux 6.12, pmc_write_counter()"                                   \
	}
#define RUNNING_WRITE .experiments = "overflow.quiet", .checks = "no-interrupt", .workloads = "a write while running"

/* Beneath KVM, QEMU's late overflow and its escaped accesses still show. KVM's own model replaces the rest. */
#define BARE_QEMU .on_qemu = true, .hypervisor = "QEMU"

#define QEMU_LATE_OVERFLOW                                                                                             \
	"qemu-late-overflow", .on_qemu = true,                                                                         \
			      .effect = "QEMU notices an event counter's overflow only when the PMU is touched, or "   \
					"an exception is taken",                                                       \
			      .source = "QEMU 10.0, pmevcntr_op_finish()"

#define QEMU_PMCR_LEVEL                                                                                                \
	"qemu-pmcr-level", BARE_QEMU, .experiments = "overflow.level", .workloads = "pmcr",                            \
				      .effect = "in QEMU a write of PMCR.E does not move the interrupt line",          \
				      .source = "QEMU 10.0, pmcr_write()"

#define QEMU_HALF_RANGE                                                                                                \
	"qemu-half-range", BARE_QEMU,                                                                                  \
		.checks = "half-range", .size = -1,                                                                    \
		.effect = "QEMU takes a fall of bit 31 for an overflow, and so misses a wrap from below 2^31",         \
		.source = "QEMU 10.0, pmccntr_op_start()"

#define QEMU_EL0_ESCAPE                                                                                                \
	"qemu-el0-escape", .on_qemu = true, .hypervisor = "KVM", .experiments = "register.el0",                        \
			   .workloads = "* or EN",                                                                     \
			   .effect = "QEMU does not trap to KVM what the real PMUSERENR's CR, ER and SW allow, so "    \
				     "EL0 reaches the host's PMU",                                                     \
			   .source = "QEMU 10.0, pmreg_access_xevcntr() and its kin"

#define KVM_ARM_TRAPPED_UNCOUNTED                                                                                      \
	"kvm-arm-trapped-uncounted",                                                                                   \
		.hypervisor = "KVM",                                                                                   \
		.effect = "an instruction that traps does not retire, and KVM on Arm adds nothing for completing it",  \
		.source = "Linux 6.12, arch/arm64/kvm/pmu-emul.c"

#define QEMU_TRAP_OVERCOUNT                                                                                            \
	"qemu-trap-overcount",                                                                                         \
		.on_qemu = true, KVM_ARM,                                                                              \
		.effect = "when a read of a register traps, QEMU counts the rest of its block of code twice",          \
		.source = "QEMU, helper_access_check_cp_reg()"

/* Whether it shows depends on where the host's interrupts and task switches fall, since those mend it. */
#define KVM_ARM_WRITE_STOPS_EL0                                                                                        \
	"kvm-arm-write-stops-el0", KVM_ARM,                                                                            \
		.host_setting = "host.vhe",                                                                            \
		.effect = "on a host with VHE, a write to a running counter stops the counting of user code",          \
		.source = "Linux 6.12, kvm_pmu_set_counter_value() and kvm_vcpu_pmu_restore_guest()"
#define ANY_LOSS (-(1LL << 32))
/* These experiments name this workload only if a write of the enables, after each of the counter's, saves the total. */
#define SAVED_BY_ENABLES .noisy = true, .workloads = "a write while running"

#define KVM_ARM_SHORT_CYCLES                                                                                           \
	"kvm-arm-short-cycles", KVM_ARM,                                                                               \
		.linux_before = LINUX(6, 2, 0), .experiments = "overflow.lengths", .workloads = "short",               \
		.events = "cycles", .size = -1,                                                                        \
		.effect = "before 6.2, with PMCR.LC clear, the cycle counter passes 2^32 with no flag or interrupt",   \
		.source = "Linux 6.1, compute_period(); commit 58ff6569bc6e"

#define KVM_ARM_LONG_PERIOD                                                                                            \
	"kvm-arm-long-period", KVM_ARM,                                                                                \
		.effect = "KVM gives perf a period above 2^63, which is negative there, so a counter just below 2^63 " \
			  "overflows",                                                                                 \
		.source = "Linux 6.12, compute_period() and armpmu_event_set_period()"

#define KVM_ARM_RESTORE                                                                                                \
	"kvm-arm-restore-clears", KVM_ARM,                                                                             \
		.linux_from = LINUX(6, 7, 0), .linux_before = LINUX(6, 15, 0), .backports = {LINUX(6, 14, 3)},         \
		.experiments = "migrate.*",                                                                            \
		.effect =                                                                                              \
			"from 6.7 to 6.14, KVM restores the set and clear registers as a guest would write them, so "  \
			"a migration clears the enables and keeps stale flags",                                        \
		.source = "Linux 6.12, set_pmreg(); commit f2aeb7bbd574"

#define A53_MISCOUNTS                                                                                                  \
	"a53-miscounts", .vendor = "ARM", .first_model = 0xd03, .last_model = 0xd03,                                   \
			 .effect = "instructions may overcount at immediate branches, and an exception is filtered "   \
				   "by where it goes",                                                                 \
			 .source = "Cortex-A53 erratum 855827"

/* Each entry is as narrow as its source: a wider one would hide a new bug. */
const struct erratum errata[] = {
	{KVM_FAST_RDPMC, .experiments = "register.rdpmc", .checks = "fast-rdpmc*"},
	{KVM_FAST_RDPMC, EXPLORED("fault", "bad-index")},
	{KVM_AMD_RDPMC, .experiments = "register.rdpmc", .checks = "intel-flags"},
	{KVM_AMD_RDPMC, EXPLORED("fault", "bad-index")},
	{"kvm-amd-no-host-guest-bits", AMD, KVM, .experiments = "register.read-back", .checks = "optional-bits",
	 .effect = "KVM drops HostOnly and GuestOnly from a selector", .source = "Linux 6.12, amd_pmu_refresh()"},
	{"kvm-amd-intel-globals", AMD, KVM, .linux_before = LINUX(7, 3, 0), .experiments = "register.absent",
	 .checks = "other-vendor", .registers = "IA32_GLOBAL_CTRL",
	 .effect = "KVM lets a guest with PerfMonV2 reach its global registers at Intel's addresses",
	 .source = "Linux commit 79a71cc2568f"},
	{"kvm-misc-enable", INTEL, KVM, .experiments = "register.cpuid", .checks = "misc-enable",
	 .effect = "KVM leaves this bit to its VMM, and QEMU does not set it",
	 .source = "Linux 6.12, kvm_vcpu_reset() and kvm_set_msr_common()"},
	{"kvm-no-freeze", INTEL, KVM, .experiments = "overflow.freeze", .checks = "accepted",
	 .effect = "KVM does not emulate freeze on PMI, and faults on its bit in DEBUGCTL",
	 .source = "Linux 6.1, arch/x86/kvm/vmx/vmx.c"},
	{"kvm-global-control-zero", KVM, .experiments = "register.boot-state", .checks = "power-on",
	 .registers = "*GLOBAL_C*", .size = PMU_COUNTERS_MAX,
	 .effect =
		 "QEMU writes 0 to the global control at reset, on any kernel, and KVM itself did from 6.0 until 2024",
	 .source = "QEMU 10.0, kvm_put_msrs(); Linux commit de120e1d692d"},
	{KVM_NO_STATUS_SET, .experiments = "overflow.status", .checks = "settable"},
	{KVM_NO_STATUS_SET, EXPLORED("fault", "status-set")},
	{KVM_HASWELL_SHORT_PERIOD, .experiments = "virtual.coincide", .checks = "real", .size = -1},
	{KVM_HASWELL_SHORT_PERIOD, .experiments = "overflow.edges", .checks = "one-interrupt", .size = -1},
	{KVM_HASWELL_SHORT_PERIOD, .experiments = "overflow.points", .checks = "one-*", .size = -1},
	{KVM_HASWELL_SHORT_PERIOD, .experiments = "overflow.points", .checks = "conserved", .size = -32},
	{KVM_HASWELL_SHORT_PERIOD, .experiments = "overflow.together", .checks = "unserved"},
	{KVM_HASWELL_SHORT_PERIOD, EXPLORED("count", "")},
	{KVM_HASWELL_SHORT_PERIOD, EXPLORED("overflow-missing", "")},
	{KVM_LOST_OVERFLOW, .noisy = true, .experiments = "overflow.points", .checks = "one-interrupt",
	 .workloads = "cpuids", .size = -1},
	{KVM_LOST_OVERFLOW, .noisy = true, .experiments = "overflow.points", .checks = "one-near-a-stop",
	 .workloads = "exits", .size = -1},
	{KVM_LOST_OVERFLOW, EXPLORED("overflow-missing", "trapped")},
	KVM_WRITE_OFFSET(EXPLORED("overflow-*", "running-write")),
	KVM_WRITE_OFFSET(.experiments = "overflow.reload", .checks = "on-time"),
	KVM_WRITE_OFFSET(RUNNING_WRITE, .events = "branches"),
	KVM_WRITE_OFFSET(RUNNING_WRITE, .events = "*cycles"),
	{"kvm-write-overflows", KVM, .linux_before = LINUX(6, 8, 0), RUNNING_WRITE, .events = "instructions",
	 .effect = "KVM before 6.8 takes a small value, written to a running counter of instructions, for a wrap",
	 .source = "Linux 6.1, kvm_pmu_incr_counter()"},
	{"kvm-overflow-in-halt", KVM, .emulated_only = true, .experiments = "count.halt", .checks = "wakes",
	 .effect = "KVM finds an overflow on HLT only when something else wakes its guest",
	 .source = "Linux 6.12, kvm_vcpu_has_events()"},
	{"kvm-trapped-ignore-mask", KVM, .experiments = "count.combined", .checks = "trapped-under-mask", .size = 24,
	 .effect = "KVM counts each instruction that it completes, whatever the counter mask",
	 .source = "Linux 6.12, kvm_pmu_trigger_event()"},
	{KVM_BRANCH_PERIOD_ONE, .experiments = "overflow.edges", .checks = "one-interrupt", .value = 1, .size = -1},
	{KVM_BRANCH_PERIOD_ONE, EXPLORED("count", "one-short")},
	{KVM_BRANCH_PERIOD_ONE, EXPLORED("overflow-missing", "one-short")},
	{"kvm-stale-interrupt-bit", KVM, .linux_from = LINUX(6, 2, 0), .emulated_only = true,
	 EXPLORED("overflow-*", "one-short"), .events = "instructions",
	 .effect = "from 6.2, a counter that wraps on the write that starts it interrupts as its last setting said",
	 .source = "Linux 6.12, reprogram_counter()"},
	{"kvm-host-watchdog", KVM, .host_setting = "host.nmi_watchdog", .experiments = "count.together",
	 .checks = "all-run", .effect = "KVM also advertises the counter that its host keeps",
	 .source = "kvm-unit-tests commit 8158fede"},
	{"amd-vmrun-counts", AMD, KVM, .checks = "no-surplus", VMRUN_COUNTS},
	{"amd-vmrun-counts", AMD, KVM, .experiments = "count.repeatable", VMRUN_COUNTS},
	ATOM_OVERCOUNT(.models = {0x37, 0x4a, 0x4c, 0x4d, 0x5a, 0x5c, 0x5f, 0x75, 0x7a, 0x86, 0x96, 0x9c, 0xaf, 0xb6,
				  0xbe},
		       .checks = "*-at-most"),
	ATOM_OVERCOUNT(.models = {0x8a, 0x97, 0x9a, 0xb7, 0xba, 0xbf, 0xaa, 0xac, 0xb5}, .small_core = true,
		       .checks = "*-at-most"),
	ATOM_OVERCOUNT(.models = {0xdd}, .checks = "instructions-at-most"),
	ZEN_OVERCOUNT(990, ZEN),
	ZEN_OVERCOUNT(1291, .family = 0x17, .first_model = 0x30, .last_model = 0xff),
	ZEN_OVERCOUNT(1292, .family = 0x19, .last_model = 0x0f),
	ZEN_OVERCOUNT(1292, .family = 0x19, .first_model = 0x20, .last_model = 0x5f),
	{"zen-lost-interrupt", AMD, ZEN, .experiments = "overflow.together", .checks = "unserved", .noisy = true,
	 .effect = "an overflow's interrupt may be lost while two or more counters are enabled",
	 .source = "AMD erratum 1023"},
	CPUID_BRANCH("cpuid"),
	CPUID_BRANCH("exits"),
	{"cyrix-serializing", .vendor = "CyrixInstead", .experiments = "count.trapped", .checks = "branches-at-most",
	 .size = 32, .effect = "the Pentium's event for branches, which Cyrix copied, counts CPUID and WRMSR too",
	 .source = "Intel SDM vol. 3 (2016), table 19-38"},
	{"p4-complex-overcount", INTEL, .family = 0xf, .experiments = "count.far", .checks = "instructions-at-most",
	 .size = FAR_SURPLUS, .noisy = true, .effect = "an instruction with a complex flow may count more than once",
	 .source = "Intel SDM vol. 3 (2016), table 19-29"},
	{"sibling-corruption", INTEL, .family = 6, .models = {0x2a, 0x2d, 0x3a, 0x3e, HASWELL},
	 .experiments = "smp.siblings", .checks = "memory-events-stay", .size = 100000,
	 .effect = "events 0xD0 to 0xD3 leak into the sibling thread's counter of the same number",
	 .source = "Intel errata BJ122, BV98 and HSD29"},
	{LOCK_SPECULATION, .checks = "speculative-locks"},
	{LOCK_SPECULATION, .noisy = true},
	{"power8e-pmao-write", .vendor = VENDOR_IBM, .models = {0x4b}, .experiments = "overflow.alert",
	 .checks = "written-pmao", .size = -1, .effect = "POWER8E raises no interrupt for a PMAO that software sets",
	 .source = "Linux 6.1, arch/powerpc/perf/core-book3s.c"},
	{"power8-edge-alert", .vendor = VENDOR_IBM, .models = {0x4b, 0x4c, 0x4d},
	 EXPLORED("overflow-missing", "negative"),
	 .effect = "a counter that is already negative may raise no alert, so a write of MMCR0 can lose one for good",
	 .source = "Linux commit f56029410a13"},
	{QEMU_LATE_OVERFLOW, .experiments = "overflow.prompt", .checks = "event-counter"},
	{QEMU_LATE_OVERFLOW, .experiments = "overflow.prompt", .checks = "polled-flag", .events = "instructions"},
	{QEMU_LATE_OVERFLOW, .experiments = "overflow.skid", .checks = "interrupts-in-workload", .size = -1},
	{QEMU_LATE_OVERFLOW, .experiments = "cost.interrupt", .checks = "interrupts", .events = "instructions",
	 .size = -1},
	{QEMU_LATE_OVERFLOW, .hypervisor = "QEMU", .experiments = "virtual.extend", .checks = "wraps", .size = -5},
	{QEMU_LATE_OVERFLOW, .experiments = "script.*", .checks = "prompt-overflow"},
	{QEMU_PMCR_LEVEL, .checks = "raised"},
	{QEMU_PMCR_LEVEL, .checks = "dropped"},
	{QEMU_HALF_RANGE, .experiments = "overflow.lengths"},
	{QEMU_HALF_RANGE, .experiments = "overflow.half-range"},
	{QEMU_EL0_ESCAPE, .checks = "denied"},
	{QEMU_EL0_ESCAPE, .checks = "value", .size = 64},
	{"qemu-hidden-counters", BARE_QEMU, .experiments = "register.reserved", .checks = "dropped",
	 .effect = "QEMU lets EL1 set the enables and flags of the counters that MDCR_EL2.HPMN keeps for EL2",
	 .source = "QEMU 10.0, pmu_counter_mask()"},
	{"qemu-other-cpus", BARE_QEMU, .experiments = "smp.counters", .checks = "events-stay", .size = 100000000,
	 .effect = "QEMU has one count of instructions for all CPUs", .source = "QEMU 10.0, instructions_get_count()"},
	{QEMU_TRAP_OVERCOUNT, .experiments = "count.trapped", .checks = "instructions-at-most", .workloads = "m??",
	 .size = 336},
	{QEMU_TRAP_OVERCOUNT, .experiments = "count.trapped", .checks = "no-surplus", .workloads = "exits", .size = 48},
	{QEMU_TRAP_OVERCOUNT, EXPLORED("count", "trapped"), .events = "instructions"},
	{QEMU_TRAP_OVERCOUNT, EXPLORED("overflow-spurious", "trapped")},
	{KVM_ARM_SHORT_CYCLES, .checks = "flag"},
	{KVM_ARM_SHORT_CYCLES, .checks = "interrupt"},
	{KVM_ARM_WRITE_STOPS_EL0, .noisy = true, .experiments = "register.write-running", .checks = "goes-on",
	 .size = ANY_LOSS},
	{KVM_ARM_WRITE_STOPS_EL0, .noisy = true, .experiments = "overflow.reload", .checks = "one-interrupt",
	 .workloads = "after a long run", .size = -1},
	{KVM_ARM_WRITE_STOPS_EL0, .noisy = true, .experiments = "overflow.handlers", .checks = "events-missed",
	 .workloads = "no acknowledgement", .size = 10000},
	{KVM_ARM_WRITE_STOPS_EL0, .noisy = true, .experiments = "overflow.gaps", .checks = "all-come",
	 .events = "cycles"},
	{KVM_ARM_WRITE_STOPS_EL0, SAVED_BY_ENABLES, .experiments = "virtual.*", .checks = "total", .size = ANY_LOSS},
	{KVM_ARM_WRITE_STOPS_EL0, SAVED_BY_ENABLES, .experiments = "virtual.tasks", .checks = "borrow-rule"},
	{KVM_ARM_WRITE_STOPS_EL0, SAVED_BY_ENABLES, .experiments = "virtual.extend", .checks = "wraps", .size = -5},
	{KVM_ARM_WRITE_STOPS_EL0, .noisy = true, .experiments = "overflow.edges", .checks = "one-interrupt",
	 .workloads = "start, load", .size = -1},
	{KVM_ARM_WRITE_STOPS_EL0, EXPLORED("count", "running-write")},
	{KVM_ARM_WRITE_STOPS_EL0, EXPLORED("overflow-missing", "running-write")},
	{KVM_ARM_LONG_PERIOD, .experiments = "overflow.quiet", .checks = "no-interrupt", .value = 0x7fffffffffffff9c},
	{KVM_ARM_LONG_PERIOD, EXPLORED("overflow-spurious", "half-way")},
	/* The overflow that user code did not reach comes after its acknowledgement. */
	{KVM_ARM_WRITE_STOPS_EL0, EXPLORED("overflow-spurious", "running-write")},
	{"kvm-arm-no-divider", KVM_ARM, .experiments = "count.divider", .checks = "divides", .size = 1 << 24,
	 .effect = "KVM keeps PMCR.D, but does not divide the cycles", .source = "Linux 6.12, kvm_pmu_handle_pmcr()"},
	{"kvm-arm-increment-unfiltered", KVM_ARM, .experiments = "count.increment", .checks = "filtered", .size = 10,
	 .effect = "KVM counts software increments whatever the filter",
	 .source = "Linux 6.12, kvm_pmu_counter_increment()"},
	{"kvm-arm-el0-undefined", KVM_ARM, .experiments = "register.el0", .checks = "class",
	 .effect = "KVM makes an access that PMUSERENR denies an undefined instruction, and no trapped access",
	 .source = "Linux 6.12, check_pmu_access_disabled()"},
	{KVM_ARM_RESTORE, .checks = "selectors", .registers = "PM*NTENSET_EL?", .size = PMU_COUNTERS_MAX},
	{KVM_ARM_RESTORE, .checks = "status", .registers = "PMOVSSET_EL0", .size = PMU_COUNTERS_MAX},
	{KVM_ARM_RESTORE, .checks = "counts-on", .size = ANY_LOSS},
	{KVM_ARM_RESTORE, .checks = "interrupt-enable"},
	{KVM_ARM_TRAPPED_UNCOUNTED, .experiments = "count.trapped", .checks = "instructions-at-least", .size = -48},
	{KVM_ARM_TRAPPED_UNCOUNTED, EXPLORED("count", "trapped"), .events = "instructions"},
	{A53_MISCOUNTS, .experiments = "count.kinds", .checks = "instructions", .workloads = "jumps", .size = 9000},
	{A53_MISCOUNTS, .experiments = "count.split", .checks = "exception-filter"},
	{A53_MISCOUNTS, .experiments = "count.split", .checks = "exception-filter", .size = -1},
	ZEN4_STATUS_BITS(0x11, 1, 0x0a10113e),
	ZEN4_STATUS_BITS(0x11, 2, 0x0a10123e),
	ZEN4_STATUS_BITS(0xa0, 1, 0x0aa00116),
	ZEN4_STATUS_BITS(0xa0, 2, 0x0aa00212),
	{0},
};
