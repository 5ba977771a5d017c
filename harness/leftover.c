#include "harness/leftover.h"

#include "harness/experiment.h"
#include "kernel/cpu.h"
#include "lib/text.h"

/* Only one experiment runs at a time, so this serves every CPU. */
static u64 undefined_status;
static counter_set reported_counters[CPUS_MAX];

void leftover_note_status(const struct pmu *pmu)
{
	undefined_status = 0;
	if (pmu->starts_clear && pmu->global_status && !register_try_read(pmu->global_status, &undefined_status))
		undefined_status &= ~(global_bits(pmu, ALL_COUNTERS) | pmu->status_others);
}

static u64 stray_bits(const struct pmu *pmu, const struct pmu_register *reg)
{
	u64 value = 0;

	if (!register_is_readable(reg) || reg->shared || reg->explained == ~0ULL ||
	    register_try_read(reg->number, &value))
		return 0;
	if (reg->number != pmu->global_status)
		return (value ^ register_idle_value(reg)) & ~reg->explained;
	/* Firmware's counters may overflow at any time, and register.boot-state reports what was there at boot. */
	return (value | undefined_status) & ~(reg->boot_value | global_bits(pmu, ~pmu_counters_with(pmu, 0)));
}

static void report(struct trial *t, u64 bits)
{
	/* A script may set any bit on purpose. */
	if (text_after(t->experiment->name, "script."))
		return;
	check_advise(t, "left-over",
		     "Bits that nothing asked for turned up in this experiment, or outlasted the clearing of the PMU "
		     "after it. Each is reported only once.");
	check_set_aside(t, "left-over");
	check_bits(t, "left-over", bits, 0);
}

bool leftover_check(struct trial *t)
{
	counter_set *reported = &reported_counters[t->cpu];
	bool clean = true;

	if (!t->pmu->starts_clear || !t->experiment->needs)
		return false;
	t->event = NULL;
	t->doubt = NULL;
	for_each_register(t->pmu, reg) {
		u64 bits = stray_bits(t->pmu, reg);

		clean &= !bits;
		if (!(bits & ~reg->reported))
			continue;
		trial_case(t, .reg = reg);
		report(t, bits & ~reg->reported);
		reg->reported |= bits;
	}
	for_each_in_set(t->pmu, counter, pmu_counters_with(t->pmu, PMU_WRITABLE | PMU_FREEZABLE) & ~*reported) {
		u64 value = 0;

		if (route_try_read(counter->reads, &value) || !value)
			continue;
		*reported |= counter_bit(counter);
		trial_case(t, .counter = counter);
		report(t, value);
	}
	return clean && !*reported;
}
