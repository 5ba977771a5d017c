/*
 * SVM for the guest, so that it can be a hypervisor itself. Here that guest is the host, and what it runs is its guest.
 * The source is the AMD64 Architecture Programmer's Manual's account of SVM, as QEMU and Linux's KVM implement it.
 * VMX (vmx/vmx.h) is built on the same two levels.
 */
#pragma once

#include "sim/x86/hypervisor/vcpu.h"

/* The simulator answers this leaf itself for the host's guest, which thus knows that its processor is simulated. */
#define LEAF_SECOND_HYPERVISOR 0x40000100

/* Adds SVM to a CPUID leaf's answer. */
void nested_describe(u32 leaf, struct sim_cpuid *result);
/* The host has written EFER.SVME. */
void nested_enable(struct vcpu *vcpu, bool enabled);

/* Carries out VMRUN, VMLOAD, VMSAVE, STGI, CLGI or INVLPGA. */
void handle_svm_instruction(struct vcpu *vcpu);

/* The VMCB now holds the state of this guest, or, for NULL, of the host. */
void nested_switch(struct vcpu *vcpu, struct vmcb *guest);
/* The page of an address that the host has given. Fails if the simulator cannot use it as `what`. */
u64 nested_page(u64 address, const char *what);
/* The address of a map of MSRs or ports that intercepts them all. */
u64 nested_full_map(void);

/* Whether the host's guest is running, and the host has asked for an exit of this code. */
bool nested_intercepts(const struct vcpu *vcpu, u64 code);
/* #VMEXIT: gives the host its guest's state and `cut_short`, and resumes it after its VMRUN. */
void nested_exit(struct vcpu *vcpu, u64 code, u64 info_1, u64 info_2);

/* The state that decides whether the processor takes an interrupt. While a guest runs, that is still its host's. */
static inline const struct vmcb *host_state(const struct vcpu *vcpu)
{
	return vcpu->nested.guest ? &vcpu->nested.host : &vcpu->world.vmcb;
}

static inline u64 tsc_offset(const struct vcpu *vcpu)
{
	return vcpu->tsc_offset + (vcpu->nested.guest ? vcpu->nested.guest->tsc_offset : 0);
}
