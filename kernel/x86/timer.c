/* The local APIC's timer, or without an APIC the PIT. */
#include "kernel/cpu.h"
#include "kernel/time.h"
#include "kernel/x86/apic.h"
#include "kernel/x86/pit.h"
#include "kernel/x86/trap.h"

#define APIC_LVT_TIMER_PERIODIC 0x20000
#define DIVIDE_BY_ONE 0xb
#define SCALE 65536

static void (*volatile handlers[CPUS_MAX])(const struct interrupted *);

/* Measures the timer's counts in SCALE ticks. A disturbance only adds ticks, so we keep the highest rate. */
static u64 measure_rate(void)
{
	u64 best = 0;

	apic_write(APIC_LVT_TIMER, APIC_LVT_MASKED | VECTOR_TIMER);
	for (unsigned run = 0; run < 3; run++) {
		u64 start = ticks_now();

		apic_write(APIC_TIMER_INITIAL_COUNT, ~0U);
		ticks_wait(ticks_in_microseconds(200));
		u64 counts = ~0U - apic_read(APIC_TIMER_CURRENT_COUNT);
		u64 rate = counts * SCALE / (ticks_now() - start);

		best = MAX(best, rate);
	}
	return best;
}

bool timer_start(u64 period_ticks, void (*handler)(const struct interrupted *))
{
	static u64 rate;

	if (apic_obstacle()) {
		handlers[cpu_index()] = handler;
		return pit_timer_start(period_ticks);
	}
	apic_write(APIC_TIMER_DIVIDE, DIVIDE_BY_ONE);
	if (!rate)
		rate = measure_rate();
	if (!rate)
		return false;
	handlers[cpu_index()] = handler;
	apic_write(APIC_LVT_TIMER, APIC_LVT_TIMER_PERIODIC | VECTOR_TIMER);
	apic_write(APIC_TIMER_INITIAL_COUNT, (u32)MIN(period_ticks * rate / SCALE + 1, ~0U));
	return true;
}

void timer_stop(void)
{
	if (!handlers[cpu_index()])
		return;
	handlers[cpu_index()] = NULL;
	if (apic_obstacle()) {
		pic_mask_all();
		return;
	}
	apic_write(APIC_LVT_TIMER, APIC_LVT_MASKED | VECTOR_TIMER);
	apic_write(APIC_TIMER_INITIAL_COUNT, 0);
}

void timer_interrupt(const struct interrupted *at)
{
	void (*handler)(const struct interrupted *) = handlers[cpu_index()];

	if (handler)
		handler(at);
}
