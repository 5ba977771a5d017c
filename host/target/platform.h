/* The kinds of machine that QEMU is asked to be, one row each. */
#pragma once

#include "host/support/strings.h"

struct vm_config;

struct platform {
	const char *name;
	const char *qemu_options;
	const char *kernel_options; /* or NULL */
	bool uses_kvm;		    /* the KVM of the Linux on which barepmu runs */
	bool uses_simulator;	    /* QEMU boots the x86 simulator, and that loads the guest */
	bool migrates;
	unsigned least_mebibytes; /* of memory, where QEMU itself would not complain of less */
	const char *panic_device; /* by which the guest asks to be moved; NULL if firmware does that */
	const char *exit_device;  /* by which the guest of `barepmu sim` gives a status */
	const char *reset_cause;  /* what makes it reset unasked, where no simulator tells; or NULL */
	void (*add_firmware)(const struct vm_config *config, GPtrArray *argv);
	/* Set if the guest runs on KVM, in a Linux that is itself booted on this other platform. */
	const struct platform *host;
};

extern const struct platform platform_kvm, platform_pc, platform_simulated_pc, platform_nested_pc, platform_pseries,
	platform_powernv, platform_virt, platform_kvm_arm64, platform_kvm_power;
