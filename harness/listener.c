#include "harness/listener.h"

#include "harness/check.h"
#include "harness/workload.h"
#include "kernel/cpu.h"
#include "kernel/time.h"
#include "pmu/counter.h"
#include "pmu/counter_math.h"
#include "pmu/driver.h"

#define FIRST_WAIT_PASSES 500

static struct listener *attached[CPUS_MAX];

bool user_event(const struct pmu_counter *counter, enum event_id *event)
{
	/* Netburst's non-sleep ticks ignore the ring. */
	return (counter->features & PMU_FILTERS) && steady_event(counter, event) && *event != EVENT_WATCHDOG;
}

bool status_shows(const struct pmu_counter *counter)
{
	u32 status = pmu_here()->global_status;

	return status && (register_read(status) & counter->status_bit);
}

void reprogram_running(struct pmu_counter *counter, struct pmu_setting setting)
{
	const struct pmu *pmu = pmu_here();
	struct register_list list;

	list.count = 0;
	counter->setting = setting;
	if (pmu->global_control || pmu->driver->shared_selector)
		pmu->driver->configure(pmu, counter, &list);
	if (!pmu->global_control)
		pmu->driver->transition(pmu, pmu->running & ~counter_bit(counter), pmu->running, &list);
	register_list_apply(&list);
}

u64 gate_shut(const struct pmu_gate *gate)
{
	u64 open = register_read(gate->number);
	struct register_write shut = gate_shutting(gate, open);

	register_write(shut.number, shut.value);
	return open;
}

static bool hear(const struct interrupted *at)
{
	struct listener *listener = attached[cpu_index()];
	struct pmu_counter *counter = listener->counter;

	if (listener->delivery == PMI_VECTOR && !at->maskable)
		return false;
	if (listener->interrupts++ == 0) {
		listener->ticks = ticks_now();
		listener->past = pmu_past_overflow(counter, pmu_read(counter));
		listener->flagged = !pmu_here()->global_status || status_shows(counter);
	}
	if ((listener->handling & HANDLER_RELOADS) || overflow_is_level(counter))
		pmu_load(counter, pmu_longest_period(counter));
	if (listener->handling & HANDLER_STOPS)
		pmu_stop(counter);
	if (listener->interrupts >= LISTENER_STORM) {
		pmi_detach();
		return true;
	}
	if ((listener->handling & HANDLER_ACKNOWLEDGES) || (pmu_here()->features & PMU_LEVEL))
		pmu_acknowledge(counter_bit(counter));
	if ((listener->handling & HANDLER_UNMASKS) && (pmu_here()->features & PMU_MASKS_ON_PMI))
		pmi_unmask();
	return true;
}

struct pmu_setting listener_setting(const struct listener *listener)
{
	return (struct pmu_setting){.event = pmu_here()->events[listener->event],
				    .rings = listener->rings,
				    .interrupt = (listener->counter->features & PMU_INTERRUPTS) != 0};
}

void listener_arm(struct listener *listener, u64 period)
{
	listener->interrupts = 0;
	attached[cpu_index()] = listener;
	pmu_load(listener->counter, period);
	pmu_configure(listener->counter, listener_setting(listener));
	if (listener->counter->features & PMU_INTERRUPTS)
		pmi_attach(listener->delivery, hear);
}

void listener_start(const struct listener *listener)
{
	pmu_run(pmu_here()->running | counter_bit(listener->counter));
}

void listener_run(const struct listener *listener, unsigned long passes)
{
	workload_run_counted(&workload_loop, passes, 0, listener->rings == RING_USER);
}

static unsigned *stubborn_cases(const struct trial *t)
{
	static u64 trial_started;
	static unsigned count;

	if (trial_started != t->started)
		count = 0;
	trial_started = t->started;
	return &count;
}

void listener_await(struct trial *t, const struct listener *listener)
{
	unsigned long most = OVERFLOW_WAITS * SKID_ALLOWANCE / (*stubborn_cases(t) < STUBBORN_CASES ? 2 : 20);

	for (unsigned long passes = FIRST_WAIT_PASSES; !listener->interrupts && passes < most; passes *= 2)
		listener_run(listener, passes);
	listener_run(listener, FIRST_WAIT_PASSES);
}

void listener_linger(void)
{
	workload_run(&workload_loop, SKID_ALLOWANCE / 8);
}

void listener_end(const struct listener *listener)
{
	pmu_release(listener->counter);
	pmi_detach();
	if (overflow_is_level(listener->counter))
		pmu_write(listener->counter, 0);
	pmu_acknowledge(counter_bit(listener->counter));
}

static bool had_cause(const struct listener *listener)
{
	return listener->flagged && listener->past >= (pmu_here()->features & PMU_ROLLS_BACK ? -ROLL_BACK_MAX : 0);
}

bool heard_once(const struct listener *listener)
{
	return listener->interrupts == 1 && had_cause(listener);
}

void check_heard_once(struct trial *t, const struct listener *listener)
{
	check_equal(t, "one-interrupt", listener->interrupts, 1);
	if (listener->interrupts)
		check_that(t, "cause-shown", had_cause(listener), "an overflow", "%s",
			   had_cause(listener) ? "an overflow"
			   : listener->flagged ? "a counter short of it"
					       : "no status bit");
}

bool case_again(struct trial *t, unsigned *tries)
{
	unsigned *stubborn = stubborn_cases(t);

	if ((*stubborn < STUBBORN_CASES || *tries + 1 < TRIES / 2) && try_again(t, tries))
		return true;
	++*stubborn;
	return false;
}

bool listen_again(struct trial *t, struct listener *listener, unsigned *tries)
{
	static struct listener quietest;

	if (!*tries || listener->interrupts < quietest.interrupts)
		quietest = *listener;
	if (case_again(t, tries))
		return true;
	*listener = quietest;
	return false;
}
