#include "pmu/x86/selector.h"

#include "kernel/machine.h"
#include "lib/text.h"

bool cpu_vendor_is(const char *vendor)
{
	return text_equal(machine.vendor, vendor);
}

u64 selector_value(const struct pmu_setting *setting)
{
	return setting->event.code | (setting->rings & RING_USER ? PERFEVTSEL_USR : 0) |
	       (setting->rings & RING_KERNEL ? PERFEVTSEL_OS : 0) | (setting->edge ? PERFEVTSEL_EDGE : 0) |
	       (setting->interrupt ? PERFEVTSEL_INT : 0) | (setting->invert ? PERFEVTSEL_INV : 0) |
	       (u64)setting->threshold << PERFEVTSEL_CMASK_SHIFT;
}

void selector_add_gates(struct pmu_counter *counter, bool own_enable)
{
	if (own_enable)
		pmu_add_gate(counter, (struct pmu_gate){"enable", counter->selector, PERFEVTSEL_EN, false, false});
	pmu_add_gate(counter,
		     (struct pmu_gate){"rings", counter->selector, PERFEVTSEL_USR | PERFEVTSEL_OS, false, false});
	pmu_add_gate(counter, (struct pmu_gate){"selector", counter->selector, ~0ULL, false, false});
}

static struct pmu_register absent(const char *kind, u32 number)
{
	return (struct pmu_register){.kind = kind, .number = number, .access = REGISTER_ABSENT, .unconfirmed = true};
}

void add_later_register(struct pmu *pmu, u32 number, const char *name)
{
	pmu_add_register(pmu, absent("later-version", number), "%s", name);
}

void add_further_register(struct pmu *pmu, u32 number, const char *prefix, unsigned slot)
{
	pmu_add_register(pmu, absent("further-counter", number), "%s%u", prefix, slot);
}

void add_foreign_register(struct pmu *pmu, u32 number, const char *name)
{
	pmu_add_register(pmu, absent("other-vendor", number), "%s", name)->lenient = true;
}

void selector_find_held(struct pmu *pmu)
{
	for_each_in_set(pmu, counter, pmu_counters_with(pmu, PMU_GENERAL)) {
		u64 select = pmu_register_at(pmu, counter->selector)->boot_value;

		if ((select & PERFEVTSEL_EN) && !pmu_kernel_left(select & PERFEVTSEL_INT)) {
			pmu_hold(pmu, counter, counter->selector, ~0ULL);
			pmu_hold(pmu, counter, pmu->global_control, counter->status_bit);
		}
	}
}

u64 held_bits(const struct pmu *pmu, u32 number)
{
	const struct pmu_register *reg = pmu_register_at(pmu, number);

	return reg->boot_value & reg->held;
}

/*
 * A counter runs only while both EN and its global control bit are set (SDM 18.2.2). So where there is a global control
 * we leave EN set, and start and stop all counters with one write.
 */
void selector_configure(const struct pmu *pmu, const struct pmu_counter *counter, struct register_list *out)
{
	bool enabled = pmu->global_control && counter->setting.rings;

	register_list_add(out, counter->selector, selector_value(&counter->setting) | (enabled ? PERFEVTSEL_EN : 0));
}

void selector_transition(const struct pmu *pmu, counter_set from, counter_set to, struct register_list *out)
{
	if (pmu->global_control) {
		register_list_add(out, pmu->global_control, global_bits(pmu, to) | held_bits(pmu, pmu->global_control));
		return;
	}
	for_each_in_set(pmu, counter, from ^ to)
		register_list_add(out, counter->selector,
				  selector_value(&counter->setting) | (to & counter_bit(counter) ? PERFEVTSEL_EN : 0));
}
