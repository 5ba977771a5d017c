/* What the files of this folder ask of each other. */
#pragma once

#include "sim/x86/hypervisor/vmx/operands.h"
#include "sim/x86/hypervisor/vmx/vmcs.h"
#include "sim/x86/hypervisor/vmx/vmx.h"

/* QEMU itself refuses those of these bits whose feature it lacks. */
#define CR4_ALLOWED 0x773fffULL

/* capabilities.c */
bool controls_are_offered(const struct vmcs *vmcs);

/* hyperv.c */
void hyperv_describe(u32 leaf, struct sim_cpuid *result);
/* The VMCS that the host has named in its assist page, or NULL. */
struct vmcs *hyperv_vmcs(const struct vcpu *vcpu);

/* instructions.c */
/* Those of the instruction at RIP, with a linear address for one in memory. */
struct operands read_operands(struct vcpu *vcpu);
void load_operand(struct vcpu *vcpu, const struct operands *operands, void *value, size_t size);
void store_operand(struct vcpu *vcpu, const struct operands *operands, u64 value, size_t size);
/* Moves past the instruction, and retires it. */
void finish_instruction(struct vcpu *vcpu, const struct operands *operands);
/* QEMU raises #UD for all of them. False if the instruction is another, or must raise it. */
bool handle_vmx_instruction(struct vcpu *vcpu);

/* registers.c */
/* In the layout of the VMCB's first word. */
u32 control_register_intercepts(const struct vmcs *vmcs);
void handle_register_access(struct vcpu *vcpu);

/* state.c */
void load_guest_state(struct vcpu *vcpu, const struct vmcs *vmcs);
void save_guest_state(struct vcpu *vcpu, struct vmcs *vmcs);
void load_host_state(struct vcpu *vcpu, const struct vmcs *vmcs);

/* entry.c and exit.c */
void vmx_enter(struct vcpu *vcpu, struct vmcs *vmcs);
/* `length` is that of the instruction that exits, if one does. */
void vmx_exit(struct vcpu *vcpu, enum exit_reason reason, u64 qualification, u64 length);

/* ept.c */
u64 ept_shadow_root(void);
void ept_invalidate(void);
void handle_ept_fault(struct vcpu *vcpu);
