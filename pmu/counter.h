/* Using the calling CPU's counters, through whichever driver they have. */
#pragma once

#include "kernel/window.h"
#include "pmu/pmu.h"

/* Returns whether the counter can count the event. */
bool pmu_can_count(const struct pmu_counter *counter, enum event_id event);
/* Returns a setting that counts the event in all rings, without an interrupt. */
struct pmu_setting pmu_setting_for(enum event_id event);
/* Returns the event with this code of the driver's own, and the counters that can take it. */
struct pmu_event pmu_raw_event(u64 code, u64 extra);
/* Returns whether the counter could take this event while the counters in `busy` keep theirs. */
bool pmu_fits_beside(const struct pmu_counter *counter, const struct pmu_event *event, counter_set busy);

/* Stops the counter and gives it the setting. Its value does not change. */
void pmu_configure(struct pmu_counter *counter, struct pmu_setting setting);
/* The latest setting under which each counter could count, on any CPU. A failure is reported with it. */
extern struct pmu_setting pmu_last_settings[PMU_COUNTERS_MAX];
/* Makes exactly these counters run. */
void pmu_run(counter_set counters);
/* Configures and starts one counter, from 0 if it can be written. */
void pmu_start(struct pmu_counter *counter, enum event_id event);
void pmu_stop(const struct pmu_counter *counter);
/* Stops the counter, and gives up its event and any shared selector. */
void pmu_release(struct pmu_counter *counter);
/* Stops these counters, detaches the handler of their interrupt, and then releases and clears them. */
void pmu_detach(counter_set counters);
/* Fills in the window's start and stop writes, so that these stopped counters run only during it. */
void pmu_open_window(counter_set counters, struct window *window);

/* Returns the write that shuts this gate, whose register holds `open`. A write of `open` to that opens it again. */
struct register_write gate_shutting(const struct pmu_gate *gate, u64 open);

/* Returns the first route that reads the counter as a register (RDMSR, not RDPMC), or else its last route. */
static inline const struct pmu_route *pmu_plain_route(const struct pmu_counter *counter)
{
	const struct pmu_route *route = counter->reads;

	while (route->direct && route[1].name)
		route++;
	return route;
}

u64 route_read(const struct pmu_route *route);
fault_code route_try_read(const struct pmu_route *route, u64 *value);
/* Writes as many low bits as the route takes. It writes them twice on a PMU with PMU_WRITE_TWICE. */
void route_write(const struct pmu_route *route, u64 value);

/* These all mask the value to the counter's width. */
u64 pmu_read(const struct pmu_counter *counter);
void pmu_write(const struct pmu_counter *counter, u64 value);
void pmu_list_write(const struct pmu_counter *counter, u64 value, struct register_list *out);

/* Returns the longest period that pmu_load() can set. */
u64 pmu_longest_period(const struct pmu_counter *counter);
/* Returns the value from which the counter overflows at the `period`th event. */
u64 pmu_load_value(const struct pmu_counter *counter, u64 period);
void pmu_load(const struct pmu_counter *counter, u64 period);
/* Returns the number of events since a loaded counter overflowed. It is negative if the overflow is still to come. */
s64 pmu_past_overflow(const struct pmu_counter *counter, u64 value);

/* Returns which of these loaded counters have overflowed. */
counter_set pmu_overflowed(counter_set among);
/* Clears the counters' overflow state. Reload them first. */
void pmu_acknowledge(counter_set counters);
void pmu_list_acknowledge(counter_set counters, struct register_list *out);
/* A handler that would otherwise leave overflows alone calls this. With PMU_LEVEL it clears those that interrupt. */
void pmu_end_level(void);
