/*
 * info.pmu logs what the driver found, and judges nothing: the PMU's name and version, its counters and their widths,
 * its events, its features and routes, and every register that was not 0 before barepmu first wrote to it. A comparison
 * with a baseline reads the events and capabilities, to find those that were lost. A note names what the
 * machine advertises and no experiment tests.
 */
#include "harness/experiment.h"
#include "kernel/machine.h"
#include "lib/format.h"
#include "lib/record.h"
#include "lib/text.h"

#define TEXT_SIZE (RECORD_MAX - 100)

static void list_counters(struct trial *t)
{
	char text[TEXT_SIZE] = "";

	for_each_in_set(t->pmu, counter, ALL_COUNTERS)
		format_append(text, sizeof(text), "%s%s/%u%s", text[0] ? " " : "", counter->name, counter->width,
			      counter->held ? "(held)" : "");
	trial_fact(t, "counters", "%s", text);
}

static void list_events(struct trial *t)
{
	char text[TEXT_SIZE] = "";

	for (enum event_id id = 0; id < EVENT_KINDS; id++)
		if (t->pmu->events[id].counters)
			format_append(text, sizeof(text), "%s%s", text[0] ? " " : "", event_name(id));
	trial_fact(t, "events", "%s", text);
}

static void list_capabilities(struct trial *t)
{
	static const struct {
		unsigned feature;
		const char *name;
	} names[] = {
		{PMU_WRITABLE, "write"},     {PMU_FREEZABLE, "stop"},	    {PMU_FILTERS, "filter"},
		{PMU_QUALIFIERS, "qualify"}, {PMU_INTERRUPTS, "interrupt"}, {PMU_STATUS, "status"},
	};
	char text[TEXT_SIZE] = "count";

	for (unsigned i = 0; i < ARRAY_SIZE(names); i++)
		if (t->pmu->features & names[i].feature)
			format_append(text, sizeof(text), " %s", names[i].name);
	for_each_route(route, pmu_typical_counter(t->pmu)->reads)
		format_append(text, sizeof(text), " %s", route->name);
	for_each_route(route, pmu_typical_counter(t->pmu)->writes)
		format_append(text, sizeof(text), " %s", route->name);
	trial_fact(t, "capabilities", "%s", text);
}

static void list_inherited_state(struct trial *t)
{
	char text[TEXT_SIZE] = "";

	for_each_register(t->pmu, reg)
		if (reg->boot_value && !(reg->access == REGISTER_READ_ONLY && reg->explained == ~0ULL))
			format_append(text, sizeof(text), "%s=%#llx ", reg->name, reg->boot_value);
	for_each_in_set(t->pmu, counter, ALL_COUNTERS)
		if (counter->boot_value)
			format_append(text, sizeof(text), "%s=%#llx ", counter->name, counter->boot_value);
	trial_fact(t, "inherited", "%s%s", text, text[0] ? "and all else 0" : "all 0");
}

/* Hybrid parts aside, every CPU advertises the same, so we note a list only if it differs from the last. */
static void name_untested(const struct pmu *pmu)
{
	static const char *noted = "";

	if (!pmu->untested[0] || text_equal(pmu->untested, noted))
		return;
	noted = pmu->untested;
	machine_note("advertised, but not tested: %s", noted);
}

static void describe(struct trial *t)
{
	if (!t->pmu->driver) {
		trial_skip(t, "no PMU");
		return;
	}
	trial_fact(t, "identity", "%s version %u", t->pmu->name, t->pmu->version);
	list_counters(t);
	list_events(t);
	list_capabilities(t);
	list_inherited_state(t);
	name_untested(t->pmu);
}

EXPERIMENT("info.pmu", describe, "The PMU's identity and capabilities, and the state it was found in", .needs = 0);
