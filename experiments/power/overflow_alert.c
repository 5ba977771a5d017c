/*
 * overflow.alert: each step from an overflow to the performance monitor interrupt, 0xF00. Steps 1 and 2 poll MMCR0 with
 * MSR[EE] clear, which tells a PMU that never interrupts from one that never overflows. On each counter:
 *
 * 1. Overflow it. Expect no interrupt yet, PMAO set, PMAE clear, a new address in SIAR, and the counter still counting.
 * 2. Overflow it with FCECE set. Expect FC set, the counter stopped, and FCECE kept.
 * 3. Set MSR[EE], and expect one interrupt, whose handler finds PMAO set.
 * 4. Clear PMAO before MSR[EE] is set, and expect no interrupt.
 *
 * Last, set PMAO by a write, and expect an interrupt.
 *
 * Sources: Microwatt's pmu.vhdl; Linux's arch/powerpc/perf/core-book3s.c, whose pmao_restore_workaround() serves a
 * processor that ignores that write.
 */
#include "experiments/power/bypass.h"

#define NO_ADDRESS 0x5a5a5a50

static u64 arm(struct trial *t, struct pmu_counter *counter, enum event_id event)
{
	u64 mmcr0 = bypass_select(t, counter, event);

	pmu_load(counter, BYPASS_PERIOD);
	register_write(SPR_SIAR, NO_ADDRESS);
	return mmcr0 | bypass_alert_bits(counter);
}

/* Returns whether there was an alert. */
static bool check_plain_alert(struct trial *t, struct pmu_counter *counter, enum event_id event)
{
	bypass_count_interrupts();
	interrupts_enable(false);
	u64 mmcr0 = bypass_poll(arm(t, counter, event), BYPASS_PASSES);
	bool held = check_equal(t, "held-by-ee", bypass_interrupts, 0);

	interrupts_enable(true);
	if (!held ||
	    !check_flag(t, event == EVENT_CYCLES ? "pmao-on-cycles" : "pmao-on-instructions", mmcr0, MMCR0_PMAO, true))
		return false;
	check_flag(t, "pmae-clears", mmcr0, MMCR0_PMAE, false);
	check_at_least(t, "counts-on", pmu_past_overflow(counter, pmu_read(counter)), BYPASS_PERIOD);
	/* POWER4 and the 970 set SIAR only for marked instructions, so we do not check it there. */
	if (t->pmu->version > ISA_2_01)
		check_that(t, "siar", register_read(SPR_SIAR) != NO_ADDRESS, "a new address", "%#llx",
			   register_read(SPR_SIAR));
	return true;
}

static void check_freezing_alert(struct trial *t, struct pmu_counter *counter, enum event_id event)
{
	u64 mmcr0 = bypass_poll(arm(t, counter, event) | MMCR0_FCECE, BYPASS_PASSES);

	if (check_flag(t, "fcece-freezes", mmcr0, MMCR0_FC, true))
		check_at_most(t, "fcece-stops", pmu_past_overflow(counter, pmu_read(counter)), SKID_ALLOWANCE);
	check_flag(t, "fcece-stays", mmcr0, MMCR0_FCECE, true);
}

static void check_delivery(struct trial *t, struct pmu_counter *counter, enum event_id event)
{
	u64 mmcr0 = arm(t, counter, event);

	bypass_count_interrupts();
	interrupts_enable(false);
	register_write(SPR_MMCR0, mmcr0 | MMCR0_FCECE);
	workload_run(&workload_loop, BYPASS_PASSES);
	interrupts_enable(true);
	await_stragglers();
	if (check_equal(t, "delivered", bypass_interrupts, 1))
		check_flag(t, "pmao-in-handler", pmi_mmcr0, MMCR0_PMAO, true);

	mmcr0 = arm(t, counter, event);
	bypass_count_interrupts();
	bypass_poll(mmcr0, BYPASS_PASSES);
	await_stragglers();
	check_equal(t, "withdrawn", bypass_interrupts, 0);
}

static void check_steps(struct trial *t, struct pmu_counter *counter, enum event_id event)
{
	trial_case(t, .counter = counter, .event = event_name(event));
	if (!pmu_can_count(counter, event) || !check_plain_alert(t, counter, event))
		return;
	check_freezing_alert(t, counter, event);
	check_delivery(t, counter, event);
}

static void check_written_alert(struct trial *t)
{
	pmu_reset(t->pmu);
	bypass_count_interrupts();
	register_write(SPR_MMCR0, register_read(SPR_MMCR0) | MMCR0_PMAO);
	await_stragglers();
	check_equal(t, "written-pmao", bypass_interrupts, 1);
}

static void alert(struct trial *t)
{
	check_explain(t, "counts-on",
		      "A counter sticks at its overflow. The events up to the handler's reload are lost, and perf's "
		      "totals run low.");
	check_explain_since(t, "siar", ISA_2_07,
			    "An alert does not set SIAR, from which perf takes each sample's address.");
	check_explain_since(
		t, "fcece-stays", ISA_2_07,
		"An alert clears FCECE, so a handler that restores MMCR0 from what it read loses the freeze.");
	check_explain_since(
		t, "written-pmao", ISA_2_07,
		"Setting PMAO raises no interrupt. An alert that is saved and restored, as KVM does, leaves the "
		"PMU frozen for good.");
	check_explain(t, "held-by-ee",
		      "The interrupt comes while MSR[EE] is clear, where it can wreck another interrupt's SRR0.");
	check_explain(t, "fcece-stops",
		      "An alert sets FC, but the counters run on, so each sample takes in its own handler.");
	check_explain_since(t, "pmao-in-handler", ISA_2_07,
			    "The interrupt clears PMAO itself, so a handler cannot tell that there was an alert.");
	check_explain_since(
		t, "withdrawn", ISA_2_07,
		"Clearing PMAO does not withdraw the interrupt, so one comes after perf has stopped the counters.");
	for_each_counter(t, counter, PMU_SAMPLES) {
		check_steps(t, counter, EVENT_INSTRUCTIONS);
		check_steps(t, counter, EVENT_CYCLES);
	}
	check_written_alert(t);
}

EXPERIMENT("overflow.alert", alert, "An overflow sets PMAO and SIAR, clears PMAE, freezes if asked, and raises 0xF00",
	   .needs = PMU_SAMPLES, .bears = BEARS_SAMPLING,
	   .meaning = "An overflow does not lead to a performance monitor interrupt as it should. perf record takes no "
		      "samples, or stops after one.");
