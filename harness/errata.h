/* Known errata and deviations. On a machine that has one, the checks that it upsets only warn, and name it. */
#pragma once

#include "harness/case.h"

#define LINUX(major, minor, patch) ((major) << 24 | (minor) << 16 | (patch))

struct erratum {
	const char *name;
	/* These members choose the machines. Each one that is set must match. */
	const char *vendor, *hypervisor;
	unsigned family, last_family;
	u8 models[16];
	unsigned first_model, last_model;
	bool small_core;    /* only the small cores of a hybrid part */
	bool on_qemu;	    /* QEMU's own PMU, which may lie beneath another hypervisor: see host.emulator */
	bool emulated_only; /* KVM's mediated PMU does not have it */
	bool noisy;	    /* the erratum comes and goes between boots */
	unsigned stepping;
	u32 microcode_before; /* the microcode level that mends it */
	/* The first Linux that mends it, and stable releases with the fix. All are compared with host.kernel. */
	u32 linux_before, backports[2];
	u32 linux_from;		  /* the first Linux that has it */
	const char *host_setting; /* a host.* option whose value 0 rules it out */
	/* These globs choose the cases. Each one that is set must match. None covers several counters at once. */
	const char *experiments, *checks, *registers, *workloads, *events;
	u64 value; /* the value of the case, if not 0 */
	/* How far a case may be off, and on which side. The default, 1, is one event, one wrong bit or a plain no. */
	s64 size;
	const char *effect, *source;
};

/* An entry without a name ends the table. */
extern const struct erratum errata[];

/* Returns the erratum that excuses this case on this machine, or NULL. `off` is the size of the miss. */
const struct erratum *erratum_for(const char *experiment, const char *check, const struct test_case *test_case,
				  s64 off);
