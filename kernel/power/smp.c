/* Only the boot thread runs, so there is no other CPU to start, to wake or to wait for. */
#include "kernel/smp.h"

void cpus_start(unsigned most)
{
	(void)most;
}

unsigned cpu_index(void)
{
	return 0;
}

void cpu_wake(unsigned cpu)
{
	(void)cpu;
}

void cpu_relax(void)
{
}

bool cpus_are_siblings(unsigned a, unsigned b)
{
	(void)a, (void)b;
	return false;
}

u32 cpu_core_type(unsigned cpu)
{
	(void)cpu;
	return 0;
}
