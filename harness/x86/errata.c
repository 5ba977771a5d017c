/* What x86 processors, and KVM on them, are known to get wrong. */
#include "harness/errata.h"

#include "lib/vendors.h"

#define INTEL .vendor = VENDOR_INTEL
#define AMD .vendor = VENDOR_AMD
#define KVM .hypervisor = "KVMKVMKVM"

#define NEHALEM 0x1a, 0x1e, 0x2e
#define HASWELL 0x3c, 0x3f, 0x45, 0x46
/* Family 18h is Hygon's licensed Zen. */
#define ZEN .family = 0x17, .last_family = 0x18, .last_model = 0x2f

/*
 * No source gives the size of an overcount. count.far makes up to 64 far transfers and count.lock-speculation 1,000
 * locked instructions, and a few events for each is what microcode or a replay could add.
 */
#define FAR_SURPLUS 128
#define LOCKED_SURPLUS 4000
/* A host interrupts its guest far less often than once in a thousand instructions. */
#define ENTRIES_MAX 800

#define RUNNING_WRITE(event)                                                                                           \
	UPSET("overflow.quiet", "no-interrupt", .workloads = "a write while running", .events = (event))

ERRATUM("kvm-fast-rdpmc", INTEL, KVM, .linux_before = LINUX(6, 9, 0),
	.effect = "KVM before 6.9 takes bit 31 of the index for Netburst's 32-bit read",
	.source = "Linux commit 5728a4a0ea79",
	UPSETS(UPSET("register.rdpmc", "fast-rdpmc*"), EXPLORED("fault", "bad-index")));

ERRATUM("kvm-amd-rdpmc-high-bits", AMD, KVM, .linux_before = LINUX(6, 9, 0),
	.effect = "KVM before 6.9 ignores bits 31 and 30 of the index on AMD", .source = "Linux commit ecb490770ad4",
	UPSETS(UPSET("register.rdpmc", "intel-flags"), EXPLORED("fault", "bad-index")));

ERRATUM("kvm-amd-no-host-guest-bits", AMD, KVM, .effect = "KVM drops HostOnly and GuestOnly from a selector",
	.source = "Linux 6.12, amd_pmu_refresh()", UPSETS(UPSET("register.read-back", "optional-bits")));

ERRATUM("kvm-amd-intel-globals", AMD, KVM, .linux_before = LINUX(7, 3, 0),
	.effect = "KVM lets a guest with PerfMonV2 reach its global registers at Intel's addresses",
	.source = "Linux commit 79a71cc2568f",
	UPSETS(UPSET("register.absent", "other-vendor", .registers = "IA32_GLOBAL_CTRL")));

ERRATUM("kvm-misc-enable", INTEL, KVM, .effect = "KVM leaves this bit to its VMM, and QEMU does not set it",
	.source = "Linux 6.12, kvm_vcpu_reset() and kvm_set_msr_common()",
	UPSETS(UPSET("register.cpuid", "misc-enable")));

ERRATUM("kvm-no-freeze", INTEL, KVM, .effect = "KVM does not emulate freeze on PMI, and faults on its bit in DEBUGCTL",
	.source = "Linux 6.1, arch/x86/kvm/vmx/vmx.c", UPSETS(UPSET("overflow.freeze", "accepted")));

ERRATUM("kvm-global-control-zero", KVM,
	.effect = "QEMU writes 0 to the global control at reset, on any kernel, and KVM itself did from 6.0 until 2024",
	.source = "QEMU 10.0, kvm_put_msrs(); Linux commit de120e1d692d",
	UPSETS(UPSET("register.boot-state", "power-on", .registers = "*GLOBAL_C*", .size = PMU_COUNTERS_MAX)));

ERRATUM("kvm-no-status-set", AMD, KVM, .linux_before = LINUX(6, 18, 0), .backports = {LINUX(6, 12, 54)},
	.effect = "KVM before 6.18 and 6.12.54 offers PerfMonV2 without this register",
	.source = "Linux commit 68e61f6fd656",
	UPSETS(UPSET("overflow.status", "settable"), EXPLORED("fault", "status-set")));

ERRATUM("kvm-haswell-short-period", INTEL, KVM, .family = 6, .models = {HASWELL, NEHALEM},
	.effect = "the host refuses a period under 32, so a counter stalls at an exit that near its overflow",
	.source = "Linux 6.12, hsw_limit_period() and nhm_limit_period()",
	UPSETS(UPSET("virtual.coincide", "real", .size = -1), UPSET("overflow.edges", "one-interrupt", .size = -1),
	       UPSET("overflow.points", "one-*", .size = -1), UPSET("overflow.points", "conserved", .size = -32),
	       UPSET("overflow.together", "unserved"), EXPLORED("count", ""), EXPLORED("overflow-missing", "")));

ERRATUM("kvm-lost-overflow", KVM, .linux_from = LINUX(6, 8, 0), .emulated_only = true,
	.effect = "from 6.8, KVM misses a wrap that comes just before an instruction that it traps",
	.source = "Linux 6.12, pmc_pause_counter()",
	UPSETS(UPSET("overflow.points", "one-interrupt", .workloads = "cpuids", .size = -1, .noisy = true),
	       UPSET("overflow.points", "one-near-a-stop", .workloads = "exits", .size = -1, .noisy = true),
	       EXPLORED("overflow-missing", "trapped")));

ERRATUM("kvm-write-offset", KVM, .emulated_only = true,
	.effect = "KVM takes a running counter's new period from the value written, less what it had counted",
	.source = "Linux 6.12, pmc_write_counter()",
	UPSETS(EXPLORED("overflow-*", "running-write"), UPSET("overflow.reload", "on-time"), RUNNING_WRITE("branches"),
	       RUNNING_WRITE("*cycles")));

ERRATUM("kvm-write-overflows", KVM, .linux_before = LINUX(6, 8, 0),
	.effect = "KVM before 6.8 takes a small value, written to a running counter of instructions, for a wrap",
	.source = "Linux 6.1, kvm_pmu_incr_counter()", UPSETS(RUNNING_WRITE("instructions")));

ERRATUM("kvm-overflow-in-halt", KVM, .emulated_only = true,
	.effect = "KVM finds an overflow on HLT only when something else wakes its guest",
	.source = "Linux 6.12, kvm_vcpu_has_events()", UPSETS(UPSET("count.halt", "wakes")));

ERRATUM("kvm-trapped-ignore-mask", KVM,
	.effect = "KVM counts each instruction that it completes, whatever the counter mask",
	.source = "Linux 6.12, kvm_pmu_trigger_event()",
	UPSETS(UPSET("count.combined", "trapped-under-mask", .size = 24)));

ERRATUM("kvm-branch-period-one", INTEL, KVM, .linux_before = LINUX(6, 19, 0),
	.backports = {LINUX(6, 1, 162), LINUX(6, 12, 68)}, .emulated_only = true,
	.effect = "before 6.19 and its backports, the host takes a branch period of 1 for a request to trace branches",
	.source = "Linux commit 91dcfae0ff2b",
	UPSETS(UPSET("overflow.edges", "one-interrupt", .events = "branches", .value = 1, .size = -1),
	       EXPLORED("count", "one-short", .events = "branches"),
	       EXPLORED("overflow-missing", "one-short", .events = "branches")));

ERRATUM("kvm-stale-interrupt-bit", KVM, .linux_from = LINUX(6, 2, 0), .emulated_only = true,
	.effect = "from 6.2, a counter that wraps on the write that starts it interrupts as its last setting said",
	.source = "Linux 6.12, reprogram_counter()",
	UPSETS(EXPLORED("overflow-*", "one-short", .events = "instructions")));

ERRATUM("kvm-host-watchdog", KVM, .host_setting = "host.nmi_watchdog",
	.effect = "KVM also advertises the counter that its host keeps", .source = "kvm-unit-tests commit 8158fede",
	UPSETS(UPSET("count.together", "all-run")));

ERRATUM("amd-vmrun-counts", AMD, KVM, .effect = "AMD charges a guest an instruction and a branch for each entry to it",
	.source = "kvm-unit-tests, x86/pmu.c",
	UPSETS(UPSET(NULL, "no-surplus", .size = ENTRIES_MAX, .noisy = true),
	       UPSET("count.repeatable", NULL, .size = ENTRIES_MAX, .noisy = true)));

/* The source of this erratum names the servers, and says the same of every Atom up to Sierra Forest. */
#define ATOM_OVERCOUNT(checks, ...)                                                                                    \
	ERRATUM("atom-overcount", INTEL, .family = 6, __VA_ARGS__,                                                     \
		.effect = "far transfers and IRET are overcounted on these Atom cores",                                \
		.source = "Intel erratum SRF7, as kvm-unit-tests lib/x86/pmu.c describes it",                          \
		UPSETS(UPSET("count.far", checks, .size = FAR_SURPLUS)))

ATOM_OVERCOUNT("*-at-most",
	       .models = {0x37, 0x4a, 0x4c, 0x4d, 0x5a, 0x5c, 0x5f, 0x75, 0x7a, 0x86, 0x96, 0x9c, 0xaf, 0xb6, 0xbe});
ATOM_OVERCOUNT("*-at-most", .models = {0x8a, 0x97, 0x9a, 0xb7, 0xba, 0xbf, 0xaa, 0xac, 0xb5}, .small_core = true);
ATOM_OVERCOUNT("instructions-at-most", .models = {0xdd});

#define ZEN_OVERCOUNT(number, ...)                                                                                     \
	ERRATUM("zen-overcount", AMD, __VA_ARGS__,                                                                     \
		.effect = "events that are counted at retirement may be overcounted",                                  \
		.source = "AMD erratum " #number,                                                                      \
		UPSETS(UPSET("count.far", "*-at-most", .size = FAR_SURPLUS, .noisy = true)))

ZEN_OVERCOUNT(990, ZEN);
ZEN_OVERCOUNT(1291, .family = 0x17, .first_model = 0x30, .last_model = 0xff);
ZEN_OVERCOUNT(1292, .family = 0x19, .last_model = 0x0f);
ZEN_OVERCOUNT(1292, .family = 0x19, .first_model = 0x20, .last_model = 0x5f);

ERRATUM("zen-lost-interrupt", AMD, ZEN,
	.effect = "an overflow's interrupt may be lost while two or more counters are enabled",
	.source = "AMD erratum 1023", UPSETS(UPSET("overflow.together", "unserved", .noisy = true)));

/* These workloads have a CPUID in each of their 16 passes. */
ERRATUM("core-cpuid-branch", INTEL, .family = 6, .models = {0x0e, 0x0f, 0x16}, .effect = "CPUID counts as a branch",
	.source = "Intel erratum W146",
	UPSETS(UPSET("count.trapped", "branches-at-most", .workloads = "cpuid", .size = 16),
	       UPSET("count.trapped", "branches-at-most", .workloads = "exits", .size = 16)));

ERRATUM("cyrix-serializing", .vendor = "CyrixInstead",
	.effect = "the Pentium's event for branches, which Cyrix copied, counts CPUID and WRMSR too",
	.source = "Intel SDM vol. 3 (2016), table 19-38",
	UPSETS(UPSET("count.trapped", "branches-at-most", .size = 32)));

ERRATUM("p4-complex-overcount", INTEL, .family = 0xf,
	.effect = "an instruction with a complex flow may count more than once",
	.source = "Intel SDM vol. 3 (2016), table 19-29",
	UPSETS(UPSET("count.far", "instructions-at-most", .size = FAR_SURPLUS, .noisy = true)));

ERRATUM("sibling-corruption", INTEL, .family = 6, .models = {0x2a, 0x2d, 0x3a, 0x3e, HASWELL},
	.effect = "events 0xD0 to 0xD3 leak into the sibling thread's counter of the same number",
	.source = "Intel errata BJ122, BV98 and HSD29",
	UPSETS(UPSET("smp.siblings", "memory-events-stay", .size = 100000)));

ERRATUM("zen-lock-speculation", AMD, .family = 0x17, .last_family = 0x1a,
	.effect = "work undone after a locked instruction stays counted", .source = "rr issue 2034",
	UPSETS(UPSET("count.lock-speculation", "speculative-locks", .workloads = "speculating", .size = LOCKED_SURPLUS),
	       UPSET("count.lock-speculation", NULL, .workloads = "speculating", .size = LOCKED_SURPLUS,
		     .noisy = true)));

#define ZEN4_STATUS_BITS(model, stepping_, microcode)                                                                  \
	ERRATUM("zen4-status-bits", AMD, .family = 0x19, .models = {model}, .stepping = (stepping_),                   \
		.microcode_before = (microcode), .effect = "old microcode sets reserved bits in the global status",    \
		.source = "Linux commit 599522d9d2e1", UPSETS(UPSET("overflow.status", "no-stray-bits", .size = 8)))

ZEN4_STATUS_BITS(0x11, 1, 0x0a10113e);
ZEN4_STATUS_BITS(0x11, 2, 0x0a10123e);
ZEN4_STATUS_BITS(0xa0, 1, 0x0aa00116);
ZEN4_STATUS_BITS(0xa0, 2, 0x0aa00212);
