/* The machines that barepmu can boot. The simulated ones are read from the simulator images. */
#pragma once

#include "host/target/catalog.h"
#include "host/target/platform.h"
#include "lib/arch.h"
#include "lib/sim_dump.h"

struct target {
	const char *name;
	const struct arch *arch;
	const struct platform *platform;
	const char *pmu; /* as the log names it; NULL where only booting tells */
	const char *summary;
	const char *image;		  /* the kernel, for catalog_load() and shipped_path() */
	const char *model;		  /* the simulator's name for the PMU, or NULL */
	const struct dump_identity *real; /* the processor of --cpuid, or NULL */
};

/* All of them; a NULL name ends the array. */
const struct target *targets(void);
/* Complains and returns NULL if there is none of that name. */
const struct target *target_find(const char *name);
/* The shipped file that QEMU or a simulator loads as the kernel. */
const char *target_boot_image(const struct target *target);

/* The entries of all simulator images. */
const struct catalog *simulator_catalog(void);
/* Whether a `fault` entry of that catalog can be planted in the target. */
bool fault_suits(const struct catalog_entry *fault, const struct target *target);
/* Complains and returns false unless the target has a fault of that name. */
bool target_check_fault(const struct target *target, const char *name);

#define SIMULATOR_X86 "barepmu-sim-x86.elf"
#define SIMULATOR_PLUGIN "barepmu-sim-plugin.so"
#define SIMULATOR_POWER "barepmu-sim-ppc64.elf"
#define SIMULATOR_ARM64 "barepmu-sim-arm64.elf"
#define SIMULATOR_ARM64_PLUGIN "barepmu-sim-arm64-plugin.so"
#define NESTED_INIT "barepmu-nested-init.elf"
#define NESTED_INIT_ARM64 "barepmu-nested-init-arm64.sh"
#define NESTED_KERNEL_SCRIPT "barepmu-host-kernel.sh"
