/* Saves the exit between two accesses that follow each other closely, as they do while one is being timed. */
#pragma once

#include "sim/x86/hypervisor/vcpu.h"

/* The most instructions that a shortcut passes: an XOR and two fences. */
#define SHORTCUT_MOST 3

/*
 * Does what world_run() would, if at most an XOR into EAX and fences come before the guest's next access: RDPMC, RDMSR,
 * WRMSR, CPUID, or a MOV to or from its APIC. Otherwise it leaves the guest as it is, and returns false.
 */
bool shortcut_run(struct vcpu *vcpu, const struct entry *entry, struct raw_work *raw);
