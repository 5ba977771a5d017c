#include "sim/x86/hypervisor/xstate.h"

#include <cpuid.h>

#include "sim/x86/hypervisor/cpu.h"
#include "sim/x86/hypervisor/report.h"

#define XCR0_X87 1U
#define XCR0_X87_SSE_AVX 7U

/* The parts that QEMU has, or 0 without XSAVE. */
static u32 parts;

static u64 xcr0_read(void)
{
	u32 low = 0;

	if (parts)
		__asm__ volatile("xgetbv" : "=a"(low) : "c"(0) : "edx");
	return low;
}

static void xcr0_write(u64 value)
{
	if (parts)
		__asm__ volatile("xsetbv" : : "a"((u32)value), "c"(0), "d"(0));
}

void xstate_power_on(struct xstate *state)
{
	u32 eax, ebx, ecx, edx;
	u64 cr4;

	__cpuid(LEAF_FEATURES, eax, ebx, ecx, edx);
	if (ecx & bit_XSAVE) {
		__cpuid_count(0xd, 1, eax, ebx, ecx, edx);
		if (!eax)
			fail("QEMU offers XSAVE without XSAVEOPT, and may then refuse CR4.OSXSAVE (-cpu "
			     "...,+xsaveopt)");
		__cpuid_count(0xd, 0, eax, ebx, ecx, edx);
		parts = eax & XCR0_X87_SSE_AVX;
		__asm__ volatile("mov %%cr4, %0; or %1, %0; mov %0, %%cr4" : "=&r"(cr4) : "r"(CR4_OSXSAVE));
	}
	__asm__ volatile("fninit");
	xstate_save(state);
	state->xcr0 = XCR0_X87;
}

void xstate_save(struct xstate *state)
{
	state->xcr0 = xcr0_read();
	xcr0_write(parts);
	if (parts)
		__asm__ volatile("xsave64 %0" : "+m"(state->area) : "a"(parts), "d"(0));
	else
		__asm__ volatile("fxsave64 %0" : "=m"(state->area));
}

void xstate_load(const struct xstate *state)
{
	xcr0_write(parts);
	if (parts)
		__asm__ volatile("xrstor64 %0" : : "m"(state->area), "a"(parts), "d"(0));
	else
		__asm__ volatile("fxrstor64 %0" : : "m"(state->area));
	xcr0_write(state->xcr0);
}

u64 xstate_enter_guest(u64 kept)
{
	u64 host_xcr0 = xcr0_read();

	/* It lies in the host's memory, so it may be anything. Each part needs all those below it. */
	if (kept && kept <= parts && !(kept & (kept + 1)) && kept != host_xcr0)
		xcr0_write(kept);
	return host_xcr0;
}

void xstate_leave_guest(u64 *kept, u64 host_xcr0)
{
	u64 now = xcr0_read();

	if (*kept || now != host_xcr0)
		*kept = now;
	if (now != host_xcr0)
		xcr0_write(host_xcr0);
}
