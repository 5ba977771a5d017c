/* The encodings by which VMREAD and VMWRITE name the fields (Linux, asm/vmx.h). */
#include "sim/x86/hypervisor/vmx/vmcs.h"

#define HIGH_HALF 1

/* Fields that follow each other in both their encodings and the VMCS. */
static const struct run {
	u16 encoding, offset, count;
} runs[] = {
#define RUN(encoding, first, count)                                                                                    \
	{                                                                                                              \
		encoding, offsetof(struct vmcs, first), count                                                          \
	}
	RUN(0x0800, selectors, 8),
	RUN(0x0c00, host_selectors, 7),
	RUN(0x2004, msr_bitmap, 1),
	RUN(0x2006, exit_store_list, 3),
	RUN(0x2010, tsc_offset, 1),
	RUN(0x201a, ept_pointer, 1),
	RUN(0x2400, physical_address, 1),
	RUN(0x2800, link_pointer, 4),
	RUN(0x2808, perf_global_ctrl, 1),
	RUN(0x280a, pdptes, 4),
	RUN(0x2c02, host_efer, 1),
	RUN(0x2c04, host_perf_global_ctrl, 1),
	RUN(0x4000, pin_controls, 1),
	RUN(0x4002, primary_controls, 2),
	RUN(0x4006, page_fault_mask, 3),
	RUN(0x400c, exit_controls, 1),
	RUN(0x400e, exit_store_count, 2),
	RUN(0x4012, entry_controls, 1),
	RUN(0x4014, entry_load_count, 1),
	RUN(0x4016, inject, 3),
	RUN(0x401e, secondary_controls, 1),
	RUN(0x4400, instruction_error, 8),
	RUN(0x4800, limits, 18),
	RUN(0x4824, interruptibility, 1),
	RUN(0x4826, activity, 1),
	RUN(0x482a, sysenter_cs, 1),
	RUN(0x4c00, host_sysenter_cs, 1),
	RUN(0x6000, cr0_mask, 4),
	RUN(0x6400, qualification, 6),
	RUN(0x6800, cr0, 3),
	RUN(0x6806, bases, 10),
	RUN(0x681a, dr7, 1),
	RUN(0x681c, rsp, 1),
	RUN(0x681e, rip, 1),
	RUN(0x6820, rflags, 1),
	RUN(0x6822, pending_debug_exceptions, 3),
	RUN(0x6c00, host_cr0, 3),
	RUN(0x6c06, host_fs_base, 5),
	RUN(0x6c10, host_sysenter_esp, 2),
	RUN(0x6c14, host_rsp, 1),
	RUN(0x6c16, host_rip, 1),
};

void *vmcs_field(struct vmcs *vmcs, u64 encoding, unsigned *size)
{
	static const u8 sizes[] = {2, 8, 4, 8};
	u64 width = bit_field(encoding, 14, 13), high = encoding & HIGH_HALF;

	if (high && width != 1)
		return NULL;
	*size = high ? 4 : sizes[width];
	for (const struct run *run = runs; run < runs + ARRAY_SIZE(runs); run++) {
		u64 index = (encoding - run->encoding) / 2;

		if (index < run->count)
			return (u8 *)vmcs + run->offset + index * sizes[width] + high * 4;
	}
	return NULL;
}
