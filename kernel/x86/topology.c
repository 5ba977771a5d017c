/* Which core a CPU is a thread of, and of what type. */
#include "kernel/machine.h"
#include "kernel/register.h"
#include "kernel/x86/apic.h"
#include "kernel/x86/cpu.h"
#include "kernel/x86/platform.h"
#include "kernel/x86/smp.h"
#include "lib/vendors.h"

#define IA32_MISC_ENABLE 0x1a0
#define MISC_ENABLE_LIMIT_CPUID BIT(22)
#define LEAF_CACHES 4
#define LEAF_TOPOLOGY 0xb
#define LEAF_CORE_TYPE 0x1a
#define LEAF_AMD_CORE 0x8000001e
#define LEAF_AMD_TOPOLOGY 0x80000026
#define LEVEL_IS_THREADS 1
#define CPUID_1_EDX_HTT BIT(28)
#define CPUID_7_EDX_HYBRID BIT(15)
#define AMD_HETEROGENEOUS BIT(30)

struct cpu_place cpu_places[CPUS_MAX];

/*
 * Firmware's "Limit CPUID Maxval" hides the leaves from 4 up, which tell cores from threads and describe the PMU. Linux
 * clears it too (intel_unlock_cpuid_leafs). Parts before the Pentium 4 and Dothan lack the bit.
 */
void cpuid_unlock(void)
{
	u64 misc;

	if (text_equal(machine.vendor, VENDOR_INTEL) && cpuid_raw(0, 0).eax < LEAF_CACHES &&
	    (machine.family > 6 || (machine.family == 6 && machine.model >= 0xd)) &&
	    register_try_read(IA32_MISC_ENABLE, &misc) == NO_FAULT && (misc & MISC_ENABLE_LIMIT_CPUID))
		register_try_write(IA32_MISC_ENABLE, misc & ~MISC_ENABLE_LIMIT_CPUID);
}

static unsigned threads_per_core(void)
{
	struct cpuid level = cpuid(LEAF_TOPOLOGY, 0), first = cpuid(1, 0);

	if (level.ebx)
		return bit_field(level.ecx, 15, 8) == LEVEL_IS_THREADS ? 1U << bit_field(level.eax, 4, 0) : 1;
	if (!text_equal(machine.vendor, VENDOR_INTEL))
		return (unsigned)bit_field(cpuid(LEAF_AMD_CORE, 0).ebx, 15, 8) + 1;
	if (!(first.edx & CPUID_1_EDX_HTT))
		return 1;
	return (unsigned)(bit_field(first.ebx, 23, 16) / (bit_field(cpuid(LEAF_CACHES, 0).eax, 31, 26) + 1));
}

static u32 core_type(void)
{
	struct cpuid amd = cpuid(LEAF_AMD_TOPOLOGY, 0);

	if (amd.eax & AMD_HETEROGENEOUS)
		return (u32)bit_field(amd.ebx, 31, 28) + 1;
	return cpuid(7, 0).edx & CPUID_7_EDX_HYBRID ? cpuid(LEAF_CORE_TYPE, 0).eax : 0;
}

void topology_read(void)
{
	cpuid_unlock();
	unsigned threads = threads_per_core();
	u32 id = apic_id();

	cpu_places[cpu_index()] = (struct cpu_place){id, id / MAX(threads, 1), core_type()};
}

u32 cpu_core_type(unsigned cpu)
{
	return cpu_places[cpu].core_type;
}

bool cpus_are_siblings(unsigned a, unsigned b)
{
	return a != b && cpu_places[a].core == cpu_places[b].core;
}
