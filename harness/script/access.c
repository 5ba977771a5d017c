#include "harness/script/access.h"

#include "harness/journal.h"
#include "harness/script/arch.h"
#include "kernel/time.h"
#include "pmu/counter.h"

enum script_outcome script_access(enum script_access access, u64 number, u64 value, struct script_reply *reply)
{
	static const struct {
		u64 accesses;
		const char *refusal;
	} owners[] = {
		{ACCESSES_X86, "rdmsr, wrmsr, rdpmc, cpuid and the APIC are for x86"},
		{ACCESSES_POWER, "mfspr and mtspr are for POWER"},
		{ACCESSES_ARM, "mrs and msr are for Arm"},
	};

	_Static_assert((ACCESSES_X86 | ACCESSES_POWER | ACCESSES_ARM | BIT(ACCESS_TIMESTAMP)) == BIT(ACCESS_COUNT) - 1,
		       "every access has an owner");
	if (script_accesses & BIT(access))
		return script_access_register(access, number, value, reply);
	for (size_t i = 0; i < ARRAY_SIZE(owners); i++)
		if (owners[i].accesses & BIT(access))
			return script_decline(reply, SCRIPT_UNAVAILABLE, "%s", owners[i].refusal);
	reply->value = ticks_now();
	return SCRIPT_DONE;
}

enum script_outcome script_outcome_of(fault_code fault, const char *name, u32 number, struct script_reply *reply)
{
	if (fault == NO_FAULT)
		return SCRIPT_DONE;
	reply->exception = fault_name(fault);
	return script_decline(reply, SCRIPT_FAULTED, script_words.decimal ? "%s at %s(%u)" : "%s at %s(%#x)",
			      fault_name(fault), name, number);
}

enum script_outcome script_access_plainly(bool writes, u32 number, u64 value, struct script_reply *reply)
{
	if (writes)
		return script_outcome_of(journal_write(number, value), script_words.write, number, reply);
	return script_outcome_of(register_try_read(number, &reply->value), script_words.read, number, reply);
}

/* An architecture that needs more replaces these. */

__attribute__((weak)) const char *script_user_obstacle(void)
{
	return NULL;
}

__attribute__((weak)) void script_set_up(void)
{
}

__attribute__((weak)) struct pmu_event script_raw_event(u64 code)
{
	return pmu_raw_event(code, 0);
}

__attribute__((weak)) bool script_interrupt_may_be_pmi(const struct interrupted *at)
{
	(void)at;
	return true;
}
