#include "lib/suite.h"

#include "lib/text.h"

static const struct suite_headline costs[] = {
	{"RDPMC", "cost.read", "rdpmc"},
	{"RDMSR", "cost.read", "rdmsr"},
	{"MFSPR", "cost.read", "mfspr"},
	{"Direct read", "cost.read", "mrs"},
	{"Selected read", "cost.read", "selected"},
	{"CPUID, to compare", "cost.read", "cpuid"},
	{"ID read, to compare", "cost.read", "mrs-id"},
	{"Counter write", "cost.write", NULL},
	{"LVTPC unmask", "cost.unmask", NULL},
	{"Overflow interrupt", "cost.interrupt", "round-trip"},
	{0},
};

static const struct suite_headline skid[] = {{"Skid", "overflow.skid", "skid"}, {0}};

static const struct suite_headline pebs[] = {{"PEBS record", "pebs.cost", "record"}, {0}};
static const struct suite_headline lbr[] = {{"Whole LBR read", "lbr.cost", "lbr-read"}, {0}};
static const struct suite_headline topdown[] = {{"Top-down read", "topdown.metrics", "metrics-read"}, {0}};

#define FIGURES(...) ((const struct suite_figures[]){__VA_ARGS__, {0}})

/* Each group rests on what those before it have tested. */
const struct suite_group suite_groups[] = {
	{.name = "info", .title = "Self-tests", .describes = true},
	{.name = "register", .title = "Registers"},
	{.name = "count", .title = "Counting"},
	{.name = "cost",
	 .title = "Costs",
	 .headlines = costs,
	 .loose = FIGURES({"cost.handler", NULL}, {"cost.interrupt", "round-trip*"}),
	 .by_difference =
		 FIGURES({"cost.read", NULL}, {"cost.write", NULL}, {"cost.unmask", NULL}, {"cost.interrupt", NULL})},
	{.name = "overflow", .title = "Overflow", .headlines = skid, .skids = FIGURES({"overflow.skid", NULL})},
	{.name = "explore", .title = "Search"},
	{.name = "shrink", .title = "Monotonicity"},
	{.name = "virtual",
	 .title = "64-bit counters",
	 .loose = FIGURES({"virtual.*", NULL}),
	 .by_difference = FIGURES({"virtual.tasks", NULL})},
	{.name = "watchdog", .title = "Watchdog", .optional = true},
	{.name = "ibs", .title = "IBS", .optional = true, .apart = true},
	{.name = "pebs",
	 .title = "PEBS",
	 .optional = true,
	 .apart = true,
	 .headlines = pebs,
	 .loose = FIGURES({"pebs.cost", NULL}),
	 .by_difference = FIGURES({"pebs.cost", NULL})},
	{.name = "lbr", .title = "LBR", .optional = true, .apart = true, .headlines = lbr},
	{.name = "topdown", .title = "Top-down", .optional = true, .apart = true, .headlines = topdown},
	{.name = "smp", .title = "Several CPUs", .optional = true, .flags = "--cpus 2"},
	{.name = "migrate", .title = "Migration", .optional = true, .flags = "--migrate"},
	{0},
};

const struct suite_group *suite_group_of(const char *name)
{
	const struct suite_group *group = suite_groups;

	while (group->name && !text_span_equal(name, text_until(name, '.'), group->name))
		group++;
	return group;
}

const struct suite_headline *suite_headline(unsigned place)
{
	if (place >= HEADLINES_MAX)
		return NULL;
	for (const struct suite_group *group = suite_groups; group->name; group++)
		for (const struct suite_headline *headline = group->headlines; headline && headline->title; headline++)
			if (!place--)
				return headline;
	return NULL;
}

bool suite_lists(const struct suite_figures *list, const char *experiment, const char *metric)
{
	for (; list && list->experiments; list++)
		if (text_matches(experiment, list->experiments) && !(list->but && text_matches(metric, list->but)))
			return true;
	return false;
}
