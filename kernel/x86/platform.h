/* The parts of a PC that kernel_start() brings up. */
#pragma once

#include "kernel/serial/serial.h"

/* Fills in kernel/machine.h from CPUID. */
void identity_read(void);
/* Makes the calling CPU show the leaves of CPUID that firmware has hidden. */
void cpuid_unlock(void);
/* Sets ticks_per_second. */
void tsc_calibrate(void);
/* Tries the hang alarm, and logs the outcome. */
void alarm_describe(void);
void rtc_read_date(void);
