/* What goes wrong where KVM makes a guest's counter an event of the host's perf. Each flaw can be planted alone. */
#pragma once

#include "sim/x86/machine.h"

enum kvm_flaw {
	KVM_IGNORES_MASK = 1 << 0,	 /* a trapped instruction counts whatever the counter mask */
	KVM_OFFSETS_PERIOD = 1 << 1,	 /* after a write, the overflow is late by what was counted before it */
	KVM_OVERFLOWS_ON_WRITE = 1 << 2, /* before 6.8, a counted write of less than that is an overflow */
	KVM_LOSES_LONE_EVENT = 1 << 3,	 /* from 6.8, a wrap by the one event before a trap or a stop is missed */
	KVM_TRACES_BRANCHES = 1 << 4,	 /* before 6.19, an Intel host takes a branch period of 1 for branch tracing */
	KVM_SLEEPS_ON_OVERFLOW = 1 << 5, /* an overflow on HLT is found only when the guest next runs */
};

void kvm_events_boot(struct sim_cpu *cpu, unsigned flaws);
void kvm_events_after(struct sim_cpu *cpu, struct access *access);
void kvm_events_program(struct sim_cpu *cpu);
void kvm_events_step(struct sim_cpu *cpu, struct step *step);
void kvm_events_stepped(struct sim_cpu *cpu, const struct step *step);
void kvm_events_overflow(struct sim_cpu *cpu, struct overflow *overflow);
u64 kvm_events_budget(const struct sim_cpu *cpu);
