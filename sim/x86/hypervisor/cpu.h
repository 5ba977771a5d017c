/* The instructions and register bits of QEMU's processor that the hypervisor uses. */
#pragma once

#include "lib/types.h"

#define PAGE_SIZE 4096ULL
#define PAGE_ALIGNED __attribute__((aligned(4096)))
/* Keeps a function out of its caller, and so out of the few pages that most exits touch (linker.ld). */
#define APART __attribute__((noinline))

#define CR0_PE BIT(0)
#define CR0_ET BIT(4)
#define CR0_WP BIT(16)
#define CR0_PG BIT(31)
#define CR4_PSE BIT(4)
#define CR4_PAE BIT(5)
#define CR4_PGE BIT(7)
#define CR4_PCE BIT(8)
#define RFLAGS_CF BIT(0)
#define RFLAGS_FIXED BIT(1)
#define RFLAGS_PF BIT(2)
#define RFLAGS_ZF BIT(6)
#define RFLAGS_SF BIT(7)
#define RFLAGS_TF BIT(8)
#define RFLAGS_IF BIT(9)
#define RFLAGS_VM BIT(17)
#define RFLAGS_ARITHMETIC 0x8d5ULL
#define DR7_FIXED 0x400

/* Page tables of 64-bit entries. */
#define PAGE_BITS 12
#define INDEX_BITS 9
#define ENTRIES 512
#define ENTRY_LARGE BIT(7)
#define ENTRY_FRAME 0x000ffffffffff000ULL

#define MSR_SYSENTER_CS 0x174
#define MSR_DEBUGCTL 0x1d9
#define MSR_EFER 0xc0000080
#define MSR_FS_BASE 0xc0000100
#define MSR_VM_HSAVE_PA 0xc0010117
#define EFER_SCE BIT(0)
#define EFER_LME BIT(8)
#define EFER_LMA BIT(10)
#define EFER_NXE BIT(11)
#define EFER_SVME BIT(12)

#define LEAF_FEATURES 1
#define LEAF_FIRST_HYPERVISOR 0x40000000
#define LEAF_LAST_EXTENDED 0x80000000
#define LEAF_AMD_FEATURES 0x80000001
#define LEAF_SVM 0x8000000a
#define AMD_ECX_SVM (1U << 2)
#define SVM_EDX_NESTED_PAGING (1U << 0)
#define SVM_EDX_VIRTUAL_GIF (1U << 16)

enum exception {
	EXCEPTION_DIVIDE = 0,
	EXCEPTION_DEBUG = 1,
	EXCEPTION_NMI = 2,
	EXCEPTION_INVALID_OPCODE = 6,
	EXCEPTION_DOUBLE_FAULT = 8,
	EXCEPTION_INVALID_TSS = 10,
	EXCEPTION_GENERAL_PROTECTION = 13,
	EXCEPTION_PAGE_FAULT = 14,
};

/* A page fault's error code. */
#define FAULT_WRITE BIT(1)
#define FAULT_FETCH BIT(4)

struct table_pointer {
	u16 limit;
	u64 base;
} __attribute__((packed));

/* Memory is mapped to itself. */
static inline void *physical(u64 address)
{
	return (void *)(uintptr_t)address;
}

static inline u64 address_of(const volatile void *pointer)
{
	return (uintptr_t)pointer;
}

static inline u64 page_round_up(u64 address)
{
	return (address + PAGE_SIZE - 1) & ~(PAGE_SIZE - 1);
}

/* The low half of an interrupt gate to the hypervisor's code, which lies below 4 GiB. */
static inline u64 interrupt_gate(const void *entry)
{
	return 0x00008e0000080000 | (address_of(entry) & 0xffff) | address_of(entry) >> 16 << 48;
}

/* These move FS, GS, the LDTR, the task register and the system calls' MSRs, which VMRUN and exits leave alone. */
static inline void vmload(const void *vmcb)
{
	__asm__ volatile("vmload %0" : : "a"(vmcb) : "memory");
}

static inline void vmsave(void *vmcb)
{
	__asm__ volatile("vmsave %0" : : "a"(vmcb) : "memory");
}

/* QEMU's instruction clock: a nanosecond for each instruction, the hypervisor's included. */
static inline u64 real_time(void)
{
	return __builtin_ia32_rdtsc();
}

static inline u64 real_rdmsr(u32 msr)
{
	u32 low, high;

	__asm__ volatile("rdmsr" : "=a"(low), "=d"(high) : "c"(msr));
	return (u64)high << 32 | low;
}

static inline void real_wrmsr(u32 msr, u64 value)
{
	__asm__ volatile("wrmsr" : : "c"(msr), "a"((u32)value), "d"((u32)(value >> 32)));
}

static inline u32 port_read(u16 port, unsigned size)
{
	u32 value = 0;

	if (size == 1)
		__asm__ volatile("inb %1, %b0" : "+a"(value) : "d"(port));
	else if (size == 2)
		__asm__ volatile("inw %1, %w0" : "+a"(value) : "d"(port));
	else
		__asm__ volatile("inl %1, %0" : "+a"(value) : "d"(port));
	return value;
}

static inline void port_write(u16 port, unsigned size, u32 value)
{
	if (size == 1)
		__asm__ volatile("outb %b0, %1" : : "a"(value), "d"(port));
	else if (size == 2)
		__asm__ volatile("outw %w0, %1" : : "a"(value), "d"(port));
	else
		__asm__ volatile("outl %0, %1" : : "a"(value), "d"(port));
}
