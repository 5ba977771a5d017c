/*
 * virtual.tasks: a count for each task can be kept from 32-bit reads (pmu/task_count.h).
 *
 * 1. Run three tasks of different lengths in user code, switched by a timer.
 * 2. Before most turns, move the counter to just short of 2^32, so that its low half wraps in the turn.
 * 3. At each switch add the unsigned 32-bit difference, and expect each task's total to be exact.
 * 4. Keep a second total that adds the subtraction's borrow too, and expect it to be 2^32 out for each wrap.
 * 5. Time a switch by this scheme, and one that stops, saves and restores the counter.
 *
 * The scheme was posted to the Linux kernel list in 1997. Step 4 is what the posted code meant to do.
 */
#include "harness/bounds.h"
#include "harness/disagreement.h"
#include "harness/experiment.h"
#include "harness/timing.h"
#include "harness/totals.h"
#include "harness/workload.h"
#include "kernel/task.h"
#include "lib/memory.h"
#include "pmu/task_count.h"

#define TASKS 3
/* The shortest task has this many turns, and the others twice and three times as many. */
#define TURNS 5
#define BEFORE_WRAP 500

static struct counted_task {
	struct task task;
	unsigned long passes;
	bool done;
	struct task_count count;
	u64 with_borrow, by_companion;
	unsigned turns, wraps;
} tasks[TASKS];

static struct task_stacks stacks[TASKS];
static struct task experiment;
static struct counted_task *current;
static struct pmu_counter *counter, *companion;
static const struct pmu_route *route;
static bool rewrites_enables;

static u32 read_low_half(void)
{
	return (u32)route_read(route);
}

static void switch_in(struct counted_task *task)
{
	/* This write is no part of the scheme. It stands in for the 2^32 events that a real wrap takes. */
	if (task->turns++ % 4 != 3)
		pmu_write(counter, BIT(32) - BEFORE_WRAP);
	if (rewrites_enables)
		total_rewrite_enables();
	task->by_companion -= companion ? pmu_read(companion) : 0;
	task_count_switch_in(&task->count, read_low_half());
	current = task;
}

static void switch_out(struct counted_task *task)
{
	u32 reading = read_low_half();
	bool borrow = reading < task->count.at_switch_in;

	task_count_switch_out(&task->count, reading);
	task->with_borrow += (u64)borrow << 32 | (u32)(reading - task->count.at_switch_in);
	task->wraps += borrow;
	task->by_companion += companion ? pmu_read(companion) : 0;
	current = NULL;
}

/* This does the work of the timer's handler, so that its cost can set the timer's period. */
static void switch_in_and_out(void)
{
	struct counted_task task = {0};

	switch_in(&task);
	switch_out(&task);
}

static void schedule(const struct interrupted *at)
{
	struct counted_task *from = current;

	(void)at;
	if (!from)
		return;
	switch_out(from);
	for (unsigned i = 1; i <= TASKS; i++) {
		struct counted_task *to = &tasks[((unsigned)(from - tasks) + i) % TASKS];

		if (to->done)
			continue;
		switch_in(to);
		if (to != from)
			task_switch(&from->task, &to->task);
		return;
	}
	task_switch(&from->task, &experiment);
}

static void task_main(void)
{
	struct counted_task *self = current;

	interrupts_enable(true);
	workload_run_counted(&workload_loop, self->passes, 0, true);
	interrupts_enable(false);
	self->done = true;
	schedule(NULL);
}

static bool run_tasks(u64 period)
{
	unsigned long passes = total_passes_in(TURNS * period);

	for (unsigned i = 0; i < TASKS; i++) {
		tasks[i] = (struct counted_task){.passes = passes * (i + 1)};
		task_prepare(&tasks[i].task, &stacks[i], task_main);
	}
	current = NULL;
	if (!timer_start(period, schedule))
		return false;
	interrupts_enable(false);
	switch_in(tasks);
	task_switch(&experiment, &tasks[0].task);
	timer_stop();
	interrupts_enable(true);
	return true;
}

static struct total total_of(const struct counted_task *task, s64 overhead)
{
	return (struct total){(s64)task->count.total,
			      workload_events(&workload_loop, EVENT_INSTRUCTIONS, task->passes) + overhead,
			      (s64)task->by_companion, task->turns};
}

static s64 most_with_kernel(const struct total *total)
{
	return total->expected + (s64)total->interrupts * KERNEL_EVENTS_PER_TURN;
}

static bool went_well(s64 overhead)
{
	bool well = true;

	for (const struct counted_task *task = tasks; task < tasks + TASKS; task++) {
		struct total total = total_of(task, overhead);

		well &= task->wraps >= 2 &&
			(counter->features & PMU_FILTERS ? total_is_exact(&total)
							 : total.counted <= most_with_kernel(&total));
	}
	return well;
}

/* It leaves the tasks' totals as it found them. */
static bool is_lost_by_writes(u64 period, s64 overhead)
{
	struct counted_task before[TASKS];

	for (const struct counted_task *task = tasks; task < tasks + TASKS; task++) {
		struct total total = total_of(task, overhead);

		rewrites_enables |= total_may_be_lost_by_writes(&total);
	}
	memcpy(before, tasks, sizeof(tasks));
	bool saved = rewrites_enables && run_tasks(period) && went_well(overhead);

	memcpy(tasks, before, sizeof(tasks));
	rewrites_enables = false;
	return saved;
}

static void check_totals(struct trial *t, s64 overhead, const char *workload)
{
	for (unsigned i = 0; i < TASKS; i++) {
		const struct counted_task *task = &tasks[i];
		struct total total = total_of(task, overhead);
		u64 error = task->with_borrow - (u64)total.expected;

		trial_case(t, .workload = workload, VALUE(i));
		trial_label(t, "task %u", i);
		if (counter->features & PMU_FILTERS)
			check_total(t, &total);
		else
			check_between(t, "total", total.counted, total.expected, most_with_kernel(&total));
		check_that(t, "borrow-rule", task->wraps && error >> 32 == task->wraps, "2^32 out for each wrap",
			   "%#llx out after %u wraps", error, task->wraps);
	}
}

/* One reading ends a turn and begins the next. */
static void switch_by_reading(void)
{
	u32 reading = read_low_half();

	task_count_switch_out(&tasks[0].count, reading);
	task_count_switch_in(&tasks[1].count, reading);
}

/* A P6 takes only 31 bits back, so the rest of a saved value stays in the total. */
static void switch_by_save_and_restore(void)
{
	counter_set running = pmu_here()->running;

	pmu_stop(counter);
	u64 saved = pmu_read(counter), restored = saved & pmu_longest_period(counter);

	tasks[0].count.total += saved - restored;
	pmu_configure(counter, counter->setting);
	pmu_write(counter, restored);
	pmu_run(running);
}

static const struct pmu_route *quickest_read(const struct pmu_counter *of)
{
	for_each_route(each, of->reads)
		if (each->direct && each->bits == 32)
			return each;
	return of->reads;
}

static void count_tasks(struct trial *t)
{
	counter = trial_counter(t, EVENT_INSTRUCTIONS, PMU_WRITABLE);
	if (!counter)
		return;
	route = quickest_read(counter);
	rewrites_enables = false;
	companion = total_companion(t, counter, total_setting(counter));
	pmu_configure(counter, total_setting(counter));
	s64 overhead = counter->features & PMU_FILTERS ? measure_overhead(t, counter, true) : 0;

	pmu_run(counter_bit(counter) | (companion ? counter_bit(companion) : 0));
	u64 period = total_timer_period(switch_in_and_out);

	for (unsigned attempt = 1;; attempt++, period *= TASK_SLOWDOWN) {
		trial_progress(t);
		if (!run_tasks(period)) {
			trial_skip(t, "this machine has no timer to switch tasks by");
			return;
		}
		if (went_well(overhead) || attempt == TASK_TRIES)
			break;
		disagreement_retry(t, attempt);
	}
	check_totals(t, overhead, is_lost_by_writes(period, overhead) ? LOST_BY_WRITES : NULL);
	pmu_run(counter_bit(counter));
	time_calls_and_report(t, "switch-by-reading", switch_by_reading);
	time_calls_and_report(t, "switch-by-restoring", switch_by_save_and_restore);
}

EXPERIMENT("virtual.tasks", count_tasks, "Counts for each task from 32-bit reads across wraps, and a switch's cost",
	   .needs = PMU_WRITABLE, .bears = BEARS_COUNTING,
	   .meaning = "Counts for a task come out wrong when the counter's low 32 bits wrap in its turn.");
