/*
 * Computes the MMCRs from the counters' settings. MMCR0[FC] stops all counters at once. To stop one general counter
 * while others run, we select no event for it. FC56 stops PMC5 and PMC6 together, and from POWER8 MMCR2 stops each.
 *
 * Sources: Linux 6.12, isa207_compute_mmcr, p970_compute_mmcr and their kin in arch/powerpc/perf.
 */
#include "pmu/power/processor.h"
#include "pmu/power/registers.h"

#define SHORT_SELECT_BITS 5

static u64 mask_of(struct field field)
{
	return low_bits(field.bits) << field.shift;
}

static u64 take(u64 code, struct field field)
{
	return (code & mask_of(field)) >> field.shift;
}

static u64 place(u64 code, struct placement placement, unsigned index)
{
	return take(code, placement.in_code) << (placement.shift - placement.step * index);
}

static unsigned short_select_shift(unsigned index)
{
	return index < 2 ? 8 - 7 * index : 27 - SHORT_SELECT_BITS * (index - 2);
}

u64 select_mask(const struct pmu *pmu, const struct pmu_counter *counter)
{
	const struct event_layout *layout = processor_of(pmu)->layout;

	if (layout->short_selects)
		return low_bits(SHORT_SELECT_BITS) << short_select_shift(counter->index);
	return place(~0ULL, layout->select, counter->index);
}

u64 unit_mask(const struct pmu *pmu, const struct pmu_counter *counter)
{
	const struct event_layout *layout = processor_of(pmu)->layout;

	return layout->unit.step
		       ? place(~0ULL, layout->unit, counter->index) | place(~0ULL, layout->combine, counter->index)
		       : 0;
}

counter_set counters_for_code(const struct processor *processor, u64 code)
{
	const struct event_layout *layout = processor->layout;
	u64 known = mask_of(layout->counter) | mask_of(layout->select.in_code) | mask_of(layout->unit.in_code) |
		    mask_of(layout->combine.in_code);
	u64 tied = take(code, layout->counter), unit = take(code, layout->unit.in_code);
	/* On POWER9, PMC4's event picks the group for all L2 and L3 events (Linux, isa207_get_constraint). */
	u64 able = processor->isa == ISA_3_0 && unit >= 6 && unit <= 9 ? BIT(3) : low_bits(processor->general);

	if ((code & ~known) || tied > processor->general)
		return 0;
	return (counter_set)(tied ? BIT(tied - 1) & able : able);
}

static void select_short(const struct event_layout *layout, const struct pmu_counter *counter, bool on,
			 struct controls *controls)
{
	u64 code = counter->setting.event.code;
	u64 select = take(code, layout->select.in_code) |
		     (take(code, layout->counter) ? layout->select_if_tied : layout->select_if_free);

	if (!on)
		select = layout->select_off;
	*(counter->selector == SPR_MMCR0 ? &controls->mmcr0 : &controls->mmcr1) |=
		select << short_select_shift(counter->index);
	if (counter->slot == 8 && (select & 1))
		controls->mmcra |= layout->pmc8_low_bit;
}

static void select_event(const struct event_layout *layout, const struct pmu_counter *counter, bool on,
			 struct controls *controls)
{
	u64 code = counter->setting.event.code;

	if (layout->short_selects)
		select_short(layout, counter, on, controls);
	else if (on)
		controls->mmcr1 |= place(code, layout->select, counter->index) |
				   place(code, layout->unit, counter->index) |
				   place(code, layout->combine, counter->index);
}

/* With MSR[HV] set it is FCHV that excludes the kernel, and not FCS (Linux, register_power_pmu). */
u64 mmcr0_kernel_freeze(void)
{
	return cpu_is_hypervisor() ? MMCR0_FCHV : MMCR0_FCS;
}

u64 mmcr2_kernel_freeze(const struct pmu_counter *counter)
{
	return cpu_is_hypervisor() ? MMCR2_FCH(counter->slot) : MMCR2_FCS(counter->slot);
}

/*
 * MMCR0's freeze bits apply to all counters, so we leave open every state that any running counter wants. From POWER8,
 * MMCR2 narrows that for each counter. Before it, counters that run together count in each other's states.
 */
static void filter(const struct pmu *pmu, counter_set running, struct controls *controls)
{
	unsigned rings = 0;

	for_each_in_set(pmu, counter, running)
		rings |= counter->setting.rings;
	/* In a partition, we never count the hypervisor's work. */
	controls->mmcr0 |= cpu_is_hypervisor() ? 0 : MMCR0_FCHV;
	controls->mmcr0 |= running && !(rings & RING_KERNEL) ? mmcr0_kernel_freeze() : 0;
	controls->mmcr0 |= running && !(rings & RING_USER) ? MMCR0_FCP : 0;
	if (pmu->version < ISA_2_07)
		return;
	for_each_in_set(pmu, counter, running | pmu_counters_with(pmu, PMU_FIXED)) {
		unsigned barred = running & counter_bit(counter) ? rings & ~counter->setting.rings : RING_ALL;

		controls->mmcr2 |= barred & RING_KERNEL ? mmcr2_kernel_freeze(counter) : 0;
		controls->mmcr2 |= barred & RING_USER ? MMCR2_FCP(counter->slot) : 0;
	}
}

struct controls controls_for(const struct pmu *pmu, counter_set running)
{
	const struct processor *processor = processor_of(pmu);
	counter_set fixed = pmu_counters_with(pmu, PMU_FIXED | PMU_FREEZABLE);
	struct controls controls = {.mmcra = processor->mmcra};

	running &= pmu_counters_with(pmu, PMU_FREEZABLE);
	for_each_in_set(pmu, counter, ALL_COUNTERS) {
		if (counter->features & PMU_GENERAL)
			select_event(processor->layout, counter, running & counter_bit(counter), &controls);
		if (counter->setting.interrupt && (counter->features & PMU_INTERRUPTS))
			controls.mmcr0 |= MMCR0_PMAE | (counter->slot == 1 ? MMCR0_PMC1CE : MMCR0_PMCJCE);
	}
	if (fixed && !(running & fixed))
		controls.mmcr0 |= MMCR0_FC56;
	if (!running)
		controls.mmcr0 |= MMCR0_FC;
	filter(pmu, running, &controls);
	return controls;
}
