/* Gives a script raw access to an Arm processor. */
#include "harness/script/access.h"
#include "harness/script/arch.h"
#include "kernel/arm64/cpu.h"
#include "pmu/arm64/registers.h"
#include "pmu/counter.h"

const u64 script_accesses = ACCESSES_ARM;
const enum pmi_delivery script_pmi_delivery = PMI_USUAL;
const struct script_words script_words = {
	.read = "mrs", .direct_read = "mrs", .write = "msr", .last_register = SYSREG_LAST};

void script_set_up(void)
{
	if (pmu_here()->driver)
		register_try_write(PMUSERENR, PMUSERENR_CR | PMUSERENR_ER);
}

static bool is_selected(u64 number)
{
	u64 through = number & SYSREG_LAST;

	return number >> 16 <= CYCLE_BIT + 1 && (through == PMXEVCNTR || through == PMXEVTYPER);
}

enum script_outcome script_access_register(enum script_access access, u64 number, u64 value, struct script_reply *reply)
{
	if ((number < SYSREG_FIRST || number > SYSREG_LAST) && !is_selected(number))
		return script_decline(reply, SCRIPT_BROKEN, "%#llx is no system register: they run from %#x to %#x",
				      number, SYSREG_FIRST, SYSREG_LAST);
	return script_access_plainly(access == ACCESS_MSR, (u32)number, value, reply);
}
