/* Gives a script raw access to an x86 processor. */
#include "harness/script/access.h"
#include "harness/script/arch.h"
#include "kernel/x86/apic.h"
#include "kernel/x86/cpu.h"
#include "lib/text.h"
#include "pmu/counter.h"
#include "pmu/x86/netburst.h"
#include "pmu/x86/user_rdpmc.h"

#define APIC_LAST_REGISTER 0xff0
#define LVT_DELIVERY_MODE 0x700

const u64 script_accesses = ACCESSES_X86;

/* An NMI may come from elsewhere and be taken for a PMI, so scripts get theirs by vector. */
const enum pmi_delivery script_pmi_delivery = PMI_VECTOR;

const struct script_words script_words = {.read = "rdmsr",
					  .direct_read = "rdpmc",
					  .write = "wrmsr",
					  .unmask = "apic_write(0x340, apic_read(0x340) & 0x7ff)",
					  .usual_delivery = "apic_write(0x340, 0x400)",
					  .last_register = UINT32_MAX};

void script_set_up(void)
{
	if (pmu_here()->counters[0].reads[0].direct && !user_rdpmc_obstacle())
		cr4_write(cr4_read() | CR4_PCE);
}

static enum script_outcome access_apic(bool writes, u32 offset, u64 value, struct script_reply *reply)
{
	if (apic_obstacle())
		return script_decline(reply, SCRIPT_UNAVAILABLE, "%s", apic_obstacle());
	if (offset % 16 || offset > APIC_LAST_REGISTER)
		return script_decline(reply, SCRIPT_BROKEN,
				      "%#x is no APIC register: offsets are multiples of 0x10 up to %#x", offset,
				      APIC_LAST_REGISTER);
	if (!apic_address(offset))
		return script_outcome_of(writes ? register_try_write(apic_msr(offset), value)
						: register_try_read(apic_msr(offset), &reply->value),
					 writes ? "apic_write" : "apic_read", offset, reply);
	if (writes && value > UINT32_MAX)
		return script_decline(reply, SCRIPT_BROKEN, "%#llx does not fit an xAPIC register", value);
	if (writes)
		apic_write(offset, (u32)value);
	else
		reply->value = apic_read(offset);
	return SCRIPT_DONE;
}

static u32 read_cpuid(enum script_access access, u32 leaf, u32 subleaf)
{
	struct cpuid all = cpuid_raw(leaf, subleaf);
	const u32 registers[] = {all.eax, all.ebx, all.ecx, all.edx};

	return registers[(access - ACCESS_CPUID_EAX) % ARRAY_SIZE(registers)];
}

enum script_outcome script_access_register(enum script_access access, u64 number, u64 value, struct script_reply *reply)
{
	if (number > UINT32_MAX || (access >= ACCESS_CPUID_EAX && value > UINT32_MAX))
		return script_decline(reply, SCRIPT_BROKEN, "%#llx does not fit 32 bits",
				      number > UINT32_MAX ? number : value);
	switch (access) {
	case ACCESS_RDMSR:
	case ACCESS_WRMSR:
		return script_access_plainly(access == ACCESS_WRMSR, (u32)number, value, reply);
	case ACCESS_RDPMC:
		return script_outcome_of(direct_try_read((u32)number, &reply->value), "rdpmc", (u32)number, reply);
	case ACCESS_APIC_READ:
	case ACCESS_APIC_WRITE:
		return access_apic(access == ACCESS_APIC_WRITE, (u32)number, value, reply);
	default:
		reply->value = read_cpuid(access, (u32)number, (u32)value);
		return SCRIPT_DONE;
	}
}

/* On Netburst a script's code holds the ESCR in its upper half, and the CCCR in its lower. */
struct pmu_event script_raw_event(u64 code)
{
	u64 block = code & NETBURST_BLOCK_BITS;

	if (!text_equal(pmu_here()->name, "netburst"))
		return pmu_raw_event(code, 0);
	return pmu_raw_event(code >> 32, ((u32)code ^ block) | (block ? NETBURST_IN_BLOCK(block - 1) : 0));
}

bool script_interrupt_may_be_pmi(const struct interrupted *at)
{
	return at->maskable || (apic_read(APIC_LVTPC) & LVT_DELIVERY_MODE) == APIC_DM_NMI;
}
