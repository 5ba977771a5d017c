#include "harness/journal.h"

#include "kernel/cpu.h"
#include "kernel/machine.h"
#include "kernel/state.h"
#include "pmu/pmu.h"

static struct kept {
	u64 value;
	u32 number, cpu;
	bool is_back;
} kept[256];
static unsigned count;

static bool is_reset_with_pmu(u32 number)
{
	const struct pmu *pmu = pmu_here();
	const struct pmu_register *reg = pmu_register_at(pmu, number);

	for_each_in_set(pmu, counter, ALL_COUNTERS)
		for_each_route(route, counter->writes)
			if (route->number == number)
				return true;
	for_each_register(pmu, other)
		if (number && (other->clear == number || (other->indirect && other->alias == number)))
			reg = other;
	return reg && !reg->shared && reg->access != REGISTER_ABSENT;
}

static bool is_kept(u32 number)
{
	for (unsigned i = 0; i < count; i++)
		if (kept[i].number == number && kept[i].cpu == cpu_index())
			return true;
	return false;
}

void journal_keep(u32 number)
{
	u64 old;

	if (is_kept(number) || is_reset_with_pmu(number) || !register_holds_setting(number) ||
	    register_try_read(number, &old) != NO_FAULT)
		return;
	if (count == ARRAY_SIZE(kept))
		machine_spoil("more than %zu registers were written", ARRAY_SIZE(kept));
	else
		kept[count++] = (struct kept){old, number, cpu_index(), false};
}

fault_code journal_write(u32 number, u64 value)
{
	unsigned before = count;

	journal_keep(number);
	fault_code fault = register_try_write(number, value);

	if (fault != NO_FAULT)
		count = before;
	return fault;
}

/* A register that counts never reads back as written, so we only ask that the experiment's value has gone. */
static void put_back(void *argument)
{
	struct kept *old = argument;
	u64 left, now;

	old->is_back = (register_try_read(old->number, &left) == NO_FAULT && left == old->value) ||
		       (register_try_write(old->number, old->value) == NO_FAULT &&
			register_try_read(old->number, &now) == NO_FAULT && now != left);
}

/* CPUs may share a register, so the writes of all are undone in one order. */
void journal_undo(void)
{
	while (count) {
		struct kept *old = &kept[--count];

		if (!cpu_call(old->cpu, put_back, old) || !old->is_back)
			machine_spoil("register %#x does not take its old value back", old->number);
	}
}
