/*
 * PMUv3's registers, numbered as bits 20:5 of an mrs or msr have them.
 *
 * Sources: Linux 6.12, linux/perf/arm_pmuv3.h, asm/sysreg.h and arch/arm64/tools/sysreg.
 */
#pragma once

#include "lib/types.h"

#define PM_REGISTER(op1, crn, crm, op2) (3U << 14 | (op1) << 11 | (crn) << 7 | (crm) << 3 | (op2))

#define PMCR PM_REGISTER(3, 9, 12, 0)
#define PMCNTENSET PM_REGISTER(3, 9, 12, 1)
#define PMCNTENCLR PM_REGISTER(3, 9, 12, 2)
#define PMOVSCLR PM_REGISTER(3, 9, 12, 3)
#define PMSWINC PM_REGISTER(3, 9, 12, 4)
#define PMSELR PM_REGISTER(3, 9, 12, 5)
#define PMCEID0 PM_REGISTER(3, 9, 12, 6)
#define PMCEID1 PM_REGISTER(3, 9, 12, 7)
#define PMCCNTR PM_REGISTER(3, 9, 13, 0)
#define PMXEVTYPER PM_REGISTER(3, 9, 13, 1)
#define PMXEVCNTR PM_REGISTER(3, 9, 13, 2)
#define PMUSERENR PM_REGISTER(3, 9, 14, 0)
#define PMOVSSET PM_REGISTER(3, 9, 14, 3)
#define PMINTENSET PM_REGISTER(0, 9, 14, 1)
#define PMINTENCLR PM_REGISTER(0, 9, 14, 2)
#define PMMIR PM_REGISTER(0, 9, 14, 6)
#define PMICNTR PM_REGISTER(3, 9, 4, 0)
#define PMICFILTR PM_REGISTER(3, 9, 6, 0)
#define PMEVCNTR(n) (PM_REGISTER(3, 14, 8, 0) + (n))
#define PMEVTYPER(n) (PM_REGISTER(3, 14, 12, 0) + (n))
#define PMCCFILTR PMEVTYPER(CYCLE_BIT)

#define FEATURES_DEBUG0 PM_REGISTER(0, 0, 5, 0)	    /* ID_AA64DFR0_EL1 */
#define FEATURES_DEBUG1 PM_REGISTER(0, 0, 5, 1)	    /* ID_AA64DFR1_EL1 */
#define FEATURES_PROCESSOR0 PM_REGISTER(0, 0, 4, 0) /* ID_AA64PFR0_EL1 */

/* An access by such a number first writes n to PMSELR, and then reaches PMXEVCNTR or PMXEVTYPER. */
#define PM_SELECTED(number, n) ((number) | ((n) + 1U) << 16)
#define PM_IS_SELECTED(number) ((number) >> 16)
#define PM_SELECTION(number) (((number) >> 16) - 1)

/* The values of ID_AA64DFR0_EL1.PMUVer. */
enum {
	PMU_V3 = 1,
	PMU_V3P1 = 4,
	PMU_V3P4 = 5,
	PMU_V3P5 = 6,
	PMU_V3P7 = 7,
	PMU_V3P8 = 8,
	PMU_V3P9 = 9,
	PMU_NOT_V3 = 15,
};

/* In the enables and the flags, bit n is event counter n, and these are the other two counters. */
#define CYCLE_BIT 31
#define INSTRUCTION_BIT 32

#define PMCR_E BIT(0)
#define PMCR_P BIT(1)
#define PMCR_C BIT(2)
#define PMCR_D BIT(3)
#define PMCR_LC BIT(6)
#define PMCR_LP BIT(7)
#define PMCR_N(pmcr) ((unsigned)bit_field(pmcr, 15, 11))

/* P and U leave out EL1 and EL0. Where there is an EL3, NSK and NSU invert them in Non-secure state. */
#define FILTER_P BIT(31)
#define FILTER_U BIT(30)
#define FILTER_NSK BIT(29)
#define FILTER_NSU BIT(28)

#define PMUSERENR_EN BIT(0)
#define PMUSERENR_SW BIT(1)
#define PMUSERENR_CR BIT(2)
#define PMUSERENR_ER BIT(3)

enum {
	ARM_SW_INCR = 0x00,
	ARM_L1D_CACHE_REFILL = 0x03,
	ARM_L1D_CACHE = 0x04,
	ARM_INST_RETIRED = 0x08,
	ARM_EXC_TAKEN = 0x09,
	ARM_BR_MIS_PRED = 0x10,
	ARM_CPU_CYCLES = 0x11,
	ARM_CHAIN = 0x1e,
	ARM_BR_RETIRED = 0x21,
	ARM_BR_MIS_PRED_RETIRED = 0x22,
};

/* These are `mrs xT, number` and `msr number, xT`. */
#define PM_MRS(number, t) (0xd5200000U | ((number)&0xffff) << 5 | (t))
#define PM_MSR(number, t) (0xd5000000U | ((number)&0xffff) << 5 | (t))
#define PM_ISB 0xd5033fdfU
