/*
 * As much of Intel's VMX as KVM needs, on top of QEMU's SVM. As in nested.h, the simulator's guest is the host here.
 * The source is Linux's arch/x86/kvm/vmx, and the names are those of Intel's SDM.
 */
#pragma once

#include "sim/x86/hypervisor/vcpu.h"

#define CR4_VMXE BIT(13)

/* Adds VMX, and Hyper-V's enlightened VMCS, to a CPUID leaf's answer. */
void vmx_describe(u32 leaf, struct sim_cpuid *result);
/* These are false if there is no such register, or if it cannot be written. */
bool vmx_read_msr(u32 msr, u64 *value);
bool hyperv_read_msr(const struct vcpu *vcpu, u32 msr, u64 *value);
bool hyperv_write_msr(struct vcpu *vcpu, u32 msr, u64 value);

/* Deals with an exit that SVM's intercepts cannot sort by themselves. False if it is of another kind. */
bool vmx_handle_exit(struct vcpu *vcpu);
/* Whether the host has asked for the RDMSR or WRMSR that has just exited. */
bool vmx_traps_msr(const struct vcpu *vcpu);
/* The VM exit that stands for this exit of SVM's. */
void vmx_exit_for(struct vcpu *vcpu, u64 code, u64 info_1, u64 info_2);

/* Makes a VM exit if the host has an interrupt or NMI to take, or if its guest's NMI window is open. */
bool vmx_interrupt_guest(struct vcpu *vcpu);
/* Whether the next instruction may open that window. */
bool vmx_nears_nmi_window(const struct vcpu *vcpu);
/* The guest is about to run, perhaps after another CPU's. */
void vmx_load_ept(const struct vcpu *vcpu);

static inline bool in_vmx_guest(const struct vcpu *vcpu)
{
	return vcpu->nested.guest && machine.vmx;
}
