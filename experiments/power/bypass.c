#include "experiments/power/bypass.h"

#include "harness/totals.h"
#include "kernel/time.h"
#include "lib/random.h"
#include "lib/text.h"
#include "pmu/counter_math.h"

volatile unsigned bypass_interrupts;

static u64 select_configured(struct trial *t, counter_set counters)
{
	struct controls controls = controls_for(t->pmu, counters);

	register_write(SPR_MMCR1, controls.mmcr1);
	register_write(SPR_MMCRA, controls.mmcra);
	return controls.mmcr0 & ~MMCR0_FC;
}

u64 bypass_select(struct trial *t, struct pmu_counter *counter, enum event_id event)
{
	pmu_reset(t->pmu);
	pmu_configure(counter, pmu_setting_for(event));
	return select_configured(t, counter_bit(counter));
}

u64 bypass_select_all(struct trial *t)
{
	enum event_id event;

	pmu_reset(t->pmu);
	for_each_in_set(t->pmu, counter, ~0U)
		if (steady_event(counter, &event))
			pmu_configure(counter, pmu_setting_for(event));
	return select_configured(t, ~0U);
}

u64 bypass_select_steady(struct trial *t, struct pmu_counter *counter)
{
	enum event_id event;

	steady_event(counter, &event);
	return bypass_select(t, counter, event);
}

u64 bypass_alert_bits(const struct pmu_counter *counter)
{
	return MMCR0_PMAE | (counter->slot == 1 ? MMCR0_PMC1CE : MMCR0_PMCJCE);
}

/* The sampled registers only record, so any value is safe there. */
u64 bypass_safe_bits(const struct pmu_register *reg)
{
	return text_equal(reg->kind, "sample") ? ~0ULL : reg->inert;
}

void bypass_fill(struct trial *t, u64 inverse)
{
	u64 random = 1;

	pmu_reset(t->pmu);
	for_each_register(t->pmu, reg)
		register_write(reg->number, reg->idle ^ (bypass_safe_bits(reg) & (random_next(&random) ^ inverse)));
	for_each_in_set(t->pmu, counter, pmu_counters_with(t->pmu, PMU_WRITABLE))
		pmu_write(counter, (random_next(&random) ^ inverse) % PMC_NEGATIVE);
}

/* A counter of cycles sees the writes that start and stop it, so the loop must take much longer than those. */
unsigned long bypass_passes(void)
{
	static unsigned long passes;

	if (!passes) {
		u64 least = ~0ULL;

		for (unsigned i = 0; i < 3; i++) {
			u64 mmcr0 = register_read(SPR_MMCR0), start = ticks_now();

			register_write(SPR_MMCR0, mmcr0);
			u64 taken = ticks_now() - start;

			least = MIN(least, taken);
		}
		passes = total_passes_in(8 * least);
	}
	return MAX(passes, BYPASS_PASSES);
}

void bypass_run(u64 mmcr0, bool user)
{
	struct window window = {.code = workload_loop.code, .passes = bypass_passes(), .user = user};

	register_list_add(&window.start, SPR_MMCR0, mmcr0);
	register_list_add(&window.stop, SPR_MMCR0, mmcr0 | MMCR0_FC);
	window_run(&window);
}

s64 bypass_gain(const struct pmu_counter *counter, u64 mmcr0, bool user)
{
	u64 before = pmu_read(counter);

	bypass_run(mmcr0, user);
	return (s64)counter_delta(before, pmu_read(counter), counter->width);
}

u64 bypass_poll(u64 mmcr0, unsigned long passes)
{
	return bypass_poll_after(SPR_MMCR0, mmcr0, passes);
}

u64 bypass_poll_after(u32 number, u64 value, unsigned long passes)
{
	bool enabled = interrupts_enable(false);

	register_write(number, value);
	workload_run(&workload_loop, passes);
	u64 seen = register_read(SPR_MMCR0);

	register_write(SPR_MMCR0, controls_for(pmu_here(), 0).mmcr0);
	interrupts_enable(enabled);
	return seen;
}

u64 bypass_shut_gate(const struct pmu_gate *gate, u64 mmcr0)
{
	u64 open = gate->number == SPR_MMCR0 ? mmcr0 : register_read(gate->number);

	register_write(gate->number, gate_shutting(gate, open).value);
	if (gate->number != SPR_MMCR0)
		register_write(SPR_MMCR0, mmcr0);
	return open;
}

/* One interrupt is the most that any case expects, so a second ends the alerts before they become a storm. */
static bool count_interrupt(const struct interrupted *at)
{
	(void)at;
	if (bypass_interrupts++)
		register_write(SPR_MMCR0, MMCR0_FC);
	return true;
}

void bypass_count_interrupts(void)
{
	bypass_interrupts = 0;
	pmi_attach(PMI_USUAL, count_interrupt);
}

void check_explain_since(struct trial *t, const char *name, enum isa confirmed_since, const char *meaning)
{
	if (t->pmu->version >= confirmed_since)
		check_explain(t, name, meaning);
	else
		check_advise(t, name, meaning);
}

bool check_flag(struct trial *t, const char *name, u64 mmcr0, u64 flag, bool expected)
{
	return check_that(t, name, ((mmcr0 & flag) != 0) == expected, expected ? "set" : "clear", "%s (MMCR0 %#llx)",
			  mmcr0 & flag ? "set" : "clear", mmcr0);
}
