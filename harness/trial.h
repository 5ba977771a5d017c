/* A trial is one run of one experiment on one CPU. */
#pragma once

#include "harness/case.h"
#include "lib/status.h"

struct experiment;

/* This is the text for `doubt` where there is no more to say. */
#define UNCONFIRMED "This is not what we expect, but no vendor text promises otherwise for this processor."

struct trial {
	const struct experiment *experiment;
	struct pmu *pmu;
	unsigned cpu;
	enum status status;
	char reason[160];
	bool cut_short; /* the trial stopped for that reason after it had found something */
	/* These members describe the current case. */
	struct test_case test_case;
	char label[64];		       /* shown with what a check observed */
	const struct pmu_event *event; /* see trial_event() */
	/* If no source confirms what the case expects, this is set. A miss then only warns, with this meaning. */
	const char *doubt;
	unsigned bears; /* if not 0, the case bears on these questions only (enum bearing) */
	u64 started, alarm_set;
};

/* Sets the case of the checks that follow, as in trial_case(t, .counter = counter). trial_case(t, 0) clears it. */
#define trial_case(t, ...) trial_set_case(t, &(struct test_case){__VA_ARGS__})
void trial_set_case(struct trial *t, const struct test_case *test_case);
/* Describes that case where a list of its members would not be clear. Only people read the label. */
void trial_label(struct trial *t, const char *pattern, ...) PRINTF_LIKE(2, 3);
/* Sets the event of the cases that follow. Only conditional branches bear on replay. A doubtful code only warns. */
void trial_event(struct trial *t, enum event_id event);
/*
 * Says why the experiment does not apply, and counts only if nothing else is reported. Call it only on finding that,
 * since it turns off the rule that reporting nothing is an error.
 */
void trial_skip(struct trial *t, const char *pattern, ...) PRINTF_LIKE(2, 3);
/* Says why the harness could not reach a verdict. */
void trial_error(struct trial *t, const char *pattern, ...) PRINTF_LIKE(2, 3);
/* Logs something that is neither right nor wrong. Its name must be unique in the experiment. */
void trial_fact(struct trial *t, const char *name, const char *pattern, ...) PRINTF_LIKE(3, 4);
/* Puts off the hang alarm, up to a limit. Checks and measurements call it, and so should any other long loop. */
void trial_progress(struct trial *t);
/* Makes the hang alarm watch the calling CPU, where the trial goes on. */
void trial_move_alarm(void);

/* Returns the set's next counter after `previous`, and makes it the case. After the last it returns NULL. */
struct pmu_counter *trial_next_counter(struct trial *t, const struct pmu_counter *previous, counter_set set);

/* Finds the first exact event from `*event` on that the counter can count, and makes it that of the case. */
bool trial_find_exact(struct trial *t, const struct pmu_counter *counter, enum event_id *event);

/* NOLINTBEGIN(bugprone-macro-parentheses): the argument is a declarator. */
#define for_each_counter(t, counter, features)                                                                         \
	for (struct pmu_counter *counter = NULL;                                                                       \
	     (counter = trial_next_counter(t, counter, pmu_counters_with((t)->pmu, features))) != NULL;)

/* Loops over the exact events that this counter can count. */
#define for_each_exact_event(t, counter, event)                                                                        \
	for (enum event_id event = EVENT_INSTRUCTIONS; trial_find_exact(t, counter, &event); event++)
/* NOLINTEND(bugprone-macro-parentheses) */

/* Returns the first counter with these features that can count the event. If none can, it skips and returns NULL. */
struct pmu_counter *trial_counter(struct trial *t, enum event_id event, unsigned features);
/* The counters with these features that can count some exact event. */
counter_set trial_exact_counters(const struct trial *t, unsigned features);
/* Finds an event that any workload keeps raising on this counter: instructions if it can, else cycles and so on. */
bool steady_event(const struct pmu_counter *counter, enum event_id *event);

/* The runner calls this to run the experiment on the calling CPU, between resets of the PMU, and to log it. */
enum status trial_run(const struct experiment *experiment, unsigned number);
/* The runner calls this before any trial, to read the options that trials and metrics take. */
void trial_read_options(void);
