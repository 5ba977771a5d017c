/* The virtual machine that the options of `run` and `sim` describe. */
#pragma once

#include "host/support/arguments.h"
#include "host/target/target.h"
#include "lib/sim_settings.h"

#define VM_MAX_CPUS 64

struct vm_config {
	/* As given. */
	const char *target_name, *cpuid_path, *fault, *qemu, *pin_list, *host_kernel;
	GPtrArray *sets, *appends, *host_appends, *qemu_arguments;
	u64 cpus, timeout, silence; /* the limits are in seconds */
	bool migrate, verbose;
	bool needs_pmu;	  /* the guest is not barepmu's kernel, which can say that there is none */
	const char *gate; /* an option by which a program will act on the verdict, or NULL */

	/* Worked out by vm_config_prepare(). */
	const struct target *target;
	const struct kvm_obstacle *obstacle; /* what is wrong with kvm, if no target was named */
	struct sim_settings settings;
	unsigned pins[VM_MAX_CPUS]; /* the host CPU of each vCPU, if there is a pin_list */
};

#define LONGEST_LIMIT 31536000

/* clang-format off */
#define VM_ARGUMENTS(config) \
	{"--target", .text = &(config)->target_name, .once = true}, \
	{"--cpuid", .text = &(config)->cpuid_path, .once = true}, \
	{"--set", .each = (config)->sets}, \
	{"--fault", .text = &(config)->fault, .once = true}, \
	{"--cpus", .number = &(config)->cpus, .least = 1, .most = VM_MAX_CPUS}, \
	{"--append", .each = (config)->appends}, \
	{"--qemu", .text = &(config)->qemu}, \
	{"--timeout", .number = &(config)->timeout, .least = 1, .most = LONGEST_LIMIT}, \
	{"--verbose", .flag = &(config)->verbose}
/* clang-format on */

#define VM_HELP                                                                                                        \
	"  --cpuid FILE     simulate the x86 processor that this output of 'cpuid -r' describes\n"                     \
	"  --set KEY=N,...  tune a simulated PMU; 'barepmu list keys' names the keys\n"                                \
	"  --fault NAME     plant a bug in a simulated PMU; see 'barepmu list faults'\n"                               \
	"  --cpus N         give the machine N CPUs\n"                                                                 \
	"  --append TEXT    add to the kernel's command line; see 'barepmu list options'\n"                            \
	"  --qemu PATH      the QEMU to run\n"                                                                         \
	"  --verbose        show QEMU's command line and messages, and the simulator's statistics\n"

/* Gives it its empty lists. */
void vm_config_init(struct vm_config *config);
/* Chooses a target if none is named, and checks the options against it. Complains and returns false on bad input. */
bool vm_config_prepare(struct vm_config *config);
/* Complains and returns false if any of barepmu's files that it needs is older than its sources. */
bool vm_config_check_build(const struct vm_config *config);
/* Whether this host can boot it. Returns 0, or complains and returns the exit status. */
int vm_config_check_host(const struct vm_config *config);
const char *vm_config_qemu(const struct vm_config *config);
/* As QEMU words it, starting with the number, or "unknown". */
const char *vm_config_qemu_version(const struct vm_config *config);
/* The path of a firmware file of its QEMU, or NULL. The caller frees it. */
char *vm_config_firmware(const struct vm_config *config, const char *name);
void vm_config_free(struct vm_config *config);
