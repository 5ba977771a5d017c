/* What differs between the architectures of a nested host. */
#pragma once

#include "host/nested/ram_disk.h"
#include "host/qemu/command_line.h"

struct host_kind {
	const char *options; /* of its kernel */
	/* Adds its first process and a QEMU. Returns 0, or complains and returns the exit status. */
	int (*add_programs)(const struct vm_config *config, struct ram_disk *disk);
	/* If set, it checks --host-append against the kernel's image before the boot, and returns likewise. */
	int (*check_options)(const struct vm_config *config, const char *kernel);
	/* Changes the machine that the host boots on, which starts as a copy of its guest's. */
	void (*adapt_machine)(struct vm_config *host);
	bool (*write_job)(const struct vm_config *config, const struct guest *guest, const char *path);
};

extern const struct host_kind host_x86, host_arm64;

/* Runs host-kernel.sh, which fills that folder of the temporary one. Returns 0 or the exit status. */
int nested_fetch(const char *what, const char *folder, const char *kind);
