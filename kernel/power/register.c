/* Special-purpose registers, by number. Supervisor code that reads a missing one gets no fault, and here 0. */
#include "kernel/power/trap.h"

static volatile struct {
	bool wanted;
	fault_code fault;
} catching;

static u64 call_accessor(const char *table, u32 number, u64 value)
{
	if (number >= SPR_COUNT)
		__builtin_trap();
	return ((u64(*)(u64))(uintptr_t)(table + number * ACCESSOR_SIZE))(value);
}

u64 register_read(u32 number)
{
	return call_accessor(spr_readers, number, 0);
}

/* A write to the PMU is sure to have taken effect only after a context synchronisation. */
void register_write(u32 number, u64 value)
{
	call_accessor(spr_writers, number, value);
	__asm__ volatile("isync");
}

static bool in_accessor(uintptr_t address)
{
	return address - (uintptr_t)spr_readers < 2 * SPR_COUNT * ACCESSOR_SIZE;
}

bool register_catch(fault_code fault, uintptr_t address, u64 operand)
{
	bool writes = address >= (uintptr_t)spr_writers;

	last_refusal = (struct refusal){!in_accessor(address) ? NULL
					: writes	      ? "mtspr"
							      : "mfspr",
					writes ? operand : 0,
					(u32)((address - (uintptr_t)spr_readers) / ACCESSOR_SIZE % SPR_COUNT), writes};
	if (!catching.wanted || !in_accessor(address))
		return false;
	catching.fault = fault;
	return true;
}

static fault_code try_accessor(const char *table, u32 number, u64 *value)
{
	if (number >= SPR_COUNT)
		return FAULT_ILLEGAL;
	bool enabled = interrupts_enable(false);

	catching.fault = NO_FAULT;
	catching.wanted = true;
	*value = call_accessor(table, number, *value);
	catching.wanted = false;
	__asm__ volatile("isync");
	fault_code fault = catching.fault;

	interrupts_enable(enabled);
	return fault;
}

fault_code register_try_read(u32 number, u64 *value)
{
	*value = 0;
	return try_accessor(spr_readers, number, value);
}

fault_code register_try_write(u32 number, u64 value)
{
	return try_accessor(spr_writers, number, &value);
}

u64 direct_read(u32 number)
{
	return register_read(number);
}

fault_code direct_try_read(u32 number, u64 *value)
{
	return register_try_read(number, value);
}

bool fault_is_refused_access(fault_code fault, uintptr_t address)
{
	return fault != NO_FAULT && in_accessor(address);
}
