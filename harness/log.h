/* Writes the serial log, which docs/log-format.md describes. */
#pragma once

#include "harness/trial.h"
#include "lib/record.h"
#include "lib/registry.h"

void log_start(unsigned resume);
/* Logs the remarks made through kernel/machine.h since the last call. Returns whether one was a refusal. */
bool log_remarks(void);
/* `bears` is a set of enum bearing. */
void log_add_bearing(struct record *record, unsigned bears);
void log_trial_begin(const struct trial *t, unsigned number);
void log_trial_result(const struct trial *t);
/* A host gives up on a silent run, so a long experiment calls this in each round. Only a few rounds are logged. */
void log_progress(const struct trial *t, u64 rounds);
/* Where a fault, a hang or a storm was, in terms by which the host can name the function and the line. */
void log_crash(uintptr_t address);
/* Logs a line, from 1, of a script that shows why the check missed. `why` is its comment, and may be empty. */
void log_statement(const struct trial *t, const char *check, enum status status, unsigned line, const char *statement,
		   const char *why);
/* Ends this boot's log without an end record. A boot with resume= goes on with the run. */
void log_reboot(void);
void log_end(enum status verdict);

/* Begins a record of a trial with its kind, the experiment and the CPU. */
void log_begin_of(struct record *record, const char *kind, const struct trial *t);
void log_send(struct record *record);
/* How long the console would take over the longest record, at its pace so far. */
unsigned log_longest_seconds(void);

/* A listener, such as the screen, hears what is logged. Any member may be NULL. */
struct log_listener {
	void (*line)(const char *text);
	void (*metric)(const struct trial *t, const char *name, const char *unit, s64 median);
	void (*result)(const struct trial *t);
	void (*end)(enum status verdict); /* after the end line, before the machine halts or reboots */
};

DECLARE_REGISTRY(log_listeners, struct log_listener);

void log_tell_metric(const struct trial *t, const char *name, const char *unit, s64 median);
