/*
 * CPUs of one core type have the same PMU. Each CPU is compared with the first of its type.
 *
 * smp.capabilities expects the same driver, version, counters, widths, events and features.
 *
 * smp.boot-state expects each control register to have held the same value at boot. Firmware may treat CPUs
 * differently, so it only warns.
 *
 * Linux keeps one x86_pmu, or one PMU for each core type, and uses its counters on every such CPU.
 */
#include "experiments/smp.h"
#include "harness/cpus.h"
#include "kernel/boot_info.h"
#include "lib/text.h"

/* `compare` returns whether the two CPUs had anything to compare. */
static void compare_each(struct trial *t, bool (*compare)(struct trial *, unsigned, const struct pmu *))
{
	bool compared = false;

	for_each_cpu(cpu) {
		const struct pmu *first = pmu_of(first_of_core_type(cpu));

		trial_case(t, VALUE(cpu));
		trial_label(t, "CPU %u against CPU %u", cpu, first_of_core_type(cpu));
		if (first && pmu_of(cpu) && first != pmu_of(cpu) && (first->driver || pmu_of(cpu)->driver))
			compared |= compare(t, cpu, first);
	}
	if (!compared)
		trial_skip(t, "%s", cpu_count() == 1 ? "one CPU" : "no two CPUs of one core type have a PMU");
}

static bool holds_any(const struct pmu *pmu)
{
	return pmu_counters_with(pmu, 0) != low_bits(pmu->counter_count);
}

static u64 events_offered(const struct pmu *pmu)
{
	u64 offered = 0;

	for (unsigned id = 0; id < EVENT_KINDS; id++)
		offered |= pmu->events[id].counters ? BIT(id) : 0;
	return offered;
}

static bool compare_capabilities(struct trial *t, unsigned cpu, const struct pmu *first)
{
	const struct pmu *pmu = pmu_of(cpu);

	if (!check_that(t, "same-kind", text_equal(pmu->name, first->name), first->name, "%s", pmu->name))
		return true;
	check_equal(t, "same-version", pmu->version, first->version);
	if (!check_equal(t, "same-counters", pmu->counter_count, first->counter_count))
		return true;
	for (unsigned i = 0; i < pmu->counter_count; i++)
		check_equal(t, "same-width", pmu->counters[i].width, first->counters[i].width);
	/* The driver leaves out the events and features of a counter that firmware holds, so those may differ. */
	if (holds_any(pmu) || holds_any(first))
		return true;
	check_bits(t, "same-events", events_offered(pmu), events_offered(first));
	check_bits(t, "same-features", pmu->features, first->features);
	return true;
}

static void capabilities(struct trial *t)
{
	compare_each(t, compare_capabilities);
}

EXPERIMENT("smp.capabilities", capabilities, "CPUs of one core type advertise the same PMU", .once = true,
	   .bears = BEARS_COUNTING,
	   .meaning = "perf looks at one CPU of each type, and will use on the others what they do not have.");

static bool compare_boot_state(struct trial *t, unsigned cpu, const struct pmu *first)
{
	bool compared = false;

	for_each_register(pmu_of(cpu), reg) {
		const struct pmu_register *same = pmu_register_at(first, reg->number);

		trial_case(t, .reg = reg, VALUE(cpu));
		trial_label(t, "%s of CPU %u", reg->name, cpu);
		if (!same || reg->access != REGISTER_READ_WRITE || reg->shared)
			continue;
		check_advise(t, "same-state",
			     "Firmware or the hypervisor treats CPUs differently. Software that relies on the state at "
			     "boot will count on some of them only.");
		check_bits(t, "same-state", reg->boot_value, same->boot_value);
		compared = true;
	}
	return compared;
}

static void boot_state(struct trial *t)
{
	if (boot_info.by_kexec)
		trial_skip(t, "kexec leaves each CPU's registers as the last kernel had them");
	else if (t->pmu->starts_unknown)
		trial_skip(t, "a reset may leave anything in this PMU's registers");
	else
		compare_each(t, compare_boot_state);
}

EXPERIMENT("smp.boot-state", boot_state, "CPUs of one core type start with the same control registers", .once = true);
