/*
 * A listener is the handler of one counter. Unlike a sampler it counts every interrupt, with a cause or without, and
 * does only what it is told to.
 */
#pragma once

#include "harness/patience.h"

enum handling {
	HANDLER_RELOADS = 1,	  /* with the longest period */
	HANDLER_ACKNOWLEDGES = 2, /* with PMU_LEVEL every handler does, or the interrupt would never end */
	HANDLER_UNMASKS = 4,
	HANDLER_STOPS = 8,
	HANDLER_USUAL = HANDLER_RELOADS | HANDLER_ACKNOWLEDGES | HANDLER_UNMASKS,
};

struct listener {
	struct pmu_counter *counter;
	enum event_id event;
	unsigned rings, handling;
	enum pmi_delivery delivery; /* by a vector, it hears no foreign NMI */

	/* The handler maintains the rest. All but the count describe the first interrupt. */
	volatile unsigned interrupts;
	volatile s64 past;
	volatile u64 ticks;
	volatile bool flagged;
};

/* POWER's alert lasts for as long as the counter is negative, so there every handler must reload. */
static inline bool overflow_is_level(const struct pmu_counter *counter)
{
	return counter->overflow_bit < counter->width;
}

/* Finds a steady event that this counter can count in user code alone, and so not while the harness works. */
bool user_event(const struct pmu_counter *counter, enum event_id *event);
/* Returns whether the global status shows this counter's overflow. Without that register it does not. */
bool status_shows(const struct pmu_counter *counter);
/* Gives a running counter another setting, without a stop if the PMU allows that. */
void reprogram_running(struct pmu_counter *counter, struct pmu_setting setting);
/* Shuts the gate, and returns the value of its register that opens it again. */
u64 gate_shut(const struct pmu_gate *gate);

/* Returns the listener's event and rings, with the interrupt on if the counter has one. */
struct pmu_setting listener_setting(const struct listener *listener);
/* Attaches the handler, and configures and loads the counter, which stays stopped. */
void listener_arm(struct listener *listener, u64 period);
/* Starts the counter, beside any that run. */
void listener_start(const struct listener *listener);
/* Runs workload_loop in a ring that the counter counts. */
void listener_run(const struct listener *listener, unsigned long passes);
/* Runs that loop until an interrupt has come or must be lost, and then a little more. */
void listener_await(struct trial *t, const struct listener *listener);
/* Waits in the kernel for an interrupt that should not come. */
void listener_linger(void);
/* Releases the counter and detaches the handler. */
void listener_end(const struct listener *listener);

/* Returns whether just one interrupt came, and the PMU showed its cause. check_heard_once() checks the same. */
bool heard_once(const struct listener *listener);
void check_heard_once(struct trial *t, const struct listener *listener);

/*
 * Serves as try_again() in an experiment of many cases. Once a few have stayed bad, the machine is at fault and not
 * disturbed, so the others get fewer tries and shorter waits.
 */
bool case_again(struct trial *t, unsigned *tries);
/* Does the same, and after the last try leaves the listener as the quietest one did: a foreign NMI only adds. */
bool listen_again(struct trial *t, struct listener *listener, unsigned *tries);
