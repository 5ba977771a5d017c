/*
 * Every instruction here disturbs what is sampled, so sampler_add() works out beforehand all that it can. The way to
 * the counter's read, and the way from its reload, are of one length each time, so that a caller can allow for them.
 */
#include "pmu/sampler.h"

#include "kernel/cpu.h"
#include "pmu/counter.h"

/* A faulty status bit may never clear, so the handler's loop has a limit. */
#define ROUNDS_MAX PMU_COUNTERS_MAX

#define for_each_sampled(sampler, state)                                                                               \
	for (struct sampled_counter * (state) = (sampler)->added; (state); (state) = (state)->next)

static struct sampler *attached[CPUS_MAX];

/* This is pmu_past_overflow() of pmu_read(). */
static inline s64 read_past(const struct sampled_counter *state)
{
	u64 past = state->read(state->read_number) - state->overflow_value;

	return (s64)(past << state->spare_bits) >> state->spare_bits;
}

/* Takes the skid off the next period. One that spans whole periods costs their interrupts. */
static inline u64 carried(const struct sampler *sampler, struct sampled_counter *state)
{
	u64 skid = (u64)state->past;

	if (seldom(skid >= state->period)) {
		state->spanned |= state->past > 0;
		skid = state->past > 0 ? skid % state->period : 0;
	}
	return MAX(state->period - skid, sampler->least_period);
}

static inline void reload(struct sampler *sampler, struct sampled_counter *state, const struct interrupted *at)
{
	state->past = read_past(state);
	state->events_before += state->loaded + (u64)state->past;
	state->loaded = sampler->carry ? carried(sampler, state) : state->period;
	if (seldom(!state->overflows++) && sampler->interrupts == 1) {
		sampler->first = *at;
		sampler->found_masked = pmi_masked();
	}
	if (seldom(state->overflows > sampler->limit - 1))
		state->loaded = pmu_longest_period(state->counter);
	if (!seldom(sampler->roundabout))
		register_write(state->write_number, (state->overflow_value - state->loaded) & state->mask);
	else if (!sampler->on_overflow || !sampler->on_overflow(sampler, state->counter, at))
		pmu_load(state->counter, state->loaded);
}

static inline u64 find_overflows(const struct sampler *sampler)
{
	return sampler->status ? register_read(sampler->status) & sampler->bits : pmu_overflowed(sampler->counters);
}

/*
 * An overflow while LVTPC was masked, or PMAE clear, raised no interrupt. A carried period may be so short that it ends
 * before the acknowledge, which wipes it out, and so there only the counter's value tells.
 */
static inline u64 look_again(const struct sampler *sampler)
{
	u64 overflowed = 0;

	if (!sampler->carry)
		return sampler->may_miss ? find_overflows(sampler) : 0;
	for_each_sampled(sampler, state)
		if (seldom(read_past(state) >= 0))
			overflowed |= state->bit;
	return overflowed;
}

/*
 * The CPU latches only one NMI while NMIs are blocked, so each interrupt must serve every counter. A PMI can arrive
 * after its counter was stopped. So the handler never stops and restarts counters, which would undo that.
 */
static bool handle_interrupt(const struct interrupted *at)
{
	struct sampler *sampler = attached[at->cpu];
	u64 overflowed = find_overflows(sampler);
	bool had_cause = (seldom(sampler->on_interrupt) && sampler->on_interrupt(sampler, at)) || overflowed;

	if (seldom(!had_cause)) {
		sampler->causeless++;
		sampler->echoes += at->address == sampler->latest_address && at->passes == sampler->latest_passes;
	} else {
		sampler->interrupts++;
	}
	sampler->latest_address = at->address;
	sampler->latest_passes = at->passes;
	for (unsigned round = 1;; round++) {
		for_each_sampled(sampler, state)
			if (overflowed & state->bit)
				reload(sampler, state, at);
		if (!sampler->status)
			pmu_acknowledge((counter_set)overflowed);
		else if (overflowed)
			register_write(sampler->status_clear, overflowed);
		if (seldom(sampler->leave_masked))
			return had_cause;
		pmi_unmask();
		overflowed = look_again(sampler);
		if (!seldom(overflowed) || round == ROUNDS_MAX)
			return had_cause;
	}
}

void sampler_attach(struct sampler *sampler)
{
	const struct pmu *pmu = pmu_here();

	sampler->status = pmu->global_status_clear ? pmu->global_status : 0;
	sampler->status_clear = pmu->global_status_clear;
	sampler->may_miss = pmu->features & (PMU_MASKS_ON_PMI | PMU_ALERTS_ON_EDGE);
	sampler->roundabout = sampler->on_overflow || pmu->features & PMU_WRITE_TWICE;
	sampler->least_period = pmu->least_period;
	attached[cpu_index()] = sampler;
	pmi_attach(sampler->delivery, handle_interrupt);
}

void sampler_add(struct sampler *sampler, struct pmu_counter *counter, struct pmu_setting setting, u64 period)
{
	struct sampled_counter *state = &sampler->of[counter->index], **end = &sampler->added;

	setting.interrupt = true;
	pmu_stop(counter);
	pmu_load(counter, period);
	/* An old status bit would interrupt as soon as the counter asks for that. */
	if (pmu_here()->features & PMU_LEVEL)
		pmu_acknowledge(counter_bit(counter));
	pmu_configure(counter, setting);
	pmu_acknowledge(counter_bit(counter));
	while (*end && *end != state)
		end = &(*end)->next;
	*state = (struct sampled_counter){
		.period = period,
		.loaded = period,
		.next = state->next,
		.counter = counter,
		.bit = sampler->status ? counter->status_bit : counter_bit(counter),
		.overflow_value = pmu_load_value(counter, 0),
		.mask = low_bits(counter->width),
		.spare_bits = 64 - counter->width,
		.read = counter->reads[0].direct ? direct_read : register_read,
		.read_number = counter->reads[0].number,
		.write_number = counter->writes[0].number,
	};
	__atomic_signal_fence(__ATOMIC_SEQ_CST);
	*end = state;
	sampler->bits |= state->bit;
	sampler->counters |= counter_bit(counter);
}

u64 sampler_events(const struct sampler *sampler, const struct pmu_counter *counter)
{
	const struct sampled_counter *state = &sampler->of[counter->index];

	return state->events_before + state->loaded + (u64)read_past(state);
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
