/*
 * QEMU sets the timer for an event counter's overflow one event early, and does not set it again. The overflow then
 * shows only when an enable or the counter is touched, or an exception is taken (QEMU 10, pmevcntr_op_finish). Where we
 * see that, each workload ends with a harmless write, so that other faults can still be told from this one.
 */
#include "pmu/arm64/pmuv3.h"

#include "kernel/interrupt.h"
#include "lib/allowances.h"
#include "pmu/counter.h"

#define PERIOD 1000
/* A host's own tick may serve as the touch in one try, but hardly in two. */
#define PACER_TRIES 4

static volatile bool heard;

static bool hear(const struct interrupted *at)
{
	(void)at;
	heard = true;
	pmu_end_level();
	return true;
}

/* Each pass takes a few instructions. */
static bool comes_within(unsigned passes)
{
	while (passes-- && !heard)
		continue;
	return heard;
}

static bool waits_for_touch(const struct pmu_counter *counter)
{
	heard = false;
	pmu_load(counter, PERIOD);
	register_write(PMCNTENSET, counter->status_bit);
	bool prompt = comes_within(SKID_ALLOWANCE);

	register_write(PMCNTENSET, 0);
	bool came = comes_within(SKID_ALLOWANCE / 8);

	register_write(PMCNTENCLR, counter->status_bit);
	return came && !prompt;
}

bool pmuv3_needs_pacer(struct pmu *pmu)
{
	const struct pmu_event *event = &pmu->events[EVENT_INSTRUCTIONS];
	const struct pmu_counter *counter =
		pmu_first(pmu, event->counters & pmu_counters_with(pmu, PMU_GENERAL | PMU_SAMPLES));
	unsigned late = 0;

	if (!counter)
		return false;
	for_each_register(pmu, reg)
		if (reg->clear || reg->number == PMCR)
			control_try_write(reg, reg->number, register_idle_value(reg));
	register_write(counter->selector, event->code);
	register_write(PMINTENSET, counter->status_bit);
	pmi_attach(PMI_USUAL, hear);
	bool enabled = interrupts_enable(true);

	for (unsigned i = 0; i < PACER_TRIES; i++)
		late += waits_for_touch(counter);
	interrupts_enable(enabled);
	pmi_detach();
	return late >= PACER_TRIES - 1;
}
