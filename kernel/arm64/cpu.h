/* The AArch64 processor, for the kernel and for Arm's own drivers and experiments. */
#pragma once

#include "kernel/register.h"

/* A system register's number is bits 20 to 5 of its mrs and msr, as in KVM's ids. op0 is 2 or 3. */
#define SYSREG(op0, op1, crn, crm, op2) ((u32)((op0) << 14 | (op1) << 11 | (crn) << 7 | (crm) << 3 | (op2)))
#define SYSREG_FIRST 0x8000U
#define SYSREG_LAST 0xffffU
/* A greater number first writes this to PMSELR_EL0. The window and the minimal handler take no such number. */
#define SYSREG_SELECTION(number) (((number) >> 16) - 1)

/* A fault_code is made from the exception class, ESR_EL1.EC. */
#define FAULT_OF_CLASS(class) ((class) + 1U)
#define FAULT_UNDEFINED FAULT_OF_CLASS(0)
#define FAULT_TRAPPED_ACCESS FAULT_OF_CLASS(0x18)

#define INSTRUCTION_RET 0xd65f03c0U
#define INSTRUCTION_ISB 0xd5033fdfU

/* These take the assembler's name for a register. No isb follows the write. */
#define mrs(name)                                                                                                      \
	({                                                                                                             \
		u64 system_value;                                                                                      \
		__asm__ volatile("mrs %0, " #name : "=r"(system_value));                                               \
		system_value;                                                                                          \
	})
#define msr(name, value) __asm__ volatile("msr " #name ", %0" : : "r"((u64)(value)) : "memory")
#define isb() __asm__ volatile("isb" ::: "memory")

static inline u32 encode_msr(u32 number, unsigned gpr)
{
	return 0xd5000000 | number << 5 | gpr;
}

static inline u32 encode_mrs(unsigned gpr, u32 number)
{
	return encode_msr(number, gpr) | 1U << 21;
}

/* The GIC's ID for the calling CPU's PMU interrupt, or 0 if none is known. */
unsigned pmi_id(void);
/* Whether the calling CPU sees this ID pending, enabled or not. False for one that the GIC lacks; the last is 1019. */
bool gic_is_pending(unsigned id);
