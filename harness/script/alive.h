/* A counter that stands still gives a script no count, and its accesses no price. Both fail the check `counts`. */
#pragma once

#include "harness/timing.h"

/* Returns whether the counter counts. It resets the PMU. */
bool script_counter_is_alive(struct trial *t, struct pmu_counter *counter);

/* Remembers the counters that the latest code reads or writes. The script owns the PMU, so they are tested later. */
void script_note_priced(struct code_bytes code);
/* Returns whether all of the remembered counters count. */
bool script_priced_are_alive(struct trial *t);
void script_forget_priced(void);
