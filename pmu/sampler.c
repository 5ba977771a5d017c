#include "pmu/sampler.h"

#include "kernel/cpu.h"
#include "pmu/counter.h"

/* A faulty status bit may never clear, so the handler's loop has a limit. */
#define ROUNDS_MAX PMU_COUNTERS_MAX

static struct sampler *attached[CPUS_MAX];

static void reload(struct sampler *sampler, struct pmu_counter *counter, const struct interrupted *at)
{
	struct sampled_counter *state = &sampler->of[counter->index];
	u64 next = state->period;

	state->past = pmu_past_overflow(counter, pmu_read(counter));
	state->events_before += state->loaded + (u64)state->past;
	state->overflows++;
	state->periods++;
	if (sampler->carry && state->past > 0) {
		state->periods += (u64)state->past / state->period;
		next = MAX(next - (u64)state->past % state->period, pmu_here()->least_period);
	}
	if (sampler->limit && state->overflows >= sampler->limit)
		next = pmu_longest_period(counter);
	state->loaded = next;
	if (!sampler->on_overflow || !sampler->on_overflow(sampler, counter, at))
		pmu_load(counter, next);
}

/* The CPU latches only one NMI while NMIs are blocked, so each interrupt must serve every counter. */
static void serve(struct sampler *sampler, counter_set overflowed, const struct interrupted *at)
{
	struct pmu *pmu = pmu_here();

	for (unsigned round = 0; round < ROUNDS_MAX; round++) {
		for_each_in_set(pmu, counter, overflowed)
			reload(sampler, counter, at);
		pmu_acknowledge(overflowed);
		if (sampler->leave_masked)
			return;
		pmi_unmask();
		/* An overflow while LVTPC was masked, or PMAE clear, raised no interrupt, so we look again. */
		overflowed =
			pmu->features & (PMU_MASKS_ON_PMI | PMU_ALERTS_ON_EDGE) ? pmu_overflowed(sampler->counters) : 0;
		if (!overflowed)
			return;
	}
}

/*
 * A PMI can arrive after its counter was stopped. So the handler never stops and restarts counters, which would undo
 * that.
 */
static bool handle_interrupt(const struct interrupted *at)
{
	struct sampler *sampler = attached[cpu_index()];
	counter_set overflowed = pmu_overflowed(sampler->counters);
	bool other_cause = sampler->on_interrupt && sampler->on_interrupt(sampler, at);

	if (!overflowed && !other_cause) {
		sampler->causeless++;
		sampler->echoes += at->address == sampler->latest.address && at->passes == sampler->latest.passes;
	} else if (sampler->interrupts++ == 0) {
		sampler->first = *at;
		sampler->found_masked = pmi_masked();
	}
	sampler->latest = *at;
	serve(sampler, overflowed, at);
	if (sampler->on_leave)
		sampler->on_leave(sampler);
	return overflowed || other_cause;
}

void sampler_attach(struct sampler *sampler)
{
	attached[cpu_index()] = sampler;
	pmi_attach(sampler->delivery, handle_interrupt);
}

void sampler_add(struct sampler *sampler, struct pmu_counter *counter, struct pmu_setting setting, u64 period)
{
	sampler->counters &= ~counter_bit(counter);
	sampler->of[counter->index] = (struct sampled_counter){.period = period, .loaded = period};
	setting.interrupt = true;
	pmu_stop(counter);
	pmu_load(counter, period);
	/* An old status bit would interrupt as soon as the counter asks for that. */
	if (pmu_here()->features & PMU_LEVEL)
		pmu_acknowledge(counter_bit(counter));
	pmu_configure(counter, setting);
	pmu_acknowledge(counter_bit(counter));
	__atomic_signal_fence(__ATOMIC_SEQ_CST);
	sampler->counters |= counter_bit(counter);
}

u64 sampler_events(const struct sampler *sampler, const struct pmu_counter *counter)
{
	const struct sampled_counter *state = &sampler->of[counter->index];
	s64 past = pmu_past_overflow(counter, pmu_read(counter));

	return state->events_before + state->loaded + (u64)past;
}

void sampler_detach(struct sampler *sampler)
{
	struct pmu *pmu = pmu_here();

	pmu_run(pmu->running & ~sampler->counters);
	pmi_detach();
	for_each_in_set(pmu, counter, sampler->counters) {
		pmu_release(counter);
		pmu_write(counter, 0);
	}
	pmu_acknowledge(sampler->counters);
}
