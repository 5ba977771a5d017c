/*
 * overflow.conditions: what raises an alert besides a counter's step to 2^31, and what must not. Each step polls
 * MMCR0[PMAO].
 *
 * 1. Load a counter already negative, with an event and without. Expect an alert, or warn. Leave it at 2^31 - 1, and
 *    expect none.
 * 2. Overflow PMC1 under PMCjCE alone, and each other counter under PMC1CE alone. Expect none.
 * 3. Overflow each with PMAE clear and FCECE set. Expect none, but the counters frozen.
 * 4. Set each up in several orders, so that each gate, each enable and the load comes last once. Expect an alert.
 * 5. Overflow PMC5 and PMC6 with PMCC = 3. Expect none.
 * 6. Set TBEE, and expect an alert from the time base, but only by the bit that TBSEL picks.
 *
 * Source: Microwatt's pmu.vhdl.
 */
#include "experiments/power/bypass.h"
#include "harness/totals.h"
#include "kernel/time.h"

/* MMCR0[TBSEL] picks bit 63, 55, 51 or 47 of the time base. From ISA 3.0 the order is the reverse. */
#define BIT_51_PERIOD BIT(13)
#define BIT_47 BIT(16)
#define FAR_FROM_WRAP (PMC_NEGATIVE + BIT(20))

static u64 poll_resting(struct trial *t, struct pmu_counter *counter, u64 value)
{
	pmu_reset(t->pmu);
	pmu_write(counter, value);
	return bypass_poll((controls_for(t->pmu, 0).mmcr0 & ~MMCR0_FC) | bypass_alert_bits(counter), BYPASS_PERIOD);
}

/* The condition is the level of the top bit, but some POWER8 see only its edge, so this only warns. */
static void check_negative(struct trial *t, struct pmu_counter *counter)
{
	u64 mmcr0 = bypass_select_steady(t, counter) | bypass_alert_bits(counter);

	pmu_write(counter, FAR_FROM_WRAP);
	check_flag(t, "loaded-negative", bypass_poll(mmcr0, BYPASS_PASSES), MMCR0_PMAO, true);
	check_flag(t, "idle-negative", poll_resting(t, counter, PMC_NEGATIVE), MMCR0_PMAO, true);
	check_flag(t, "idle-negative", poll_resting(t, counter, ~0U), MMCR0_PMAO, true);
	check_flag(t, "just-short", poll_resting(t, counter, PMC_NEGATIVE - 1), MMCR0_PMAO, false);
}

static void check_own_enable(struct trial *t, struct pmu_counter *counter)
{
	u64 mmcr0 = bypass_select_steady(t, counter) | (bypass_alert_bits(counter) ^ MMCR0_PMC1CE ^ MMCR0_PMCJCE);

	pmu_load(counter, BYPASS_PERIOD);
	check_flag(t, "other-enable", bypass_poll(mmcr0, BYPASS_PASSES), MMCR0_PMAO, false);
}

static void check_without_pmae(struct trial *t, struct pmu_counter *counter)
{
	u64 mmcr0 = bypass_select_steady(t, counter) | (bypass_alert_bits(counter) ^ MMCR0_PMAE) | MMCR0_FCECE;

	pmu_load(counter, BYPASS_PERIOD);
	mmcr0 = bypass_poll(mmcr0, BYPASS_PASSES);
	check_flag(t, "without-pmae", mmcr0, MMCR0_PMAO, false);
	check_flag(t, "freezes-alone", mmcr0, MMCR0_FC, true);
}

/* An emulator plans a counter's overflow ahead, and must plan it again at every write that bears on it. */
static u64 poll_opening_last(struct trial *t, struct pmu_counter *counter, enum event_id event,
			     const struct pmu_gate *gate)
{
	u64 mmcr0 = bypass_select(t, counter, event) | bypass_alert_bits(counter);
	bool enabled = interrupts_enable(false);

	pmu_load(counter, BYPASS_PERIOD);
	mmcr0 = bypass_poll_after(gate->number, bypass_shut_gate(gate, mmcr0), BYPASS_PASSES);
	interrupts_enable(enabled);
	return mmcr0;
}

static void check_last(struct trial *t, struct pmu_counter *counter, enum event_id event, const struct pmu_gate *gate)
{
	u64 mmcr0 = 0;

	for (unsigned run = 0; run < BYPASS_TRIES && !(mmcr0 & MMCR0_PMAO); run++)
		mmcr0 = poll_opening_last(t, counter, event, gate);
	trial_case(t, .counter = counter, .event = event_name(event), .access = gate->name);
	check_flag(t, "any-order", mmcr0, MMCR0_PMAO, true);
}

static void check_orders(struct trial *t, struct pmu_counter *counter, enum event_id event)
{
	const struct pmu_gate others[] = {
		{.name = "pmae", .number = SPR_MMCR0, .mask = MMCR0_PMAE},
		{.name = "enable", .number = SPR_MMCR0, .mask = MMCR0_PMC1CE | MMCR0_PMCJCE},
		{.name = "load", .number = SPR_PMC(counter->slot), .mask = ~0ULL},
	};

	if (!pmu_can_count(counter, event))
		return;
	for (const struct pmu_gate *gate = counter->gates; gate->name; gate++)
		check_last(t, counter, event, gate);
	for (unsigned i = 0; i < ARRAY_SIZE(others); i++)
		check_last(t, counter, event, &others[i]);
}

/* With PMCC = 3, PMC5 and PMC6 are no part of the performance monitor. */
static void check_left_out(struct trial *t, struct pmu_counter *counter)
{
	u64 mmcr0 = bypass_select_steady(t, counter) | bypass_alert_bits(counter) | MMCR0_PMCC(3);

	pmu_load(counter, BYPASS_PERIOD);
	check_flag(t, "pmcc-3", bypass_poll(mmcr0, BYPASS_PASSES), MMCR0_PMAO, false);
}

static u64 time_base_alert(struct trial *t, unsigned select)
{
	return bypass_select_steady(t, t->pmu->counters) | MMCR0_PMAE | MMCR0_TBEE | MMCR0_TBSEL(select);
}

/* In either order the two middle settings are bits 55 and 51, so four periods of the slower are ample. */
static void check_time_base(struct trial *t)
{
	unsigned long passes = total_passes_in(4 * BIT_51_PERIOD);

	for (unsigned select = 1; select <= 2; select++) {
		trial_case(t, VALUE(select));
		trial_label(t, "TBSEL %u", select);
		check_flag(t, "time-base", bypass_poll(time_base_alert(t, select), passes), MMCR0_PMAO, true);
	}
}

/* Returns whether an alert came while bit 47 of the time base stood still. A slow machine cannot tell. */
static bool alerts_without_bit_47(struct trial *t, unsigned select)
{
	unsigned long passes = total_passes_in(2 * BIT_51_PERIOD);
	u64 mmcr0 = time_base_alert(t, select);

	for (unsigned run = 0; run < TRIES; run++) {
		u64 start = ticks_now(), seen = bypass_poll(mmcr0, passes);

		if ((start ^ ticks_now()) < BIT_47)
			return seen & MMCR0_PMAO;
	}
	return false;
}

static void check_time_base_select(struct trial *t)
{
	bool both = alerts_without_bit_47(t, 0) && alerts_without_bit_47(t, 3);

	trial_case(t, 0);
	check_that(t, "time-base-select", !both, "TBSEL 0 or 3 to wait for bit 47", "%s", both ? "neither" : "one");
}

static void conditions(struct trial *t)
{
	static const char level[] = "A counter that is already negative raises no alert. An overflow that software "
				    "overlooks is not signalled again, and sampling stops until the counter wraps.";

	check_advise(t, "loaded-negative", level);
	check_advise(t, "idle-negative", level);
	check_explain_since(t, "pmcc-3", ISA_3_0,
			    "PMC5 and PMC6 raise alerts although MMCR0[PMCC] takes them out of the monitor.");
	check_explain_since(t, "time-base", ISA_3_0,
			    "MMCR0[TBEE] raises no alert, so sampling by the time base does not work.");
	check_explain_since(t, "time-base-select", ISA_3_0,
			    "MMCR0[TBSEL] does not pick the bit, so the time base raises alerts far too often.");
	check_explain(t, "just-short",
		      "A counter raises an alert before it is negative, so the handler finds no cause.");
	check_explain(t, "without-pmae", "An alert comes with PMAE clear, so perf cannot turn the interrupt off.");
	check_explain_since(t, "freezes-alone", ISA_3_0, "FCECE freezes the counters only if PMAE is set too.");
	check_explain_since(
		t, "any-order", ISA_2_07,
		"An overflow raises no alert if the counter was set up in another order, so sampling never starts.");
	for_each_counter(t, counter, PMU_SAMPLES) {
		check_negative(t, counter);
		check_own_enable(t, counter);
		if ((counter->features & PMU_FIXED) && t->pmu->version >= ISA_2_07)
			check_left_out(t, counter);
		check_without_pmae(t, counter);
		check_orders(t, counter, EVENT_INSTRUCTIONS);
		check_orders(t, counter, EVENT_CYCLES);
	}
	check_time_base(t);
	check_time_base_select(t);
}

EXPERIMENT("overflow.conditions", conditions,
	   "Negative counters and the time base raise alerts, each by its own enable", .needs = PMU_SAMPLES,
	   .bears = BEARS_SAMPLING,
	   .meaning = "A counter raises alerts under another's enable. perf takes interrupts that it did not ask for.");
