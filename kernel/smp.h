/* Calls between CPUs, as each architecture's start-up code sees them. */
#pragma once

#include "kernel/cpu.h"

/* Counts in a CPU that has started. */
void cpu_add(void);
/* What a started CPU does from then on. */
_Noreturn void cpu_serve(void);
/* Each architecture's: ends that CPU's interrupt_wait(). */
void cpu_wake(unsigned cpu);
