/* Gives a script raw access to a POWER processor. */
#include "harness/journal.h"
#include "harness/script/arch.h"
#include "kernel/power/cpu.h"
#include "pmu/counter.h"

const u64 script_accesses = ACCESSES_POWER;
const enum pmi_delivery script_pmi_delivery = PMI_USUAL;
const struct script_words script_words = {
	.read = "mfspr", .direct_read = "mfspr", .write = "mtspr", .last_register = SPR_COUNT - 1};

const char *script_user_obstacle(void)
{
	return user_mode_obstacle();
}

/* After a reset MMCR0 already lets problem state read the counters, so there is nothing to do. */
void script_set_up(void)
{
}

enum script_outcome script_access_register(enum script_access access, u64 number, u64 value, struct script_reply *reply)
{
	bool writes = access == ACCESS_MTSPR;

	if (number >= SPR_COUNT)
		return script_decline(reply, SCRIPT_BROKEN, "%llu is no SPR: the last is %u", number, SPR_COUNT - 1);
	fault_code fault = writes ? journal_write((u32)number, value) : register_try_read((u32)number, &reply->value);

	if (fault == NO_FAULT)
		return SCRIPT_DONE;
	reply->exception = fault_name(fault);
	return script_decline(reply, SCRIPT_FAULTED, "%s at %s(%llu)", fault_name(fault), writes ? "mtspr" : "mfspr",
			      number);
}

struct pmu_event script_raw_event(u64 code)
{
	return pmu_raw_event(code, 0);
}

/* Only the PMU raises the interrupt at 0xF00. */
bool script_interrupt_may_be_pmi(const struct interrupted *at)
{
	(void)at;
	return true;
}
