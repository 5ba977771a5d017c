/* Carries out two kinds of guest code, in place of runs that would each cost an exit for next to no work. */
#pragma once

#include "sim/x86/hypervisor/vcpu.h"

/*
 * Does what world_run() would, or leaves the guest as it is and returns false. It knows:
 * - an access that follows another closely, as they do while one is being timed. At most an XOR into EAX and fences may
 *   come before it: RDPMC, RDMSR, WRMSR, CPUID, or a MOV to or from the APIC.
 * - a loop of countdown.h, in which the timer has stopped the guest.
 */
bool shortcut_run(struct vcpu *vcpu, const struct entry *entry, struct raw_work *raw);
/* Tells of each run, short cut or not: where it began, and how many instructions it had. */
void shortcut_note(u64 start, u64 instructions);
