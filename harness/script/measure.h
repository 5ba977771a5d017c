/* Carries out a script's run(), count(), sample() and time(). */
#pragma once

#include "harness/trial.h"
#include "lib/script/machine.h"
#include "lib/script/program.h"

/* Call this as a script's experiment starts. */
void script_measure_start(const struct script_program *program);

/* A fault in the workload gives SCRIPT_FAULTED. Counting or sampling resets the PMU; sampling detaches the handler. */
enum script_outcome script_measure(struct trial *t, enum script_method method, const struct script_measurement *request,
				   struct script_reply *reply);
