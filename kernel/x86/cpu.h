/* x86 instructions that C cannot spell. */
#pragma once

#include "lib/types.h"

#define CR0_EM (1UL << 2)
#define CR0_TS (1UL << 3)
#define CR0_WP (1UL << 16)
#define CR4_PCE BIT(8)
#define CR4_OSFXSR (1UL << 9)

struct cpuid {
	u32 eax, ebx, ecx, edx;
};

/* Whatever the CPU gives, even beyond its last leaf. */
static inline struct cpuid cpuid_raw(u32 leaf, u32 subleaf)
{
	struct cpuid out;

	__asm__ volatile("cpuid"
			 : "=a"(out.eax), "=b"(out.ebx), "=c"(out.ecx), "=d"(out.edx)
			 : "a"(leaf), "c"(subleaf));
	return out;
}

/* Zeros for a basic or extended leaf that the CPU lacks, where Intel's would repeat their last. */
struct cpuid cpuid(u32 leaf, u32 subleaf);

static inline u8 port_in(u16 port)
{
	u8 value;

	__asm__ volatile("inb %1, %0" : "=a"(value) : "Nd"(port));
	return value;
}

static inline void port_out(u16 port, u8 value)
{
	__asm__ volatile("outb %0, %1" : : "a"(value), "Nd"(port));
}

static inline unsigned long cr0_read(void)
{
	unsigned long value;

	__asm__ volatile("mov %%cr0, %0" : "=r"(value));
	return value;
}

static inline void cr0_write(unsigned long value)
{
	__asm__ volatile("mov %0, %%cr0" : : "r"(value) : "memory");
}

static inline unsigned long cr4_read(void)
{
	unsigned long value;

	__asm__ volatile("mov %%cr4, %0" : "=r"(value));
	return value;
}

static inline void cr4_write(unsigned long value)
{
	__asm__ volatile("mov %0, %%cr4" : : "r"(value) : "memory");
}
