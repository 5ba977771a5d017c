/* The CPUs, numbered from 0, the boot CPU. One runs experiments at a time while the others wait for calls. */
#pragma once

#include "lib/types.h"

#define CPUS_MAX 1024

/* Starts up to `most` CPUs in all, and notes each that does not start. */
void cpus_start(unsigned most);
/* Returns the calling CPU's number. It is cheap, and safe in a handler. */
unsigned cpu_index(void);
/* Returns how many CPUs are running. */
unsigned cpu_count(void);
/* Runs a function on a CPU, which may be this one, and waits for it. False if that CPU did not take the call. */
bool cpu_call(unsigned cpu, void (*function)(void *), void *argument);
/* cpu_call() in two halves, for another CPU. The first is false if that CPU did not take the call. */
bool cpu_begin_call(unsigned cpu, void (*function)(void *), void *argument);
void cpu_finish_call(unsigned cpu);
/* For a loop that waits on another CPU: lets a sibling thread, or another virtual CPU, run. */
void cpu_relax(void);

/* Whether two CPUs are threads of one core. */
bool cpus_are_siblings(unsigned a, unsigned b);
/* The same number for cores of the same design; 0 unless the part is hybrid. */
u32 cpu_core_type(unsigned cpu);

/* Returns zeroed, page-aligned memory that is never given back, or NULL. */
void *memory_take(size_t size);

/* NOLINTNEXTLINE(bugprone-macro-parentheses): the argument is a declarator. */
#define for_each_cpu(cpu) for (unsigned cpu = 0; (cpu) < cpu_count(); (cpu)++)
