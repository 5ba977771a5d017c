/* The Pentium 4's registers. A counter's select is its CCCR. */
#pragma once

#include "sim/x86/families/intel.h"

enum netburst_version {
	NETBURST_ONE_THREAD = 1,
	NETBURST_TWO_THREADS,
	NETBURST_TWO_CORES,
};

#define MSR_BPU_COUNTER0 0x300
#define MSR_BPU_CCCR0 0x360
#define MSR_BSU_ESCR0 0x3a0
#define MSR_FSB_ESCR0 0x3a2
#define MSR_CRU_ESCR0 0x3b8
#define MSR_IQ_ESCR0 0x3ba
#define MSR_TBPU_ESCR0 0x3c2
#define MSR_CRU_ESCR2 0x3cc
#define MSR_CRU_ESCR5 0x3e1
#define MSR_PEBS_ENABLE 0x3f1
#define MSR_PEBS_MATRIX_VERT 0x3f2

#define CCCR_CASCNT BIT(11)
#define CCCR_ENABLE BIT(12)
#define CCCR_COMPARE BIT(18)
#define CCCR_COMPLEMENT BIT(19)
#define CCCR_EDGE BIT(24)
#define CCCR_FORCE_OVF BIT(25)
#define CCCR_OVF_PMI_T0 BIT(26)
#define CCCR_OVF_PMI_T1 BIT(27)
#define CCCR_CASCADE BIT(30)
#define CCCR_OVF BIT(31)
#define CCCR_BITS 0xcffff000ULL

#define ESCR_T1_USR BIT(0)
#define ESCR_T1_OS BIT(1)
#define ESCR_T0_USR BIT(2)
#define ESCR_T0_OS BIT(3)
#define ESCR_BITS 0x7fffffffULL

#define FEATURE_HTT (1U << 28) /* CPUID 1, EDX */
