/* What this host's KVM can offer. BAREPMU_HOST_ROOT names a folder to read /dev, /proc and /sys from instead. */
#pragma once

#include "host/target/platform.h"

struct kvm_obstacle {
	const char *name; /* for the log of a run on which the simulator stood in */
	bool can_boot;	  /* a guest would run, but without a PMU */
	const char *cause, *remedy;
};

struct kvm_host {
	const char *machine; /* a glob, for what `uname -m` prints */
	const char *arch;    /* of its guests, as lib/arch.c names it */
	const struct platform *platform;
	const struct kvm_obstacle *(*obstacle)(int cause); /* takes the errno of opening /dev/kvm, or 0 */
};

const struct kvm_host *kvm_host(void);
/* NULL if a guest would have a PMU. */
const struct kvm_obstacle *kvm_obstacle(void);
/* NULL if there is none of that name. */
const struct kvm_obstacle *kvm_obstacle_named(const char *name);

/* Adds KEY=VALUE for the host's kernel and each of its settings that bear on a guest's PMU. */
void kvm_add_settings(GPtrArray *settings);
