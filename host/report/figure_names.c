/* A plain name and a description for each metric of the suite. */
#include <string.h>

#include "host/report/figures.h"
#include "lib/text.h"

/* The first row that fits is used. A * in its title or description stands for what the * in its name matched. */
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
		if (!text_matches(experiment, kind->experiment) || !text_matches(name, kind->name))
			continue;
		const char *word = arena_copy(arena, name + text_until(kind->name, '*'),
					      strlen(name) + 1 - strlen(kind->name) - !strchr(kind->name, '*'));

		if (text_matches(word, "[rw][dr]msr") || text_matches(word, "rdpmc"))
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
