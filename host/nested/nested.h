/*
 * The nested targets. A real Linux, the host, is booted on a simulated or emulated PMU, with a RAM disk that holds its
 * KVM modules, a QEMU and the kernel to test. Its first process boots that kernel as the target kvm would.
 */
#pragma once

#include "host/qemu/boot.h"

/* Gets the host's kernel, and finds what its RAM disk needs. Returns 0, or complains and returns the exit status. */
int nested_prepare(const struct vm_config *config);
/* As boot_machine(). The reader gets only the guest's console. */
struct boot_outcome nested_boot(const struct vm_config *config, const struct guest *guest, console_reader *reader,
				void *context);
