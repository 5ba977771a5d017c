#include <string.h>

#include "host/command.h"
#include "host/fleet/fleet.h"

/* Unless --all is given, a list ends in "and N more" after so many. */
#define FINDINGS_SHOWN 4
#define NAMES_SHOWN 6

const char *fleet_label(const struct fleet *fleet, const struct member *member)
{
	return member->run->label + fleet->folder;
}

const char *fleet_cell(struct fleet *fleet, const struct member *member, const struct column *column)
{
	const struct member_figure *figure = &member->figures[column->headline];

	if (column->kind == COLUMN_FIGURE)
		return figure->measured ? arena_print(&fleet->arena, "%lld", figure->median) : "-";
	if (column->kind != COLUMN_KEY)
		return column->kind == COLUMN_LOG ? fleet_label(fleet, member) : member->word;
	const char *value = run_machine(member->run, column->key);

	return *value && !strcmp(column->key, "date") ? arena_print(&fleet->arena, "%.10s", value) : value;
}

const char *unit_in_short(const char *unit)
{
	return strcmp(unit, "instructions") ? unit : "instr.";
}

enum status fleet_verdict(const struct fleet *fleet)
{
	return (enum status[]){STATUS_PASS, STATUS_FAIL, STATUS_ERROR, STATUS_ERROR, STATUS_SKIP}[fleet->exit_status];
}

const char *fleet_verdict_word(const struct fleet *fleet)
{
	if (fleet->exit_status == EXIT_UNTESTED)
		return "NOT ALL TESTED";
	return (const char *[]){"PASS", "FAIL", "ERROR", "ERROR"}[fleet->exit_status];
}

const char *fleet_tally(struct fleet *fleet)
{
	unsigned counts[STATUS_ERROR + 1] = {0}, known = 0;

	for_each_item(member, fleet->members) {
		bool is_known = !strcmp(member->word, "known");

		counts[is_known ? STATUS_PASS : member->verdict]++;
		known += is_known;
	}
	const char *tally = tally_text(&fleet->arena, counts, " log");

	return known ? arena_print(&fleet->arena, "%s (%u with known failures)", tally, known) : tally;
}

const char *fleet_provenance(const struct fleet *fleet)
{
	if (*run_machine(fleet->shared, "environment"))
		return report_provenance(fleet->shared);
	for_each_item(member, fleet->members)
		if (run_is_simulated(member->run))
			return "Some of these logs are simulated, and describe a model: see their environment.";
	return "No log says that it is simulated.";
}

struct pairs fleet_identity(struct fleet *fleet)
{
	const char *pmu = NULL;

	for_each_item(member, fleet->members)
		if (member->whole)
			pmu = !pmu || pmu == member->pmu ? member->pmu : "";
	return report_identity(&fleet->arena, fleet->shared, pmu ? pmu : "");
}

const char *fleet_group_title(struct fleet *fleet, const struct fleet_group *group)
{
	const size_t count = group->members.count;

	if (count == 1)
		return fleet->groups.items[fleet->groups.count - 1].members.count > 1 ? "1 log stands out" : "1 log";
	return arena_print(&fleet->arena, "%s%zu logs agree", fleet->groups.count == 1 ? "All " : "", count);
}

static const char *join_some(struct fleet *fleet, struct texts names)
{
	return texts_in_words(&fleet->arena, names, fleet->options->all ? SIZE_MAX : NAMES_SHOWN);
}

const char *fleet_holders(struct fleet *fleet, const struct trait *trait)
{
	struct texts names = {0};

	if (trait->members.count == fleet->members.count)
		return "all logs";
	if (trait->members.count > NAMES_SHOWN && !fleet->options->all)
		return arena_print(&fleet->arena, "%zu logs", trait->members.count);
	for_each_item(place, trait->members)
		*list_add(&fleet->arena, &names) = fleet_label(fleet, &fleet->members.items[*place]);
	return join_some(fleet, names);
}

static void add_remark(struct fleet *fleet, struct traits *findings, const char *word, const char *subject)
{
	*list_add(&fleet->arena, findings) = (struct trait){word, subject, .detail = ""};
}

/* The likely cause: keys on which this group agrees, and the largest agrees on something else. */
static void add_own_keys(struct fleet *fleet, const struct fleet_group *group, struct traits *findings)
{
	const struct fleet_group *usual = &fleet->groups.items[fleet->groups.count - 1];
	const struct member *first = group->members.items[0];
	struct texts keys = {0};

	if (usual->members.count <= group->members.count || !first->whole)
		return;
	for_each_item(pair, first->run->machine)
		if (machines_differ_in(usual->members.items[0]->run, first->run, pair->key) &&
		    !*pairs_value(usual->mixed, pair->key) && !*pairs_value(group->mixed, pair->key))
			*list_add(&fleet->arena, &keys) = arena_print(&fleet->arena, "%s=%s", pair->key, pair->value);
	if (keys.count)
		add_remark(fleet, findings, "has", join_some(fleet, keys));
}

static int rarer_first(const void *first, const void *second)
{
	const struct trait *a = *(const struct trait *const *)first, *b = *(const struct trait *const *)second;

	if (a->rank != b->rank && a->members.count == b->members.count)
		return a->rank < b->rank ? -1 : 1;
	return (a->members.count > b->members.count) - (a->members.count < b->members.count);
}

struct traits fleet_findings(struct fleet *fleet, const struct fleet_group *group)
{
	GPtrArray *traits = group ? group->members.items[0]->traits : fleet->traits;
	struct traits findings = {0};
	struct texts skips = {0};
	unsigned more = 0;

	if (group)
		g_ptr_array_sort(traits, rarer_first);
	for (int status = STATUS_ERROR; status >= STATUS_SKIP; status--) {
		for_each_pointer(struct trait, trait, traits) {
			bool shared = fleet_shares(fleet, trait);

			if ((int)trait->status != status || (group ? shared || trait->noise : !shared))
				continue;
			if (!strcmp(trait->word, "skip"))
				*list_add(&fleet->arena, &skips) = trait->subject;
			else if (findings.count < FINDINGS_SHOWN || fleet->options->all || status == STATUS_PASS)
				*list_add(&fleet->arena, &findings) = *trait;
			else
				more++;
		}
	}
	if (more)
		add_remark(fleet, &findings, "", arena_print(&fleet->arena, "and %u more, which --all shows", more));
	if (skips.count)
		add_remark(fleet, &findings, "skip", join_some(fleet, skips));
	if (group)
		add_own_keys(fleet, group, &findings);
	return findings;
}
