/* Saves the exit between two accesses that follow each other closely, as they do while one is being timed. */
#pragma once

#include "sim/x86/hypervisor/vcpu.h"

/* The most instructions that a shortcut passes: an XOR and two fences. */
#define SHORTCUT_MOST 3

/*
 * Does what world_run() would, if the guest's next instructions are an XOR into EAX and fences, or fewer, and then an
 * RDPMC, RDMSR, WRMSR, CPUID or a MOV to or from its APIC. Otherwise it changes nothing, and returns false.
 */
bool shortcut_run(struct vcpu *vcpu, const struct entry *entry, struct raw_work *raw);
