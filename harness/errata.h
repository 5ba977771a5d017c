/*
 * Known errata and deviations. On a machine that has one, the checks that it upsets only warn, and name it. Each
 * architecture lists its own in harness/ARCH/errata.c. An entry is as narrow as its source, since a wider one would
 * hide a new bug.
 */
#pragma once

#include "harness/case.h"
#include "lib/registry.h"

#define LINUX(major, minor, patch) ((major) << 24 | (minor) << 16 | (patch))

/* Some cases that an erratum upsets. Each glob that is set must match. No upset covers several counters at once. */
struct upset {
	const char *experiments, *checks, *registers, *workloads, *events;
	u64 value; /* the value of the case, if not 0 */
	/* How far a case may be off, and on which side. The default, 1, is one event, one wrong bit or a plain no. */
	s64 size;
	bool noisy; /* it comes and goes between boots */
};

/* Several entries may share a name, where one erratum needs several descriptions of its machines. */
struct erratum {
	const char *name, *effect, *source;
	const struct upset *upsets;
	u8 upset_count;
	/* The other members choose the machines. Each one that is set must match. */
	bool small_core;    /* only the small cores of a hybrid part */
	bool on_qemu;	    /* QEMU's own Arm PMU, which may lie beneath another hypervisor: see host.emulator */
	bool emulated_only; /* KVM's mediated PMU does not have it */
	unsigned family, last_family;
	u8 models[16];
	u16 first_model, last_model, stepping;
	u32 microcode_before; /* the microcode level that mends it */
	/* The first Linux that mends it, and stable releases with the fix. All are compared with host.kernel. */
	u32 linux_before, backports[2];
	u32 linux_from; /* the first Linux that has it */
	const char *vendor, *hypervisor;
	const char *host_setting; /* a host.* option whose value 0 rules it out */
};

DECLARE_REGISTRY(errata, struct erratum);

#define ERRATUM(name_, ...) REGISTER(errata, (&(const struct erratum){.name = (name_), __VA_ARGS__}))
#define UPSET(experiments_, checks_, ...)                                                                              \
	{                                                                                                              \
		.experiments = (experiments_), .checks = (checks_), __VA_ARGS__                                        \
	}
#define UPSETS(...)                                                                                                    \
	.upsets = (const struct upset[]){__VA_ARGS__}, .upset_count = ARRAY_SIZE(((const struct upset[]){__VA_ARGS__}))

/*
 * The search shrinks what it finds, and names as the workload what the remaining steps need. Which sequence shows a
 * deviation, if any, depends on where the host's interrupts fall.
 */
#define EXPLORED(check, trait, ...) UPSET("explore.*", check, .workloads = "*" trait "*", .noisy = true, __VA_ARGS__)

/* NOLINTBEGIN(bugprone-macro-parentheses): the argument is a declarator. */
#define for_each_upset(erratum, upset_)                                                                                \
	for (const struct upset *upset_ = (erratum)->upsets; upset_ < (erratum)->upsets + (erratum)->upset_count;      \
	     upset_++)
/* NOLINTEND(bugprone-macro-parentheses) */

struct excuse {
	const struct erratum *erratum; /* NULL if there is none */
	bool noisy;
};

/* Finds the first erratum that excuses this case on this machine. `off` is the size of the miss. */
struct excuse excuse_for(const char *experiment, const char *check, const struct test_case *test_case, s64 off);
