#include "kernel/time.h"

#include "lib/allowances.h"

u64 ticks_per_second;
bool ticks_stand_still;

void ticks_wait(u64 ticks)
{
	u64 start = ticks_now();

	/* A hypervisor may trap each reading of the clock, so we take few. */
	while (ticks_now() - start < ticks)
		for (unsigned pause = 0; pause < 100; pause++)
			__asm__ volatile(".rept 16; nop; .endr");
}

u64 most_events_in_a_tick(void)
{
	return MOST_EVENTS_IN_A_TICK * (COARSE_TICKS_PER_SECOND / (ticks_per_second + 1) + 1);
}
