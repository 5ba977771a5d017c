/*
 * register.read-back: every writable bit reads back, and a write changes no other register.
 *
 * 1. Flip each writable bit of each control register in turn, and then many at once, and read them back. Warn if a bit
 *    that was not written appears, or if one that a hypervisor may drop is dropped.
 * 2. Walk a 1 through each stopped counter, and read it back.
 * 3. Give every register and counter its own value. Write each, by every route, and expect no other to change.
 *
 * Sources: Intel SDM vol. 3 (2016), 18.2, and Linux's arch/x86/events/amd/core.c, for the writable bits; the other
 * drivers name their own. Linux's check_hw_exists() tests one counter so, to find emulators that ignore writes.
 */
#include "experiments/register_state.h"
#include "harness/experiment.h"
#include "pmu/counter_math.h"

static void write_and_compare(struct trial *t, const struct pmu_register *reg, const char *name, u64 value, u64 mask)
{
	fault_code fault = control_try_write(reg, reg->number, value);

	trial_case(t, .reg = reg, VALUE(value));
	trial_label(t, "%s", reg->name);
	if (fault) {
		check_that(t, mask & reg->optional ? reg->kind : name, false, "no fault", "%s writing %#llx",
			   fault_name(fault), value);
		return;
	}
	u64 seen = register_read(reg->number);

	check_bits(t, name, seen & mask, value & mask);
	if (t->pmu->starts_clear)
		check_bits(t, "no-other-bits", seen & ~(mask | value | reg->explained | reg->held), 0);
}

static void walk_register(struct trial *t, const struct pmu_register *reg)
{
	u64 idle = register_idle_value(reg), ours = register_our_bits(reg), sure = ours & ~reg->doubtful;
	/* With the global control closed, no value of one register starts a counter. */
	u64 together = sure & (t->pmu->global_control ? ~0ULL : reg->inert);

	for (unsigned bit = 0; bit < 64; bit++) {
		if (sure & BIT(bit))
			write_and_compare(t, reg, reg->kind, idle ^ BIT(bit), sure);
		else if (ours & BIT(bit))
			write_and_compare(t, reg, "unconfirmed-bits", idle ^ BIT(bit), BIT(bit));
		else if (reg->optional & BIT(bit))
			write_and_compare(t, reg, "optional-bits", idle ^ BIT(bit), BIT(bit));
	}
	for (unsigned i = 0; together && i < ARRAY_SIZE(register_patterns); i++)
		write_and_compare(t, reg, reg->kind, idle ^ (register_patterns[i] & together), sure);
	write_and_compare(t, reg, reg->kind, idle, sure);
}

static void walk_counter(struct trial *t, const struct pmu_counter *counter)
{
	unsigned bits = MIN(counter->writes[0].bits, counter->width);

	for (unsigned bit = 0; bit < bits; bit++) {
		u64 value = counter_sign_extend(BIT(bit), bits, counter->width);

		trial_case(t, .counter = counter, VALUE(value));
		trial_label(t, "%s", counter->name);
		pmu_write(counter, value);
		check_bits(t, "counter", pmu_read(counter), value);
	}
}

static void write_alone(struct trial *t, const struct register_state *state, const struct pmu_register *reg, u32 number)
{
	u64 value = register_own_value(t->pmu, reg);

	if (control_try_write(reg, number, value ^ register_harmless_bits(reg)))
		return;
	register_state_check(t, "separate", state, &(struct test_case){.reg = reg, .access = reg->name});
	control_try_write(reg, number, value);
}

static void check_separate(struct trial *t, unsigned features)
{
	struct register_state state;

	register_state_fill(t->pmu);
	for_each_register(t->pmu, reg) {
		if (!register_our_bits(reg))
			continue;
		register_state_take(t->pmu, &state);
		write_alone(t, &state, reg, reg->number);
		if (reg->alias)
			write_alone(t, &state, reg, reg->alias);
	}
	for_each_counter(t, counter, features) {
		register_state_take(t->pmu, &state);
		for_each_route(route, counter->writes) {
			route_write(route, pmu_read(counter) ^ 0x0ff00ff0);
			register_state_check(t, "separate", &state,
					     &(struct test_case){.counter = counter, .access = route->name});
		}
	}
}

static void read_back(struct trial *t)
{
	const unsigned features = PMU_WRITABLE | PMU_FREEZABLE;
	bool walked = pmu_counters_with(t->pmu, features) != 0;

	check_explain(
		t, "separate",
		"A write to one register changes another. Events that perf schedules together corrupt each other.");
	check_advise(t, "unconfirmed-bits",
		     "A bit that most such processors have is refused or dropped, as hypervisors do with AnyThread. "
		     "Events that need it fail or count something else.");
	check_advise(
		t, "optional-bits",
		"A defined bit is dropped. Without AMD's HostOnly and GuestOnly, perf's :H and :G count both sides.");
	check_advise(t, "no-other-bits",
		     "A register reads back with a bit that was not written. Software that saves and restores it will "
		     "write that bit too.");
	check_set_aside(t, "optional-bits");
	for_each_register(t->pmu, reg) {
		if (!register_our_bits(reg))
			continue;
		walk_register(t, reg);
		walked = true;
	}
	for_each_counter(t, counter, features)
		walk_counter(t, counter);
	check_separate(t, features);
	if (!walked)
		trial_skip(t, "no register can be read back");
}

EXPERIMENT("register.read-back", read_back, "Every writable bit of every register reads back", .needs = PMU_COUNTS,
	   .bears = BEARS_COUNTING,
	   .meaning = "A register does not keep what is written to it. perf may count the wrong event or nothing, or "
		      "reject the PMU.");
