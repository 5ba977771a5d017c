#include "host/report/figures.h"

#include <string.h>

#include "host/log/fields.h"
#include "lib/text.h"

/* The first row that fits gives a metric's words. A * in its title or description stands for what the name's * matched.
 */
static const struct kind {
	const char *experiment, *name, *title, *description;
} kinds[] = {
	{"cost.read", "cpuid", "CPUID", "One CPUID: in a guest, the price of a plain exit"},
	{"cost.read", "rdpmc", "RDPMC", "One read of a counter by RDPMC"},
	{"cost.read", "rdmsr", "RDMSR", "One read of a counter by RDMSR"},
	{"cost.read", "mfspr", "MFSPR", "One read of a counter by mfspr"},
	{"cost.read", "mrs", "Direct read", "One mrs of a counter's own register"},
	{"cost.read", "selected", "Selected read", "A write of PMSELR_EL0, an isb, and an mrs of PMXEVCNTR_EL0"},
	{"cost.read", "mrs-id", "ID register read",
	 "One mrs of an identification register: in a guest, the price of a plain exit"},
	{"cost.read", "*", "Read by *", "One read of a counter by *"},
	{"cost.write", "counter", "Counter write", "One write to a counter"},
	{"cost.write", "selector", "Selector write", "One write to the register that selects a counter's event"},
	{"cost.write", "global-control", "Global control write", "One write to the register that enables all counters"},
	{"cost.write", "msr-selected", "Selected write", "A write of PMSELR_EL0, an isb, and an msr of PMXEVCNTR_EL0"},
	{"cost.write", "*", "Counter write by *", "One write to a counter by *"},
	{"cost.unmask", "unmask", "LVTPC unmask",
	 "One write to the local APIC that allows the next overflow interrupt"},
	{"cost.unmask", "lvtpc-read", "LVTPC read", "One read of the local APIC's entry for overflow interrupts"},
	{"cost.*", "core-cycles", "Core clock", "The core's cycles in 1,000 ticks"},
	{"cost.interrupt", "round-trip", "Overflow interrupt",
	 "The time that the interrupted code loses to one interrupt with the smallest handler"},
	{"cost.interrupt", "entry", "Interrupt entry", "From the interrupted code to the handler"},
	{"cost.interrupt", "handler", "Smallest handler", "A handler that only reloads, acknowledges and unmasks"},
	{"cost.interrupt", "return", "Interrupt return", "From the handler back to the interrupted code"},
	{"cost.interrupt", "missing-time", "Missing time",
	 "The time between two interrupts less the period, which leaves out all work after the reload"},
	{"cost.handler", "by-selected", "Handler by the selected route",
	 "A profiler's handler that reads every counter through PMSELR_EL0"},
	{"cost.handler", "mrs-saves", "What direct reads save",
	 "A handler that reads through PMSELR_EL0, less one that reads each counter's own register"},
	{"cost.handler", "by-*", "Handler by *", "A profiler's handler that reads every counter by *, with no unmask"},
	{"cost.handler", "in-use-only", "Handler of one counter",
	 "A profiler's handler that reads only the counter in use"},
	{"cost.handler", "unmask-always", "Handler with unmask", "A profiler's handler that always unmasks LVTPC"},
	{"cost.handler", "unmask-by-*", "Handler with unmask by *",
	 "A profiler's handler that unmasks LVTPC if a * says that this PMU needs it"},
	{"cost.handler", "unmask-adds", "What the unmask adds", "A handler with the unmask, less one without"},
	{"cost.handler", "*-saves", "What * saves", "A handler that reads by RDMSR, less one that reads by *"},
	{"cost.handler", "slowdown-*", "Slowdown at a period of *",
	 "How much longer a loop takes, in parts per million, when it is sampled every * cycles"},
	{"count.exact", "harness-overhead", "Harness overhead",
	 "The instructions in a count that are not the workload's"},
	{"overflow.skid", "skid", "Skid", "The instructions that retire between an overflow and its interrupt"},
	{"overflow.rolled-back", "short-by", "Overflow taken back",
	 "How far short of its overflow the handler found a counter"},
	{"shrink.reads", "wrap", "Step across the wrap",
	 "The events between two readings that have the counter's wrap between them"},
	{"shrink.*", "roll-back-size", "Roll-back", "By how much a reading was lower than the one before"},
	{"shrink.reads", "corruption-size", "Leap",
	 "The size of a step between two readings that no core could have counted"},
	{"virtual.tasks", "switch-by-reading", "Task switch by reading",
	 "What one read of the counter adds to a task switch"},
	{"virtual.tasks", "switch-by-restoring", "Task switch by restoring",
	 "What a stop, a save, a restore and a start add to a task switch"},
	{"virtual.sample", "polled-delay", "Delay of a polled sample",
	 "The instructions between an overflow and the poll that finds it"},
};

/* The suffixes of a cost's name, in the order that they are taken off. */
static const struct variant {
	const char *suffix, *title, *description;
} variants[] = {
	{"-on-instructions", "counting instructions", "while the counter counts instructions"},
	{"-serialised", "serialised", "with nothing allowed to overlap it"},
	{"-changed", "changed", "of a value that changes each time"},
	{"-stopped", "stopped", "while the counter is stopped"},
	{"-fixed", "fixed counter", "on a fixed counter"},
	{"-full", "full width", "at its full-width address"},
	{"-alias", "second address", "at its second address"},
	{"-fast", "fast", "in its 32-bit form"},
};

static const char *filled(struct arena *arena, const char *text, const char *word)
{
	GString *result = g_string_new(text);

	g_string_replace(result, "*", word, 1);
	return arena_keep(arena, g_string_free(result, false));
}

struct metric_words metric_in_words(struct arena *arena, const char *experiment, const char *metric)
{
	g_autofree char *name = g_strdup(metric);
	const char *title = "", *description = "";

	for (size_t i = 0; i < ARRAY_SIZE(variants) && text_after(experiment, "cost."); i++) {
		if (!g_str_has_suffix(name, variants[i].suffix))
			continue;
		name[strlen(name) - strlen(variants[i].suffix)] = '\0';
		title = arena_print(arena, ", %s%s", variants[i].title, title);
		description = arena_print(arena, ", %s%s", variants[i].description, description);
	}
	for (const struct kind *kind = kinds; kind < kinds + ARRAY_SIZE(kinds); kind++) {
		if (!glob_fits(kind->experiment, experiment) || !glob_fits(kind->name, name))
			continue;
		const char *word = arena_copy(arena, name + text_until(kind->name, '*'),
					      strlen(name) + 1 - strlen(kind->name) - !strchr(kind->name, '*'));

		if (glob_fits("[rw][dr]msr", word) || glob_fits("rdpmc", word))
			word = arena_keep(arena, g_ascii_strup(word, -1));
		return (struct metric_words){
			arena_print(arena, "%s%s", filled(arena, kind->title, word), title),
			arena_print(arena, "%s%s.", filled(arena, kind->description, word), description)};
	}
	return (struct metric_words){"", ""};
}

struct texts figures_of_experiment(struct arena *arena, const char *experiment)
{
	struct texts lines = {0};

	for (const struct kind *kind = kinds; kind < kinds + ARRAY_SIZE(kinds); kind++)
		if (!strcmp(kind->experiment, experiment))
			*list_add(arena, &lines) = arena_print(arena, "%s: %s.", filled(arena, kind->name, "X"),
							       filled(arena, kind->description, "X"));
	return lines;
}

const struct metric *run_metric(const struct run *run, const char *experiment, const char *name,
				const struct experiment **found)
{
	for_each_item(each, run->experiments) {
		const struct metric *metric =
			strcmp(each->name, experiment) ? NULL : experiment_find_metric(each, name, 0);

		if (metric && found)
			*found = each;
		if (metric)
			return metric;
	}
	return NULL;
}

bool metric_is_time(const struct metric *metric)
{
	return metric_is_cost(metric) || !strcmp(metric->unit, "ticks-apart");
}

/* 0 if it is not known. */
static double ticks_per_second(const struct run *run)
{
	s64 rate;

	if (!strcmp(run_machine(run, "ticks-from"), "guess") ||
	    !read_integer(run_machine(run, "ticks-per-second"), 0, &rate))
		return 0;
	return (double)MAX(rate, 0);
}

static double figure_of(const struct metric *metric)
{
	if (metric->per_copy.runs.count)
		return metric->per_copy.value;
	return metric->fine != 0 ? metric->fine : (double)metric->summary.median;
}

bool metric_nanoseconds(const struct run *run, const struct metric *metric, double *nanoseconds)
{
	double rate = metric_is_time(metric) ? ticks_per_second(run) : 0;

	*nanoseconds = rate > 0 ? figure_of(metric) * 1e9 / rate : 0;
	return rate > 0;
}

/* A CPU runs no more experiments than this, so the search stays short in a log of many CPUs. */
#define EXPERIMENTS_OF_A_CPU 512

/* 0 if it is not known. The cores of a hybrid part differ, so only a ratio from the same CPU will do. */
static double cycles_per_tick(const struct run *run, const struct experiment *experiment)
{
	size_t place = (size_t)(experiment - run->experiments.items), first = place - MIN(place, EXPERIMENTS_OF_A_CPU);

	for (size_t i = first; i < MIN(place + EXPERIMENTS_OF_A_CPU, run->experiments.count); i++) {
		const struct experiment *other = &run->experiments.items[i];
		bool may_have = other->cpu == experiment->cpu &&
				(!strcmp(other->name, "cost.clock") || !strcmp(other->name, "cost.handler"));
		const struct metric *ratio = may_have ? experiment_find_metric(other, "core-cycles", 0) : NULL;

		if (ratio && ratio->summary.median > 0)
			return (double)ratio->summary.median / 1000;
	}
	return 0;
}

bool metric_cycles(const struct run *run, const struct experiment *experiment, const struct metric *metric,
		   double *cycles)
{
	double ratio = metric_is_time(metric) ? cycles_per_tick(run, experiment) : 0;

	*cycles = figure_of(metric) * ratio;
	return ratio > 0;
}

const char *metric_copies_text(struct arena *arena, const struct metric *metric)
{
	return metric->copies > 1 ? arena_print(arena, "means of %u", metric->copies) : "";
}

/* The literature gives times in cycles. */
const char *metric_published_text(struct arena *arena, const struct run *run, const struct experiment *experiment,
				  const struct metric *metric)
{
	double ours = (double)metric->summary.median;

	if (!*metric->published || (metric_is_time(metric) && !metric_cycles(run, experiment, metric, &ours)))
		return "";
	return arena_print(arena, "in %s, ours is %.0f and the published figure %s",
			   metric_is_time(metric) ? "cycles" : metric->unit, ours, metric->published);
}

const char *figures_conditions(struct arena *arena, const struct run *run)
{
	const struct experiment *timed = NULL;
	const char *microcode = run_machine(run, "microcode"), *text;
	const char *clock = text_after(run_machine(run, "arch"), "ppc")	 ? "time base"
			    : !strcmp(run_machine(run, "arch"), "arm64") ? "timer"
									 : "TSC";
	double rate = ticks_per_second(run);

	for_each_item(experiment, run->experiments)
		for_each_item(metric, experiment->metrics)
			timed = timed || !metric_is_time(metric) ? timed : experiment;
	if (!timed)
		return "";
	double ratio = cycles_per_tick(run, timed);

	text = rate > 0 ? arena_print(arena, "The %s ticks at %.3f GHz", clock, rate / 1e9)
			: arena_print(arena, "The rate of the %s is unknown", clock);
	if (ratio > 0)
		text = arena_print(arena, "%s, and a tick is %.3f core cycles", text, ratio);
	else
		text = arena_print(arena, "%s; core cycles are unknown, since cost.clock did not count them", text);
	return arena_print(arena, "%s%s%s.", text, *microcode ? "; microcode " : "", microcode);
}

const char *figures_read_ratio(struct arena *arena, const struct run *run)
{
	static const struct {
		const char *slow, *quick, *slow_words, *quick_words;
	} pairs[] = {{"rdmsr", "rdpmc", "RDMSR", "RDPMC"}, {"selected", "mrs", "A selected read", "a direct one"}};

	for (size_t i = 0; i < ARRAY_SIZE(pairs); i++) {
		const struct metric *slow = run_metric(run, "cost.read", pairs[i].slow, NULL);
		const struct metric *quick = run_metric(run, "cost.read", pairs[i].quick, NULL);

		if (slow && quick && figure_of(slow) > 0 && figure_of(quick) > 0)
			return arena_print(arena, "%s costs %.2f times as much as %s.", pairs[i].slow_words,
					   figure_of(slow) / figure_of(quick), pairs[i].quick_words);
	}
	return "";
}

const char *figures_shrinking(struct arena *arena, const struct run *run)
{
	size_t falls = 0, leaps = 0;
	s64 furthest_fall = 0, furthest_leap = 0;
	bool looked = false;

	for_each_item(experiment, run->experiments) {
		if (!text_after(experiment->name, "shrink."))
			continue;
		const struct metric *fall = experiment_find_metric(experiment, "roll-back-size", 0);
		const struct metric *leap = experiment_find_metric(experiment, "corruption-size", 0);

		looked |= experiment->status == STATUS_PASS || experiment_find_metric(experiment, "wrap", 0);
		falls += fall ? fall->summary.count : 0;
		leaps += leap ? leap->summary.count : 0;
		furthest_fall = MAX(furthest_fall, fall ? fall->summary.max : 0);
		furthest_leap = MAX(furthest_leap, leap ? leap->summary.max : 0);
	}
	const char *leapt = leaps ? arena_print(arena, "%zu reading%s leapt up or down, by up to %#llx", leaps,
						leaps == 1 ? "" : "s", furthest_leap)
				  : "";

	if (falls)
		return arena_print(arena, "a counter shrank %zu time%s, by up to %lld events%s%s", falls,
				   falls == 1 ? "" : "s", furthest_fall, leaps ? "; " : "", leapt);
	return leaps || !looked ? leapt : "no counter shrank, but at its wrap";
}

size_t figures_summaries(struct arena *arena, const struct run *run, struct pair summaries[SUMMARIES])
{
	const char *shrinking = figures_shrinking(arena, run);
	const struct pair all[SUMMARIES] = {
		{"reads", figures_read_ratio(arena, run)},
		{"shrinking",
		 *shrinking ? arena_print(arena, "%c%s.", g_ascii_toupper(*shrinking), shrinking + 1) : ""},
		{"clock", figures_conditions(arena, run)},
	};
	size_t count = 0;

	for (size_t i = 0; i < SUMMARIES; i++)
		if (*all[i].value)
			summaries[count++] = all[i];
	return count;
}
