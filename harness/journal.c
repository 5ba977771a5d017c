#include "harness/journal.h"

#include "kernel/machine.h"
#include "kernel/state.h"
#include "pmu/pmu.h"

static struct register_write kept[256];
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
		if (other->clear == number || (other->indirect && other->alias == number))
			reg = number ? other : reg;
	return reg && !reg->shared && reg->access != REGISTER_ABSENT;
}

static bool is_kept(u32 number)
{
	for (unsigned i = 0; i < count; i++)
		if (kept[i].number == number)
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
		kept[count++] = (struct register_write){number, old};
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
static bool put_back(struct register_write old)
{
	u64 left, now;

	if (register_try_read(old.number, &left) == NO_FAULT && left == old.value)
		return true;
	return register_try_write(old.number, old.value) == NO_FAULT &&
	       register_try_read(old.number, &now) == NO_FAULT && now != left;
}

void journal_undo(void)
{
	while (count)
		if (!put_back(kept[--count]))
			machine_spoil("register %#x does not take its old value back", kept[count].number);
}
