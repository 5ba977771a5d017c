#include "pmu/counter.h"

#include "kernel/interrupt.h"
#include "pmu/counter_math.h"
#include "pmu/driver.h"

struct pmu_setting pmu_last_settings[PMU_COUNTERS_MAX];

bool pmu_can_count(const struct pmu_counter *counter, enum event_id event)
{
	return pmu_here()->events[event].counters & counter_bit(counter);
}

struct pmu_setting pmu_setting_for(enum event_id event)
{
	return (struct pmu_setting){.event = pmu_here()->events[event], .rings = RING_ALL};
}

struct pmu_event pmu_raw_event(u64 code, u64 extra)
{
	const struct pmu *pmu = pmu_here();
	struct pmu_event event = {.code = code, .extra = extra, .counters = pmu_counters_with(pmu, PMU_GENERAL)};

	if (pmu->driver && pmu->driver->constrain)
		pmu->driver->constrain(pmu, &event);
	event.counters &= pmu_counters_with(pmu, 0);
	return event;
}

bool pmu_fits_beside(const struct pmu_counter *counter, const struct pmu_event *event, counter_set busy)
{
	const struct pmu *pmu = pmu_here();

	if (!(event->counters & ~busy & counter_bit(counter)))
		return false;
	if (!pmu->driver->shared_selector)
		return true;
	u32 selector = pmu->driver->shared_selector(pmu, counter, event);

	for_each_in_set(pmu, other, selector ? busy : 0)
		if (pmu->driver->shared_selector(pmu, other, &other->setting.event) == selector &&
		    other->setting.event.code != event->code)
			return false;
	return true;
}

void pmu_configure(struct pmu_counter *counter, struct pmu_setting setting)
{
	const struct pmu *pmu = pmu_here();
	struct register_list list;

	pmu_stop(counter);
	counter->setting = setting;
	if (setting.rings)
		pmu_last_settings[counter->index] = setting;
	list.count = 0;
	pmu->driver->configure(pmu, counter, &list);
	register_list_apply(&list);
}

void pmu_run(counter_set counters)
{
	struct pmu *pmu = pmu_here();
	struct register_list list;

	if (counters == pmu->running)
		return;
	list.count = 0;
	pmu->driver->transition(pmu, pmu->running, counters, &list);
	pmu->running = counters;
	register_list_apply(&list);
}

void pmu_start(struct pmu_counter *counter, enum event_id event)
{
	pmu_configure(counter, pmu_setting_for(event));
	if (counter->features & PMU_WRITABLE)
		pmu_write(counter, 0);
	pmu_run(pmu_here()->running | counter_bit(counter));
}

void pmu_stop(const struct pmu_counter *counter)
{
	pmu_run(pmu_here()->running & ~counter_bit(counter));
}

void pmu_release(struct pmu_counter *counter)
{
	pmu_configure(counter, (struct pmu_setting){0});
}

void pmu_detach(counter_set counters)
{
	struct pmu *pmu = pmu_here();
	counter_set writable = counters & pmu_counters_with(pmu, PMU_WRITABLE);

	pmu_run(pmu->running & ~counters);
	pmi_detach();
	for_each_in_set(pmu, counter, counters) {
		pmu_release(counter);
		if (writable & counter_bit(counter))
			pmu_write(counter, 0);
	}
	pmu_acknowledge(writable);
}

void pmu_open_window(counter_set counters, struct window *window)
{
	const struct pmu *pmu = pmu_here();

	window->start.count = window->stop.count = 0;
	if (!counters) {
		if (pmu->pacer && pmu->running)
			register_list_add(&window->stop, pmu->pacer, 0);
		return;
	}
	pmu->driver->transition(pmu, pmu->running, pmu->running | counters, &window->start);
	pmu->driver->transition(pmu, pmu->running | counters, pmu->running, &window->stop);
}

struct register_write gate_shutting(const struct pmu_gate *gate, u64 open)
{
	const struct pmu_register *reg = pmu_register_at(pmu_here(), gate->number);

	if (reg && reg->clear && !gate->stops_when_set)
		return (struct register_write){reg->clear, gate->mask};
	return (struct register_write){gate->number, gate->stops_when_set ? open | gate->mask : open & ~gate->mask};
}

u64 route_read(const struct pmu_route *route)
{
	return route->direct ? direct_read(route->number) : register_read(route->number);
}

fault_code route_try_read(const struct pmu_route *route, u64 *value)
{
	return route->direct ? direct_try_read(route->number, value) : register_try_read(route->number, value);
}

static void list_write(u32 number, u64 value, struct register_list *out)
{
	for (unsigned times = pmu_here()->features & PMU_WRITE_TWICE ? 2 : 1; times > 0; times--)
		register_list_add(out, number, value);
}

void route_write(const struct pmu_route *route, u64 value)
{
	struct register_list list;

	list.count = 0;
	list_write(route->number, value & low_bits(route->bits), &list);
	register_list_apply(&list);
}

u64 pmu_read(const struct pmu_counter *counter)
{
	return route_read(counter->reads) & low_bits(counter->width);
}

void pmu_list_write(const struct pmu_counter *counter, u64 value, struct register_list *out)
{
	list_write(counter->writes[0].number, value & low_bits(counter->width), out);
}

void pmu_write(const struct pmu_counter *counter, u64 value)
{
	struct register_list list;

	list.count = 0;
	pmu_list_write(counter, value, &list);
	register_list_apply(&list);
}

u64 pmu_longest_period(const struct pmu_counter *counter)
{
	return low_bits(MIN(counter->writes[0].bits, counter->width) - 1);
}

u64 pmu_load_value(const struct pmu_counter *counter, u64 period)
{
	return counter_delta(period, low_bits(counter->overflow_bit) + 1, counter->width);
}

void pmu_load(const struct pmu_counter *counter, u64 period)
{
	pmu_write(counter, pmu_load_value(counter, period));
}

s64 pmu_past_overflow(const struct pmu_counter *counter, u64 value)
{
	const struct overflow_point point = overflow_point_at(counter->overflow_bit, counter->width);

	return events_past(&point, value);
}

counter_set pmu_overflowed(counter_set among)
{
	const struct pmu *pmu = pmu_here();
	counter_set overflowed = 0;

	if (pmu->driver->overflowed)
		return pmu->driver->overflowed(pmu, among);
	u64 status = pmu->global_status ? register_read(pmu->global_status) : 0;

	for_each_in_set(pmu, counter, among)
		if (pmu->global_status ? (status & counter->status_bit) != 0
				       : pmu_past_overflow(counter, pmu_read(counter)) >= 0)
			overflowed |= counter_bit(counter);
	return overflowed;
}

void pmu_list_acknowledge(counter_set counters, struct register_list *out)
{
	const struct pmu *pmu = pmu_here();

	if (pmu->driver->acknowledge)
		pmu->driver->acknowledge(pmu, counters, out);
}

void pmu_acknowledge(counter_set counters)
{
	struct register_list list;

	list.count = 0;
	pmu_list_acknowledge(counters, &list);
	register_list_apply(&list);
}

void pmu_end_level(void)
{
	const struct pmu *pmu = pmu_here();

	if (pmu->features & PMU_LEVEL)
		register_write(pmu->global_status_clear,
			       register_read(pmu->global_status) & register_read(pmu->interrupt_enable));
}
