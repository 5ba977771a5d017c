/* The processor that the guest sees: a plain Armv8.0 with atomics and the model's PMU, whichever QEMU lies beneath. */
#include "sim/arm64/shim/shim.h"

/* Implementer 0 is kept for software, so no real core's errata apply. */
#define MIDR 0x000fba50

#define ID_REGISTERS ARM_REGISTER(3, 0, 0, 0, 0)
#define ID_INDEX_BITS ((u32)ARM_REGISTER(0, 0, 0, 7, 7))
#define ID_AA64PFR0_EL1 ARM_REGISTER(3, 0, 0, 4, 0)
#define ID_AA64DFR0_EL1 ARM_REGISTER(3, 0, 0, 5, 0)
#define ID_AA64ISAR0_EL1 ARM_REGISTER(3, 0, 0, 6, 0)
#define ID_AA64MMFR0_EL1 ARM_REGISTER(3, 0, 0, 7, 0)

/* Four levels and the GIC's registers, with no Spectre or Meltdown. Without AArch32 at EL0, PMCR.LC would be fixed. */
#define PROCESSOR_FEATURES 0x1100000001001112
/* Armv8.0's debug, with six breakpoints and four watchpoints. */
#define DEBUG_FEATURES 0x10305006
#define PMUVER_SHIFT 8
/* CRC32 and atomics. */
#define INSTRUCTION_FEATURES 0x210000
/* 40 bits of address, and 16 of ASID. */
#define MEMORY_FEATURES 0x22

void identity_start(void)
{
	WRITE(vpidr_el2, MIDR);
	WRITE(vmpidr_el2, READ(mpidr_el1));
}

static u64 id_register(u32 number)
{
	switch (number) {
	case ID_AA64PFR0_EL1:
		return PROCESSOR_FEATURES;
	case ID_AA64DFR0_EL1:
		return DEBUG_FEATURES | machine.version << PMUVER_SHIFT;
	case ID_AA64ISAR0_EL1:
		return INSTRUCTION_FEATURES;
	case ID_AA64MMFR0_EL1:
		return MEMORY_FEATURES;
	default:
		return 0;
	}
}

bool identity_access(struct access *access)
{
	if ((access->number & ~ID_INDEX_BITS) != ID_REGISTERS)
		return false;
	access->value = id_register(access->number);
	return true;
}
