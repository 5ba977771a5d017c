/* SVM's virtual machine control block, as far as QEMU implements it. */
#pragma once

#include "lib/types.h"

enum exit_code {
	EXIT_EXCEPTION = 0x40, /* plus its vector */
	EXIT_INTERRUPT = 0x60,
	EXIT_NMI = 0x61,
	EXIT_WINDOW = 0x64,
	EXIT_RDTSC = 0x6e,
	EXIT_RDPMC = 0x6f,
	EXIT_CPUID = 0x72,
	EXIT_IRET = 0x74,
	EXIT_INT = 0x75,
	EXIT_INVD = 0x76,
	EXIT_PAUSE = 0x77,
	EXIT_HLT = 0x78,
	EXIT_INVLPG = 0x79,
	EXIT_INVLPGA = 0x7a,
	EXIT_PORT = 0x7b,
	EXIT_MSR = 0x7c,
	EXIT_SHUTDOWN = 0x7f,
	EXIT_VMRUN = 0x80,
	EXIT_VMMCALL = 0x81,
	EXIT_VMLOAD = 0x82,
	EXIT_VMSAVE = 0x83,
	EXIT_STGI = 0x84,
	EXIT_CLGI = 0x85,
	EXIT_SKINIT = 0x86,
	EXIT_XSETBV = 0x8d,
	EXIT_NESTED_FAULT = 0x400,
};

#define EXIT_FOR(exception) (EXIT_EXCEPTION + (unsigned)(exception))
#define INTERCEPT(code) BIT((code)-EXIT_INTERRUPT)
#define INTERCEPT_CR_READ(number) (1U << (number))
#define INTERCEPT_CR_WRITE(number) (0x10000U << (number))
/* VMRUN to SKINIT, and INVLPGA. */
#define INTERCEPT_SVM_INSTRUCTIONS (0x7f * INTERCEPT(EXIT_VMRUN) | INTERCEPT(EXIT_INVLPGA))

#define CONTROL_TPR 0xfU
#define CONTROL_WINDOW (1U << 8)
#define CONTROL_GIF (1U << 9)
#define CONTROL_PRIORITY_SHIFT 16
#define CONTROL_IGNORE_TPR (1U << 20)
#define CONTROL_HOST_MASKS_INTERRUPTS (1U << 24)
#define CONTROL_VIRTUAL_GIF (1U << 25)
#define CONTROL_WINDOW_REQUEST (CONTROL_WINDOW | 0xfU << CONTROL_PRIORITY_SHIFT | CONTROL_IGNORE_TPR)
/* With a virtual global interrupt flag, a guest's CLGI and STGI need no exit. */
#define CONTROL_USUAL (CONTROL_HOST_MASKS_INTERRUPTS | CONTROL_VIRTUAL_GIF | CONTROL_GIF)

/* An event to inject, or one whose delivery an exit cut short. The vector is its low byte. */
#define EVENT_INTERRUPT (0U << 8)
#define EVENT_NMI (2U << 8)
#define EVENT_EXCEPTION (3U << 8)
#define EVENT_SOFTWARE (4U << 8)
#define EVENT_TYPE (7U << 8)
#define EVENT_HAS_ERROR (1U << 11)
#define EVENT_VALID (1U << 31)

#define SEGMENT_CODE 0x9b
#define SEGMENT_DATA 0x93
#define SEGMENT_LDT 0x82
#define SEGMENT_TSS 0x8b
#define SEGMENT_LONG 0x200
#define SEGMENT_32_BIT 0x400
#define SEGMENT_PAGES 0x800

struct segment {
	u16 selector, attributes;
	u32 limit;
	u64 base;
};

/* One that QEMU runs must start a page. QEMU uses no more of that page than this. */
struct vmcb {
	u32 register_intercepts[2];
	u32 exception_intercepts;
	u64 intercepts __attribute__((packed));
	u8 reserved_1[0x2c];
	u64 port_map, msr_map;
	u64 tsc_offset;
	u32 asid, tlb_control;
	u32 interrupt_control, window_vector;
	u64 interrupt_shadow;
	u64 exit_code, exit_info_1, exit_info_2;
	u32 cut_short, cut_short_error;
	u64 nested_paging;
	u8 reserved_2[0x10];
	u32 inject, inject_error;
	u64 nested_cr3;
	u8 reserved_3[0x348];

	struct segment es, cs, ss, ds, fs, gs, gdtr, ldtr, idtr, tr;
	u8 reserved_4[0x2b];
	u8 cpl;
	u32 reserved_5;
	u64 efer;
	u8 reserved_6[0x70];
	u64 cr4, cr3, cr0, dr7, dr6, rflags, rip;
	u8 reserved_7[0x58];
	u64 rsp;
	u8 reserved_8[0x18];
	u64 rax;
	u8 system_call_msrs[0x28];
	u64 sysenter_cs, sysenter_esp, sysenter_eip;
	u64 cr2;
	u8 reserved_9[0x48];
	u64 xcr0; /* reserved, and ours: see xstate.h */
};

_Static_assert(offsetof(struct vmcb, tsc_offset) == 0x50, "switch.S writes it");
_Static_assert(offsetof(struct vmcb, es) == 0x400, "the control area is 1 KiB");
_Static_assert(offsetof(struct vmcb, cr2) == 0x640, "the state area's layout");

static inline bool injects_interrupt(const struct vmcb *vmcb)
{
	return (vmcb->inject & (EVENT_VALID | EVENT_TYPE)) == (EVENT_VALID | EVENT_INTERRUPT);
}

/* The event whose delivery the exit cut short, or 0. A software interrupt needs none: its instruction runs again. */
static inline u32 event_to_repeat(const struct vmcb *vmcb)
{
	return vmcb->cut_short & EVENT_VALID && (vmcb->cut_short & EVENT_TYPE) != EVENT_SOFTWARE ? vmcb->cut_short : 0;
}
