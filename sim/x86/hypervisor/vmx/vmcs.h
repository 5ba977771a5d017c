/*
 * The virtual-machine control structure. Intel leaves its layout to the processor, and here it is that of Hyper-V's
 * enlightened VMCS (Linux, hyperv-tlfs.h). So a host may reach it by plain loads and stores, or by VMREAD and VMWRITE.
 */
#pragma once

#include "sim/x86/hypervisor/vmcb.h"

#define VMCS_REVISION 1

#define PIN_EXTERNAL_INTERRUPT_EXITING (1U << 0)
#define PIN_NMI_EXITING (1U << 3)
#define PIN_VIRTUAL_NMIS (1U << 5)

#define PRIMARY_INTERRUPT_WINDOW_EXITING (1U << 2)
#define PRIMARY_TSC_OFFSETTING (1U << 3)
#define PRIMARY_HLT_EXITING (1U << 7)
#define PRIMARY_INVLPG_EXITING (1U << 9)
#define PRIMARY_MWAIT_EXITING (1U << 10)
#define PRIMARY_RDPMC_EXITING (1U << 11)
#define PRIMARY_CR3_LOAD_EXITING (1U << 15)
#define PRIMARY_CR3_STORE_EXITING (1U << 16)
#define PRIMARY_CR8_LOAD_EXITING (1U << 19)
#define PRIMARY_CR8_STORE_EXITING (1U << 20)
#define PRIMARY_NMI_WINDOW_EXITING (1U << 22)
#define PRIMARY_MOV_DR_EXITING (1U << 23)
#define PRIMARY_IO_EXITING (1U << 24)
#define PRIMARY_MSR_BITMAPS (1U << 28)
#define PRIMARY_MONITOR_EXITING (1U << 29)
#define PRIMARY_ACTIVATE_SECONDARY (1U << 31)

#define SECONDARY_EPT (1U << 1)
#define SECONDARY_UNRESTRICTED_GUEST (1U << 7)

#define ON_EXIT_SAVE_DEBUG_CONTROLS (1U << 2)
#define ON_EXIT_64_BIT_HOST (1U << 9)
#define ON_EXIT_LOAD_PERF_GLOBAL_CTRL (1U << 12)
#define ON_EXIT_ACKNOWLEDGE_INTERRUPT (1U << 15)
#define ON_EXIT_LOAD_EFER (1U << 21)

#define ON_ENTRY_LOAD_DEBUG_CONTROLS (1U << 2)
#define ON_ENTRY_IA32E_MODE (1U << 9)
#define ON_ENTRY_LOAD_PERF_GLOBAL_CTRL (1U << 13)
#define ON_ENTRY_LOAD_EFER (1U << 15)

#define BLOCKING_BY_STI (1U << 0)
#define BLOCKING_BY_MOV_SS (1U << 1)
#define BLOCKING_BY_NMI (1U << 3)

enum exit_reason {
	REASON_EXCEPTION_OR_NMI = 0,
	REASON_EXTERNAL_INTERRUPT = 1,
	REASON_TRIPLE_FAULT = 2,
	REASON_INTERRUPT_WINDOW = 7,
	REASON_NMI_WINDOW = 8,
	REASON_CPUID = 10,
	REASON_HLT = 12,
	REASON_INVD = 13,
	REASON_INVLPG = 14,
	REASON_RDPMC = 15,
	REASON_VMCALL = 18,
	REASON_CONTROL_REGISTER = 28,
	REASON_MOV_DR = 29,
	REASON_IO = 30,
	REASON_RDMSR = 31,
	REASON_WRMSR = 32,
	REASON_EPT_VIOLATION = 48,
	REASON_EPT_MISCONFIGURATION = 49,
	REASON_XSETBV = 55,
};

enum vmcs_segment {
	VMCS_ES,
	VMCS_CS,
	VMCS_SS,
	VMCS_DS,
	VMCS_FS,
	VMCS_GS,
	VMCS_LDTR,
	VMCS_TR,
	VMCS_GDTR,
	VMCS_IDTR,
	VMCS_SEGMENTS,
	VMCS_HOST_TR = VMCS_LDTR /* the host has no LDTR */
};

struct vmcs {
	u32 revision, abort;
	u16 host_selectors[8];
	u64 host_pat, host_efer, host_cr0, host_cr3, host_cr4, host_sysenter_esp, host_sysenter_eip, host_rip;
	u32 host_sysenter_cs, pin_controls, exit_controls, secondary_controls;
	u64 io_bitmaps[2], msr_bitmap;
	u16 selectors[VMCS_GDTR];
	u32 limits[VMCS_SEGMENTS], access_rights[VMCS_GDTR];
	u64 bases[VMCS_SEGMENTS];
	u64 reserved_1[3];
	u64 exit_store_list, exit_load_list, entry_load_list;
	u64 cr3_targets[4];
	u32 page_fault_mask, page_fault_match, cr3_target_count;
	u32 exit_store_count, exit_load_count, entry_load_count;
	u64 tsc_offset, virtual_apic_page, link_pointer;
	u64 debugctl, pat, efer, pdptes[4], pending_debug_exceptions, sysenter_esp, sysenter_eip;
	u32 activity, sysenter_cs;
	u64 cr0_mask, cr4_mask, cr0_shadow, cr4_shadow;
	u64 cr0, cr3, cr4, dr7;
	u64 host_fs_base, host_gs_base, host_tr_base, host_gdtr_base, host_idtr_base, host_rsp;
	u64 ept_pointer;
	u64 reserved_2[6];
	u64 physical_address;
	u32 instruction_error, exit_reason, exit_event, exit_event_error, cut_short, cut_short_error;
	u32 instruction_length, instruction_information;
	u64 qualification, io_registers[4], linear_address;
	u64 rsp, rflags;
	u32 interruptibility, primary_controls, exception_bitmap, entry_controls;
	u32 inject, inject_error, inject_length, tpr_threshold;
	u64 rip;
	u64 reserved_3[10];
	u64 perf_global_ctrl;
	u64 reserved_4[8];
	u64 host_perf_global_ctrl;
	u64 reserved_5[5];

	/* The rest of the page is the processor's own. */
	u64 launched;
	struct vmcb as_svm; /* the controls, as a host would have put them to SVM */
};

_Static_assert(offsetof(struct vmcs, launched) == 0x400, "the enlightened VMCS is 1 KiB");

static inline bool has_ept(const struct vmcs *vmcs)
{
	return vmcs->primary_controls & PRIMARY_ACTIVATE_SECONDARY && vmcs->secondary_controls & SECONDARY_EPT;
}

/* Where the field of this encoding is, and its size in bytes. NULL if there is no such field. */
void *vmcs_field(struct vmcs *vmcs, u64 encoding, unsigned *size);
