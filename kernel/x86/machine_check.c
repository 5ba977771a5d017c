#include "kernel/x86/machine_check.h"

#include "kernel/cpu.h"
#include "kernel/machine.h"
#include "kernel/register.h"
#include "kernel/x86/cpu.h"
#include "lib/format.h"

#define CPUID_1_EDX_MCE_MCA (BIT(7) | BIT(14))
#define CR4_MCE 0x40UL
#define IA32_MCG_CAP 0x179
#define IA32_MC_STATUS(bank) (0x401 + 4 * (bank))
#define MC_STATUS_VAL BIT(63)
#define BANKS_MAX 32 /* the MSRs after those are VMX's */

static char first[160];

/* A Pentium has the exception but no banks, and many of its boards raise it falsely (Linux, intel_p5_mcheck_init). */
void machine_check_enable(void)
{
	if ((cpuid(1, 0).edx & CPUID_1_EDX_MCE_MCA) == CPUID_1_EDX_MCE_MCA)
		cr4_write(cr4_read() | CR4_MCE);
}

/* Intel's processors raise it on every CPU at once, and most of those have nothing in their banks. */
void machine_check_record(void)
{
	static bool busy;
	u64 banks = MIN(bit_field(register_read(IA32_MCG_CAP), 7, 0), BANKS_MAX);
	char text[sizeof(first)];
	bool valid = false;

	format(text, sizeof(text), "a machine check (#MC) on CPU %u", cpu_index());
	for (unsigned bank = 0; bank < banks; bank++) {
		u64 status = register_read(IA32_MC_STATUS(bank));

		if (status & MC_STATUS_VAL) {
			format_append(text, sizeof(text), ", bank %u: %#llx", bank, status);
			valid = true;
		}
	}
	while (__atomic_test_and_set(&busy, __ATOMIC_SEQ_CST))
		cpu_relax();
	if (valid || !first[0])
		machine_note("the hardware reports %s", text);
	if (!first[0])
		format(first, sizeof(first), "%s", text);
	machine_spoil("it had a machine check");
	__atomic_clear(&busy, __ATOMIC_SEQ_CST);
}

const char *machine_check_seen(void)
{
	return first[0] ? first : NULL;
}
