/*
 * overflow.mask: a PMI sets the mask bit of LVTPC on just those parts where it should.
 *
 * 1. Attach a handler that notes the mask bit, and never clears it.
 * 2. Overflow each counter three times.
 * 3. Where LVTPC masks itself, expect the bit set and one interrupt. Elsewhere expect it clear, and three.
 *
 * Sources: Intel SDM vol. 3 (2016), 10.5.1; Linux's kvm_apic_local_deliver(), which sets the bit for Intel and not for
 * AMD; oprofile's ppro_check_ctrs(), by which the Pentium M is the only P6 that needs the unmask.
 */
#include "harness/experiment.h"
#include "harness/setup.h"
#include "harness/shot.h"

#define OVERFLOWS 3

static void overflow_without_unmask(struct sampler *sampler, struct pmu_counter *counter, enum event_id event)
{
	*sampler = (struct sampler){.leave_masked = true, .limit = 1};
	sampler_begin(sampler, counter, event, SHOT_PERIOD);
	for (unsigned overflow = 1; overflow <= OVERFLOWS; overflow++) {
		pmu_load(counter, SHOT_PERIOD);
		pmu_acknowledge(counter_bit(counter));
		run_events(event, SHOT_PERIOD + SKID_ALLOWANCE, counter_bit(counter), false);
		if (!pmi_masked())
			await_overflows(sampler, counter, overflow);
	}
	sampler_detach(sampler);
}

static void mask(struct trial *t)
{
	bool masks = t->pmu->features & PMU_MASKS_ON_PMI, logged = false;
	u64 expected = masks ? 1 : OVERFLOWS;

	if (!pmi_has_mask) {
		trial_skip(t, "there is no mask between this PMU and the CPU");
		return;
	}
	for_each_counter(t, counter, PMU_SAMPLES) {
		struct sampler sampler;
		enum event_id event;
		unsigned tries = 0;

		if (!steady_event(counter, &event))
			continue;
		do
			overflow_without_unmask(&sampler, counter, event);
		while ((sampler.interrupts != expected || sampler.found_masked != masks) && try_again(t, &tries));
		check_equal(t, "interrupts-without-unmask", (s64)sampler.interrupts, (s64)expected);
		if (!sampler.interrupts)
			continue;
		check_that(t, "masks-itself", sampler.found_masked == masks, masks ? "yes" : "no",
			   sampler.found_masked ? "yes" : "no");
		if (!logged)
			trial_fact(t, "unmask", "%s: %llu of %u overflows interrupted without it",
				   sampler.found_masked ? "needed" : "not needed", sampler.interrupts, OVERFLOWS);
		logged = true;
	}
}

EXPERIMENT("overflow.mask", mask, "Whether LVTPC masks itself, and what happens without the unmask",
	   .needs = PMU_SAMPLES, .bears = BEARS_SAMPLING,
	   .meaning = "LVTPC does not mask itself as this vendor's hardware does. A kernel gets one sample and then "
		      "none, or NMIs that it cannot explain.");
