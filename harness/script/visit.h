/* Runs part of a script on another CPU, while the experiment's own CPU waits. */
#pragma once

#include "harness/trial.h"
#include "lib/script/machine.h"

/*
 * Calls the function on that CPU, with its PMU as the trial's. That PMU is reset on the experiment's first visit, and
 * `first` says so.
 */
enum script_outcome script_visit(struct trial *t, u64 cpu, enum script_outcome (*function)(bool first),
				 struct script_reply *reply);
/* Resets the PMU of every CPU that was visited. */
void script_end_visits(struct trial *t);

/* A PMI's handler starts and ends with these, so that CPUs take turns. If the first is false, it must do nothing. */
bool script_handler_enter(bool made_progress);
void script_handler_leave(void);
