/*
 * Every instruction here disturbs what is sampled, so all that can be is worked out beforehand, and what is rare is out
 * of line. The way to a counter's read, and the way from its reload, are of one length each time, so that a caller can
 * allow for them. Between the two, the counter keeps nothing of the handler.
 */
#include "pmu/sampler.h"

#include <quick.h>

#include "kernel/guard.h"
#include "pmu/counter.h"
#include "pmu/driver.h"

/* A faulty status bit may never clear, so the handler's loop has a limit. */
#define ROUNDS_MAX PMU_COUNTERS_MAX
/* The guard takes a hang for a storm after a twentieth of a storm's length. */
#define OVERFLOWS_PER_DENIAL (STORM_LENGTH / 20)
/* After so many false overflows past the limit, a counter's flag is taken to be stuck. */
#define FALSE_OVERFLOWS_MAX 100

#define USUAL inline __attribute__((always_inline))
#define RARE __attribute__((noinline, cold))

#define for_each_sampled(sampler, state)                                                                               \
	for (struct sampled_counter * (state) = (sampler)->added; (state); (state) = (state)->next)

static struct sampler *attached[CPUS_MAX];

static USUAL s64 read_past(const struct sampled_counter *state)
{
	return events_past(&state->point, quick_read(state->reader, state->direct));
}

/* Takes the skid off the next period. One that spans whole periods costs their interrupts. */
static u64 carried(struct sampled_counter *state, u64 least)
{
	u64 skid = (u64)MAX(state->past, 0);

	state->spanned |= skid >= state->period;
	/* NOLINTNEXTLINE(clang-analyzer-core.DivideZero): no period is 0. */
	return MAX(state->period - skid % state->period, least);
}

/* Does whatever else a reload needs, and says when that is next. Returns true if on_overflow() has reloaded. */
static RARE bool prepare_reload(struct sampler *sampler, struct sampled_counter *state)
{
	const struct pmu *pmu = pmu_here();
	bool twice = pmu->features & PMU_WRITE_TWICE;
	u64 limit = sampler->limit ? sampler->limit : UINT64_MAX;

	if (!sampler->first.address) {
		sampler->first = *sampler->at;
		sampler->found_masked = pmi_masked();
	}
	if (sampler->carry)
		state->loaded = carried(state, pmu->least_period);
	state->plain_skid = state->period - MIN(state->period, pmu->least_period);
	state->plain_until = sampler->on_overflow || twice ? 0 : limit;
	if (state->overflows >= limit) {
		state->loaded = pmu_longest_period(state->counter);
	} else if (sampler->steady) {
		guard_deny_storm();
		state->plain_until = MIN(state->plain_until, state->overflows + OVERFLOWS_PER_DENIAL);
	}
	if (sampler->on_overflow && sampler->on_overflow(sampler, state->counter, sampler->at))
		return true;
	/* A stuck flag may interrupt at each unmask, and leave the experiment no time to judge it. */
	if (state->overflows > limit && state->past < -ROLL_BACK_MAX &&
	    ++state->false_overflows == FALSE_OVERFLOWS_MAX) {
		sampler->leave_masked = sampler->asks_driver = true;
		sampler->looks_again = false;
	}
	if (twice)
		quick_write(state->writer, state->point.value - state->loaded);
	return false;
}

static USUAL void reload(struct sampler *sampler, struct sampled_counter *state, s64 past)
{
	u64 skid = (u64)past & sampler->carry_mask;

	state->past = past;
	state->loaded = state->period - skid;

	bool reloaded = (seldom(++state->overflows >= state->plain_until) || seldom(skid > state->plain_skid)) &&
			prepare_reload(sampler, state);

	state->events_due += (u64)state->past + state->loaded;
	if (!seldom(reloaded))
		quick_write(state->writer, state->point.value - state->loaded);
}

/*
 * Reloads these counters, and returns which. If they are not known to have overflowed and there is no global status,
 * their values decide.
 */
static USUAL u64 serve(struct sampler *sampler, u64 among, bool known)
{
	for_each_sampled(sampler, state) {
		if (seldom(!(among & state->bit)))
			continue;
		s64 past = read_past(state);

		if (seldom(past < 0) && !known && !sampler->status)
			among &= ~state->bit;
		else
			reload(sampler, state, past);
	}
	return among;
}

static RARE void acknowledge_by_driver(const struct sampler *sampler, u64 served)
{
	counter_set counters = 0;

	for_each_sampled(sampler, state)
		counters |= served & state->bit ? counter_bit(state->counter) : 0;
	pmu_acknowledge(counters);
	if (!sampler->leave_masked)
		pmi_unmask();
}

/*
 * An overflow while LVTPC was masked, or PMAE clear, raised no interrupt. A carried period may be so short that it ends
 * before the acknowledge, which wipes it out, and so there only the counter's value tells.
 */
static USUAL u64 look_again(const struct sampler *sampler)
{
	u64 overflowed = 0;

	if (!sampler->looks_again)
		return 0;
	if (!sampler->carry && sampler->status)
		return quick_read(sampler->status, false) & sampler->bits;
	for_each_sampled(sampler, state)
		if (seldom(read_past(state) >= 0))
			overflowed |= state->bit;
	return overflowed;
}

static RARE void serve_in_rounds(struct sampler *sampler, u64 overflowed)
{
	unsigned round = 1;

	do {
		acknowledge_by_driver(sampler, serve(sampler, overflowed, true));
		overflowed = look_again(sampler);
	} while (overflowed && ++round < ROUNDS_MAX);
}

/* No counter showed an overflow, but the driver may know of one: POWER7 takes events back. */
static RARE bool seek_cause(struct sampler *sampler)
{
	u64 overflowed = pmu_here()->driver->overflowed && !sampler->status ? pmu_overflowed(sampler->counters) : 0;
	bool had_cause = overflowed || sampler->other_cause;

	sampler->interrupts += had_cause;
	sampler->causeless += !had_cause;
	sampler->echoes += !had_cause && guard_sees_no_progress(sampler->at);
	serve_in_rounds(sampler, overflowed);
	return had_cause;
}

/*
 * The CPU latches only one NMI while NMIs are blocked, so each interrupt must serve every counter. A PMI can arrive
 * after its counter was stopped. So the handler never stops and restarts counters, which would undo that.
 */
static __attribute__((noinline)) bool handle_interrupt(const struct interrupted *at)
{
	struct sampler *sampler = attached[at->cpu];
	u64 among = sampler->bits;

	sampler->at = at;
	if (sampler->status)
		among &= quick_read(sampler->status, false);

	u64 served = serve(sampler, among, false);

	if (seldom(!served))
		return seek_cause(sampler);
	sampler->interrupts++;
	if (seldom(sampler->asks_driver)) {
		acknowledge_by_driver(sampler, served);
	} else {
		if (sampler->status_clear)
			quick_write(sampler->status_clear, served);
		quick_rearm(sampler->delivery);
	}

	u64 overflowed = look_again(sampler);

	if (seldom(overflowed))
		serve_in_rounds(sampler, overflowed);
	return true;
}

static bool handle_all_sources(const struct interrupted *at)
{
	struct sampler *sampler = attached[at->cpu];

	sampler->other_cause = sampler->on_interrupt(sampler, at);
	return handle_interrupt(at);
}

void sampler_attach(struct sampler *sampler)
{
	const struct pmu *pmu = pmu_here();
	bool may_miss = pmu->features & (PMU_MASKS_ON_PMI | PMU_ALERTS_ON_EDGE);
	bool plain = !pmu->driver->acknowledge || pmu->driver->acknowledge == global_acknowledge ||
		     (pmu->features & PMU_ONLY_REARMS);

	if (pmu->global_status_clear) {
		sampler->status = quick_reader(pmu->global_status);
		sampler->status_clear = quick_writer(pmu->global_status_clear);
	}
	sampler->asks_driver = !plain || sampler->leave_masked;
	sampler->looks_again = !sampler->leave_masked && (may_miss || (sampler->carry && sampler->status));
	sampler->carry_mask = sampler->carry ? ~0ULL : 0;
	attached[cpu_index()] = sampler;
	pmi_attach(sampler->delivery, sampler->on_interrupt ? handle_all_sources : handle_interrupt);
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
		.events_due = period,
		.next = state->next,
		.counter = counter,
		.bit = sampler->status ? counter->status_bit : counter_bit(counter),
		.point = overflow_point_at(counter->overflow_bit, counter->width),
		.reader = quick_reader(counter->reads[0].number),
		.writer = quick_writer(counter->writes[0].number),
		.direct = counter->reads[0].direct,
	};
	__atomic_signal_fence(__ATOMIC_SEQ_CST);
	*end = state;
	sampler->bits |= state->bit;
	sampler->counters |= counter_bit(counter);
}

u64 sampler_events(const struct sampler *sampler, const struct pmu_counter *counter)
{
	const struct sampled_counter *state = &sampler->of[counter->index];

	return state->events_due + (u64)read_past(state);
}

void sampler_detach(struct sampler *sampler)
{
	pmu_detach(sampler->counters);
}
