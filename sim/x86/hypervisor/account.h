/* Turns QEMU's counts into what a processor would have retired, and tells the model. */
#pragma once

#include "sim/x86/hypervisor/vcpu.h"

/* If `ring` is not the present one, the run's first instruction was the INT or IRET that entered it. */
void account_run(struct vcpu *vcpu, struct raw_work *raw, unsigned ring);

/* The VMCB injects an interrupt or NMI. */
void account_interrupt(struct vcpu *vcpu);

/* The hypervisor has carried out the instruction at RIP, which is of KIND_TRAPPED: moves past it. */
void skip_instruction(struct vcpu *vcpu);
/* Retires an instruction that the model has no call for. */
void retire_instruction(struct vcpu *vcpu);
/* Skips the instruction or raises its fault, as the model decided. */
void complete_instruction(struct vcpu *vcpu, enum sim_outcome outcome);

bool is_system_call(unsigned opcode);
