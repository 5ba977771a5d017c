/*
 * A counter's value is a 64-bit base plus the hardware's distance from a baseline. So a read is right even while an
 * overflow waits to be served, and serving one twice does no harm.
 */
#include "pmu/counter64.h"

#include "kernel/cpu.h"
#include "pmu/counter.h"
#include "pmu/counter_math.h"

#define ROUNDS_MAX 4

static struct counter64_set *attached[CPUS_MAX];

static bool is_reloaded(const struct counter64 *counter)
{
	return (counter->hardware->features & PMU_WRITABLE) && !counter->options.bits;
}

static unsigned width_of(const struct counter64 *counter)
{
	return counter->options.bits ? counter->options.bits : counter->hardware->width;
}

/*
 * Returns the events since the baseline. POWER7 can take events back, which counts as no gain. The baseline must then
 * stay where it is, or those events would be counted twice.
 */
static u64 gain_at(const struct counter64 *counter, u64 reading)
{
	u64 lost = counter_delta(reading, counter->baseline, width_of(counter));

	if ((pmu_here()->features & PMU_ROLLS_BACK) && lost <= ROLL_BACK_MAX)
		return 0;
	return counter_delta(counter->baseline, reading, width_of(counter));
}

static void note_overflow(struct counter64 *counter)
{
	if (counter->options.notify)
		__atomic_fetch_add(&counter->undelivered, 1, __ATOMIC_SEQ_CST);
}

/* Adds a reading to the value. Returns whether the hardware wrapped since the last one. */
static bool fold(struct counter64 *counter, u64 reading)
{
	u64 gain = gain_at(counter, reading), mask = low_bits(width_of(counter));
	bool wrapped = gain > mask - (counter->baseline & mask);

	counter->value += gain;
	counter->baseline = (counter->baseline + gain) & mask;
	if (counter->value < gain)
		note_overflow(counter);
	return wrapped;
}

/*
 * Loads the hardware with its longest period, or with a shorter one if the owner awaits a 64-bit overflow before that.
 */
static void load(struct counter64 *counter)
{
	u64 period = pmu_longest_period(counter->hardware), to_overflow = -counter->value;

	if (counter->options.span)
		period = MIN(period, counter->options.span);
	if (counter->options.notify && !counter->options.polled && to_overflow)
		period = MIN(period, to_overflow);
	counter->baseline = pmu_load_value(counter->hardware, MAX(period, pmu_here()->least_period));
	pmu_write(counter->hardware, counter->baseline);
	if (counter->options.after_load)
		counter->options.after_load();
}

/* Events between the read and the load are lost, but only the handler runs then. */
static void serve_overflow(struct counter64 *counter, u64 reading)
{
	fold(counter, reading);
	load(counter);
	counter->wraps++;
	counter->generation++;
}

static bool deliver(struct counter64_set *set, const struct interrupted *at)
{
	bool any = false;

	for_each_in_set(pmu_here(), hardware, set->extended | set->polled) {
		struct counter64 *counter = &set->of[hardware->index];

		/* The write or poll that has seized this counter raises the interrupt again when it is done. */
		if (counter->seized)
			continue;
		for (u32 due = __atomic_exchange_n(&counter->undelivered, 0, __ATOMIC_SEQ_CST); due; due--) {
			any = true;
			counter->notifications++;
			if (set->on_overflow)
				set->on_overflow(set, counter, at);
		}
	}
	return any;
}

static bool serve_hardware(struct counter64_set *set, const struct interrupted *at)
{
	struct pmu *pmu = pmu_here();
	/*
	 * On POWER, PMCjCE enables the interrupt for every counter but PMC1, so polled counters interrupt too. That
	 * interrupt is maskable, and so never comes during a poll.
	 */
	counter_set unwanted = at->maskable ? set->polled & pmu_counters_with(pmu, PMU_SAMPLES) : 0;
	counter_set among = set->extended | unwanted, overflowed = among ? pmu_overflowed(among) : 0;

	for_each_in_set(pmu, hardware, overflowed) {
		struct counter64 *counter = &set->of[hardware->index];

		if (counter->seized) {
			pmu_load(hardware, pmu_longest_period(hardware));
			counter->disturbed = true;
		} else if (is_reloaded(counter)) {
			serve_overflow(counter, pmu_read(hardware));
		}
	}
	pmu_acknowledge(overflowed);
	return overflowed;
}

static bool handle_interrupt(const struct interrupted *at)
{
	struct counter64_set *set = attached[cpu_index()];
	bool had_cause = serve_hardware(set, at);

	set->interrupts++;
	for (unsigned round = 1;; round++) {
		had_cause |= deliver(set, at);
		if (!pmi_obstacle(PMI_USUAL))
			pmi_unmask();
		/* An overflow while LVTPC was masked, or PMAE clear, raised no interrupt, so we look again. */
		if (round == ROUNDS_MAX || !(pmu_here()->features & (PMU_MASKS_ON_PMI | PMU_ALERTS_ON_EDGE)) ||
		    !serve_hardware(set, at))
			return had_cause;
	}
}

/* Raises the PMU's interrupt in software. Without one, as on a Pentium with no APIC, it notifies the owner directly. */
static void post(struct counter64_set *set, const struct interrupted *at)
{
	set->posts++;
	if (!pmi_post())
		deliver(set, at);
}

static void poll_counter(struct counter64 *counter)
{
	u64 reading = pmu_read(counter->hardware);

	if (is_reloaded(counter) && pmu_past_overflow(counter->hardware, reading) >= 0) {
		serve_overflow(counter, reading);
		return;
	}
	counter->wraps += fold(counter, reading);
	counter->generation++;
}

static void poll_at(const struct interrupted *at)
{
	struct counter64_set *set = attached[cpu_index()];
	bool due = false;

	set->polls++;
	for_each_in_set(pmu_here(), hardware, set->polled) {
		struct counter64 *counter = &set->of[hardware->index];

		counter->seized = true;
		poll_counter(counter);
		counter->seized = false;
		due |= counter->undelivered != 0;
	}
	if (due)
		post(set, at);
}

void counter64_poll(void)
{
	bool enabled = interrupts_enable(false);

	poll_at(&(struct interrupted){.address = (uintptr_t)__builtin_return_address(0), .maskable = true});
	interrupts_enable(enabled);
}

bool counter64_start_polling(u64 period_ticks)
{
	return timer_start(period_ticks, poll_at);
}

u64 counter64_read(const struct counter64 *counter)
{
	for (;;) {
		unsigned generation = counter->generation;
		u64 value = counter->value + gain_at(counter, pmu_read(counter->hardware));

		if (generation == counter->generation)
			return value;
	}
}

/* Keeps the NMI handler away from a stopped counter. Returns whether a 64-bit overflow was still to be served. */
static bool seize(struct counter64 *counter)
{
	for (;;) {
		unsigned generation = counter->generation;
		bool overflowed = counter64_read(counter) < counter->value;

		counter->seized = true;
		if (generation == counter->generation)
			return overflowed;
		counter->seized = false;
	}
}

static void rebase(struct counter64 *counter)
{
	if (!is_reloaded(counter)) {
		counter->baseline = pmu_read(counter->hardware);
		return;
	}
	do {
		counter->disturbed = false;
		load(counter);
		pmu_acknowledge(counter_bit(counter->hardware));
	} while (counter->disturbed);
}

void counter64_write(struct counter64 *counter, u64 value)
{
	bool enabled = interrupts_enable(false);
	counter_set running = pmu_here()->running;

	pmu_stop(counter->hardware);
	if (seize(counter))
		note_overflow(counter);
	counter->value = value;
	rebase(counter);
	counter->generation++;
	counter->seized = false;
	pmu_run(running);
	if (counter->undelivered)
		post(attached[cpu_index()],
		     &(struct interrupted){.address = (uintptr_t)__builtin_return_address(0), .maskable = true});
	interrupts_enable(enabled);
}

void counter64_attach(struct counter64_set *set)
{
	attached[cpu_index()] = set;
	pmi_attach(PMI_USUAL, handle_interrupt);
}

struct counter64 *counter64_add(struct counter64_set *set, struct pmu_counter *hardware, struct pmu_setting setting,
				struct counter64_options options)
{
	struct counter64 *counter = &set->of[hardware->index];

	options.polled |= options.bits || (hardware->features & PMU_SAMPLES) != PMU_SAMPLES;
	*counter = (struct counter64){.hardware = hardware, .options = options};
	setting.interrupt = !options.polled;
	pmu_stop(hardware);
	/*
	 * We load the counter first, so that a stale value raises no interrupt. Configuring may start it, so we load
	 * again.
	 */
	rebase(counter);
	pmu_configure(hardware, setting);
	rebase(counter);
	if (options.polled)
		set->polled |= counter_bit(hardware);
	else
		set->extended |= counter_bit(hardware);
	return counter;
}

void counter64_detach(struct counter64_set *set)
{
	timer_stop();
	pmu_detach(set->extended | set->polled);
	set->extended = set->polled = 0;
}
