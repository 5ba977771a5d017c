#include "harness/workload.h"

#include "kernel/time.h"
#include "lib/text.h"
#include "pmu/counter.h"

const struct workload *workload_named(const char *name)
{
	for_each_registered(workloads, workload)
		if (text_equal(workload->name, name))
			return workload;
	return NULL;
}

bool workload_ready(const struct workload *workload)
{
	return !workload->prepare || workload->prepare();
}

s64 workload_events(const struct workload *workload, enum event_id event, unsigned long passes)
{
	if (event == EVENT_CONDITIONAL_BRANCHES)
		return (s64)passes * (workload->branches - workload->unconditional);
	return (s64)passes * (event == EVENT_BRANCHES ? workload->branches : workload->instructions);
}

static void run_in(struct window *window, const struct workload *workload, unsigned long passes, bool user)
{
	window->code = passes ? workload->code : workload_empty.code;
	window->passes = passes;
	window->user = user;
	window_run(window);
}

void workload_run_counted(const struct workload *workload, unsigned long passes, counter_set counters, bool user)
{
	struct window window;

	pmu_open_window(counters, &window);
	run_in(&window, workload, passes, user);
}

void workload_run_gated(const struct workload *workload, unsigned long passes, struct register_write before,
			struct register_write after, bool user)
{
	struct window window;

	window.start.count = window.stop.count = 1;
	window.start.writes[0] = before;
	window.stop.writes[0] = after;
	run_in(&window, workload, passes, user);
}

void workload_run(const struct workload *workload, unsigned long passes)
{
	workload_run_counted(workload, passes, 0, false);
}

u64 workload_loop_ticks(unsigned long passes)
{
	u64 start = ticks_now();

	workload_run(&workload_loop, passes);
	return ticks_now() - start;
}

u64 workload_loop_least_ticks(unsigned long passes, unsigned timings)
{
	u64 least = ~0ULL;

	while (timings--) {
		u64 ticks = workload_loop_ticks(passes);

		least = MIN(least, ticks);
	}
	return least;
}
