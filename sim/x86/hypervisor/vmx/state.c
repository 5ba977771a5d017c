/* The registers that VM entries and exits move between the processor and the VMCS. */
#include "sim/x86/hypervisor/nested.h"
#include "sim/x86/hypervisor/report.h"
#include "sim/x86/hypervisor/vmx/parts.h"

#define IA32_PERF_GLOBAL_CTRL 0x38f
#define ACCESS_UNUSABLE (1U << 16)
#define SEGMENT_PRESENT 0x80U
#define SEGMENT_DPL_SHIFT 5
#define SEGMENT_DPL (3U << SEGMENT_DPL_SHIFT)
/* QEMU keeps this clear in the task register, and aborts if it is not. */
#define TSS_BUSY 2U
#define TSS_LIMIT 0x67
#define LONGEST_MSR_LIST 512

struct listed_msr {
	u32 number, reserved;
	u64 value;
};

static struct segment *segment_of(struct vmcb *vmcb, unsigned index)
{
	static const u16 offsets[VMCS_SEGMENTS] = {
		offsetof(struct vmcb, es),   offsetof(struct vmcb, cs), offsetof(struct vmcb, ss),
		offsetof(struct vmcb, ds),   offsetof(struct vmcb, fs), offsetof(struct vmcb, gs),
		offsetof(struct vmcb, ldtr), offsetof(struct vmcb, tr), offsetof(struct vmcb, gdtr),
		offsetof(struct vmcb, idtr),
	};

	return (void *)((u8 *)vmcb + offsets[index]);
}

static u64 switch_msr(struct vcpu *vcpu, u32 msr, bool write, u64 value)
{
	if (sim_switch_msr(vcpu->model, msr, write, &value) != SIM_DONE)
		fail("a VM entry or exit %s MSR %#x, which the model refuses (its value is %#llx)",
		     write ? "loads" : "stores", msr, value);
	return value;
}

static void switch_listed_msrs(struct vcpu *vcpu, u64 address, u32 count, bool write)
{
	struct listed_msr *list = physical(address);

	for (u32 i = 0; i < MIN(count, LONGEST_MSR_LIST); i++) {
		nested_page(address_of(&list[i]), "a list of MSRs");

		u64 value = switch_msr(vcpu, list[i].number, write, list[i].value);

		if (!write)
			list[i].value = value;
	}
}

static u64 efer_in_mode(u64 efer, bool long_mode)
{
	return (efer & ~(EFER_LME | EFER_LMA)) | (long_mode ? EFER_LME | EFER_LMA : 0);
}

void load_guest_state(struct vcpu *vcpu, const struct vmcs *vmcs)
{
	struct vmcb *vmcb = &vcpu->world.vmcb;

	vmsave(vmcb);
	for (unsigned i = 0; i < VMCS_SEGMENTS; i++) {
		struct segment *segment = segment_of(vmcb, i);

		*segment = (struct segment){.limit = vmcs->limits[i], .base = vmcs->bases[i]};
		if (i >= VMCS_GDTR)
			continue;

		u32 rights = vmcs->access_rights[i];

		segment->selector = vmcs->selectors[i];
		segment->attributes = (u16)(rights & ACCESS_UNUSABLE ? rights & SEGMENT_DPL
								     : (rights & 0xff) | (rights >> 4 & 0xf00));
	}
	vmcb->tr.attributes &= (u16)~TSS_BUSY;
	vmcb->cpl = (vmcb->ss.attributes & SEGMENT_DPL) >> SEGMENT_DPL_SHIFT;
	vmcb->sysenter_cs = vmcs->sysenter_cs;
	vmcb->sysenter_esp = vmcs->sysenter_esp;
	vmcb->sysenter_eip = vmcs->sysenter_eip;
	vmload(vmcb);

	vmcb->efer = vmcs->entry_controls & ON_ENTRY_LOAD_EFER
			     ? vmcs->efer | EFER_SVME
			     : efer_in_mode(vmcb->efer, vmcs->entry_controls & ON_ENTRY_IA32E_MODE);
	vmcb->cr0 = vmcs->cr0;
	vmcb->cr3 = vmcs->cr3;
	vmcb->cr4 = vmcs->cr4 & ~CR4_VMXE;
	vmcb->dr7 = vmcs->dr7;
	vmcb->rsp = vmcs->rsp;
	vmcb->rip = vmcs->rip;
	vmcb->rflags = vmcs->rflags;
	vmcb->interrupt_shadow = (vmcs->interruptibility & (BLOCKING_BY_STI | BLOCKING_BY_MOV_SS)) != 0;
	/* While a guest runs, only its virtual NMIs can be blocked. */
	vcpu->nmi_blocked = vmcs->interruptibility & BLOCKING_BY_NMI;

	if (switch_msr(vcpu, MSR_DEBUGCTL, false, 0) != vmcs->debugctl)
		switch_msr(vcpu, MSR_DEBUGCTL, true, vmcs->debugctl);
	if (vmcs->entry_controls & ON_ENTRY_LOAD_PERF_GLOBAL_CTRL)
		switch_msr(vcpu, IA32_PERF_GLOBAL_CTRL, true, vmcs->perf_global_ctrl);
	switch_listed_msrs(vcpu, vmcs->entry_load_list, vmcs->entry_load_count, true);
}

void save_guest_state(struct vcpu *vcpu, struct vmcs *vmcs)
{
	struct vmcb *vmcb = &vcpu->world.vmcb;
	/* SVM does not say which instruction cast the shadow, and VMX allows STI's only with interrupts enabled. */
	u32 shadow = vmcb->rflags & RFLAGS_IF ? BLOCKING_BY_STI : BLOCKING_BY_MOV_SS;

	vmsave(vmcb);
	for (unsigned i = 0; i < VMCS_SEGMENTS; i++) {
		const struct segment *segment = segment_of(vmcb, i);
		u32 attributes = segment->attributes;

		vmcs->limits[i] = segment->limit;
		vmcs->bases[i] = segment->base;
		if (i >= VMCS_GDTR)
			continue;
		vmcs->selectors[i] = segment->selector;
		vmcs->access_rights[i] = (attributes & 0xff) | (attributes & 0xf00) << 4 |
					 (attributes & SEGMENT_PRESENT ? 0 : ACCESS_UNUSABLE);
	}
	vmcs->access_rights[VMCS_TR] |= TSS_BUSY;
	vmcs->sysenter_cs = (u32)vmcb->sysenter_cs;
	vmcs->sysenter_esp = vmcb->sysenter_esp;
	vmcs->sysenter_eip = vmcb->sysenter_eip;

	vmcs->entry_controls &= ~ON_ENTRY_IA32E_MODE;
	vmcs->entry_controls |= vmcb->efer & EFER_LMA ? ON_ENTRY_IA32E_MODE : 0;
	vmcs->cr0 = vmcb->cr0;
	vmcs->cr3 = vmcb->cr3;
	vmcs->cr4 = vmcb->cr4 | CR4_VMXE;
	vmcs->dr7 = vmcb->dr7;
	vmcs->rsp = vmcb->rsp;
	vmcs->rip = vmcb->rip;
	vmcs->rflags = vmcb->rflags;
	vmcs->interruptibility = (vmcb->interrupt_shadow & 1 ? shadow : 0) | (vcpu->nmi_blocked ? BLOCKING_BY_NMI : 0);

	vmcs->debugctl = switch_msr(vcpu, MSR_DEBUGCTL, false, 0);
	switch_listed_msrs(vcpu, vmcs->exit_store_list, vmcs->exit_store_count, false);
}

/* It follows save_guest_state(), whose VMSAVE has put the MSRs that are not switched in the VMCB. */
void load_host_state(struct vcpu *vcpu, const struct vmcs *vmcs)
{
	struct vmcb *vmcb = &vcpu->world.vmcb;

	for (unsigned i = VMCS_ES; i <= VMCS_GS; i++) {
		u16 selector = vmcs->host_selectors[i];
		u16 kind = i == VMCS_CS ? SEGMENT_CODE | SEGMENT_LONG : SEGMENT_DATA | SEGMENT_32_BIT;

		*segment_of(vmcb, i) = (struct segment){selector, selector ? kind | SEGMENT_PAGES : 0, ~0U, 0};
	}
	vmcb->fs.base = vmcs->host_fs_base;
	vmcb->gs.base = vmcs->host_gs_base;
	vmcb->ldtr = (struct segment){0};
	vmcb->tr = (struct segment){vmcs->host_selectors[VMCS_HOST_TR], SEGMENT_TSS & ~TSS_BUSY, TSS_LIMIT,
				    vmcs->host_tr_base};
	vmcb->gdtr = (struct segment){.limit = 0xffff, .base = vmcs->host_gdtr_base};
	vmcb->idtr = (struct segment){.limit = 0xffff, .base = vmcs->host_idtr_base};
	vmcb->cpl = 0;
	vmcb->sysenter_cs = vmcs->host_sysenter_cs;
	vmcb->sysenter_esp = vmcs->host_sysenter_esp;
	vmcb->sysenter_eip = vmcs->host_sysenter_eip;
	vmload(vmcb);

	vmcb->efer =
		vmcs->exit_controls & ON_EXIT_LOAD_EFER ? vmcs->host_efer | EFER_SVME : efer_in_mode(vmcb->efer, true);
	vmcb->cr0 = vmcs->host_cr0;
	vmcb->cr3 = vmcs->host_cr3;
	vmcb->cr4 = vmcs->host_cr4 & ~CR4_VMXE;
	vmcb->dr7 = DR7_FIXED;
	vmcb->rsp = vmcs->host_rsp;
	vmcb->rip = vmcs->host_rip;
	vmcb->rflags = RFLAGS_FIXED;
	vmcb->interrupt_shadow = 0;
	vcpu->nmi_blocked = false;

	if (vmcs->debugctl)
		switch_msr(vcpu, MSR_DEBUGCTL, true, 0);
	if (vmcs->exit_controls & ON_EXIT_LOAD_PERF_GLOBAL_CTRL)
		switch_msr(vcpu, IA32_PERF_GLOBAL_CTRL, true, vmcs->host_perf_global_ctrl);
	switch_listed_msrs(vcpu, vmcs->exit_load_list, vmcs->exit_load_count, true);
}
