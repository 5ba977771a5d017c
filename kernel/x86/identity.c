/* What the CPU says of itself. */
#include "kernel/machine.h"
#include "kernel/register.h"
#include "kernel/x86/cpu.h"
#include "kernel/x86/platform.h"
#include "lib/arch.h"
#include "lib/environment.h"
#include "lib/memory.h"
#include "lib/text.h"
#include "lib/vendors.h"

#define CPUID_1_ECX_HYPERVISOR BIT(31)
#define IA32_BIOS_SIGN_ID 0x8b

struct cpuid cpuid(u32 leaf, u32 subleaf)
{
	u32 range = leaf & 0x80000000, last = cpuid_raw(range, 0).eax;

	return leaf <= last && last - range < 0x10000 ? cpuid_raw(leaf, subleaf) : (struct cpuid){0};
}

static void read_signature(u32 leaf, char signature[13])
{
	struct cpuid words = cpuid_raw(leaf, 0);

	memcpy(signature, &words.ebx, 12);
	signature[12] = '\0';
}

/* A simulator that shows another hypervisor's signature puts its own in the next range. */
static const char *read_environment(void)
{
	char second[13];

	/* Without a hypervisor the leaf repeats another, or is zero. Some hide the bit but not their signature. */
	read_signature(0x40000000, second);
	if (!(cpuid(1, 0).ecx & CPUID_1_ECX_HYPERVISOR) && !identity_shows_guest("hypervisor", second))
		return "hardware";
	read_signature(0x40000000, machine.hypervisor);
	read_signature(0x40000100, second);
	return text_equal(machine.hypervisor, "barepmu-sim") || text_equal(second, "barepmu-sim") ? "simulated"
												  : "virtual";
}

static void describe_cpu(void)
{
	struct cpuid brand[4] = {cpuid(0x80000002, 0), cpuid(0x80000003, 0), cpuid(0x80000004, 0)};
	char *name = (char *)brand;

	while (*name == ' ')
		name++;
	for (size_t length = text_length(name); length && name[length - 1] == ' '; length--)
		name[length - 1] = '\0';
	machine_describe("cpu", "%s", *name ? name : machine.vendor);
	machine_describe("cpu-id", "%s-%u-%X-%u", machine.vendor, machine.family, machine.model, machine.stepping);
}

/*
 * Intel's recipe first writes 0 to IA32_BIOS_SIGN_ID. That matters only where no update is loaded, so we leave this
 * register, which is not the PMU's, unwritten. CPUID fills it in, and has already run.
 */
static void describe_microcode(void)
{
	bool intel = text_equal(machine.vendor, VENDOR_INTEL) && machine.family >= 6;
	bool amd = vendor_is_amd(machine.vendor) && machine.family >= 15;
	u64 level;

	if (!(intel || amd) || register_try_read(IA32_BIOS_SIGN_ID, &level) != NO_FAULT) {
		machine_describe("microcode", "unknown");
		return;
	}
	machine.microcode = (u32)(intel ? level >> 32 : level);
	machine_describe("microcode", "0x%x", machine.microcode);
}

void identity_read(void)
{
	struct cpuid first = cpuid_raw(0, 0);
	const u32 vendor[] = {first.ebx, first.edx, first.ecx};
	u32 signature = cpuid(1, 0).eax;
	unsigned family = (unsigned)bit_field(signature, 11, 8);

	memcpy(machine.vendor, vendor, sizeof(vendor));
	machine.arch = arch_compiled_for()->name;
	machine.family = family + (family == 15 ? (unsigned)bit_field(signature, 27, 20) : 0);
	machine.model = (unsigned)(bit_field(signature, 7, 4) | (family >= 6 ? bit_field(signature, 19, 16) << 4 : 0));
	machine.stepping = (unsigned)bit_field(signature, 3, 0);
	machine.environment = read_environment();
	rtc_read_date();
	describe_cpu();
	describe_microcode();
}
