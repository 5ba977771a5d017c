/* Interrupts and exceptions on their way into the guest. */
#pragma once

#include "sim/x86/hypervisor/cpu.h"
#include "sim/x86/hypervisor/vcpu.h"

/* Takes what the model and the APIC timer have raised. Returns the ticks until the timer is due, or SIM_NEVER. */
u64 events_collect(struct vcpu *vcpu);

/* Is an interrupt pending, whether or not the guest would take it? */
bool events_waiting(const struct vcpu *vcpu);
/* Would the guest take an interrupt now? That also ends a halt. */
bool events_deliverable(const struct vcpu *vcpu);

/* The event that is due, taken from its source, or 0. */
u32 events_take(struct vcpu *vcpu);
/* Injects what can be taken, and asks for an exit when the rest can. True if that exit must be the timer's. */
bool events_inject(struct vcpu *vcpu);

u32 exception_event(unsigned vector);
void raise_exception(struct vcpu *vcpu, unsigned vector, u32 error);
/* A triple fault. */
void shut_down(struct vcpu *vcpu);
/* Hands an intercepted exception back to the guest. */
void reflect_exception(struct vcpu *vcpu);
