/* Gives a script raw access to an Arm processor. */
#include "harness/journal.h"
#include "harness/script/arch.h"
#include "pmu/arm64/registers.h"
#include "pmu/counter.h"

/* A system register's op0 is 2 or 3. The numbers below those are other instructions. */
#define FIRST_REGISTER 0x8000
#define LAST_REGISTER 0xffff

const u64 script_accesses = ACCESSES_ARM;
const enum pmi_delivery script_pmi_delivery = PMI_USUAL;
const struct script_words script_words = {
	.read = "mrs", .direct_read = "mrs", .write = "msr", .last_register = LAST_REGISTER};

const char *script_user_obstacle(void)
{
	return NULL;
}

void script_set_up(void)
{
	if (pmu_here()->driver)
		register_try_write(PMUSERENR, PMUSERENR_CR | PMUSERENR_ER);
}

static bool is_selected(u64 number)
{
	u64 through = number & LAST_REGISTER;

	return number >> 16 <= CYCLE_BIT + 1 && (through == PMXEVCNTR || through == PMXEVTYPER);
}

enum script_outcome script_access_register(enum script_access access, u64 number, u64 value, struct script_reply *reply)
{
	bool writes = access == ACCESS_MSR;

	if ((number < FIRST_REGISTER || number > LAST_REGISTER) && !is_selected(number))
		return script_decline(reply, SCRIPT_BROKEN, "%#llx is no system register: they run from %#x to %#x",
				      number, FIRST_REGISTER, LAST_REGISTER);
	fault_code fault = writes ? journal_write((u32)number, value) : register_try_read((u32)number, &reply->value);

	if (fault == NO_FAULT)
		return SCRIPT_DONE;
	reply->exception = fault_name(fault);
	return script_decline(reply, SCRIPT_FAULTED, "%s at %s(%#llx)", fault_name(fault), writes ? "msr" : "mrs",
			      number);
}

struct pmu_event script_raw_event(u64 code)
{
	return pmu_raw_event(code, 0);
}

/* The GIC names each interrupt's source, so only the PMU's gets here. */
bool script_interrupt_may_be_pmi(const struct interrupted *at)
{
	(void)at;
	return true;
}
