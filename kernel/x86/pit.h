/* The 8254 interval timer, standing in for what an old CPU lacks: a TSC to trust, or a local APIC's timer. */
#pragma once

#include "lib/types.h"

#define PIT_HZ 1193182

/* The 8259's first line. Its spurious one, the eighth, then falls on VECTOR_SPURIOUS. */
#define VECTOR_PIT 0x38

/* Whether pit_ticks() takes the place of RDTSC. */
extern bool pit_is_clock;

/* Channel 2 runs free once it is started. pit_count() gives what was latched, and counts up. */
void pit_start(void);
void pit_latch(void);
u16 pit_count(void);

/* After the TSC's calibration, which leaves channel 2 running. */
void pit_choose_clock(void);
/* In ticks of the TSC's rate. Time is lost if it is not called every 55 ms. */
u64 pit_ticks(void);

/* Interrupts at VECTOR_PIT, at most 55 ms apart. False if the machine has no 8259. */
bool pit_timer_start(u64 period_ticks);
/* Masks every line of both 8259s, which also silences that timer. */
void pic_mask_all(void);
