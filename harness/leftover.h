/* Whatever an experiment leaves in the PMU, and a reset does not clear, is reported with that experiment. */
#pragma once

#include "harness/trial.h"

/* The runner calls this before the reset, which may clear a status bit that no manual defines. */
void leftover_note_status(const struct pmu *pmu);
/* The runner calls this after the reset. It makes a check only if it has something new to report. Returns whether it
 * read the PMU, and found nothing. */
bool leftover_check(struct trial *t);
