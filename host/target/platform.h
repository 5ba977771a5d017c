/* The kinds of machine that QEMU is asked to be, one row each. */
#pragma once

#include "host/support/strings.h"

struct vm_config;

/* A hypervisor that runs beneath an unmodified guest, and QEMU's plugin for it. */
struct simulator {
	const char *image, *plugin;
	u64 keys; /* the set of those of --set that it takes */
};

extern const struct simulator simulator_x86, simulator_arm64;

struct platform {
	const char *name;
	const char *qemu_options;
	const char *kernel_options; /* or NULL */
	const char *bios;	    /* for barepmu's kernel, which needs less than QEMU's usual one does; or NULL */
	const struct simulator *simulator; /* or NULL */
	bool uses_kvm;			   /* the KVM of the Linux on which barepmu runs */
	bool migrates;
	unsigned least_mebibytes; /* of memory, where QEMU itself would not complain of less */
	const char *panic_device; /* by which the guest asks to be moved; NULL if firmware does that */
	const char *exit_device;  /* by which the guest of `barepmu sim` gives a status */
	const char *second_port;  /* a serial port, where the machine has only one and the guest needs two */
	const char *reset_cause;  /* what makes it reset unasked, where no simulator tells; or NULL */
	void (*add_firmware)(const struct vm_config *config, GPtrArray *argv);
	/* Set if the guest runs on KVM, in a Linux that is itself booted on this other platform. */
	const struct platform *host;
	const char *host_init; /* the shipped file that is that Linux's first process */
};

extern const struct platform platform_kvm, platform_pc, platform_simulated_pc, platform_nested_pc, platform_pseries,
	platform_powernv, platform_virt, platform_simulated_virt, platform_nested_virt, platform_kvm_arm64,
	platform_kvm_power;

/* The platform's own simulator, or its host's; or NULL. */
static inline const struct simulator *platform_simulator(const struct platform *platform)
{
	return (platform->host ? platform->host : platform)->simulator;
}
