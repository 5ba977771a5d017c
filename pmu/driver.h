/* What a driver supplies. Only `prepare` writes registers. The other operations add their writes to a list. */
#pragma once

#include "lib/registry.h"
#include "pmu/pmu.h"

#define PMU_FACILITIES_MAX 3

struct pmu_facility;

struct pmu_driver {
	/* Describes the PMU and returns true, if it is this driver's. No two drivers may claim one CPU. */
	bool (*probe)(struct pmu *pmu);
	/* Optional. Calls pmu_hold() for each counter that the registers' boot values show firmware to be using. */
	void (*find_held)(struct pmu *pmu);
	/* Optional. Does what a reset needs beyond the table of registers, before that table is written. */
	void (*prepare)(struct pmu *pmu);
	/* Optional. Narrows event->counters for a raw code. The set starts as all general counters. */
	void (*constrain)(const struct pmu *pmu, struct pmu_event *event);
	/*
	 * Optional. Some selectors serve several counters, but hold one event at a time. Returns the number of the
	 * shared selector that this event would occupy on this counter, or 0 if it would occupy none.
	 */
	u32 (*shared_selector)(const struct pmu *pmu, const struct pmu_counter *counter, const struct pmu_event *event);

	/* Gives a stopped counter its setting. It must stay stopped, and those in pmu->running must keep running. */
	void (*configure)(const struct pmu *pmu, const struct pmu_counter *counter, struct register_list *out);
	/*
	 * Goes from one set of running counters to another. Counters should start with the last write and stop with
	 * the first, as far as the hardware allows.
	 */
	void (*transition)(const struct pmu *pmu, counter_set from, counter_set to, struct register_list *out);

	/*
	 * Optional. Returns which of these loaded counters have overflowed. By default the global status decides, and
	 * without one their values. The sampler asks only if that default finds none.
	 */
	counter_set (*overflowed)(const struct pmu *pmu, counter_set among);
	/*
	 * Optional. Clears the overflow of reloaded counters, and allows the next interrupt. An interrupt can arrive
	 * after its counter was stopped, so this must not start or stop any counter.
	 */
	void (*acknowledge)(const struct pmu *pmu, counter_set counters, struct register_list *out);

	/* Optional. These are the facilities that such a PMU may have: see pmu/facility.h. */
	const struct pmu_facility *facilities[PMU_FACILITIES_MAX];
};

DECLARE_REGISTRY(pmu_drivers, struct pmu_driver);

#define PMU_DRIVER(...) REGISTER(pmu_drivers, (&(const struct pmu_driver){__VA_ARGS__}))
/* Declares a name that probe() gives, so that a script may compare the fact `pmu` with it. */
#define PMU_NAME(name) CATALOG("pmu", name, "")

/* probe() calls these. A counter is named by `prefix` and its slot, and overflows at its width. */
struct pmu_counter *pmu_add_counter(struct pmu *pmu, const char *prefix, unsigned slot, unsigned width,
				    unsigned features);
void pmu_add_route(struct pmu_route *routes, struct pmu_route route);
void pmu_add_gate(struct pmu_counter *counter, struct pmu_gate gate);
struct pmu_register *pmu_add_register(struct pmu *pmu, struct pmu_register facts, const char *name, ...)
	PRINTF_LIKE(3, 4);
/* Has the report name a facility that no experiment tests, if the machine advertises it. */
void pmu_add_untested(struct pmu *pmu, bool advertised, const char *name);

/* This serves as acknowledge(). It clears the counters' bits in the global status, if the PMU has one. */
void global_acknowledge(const struct pmu *pmu, counter_set counters, struct register_list *out);

/* Returns whether the driver has every required operation, and probe() left a complete description that fits. */
bool pmu_driver_is_sound(const struct pmu_driver *driver, const struct pmu *pmu);
/* Returns what a driver got wrong on any CPU, or NULL. After such a mistake the run cannot go on. */
const char *pmu_driver_flaw(void);

/* Whether a counter that was running at boot is one that the last kernel left behind, and so not firmware's. */
bool pmu_kernel_left(bool interrupts);
/* Leaves the counter, and these bits of that register, to firmware, unless the option takeover=1 is given. */
void pmu_hold(struct pmu *pmu, struct pmu_counter *counter, u32 number, u64 bits);

/* Each architecture defines this. It returns the likely reason that there is no PMU, and the remedy. */
const char *pmu_explain_absence(void);
