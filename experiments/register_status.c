/*
 * register.status: the global status changes as its two commands say, and in no other way.
 *
 * 1. Overflow every counter, so that its bit is set.
 * 2. Expect the bits to outlast a read, a write to the status itself, a command of 0, a command that is refused, and a
 *    write to each counter and each control register.
 * 3. Clear every other bit with one write, and again. Set them with one write, and again. Then clear all. Expect just
 *    that each time, and no change to any counter or control register.
 * 4. Read each command register, and warn unless it reads 0.
 * 5. Set and clear each bit that belongs to no counter, if both commands take it. Warn unless the status follows.
 *
 * Sources: Intel SDM vol. 3 (2016), 18.2.2 and 18.2.4.2; Linux's kvm_pmu_set_msr() and kvm_pmu_get_msr(); Xen commit
 * 7a0c704825, for a hypervisor that cleared more than it should.
 */
#include "experiments/register_state.h"
#include "harness/experiment.h"
#include "harness/patience.h"

#define PERIOD 1000

struct flags {
	const struct pmu_register *reg;
	u64 ours, now;
};

/* No handler is attached, so LVTPC stays masked. A bit that does not come is for overflow.status to report. */
static void overflow_all(struct trial *t, struct flags *status)
{
	for_each_counter(t, counter, PMU_SAMPLES) {
		enum event_id event;

		if (!steady_event(counter, &event))
			continue;
		struct pmu_setting setting = pmu_setting_for(event);

		setting.interrupt = t->pmu->features & PMU_STATUS_BY_PMI;
		pmu_load(counter, PERIOD);
		pmu_configure(counter, setting);
		run_steadily(counter, event, 3 * PERIOD);
		pmu_release(counter);
	}
	await_stragglers();
	status->ours = global_bits(t->pmu, pmu_counters_with(t->pmu, PMU_SAMPLES));
	status->now = register_read(status->reg->number) & status->ours;
}

/* Each step is judged by itself, so we go on from what the status holds. */
static void expect(struct trial *t, const char *name, struct flags *status, u64 expected, const char *written)
{
	trial_case(t, .reg = status->reg, .access = written);
	trial_label(t, "%s after a write to %s", status->reg->name, written);
	status->now = register_read(status->reg->number) & status->ours;
	check_bits(t, name, status->now, expected);
}

static void write_others(struct trial *t, struct flags *status)
{
	for_each_register(t->pmu, reg) {
		u64 sure = reg->reserved & ~reg->doubtful;

		if (register_our_bits(reg)) {
			control_try_write(reg, reg->number, register_own_value(t->pmu, reg));
		} else if (reg == status->reg || reg->access == REGISTER_WRITE_ONLY) {
			register_try_write(reg->number, 0);
			if (reg == status->reg)
				register_try_write(reg->number, status->now);
		} else {
			continue;
		}
		expect(t, "kept", status, status->now, reg->name);
		if (reg->number != t->pmu->global_status_clear || !sure)
			continue;
		if (register_try_write(reg->number, status->now | (sure & -sure)))
			expect(t, "refusal-changes-nothing", status, status->now, reg->name);
		status->now = register_read(status->reg->number) & status->ours;
	}
	for_each_in_set(t->pmu, counter, pmu_counters_with(t->pmu, PMU_SAMPLES)) {
		for_each_route(route, counter->writes)
			route_write(route, counter->index + 1);
		expect(t, "kept", status, status->now, counter->name);
	}
}

static void command(struct trial *t, struct flags *status, u32 number, u64 bits)
{
	const struct pmu_register *reg = pmu_register_at(t->pmu, number);
	bool sets = number == t->pmu->global_status_set;
	struct register_state before;
	u64 value = 0;

	register_state_take(t->pmu, &before);
	/* overflow.status reports a command that faults. */
	if (register_try_write(number, bits))
		return;
	expect(t, sets ? "sets" : "clears", status, sets ? status->now | bits : status->now & ~bits, reg->name);
	register_state_check(t, "separate", &before, &(struct test_case){.reg = status->reg, .access = reg->name});
	trial_case(t, .reg = reg);
	/* Both names of a set and clear pair read its state. */
	if (!status->reg->clear && !register_try_read(number, &value))
		check_bits(t, "command-reads-0", value, 0);
}

static void command_other_bits(struct trial *t, const struct pmu_register *status)
{
	const struct pmu_register *set = pmu_register_at(t->pmu, t->pmu->global_status_set);

	check_advise(
		t, "other-bits",
		"A status bit that belongs to no counter does not follow its commands. A hypervisor cannot restore "
		"it, or a handler cannot clear it.");
	for (u64 left = set ? set->tolerated & t->pmu->status_others : 0; left; left &= left - 1) {
		u64 bit = left & -left;

		trial_case(t, .reg = status, VALUE(bit));
		/* register.reserved reports a refusal. */
		if (register_try_write(set->number, bit))
			continue;
		check_bits(t, "other-bits", register_read(status->number) & bit, bit);
		register_try_write(t->pmu->global_status_clear, bit);
		check_bits(t, "other-bits", register_read(status->number) & bit, 0);
	}
}

static void commands(struct trial *t)
{
	struct flags status = {.reg = pmu_register_at(t->pmu, t->pmu->global_status)};

	if (!t->pmu->global_status) {
		trial_skip(t, "this PMU has no global status register");
		return;
	}
	overflow_all(t, &status);
	if (!status.now) {
		trial_skip(t, "no overflow sets a status bit");
		return;
	}
	check_explain(t, "separate", "Acknowledging an overflow changes a counter or its settings.");
	check_advise(t, "command-reads-0",
		     "A register that takes commands reads back as other than 0. Saving and restoring it repeats a "
		     "command.");
	write_others(t, &status);
	/* A ZX-C clears its status only under the global control, which its driver turns on with any setting. */
	if (!t->pmu->global_control)
		pmu_release(pmu_first(t->pmu, pmu_counters_with(t->pmu, PMU_SAMPLES)));
	u64 half = status.ours & register_patterns[2];

	for (unsigned i = 0; i < 2; i++)
		command(t, &status, t->pmu->global_status_clear, half);
	for (unsigned i = 0; t->pmu->global_status_set && i < 2; i++)
		command(t, &status, t->pmu->global_status_set, half);
	command(t, &status, t->pmu->global_status_clear, status.ours);
	command_other_bits(t, status.reg);
}

EXPERIMENT("register.status", commands, "The overflow status changes as its commands say, and in no other way",
	   .needs = PMU_STATUS | PMU_SAMPLES, .bears = BEARS_SAMPLING,
	   .meaning = "A write changes the wrong status bits. With several sampled events, perf will lose overflows or "
		      "serve them twice.");
