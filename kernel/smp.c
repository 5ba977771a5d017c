/* Calls between CPUs. One that waits is halted, so that it takes nothing from a sibling thread that measures. */
#include "kernel/smp.h"

#include "kernel/interrupt.h"
#include "kernel/time.h"

/* A host may keep a virtual CPU waiting for long. */
#define ANSWER_SECONDS 3

enum call_state {
	IDLE,
	POSTED,
	TAKEN,
};

static struct call {
	enum call_state state;
	unsigned caller;
	void (*function)(void *);
	void *argument;
} calls[CPUS_MAX];

static unsigned running = 1;

unsigned cpu_count(void)
{
	return running;
}

void cpu_add(void)
{
	running++;
}

static enum call_state state_of(unsigned cpu)
{
	return __atomic_load_n(&calls[cpu].state, __ATOMIC_SEQ_CST);
}

static bool change_state(unsigned cpu, enum call_state from, enum call_state to)
{
	return __atomic_compare_exchange_n(&calls[cpu].state, &from, to, false, __ATOMIC_SEQ_CST, __ATOMIC_SEQ_CST);
}

/* Interrupts are disabled here, so that no wake-up falls between the test and the halt. */
static void serve_or_sleep(void)
{
	unsigned here = cpu_index();

	if (change_state(here, POSTED, TAKEN)) {
		struct call call = calls[here];

		call.function(call.argument);
		change_state(here, TAKEN, IDLE);
		cpu_wake(call.caller);
	} else {
		interrupt_wait();
	}
	interrupts_enable(false);
}

void cpu_serve(void)
{
	for (;;)
		serve_or_sleep();
}

bool cpu_begin_call(unsigned cpu, void (*function)(void *), void *argument)
{
	u64 start = ticks_now();

	if (cpu >= running || cpu == cpu_index() || state_of(cpu) != IDLE)
		return false;
	calls[cpu] = (struct call){IDLE, cpu_index(), function, argument};
	change_state(cpu, IDLE, POSTED);
	cpu_wake(cpu);
	while (state_of(cpu) == POSTED && ticks_now() - start < ANSWER_SECONDS * ticks_per_second)
		cpu_relax();
	return !change_state(cpu, POSTED, IDLE);
}

/* It serves calls meanwhile: the runner waits here while an experiment on another CPU may need this one. */
void cpu_finish_call(unsigned cpu)
{
	bool enabled = interrupts_enable(false);

	while (state_of(cpu) != IDLE)
		serve_or_sleep();
	interrupts_enable(enabled);
}

bool cpu_call(unsigned cpu, void (*function)(void *), void *argument)
{
	if (cpu == cpu_index()) {
		function(argument);
		return true;
	}
	if (!cpu_begin_call(cpu, function, argument))
		return false;
	cpu_finish_call(cpu);
	return true;
}
