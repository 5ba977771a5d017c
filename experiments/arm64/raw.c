#include "experiments/arm64/raw.h"

#include "harness/workload.h"
#include "kernel/window.h"

#define AWAIT_STEPS 10

volatile unsigned raw_interrupts;

bool raw_owns_pmcr(struct trial *t)
{
	if (pmu_register_at(t->pmu, PMCR)->held)
		trial_skip(t, "it changes PMCR_EL0, which firmware's counters need; takeover=1 takes them");
	return !pmu_register_at(t->pmu, PMCR)->held;
}

void raw_pmcr(const struct trial *t, u64 set, u64 cleared)
{
	register_write(PMCR, (pmu_register_at(t->pmu, PMCR)->idle | set) & ~cleared);
}

bool raw_pmcr_has(const struct trial *t, u64 bits)
{
	return (pmu_register_at(t->pmu, PMCR)->writable & bits) == bits;
}

void raw_set_up(const struct pmu_counter *counter, u64 code, unsigned rings, u64 value)
{
	register_write(counter->selector, (counter->features & PMU_GENERAL ? code : 0) | pmuv3_filter(rings));
	pmu_write(counter, value);
	register_write(PMOVSCLR, counter->status_bit);
}

static void run_window(void *window)
{
	window_run(window);
}

fault_code raw_run_at_el0(const void *code, void *argument)
{
	struct window window = {.code = code, .passes = (uintptr_t)argument, .user = true};
	struct abort_reason aborted;

	return guard_call(run_window, &window, &aborted) ? NO_FAULT : aborted.fault;
}

static bool count_interrupt(const struct interrupted *at)
{
	(void)at;
	if (++raw_interrupts == LISTENER_STORM)
		pmi_detach();
	pmu_end_level();
	return true;
}

void raw_listen(enum pmi_delivery delivery)
{
	raw_interrupts = 0;
	pmi_attach(delivery, count_interrupt);
}

bool raw_await(void)
{
	for (unsigned step = 0; step < AWAIT_STEPS && !raw_interrupts; step++)
		workload_run(&workload_loop, SKID_ALLOWANCE / AWAIT_STEPS);
	return raw_interrupts;
}
