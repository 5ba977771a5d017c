/*
 * The guest's calls by HVC and SMC: PSCI 1.0, and the name of its hypervisor.
 *
 * Sources: Linux's psci.h and arm-smccc.h.
 */
#include "lib/memory.h"
#include "sim/arm64/shim/shim.h"

#define SMCCC_64 0x40000000U
#define SMCCC_VERSION 0x80000000
#define SMCCC_HYPERVISOR_UID 0x8600ff01
#define PSCI_VERSION 0x84000000
#define PSCI_CPU_OFF 0x84000002
#define PSCI_AFFINITY_INFO 0x84000004
#define PSCI_SYSTEM_RESET 0x84000009
#define PSCI_FEATURES 0x8400000a

#define NOT_SUPPORTED (-1ULL)
#define INVALID_PARAMETERS (-2ULL)
#define ALREADY_ON (-4ULL)

/* The bits that read as 1, with the MMU and the caches off. */
#define SCTLR_AT_RESET 0x30d00800

u64 qemu_psci(u64 function, u64 first, u64 second)
{
	register u64 x0 __asm__("x0") = function, x1 __asm__("x1") = first, x2 __asm__("x2") = second;

	__asm__ volatile("smc #0" : "+r"(x0), "+r"(x1), "+r"(x2) : : "x3", "memory");
	return x0;
}

void firmware_start_cpu(struct vcpu *vcpu, u64 entry, u64 argument)
{
	memset(vcpu->world.x, 0, sizeof(vcpu->world.x));
	vcpu->world.x[0] = argument;
	vcpu->world.pc = entry;
	vcpu->world.pstate = PSTATE_EL1H | PSTATE_DAIF;
	vcpu->activity = RUNNING;
	vcpu->due = 0;
}

static u64 cpu_on(const u64 *x)
{
	if (x[1] >= cpu_count)
		return INVALID_PARAMETERS;
	if (vcpus[x[1]].activity != OFF)
		return ALREADY_ON;
	firmware_start_cpu(&vcpus[x[1]], x[2], x[3]);
	return 0;
}

static u64 name_hypervisor(u64 *x)
{
	static const union {
		char text[16];
		u32 words[4];
	} name = {"barepmu-sim"};

	for (unsigned i = 1; i < ARRAY_SIZE(name.words); i++)
		x[i] = name.words[i];
	return name.words[0];
}

static u64 answer(struct vcpu *vcpu, u64 *x)
{
	switch ((u32)x[0] & ~SMCCC_64) {
	case SMCCC_VERSION:
		return 0x10001;
	case SMCCC_HYPERVISOR_UID:
		return name_hypervisor(x);
	case PSCI_VERSION:
		return 0x10000;
	case PSCI_FEATURES:
		return (u32)x[1] == SMCCC_VERSION ? 0 : NOT_SUPPORTED;
	case PSCI_CPU_ON & ~SMCCC_64:
		return cpu_on(x);
	case PSCI_CPU_OFF:
		WRITE(sctlr_el1, SCTLR_AT_RESET);
		vcpu->activity = OFF;
		return 0;
	case PSCI_AFFINITY_INFO:
		return x[1] < cpu_count ? vcpus[x[1]].activity == OFF : INVALID_PARAMETERS;
	case PSCI_SYSTEM_OFF:
	case PSCI_SYSTEM_RESET:
		report_statistics();
		return qemu_psci(x[0], 0, 0);
	default:
		return NOT_SUPPORTED;
	}
}

void firmware_call(struct vcpu *vcpu)
{
	vcpu->world.x[0] = answer(vcpu, vcpu->world.x);
}
