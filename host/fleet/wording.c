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

const struct pair *fleet_identity(struct fleet *fleet)
{
	const struct run *shared = fleet->shared;
	const char *pmu = NULL;

	for_each_item(member, fleet->members)
		if (member->whole)
			pmu = !pmu || pmu == member->pmu ? member->pmu : "";
	const struct pair pairs[] = {
		{"Name", run_machine(shared, "host.name")},
		{"CPU", run_machine(shared, "cpu")},
		{"PMU", pmu ? pmu : ""},
		{"Target", run_machine(shared, "host.target")},
		{"Fault", run_machine(shared, "host.fault")},
		{"Host", report_host(&fleet->arena, shared)},
		{"Build", run_machine(shared, "build")},
		{"Date", run_machine(shared, "date")},
		{"", ""},
	};

	return memcpy(arena_allocate(&fleet->arena, sizeof(pairs)), pairs, sizeof(pairs));
}

const char *fleet_group_title(struct fleet *fleet, const struct fleet_group *group)
{
	const size_t count = group->members.count;

	if (count == 1)
		return fleet->groups.items[fleet->groups.count - 1].members.count > 1 ? "1 log stands out" : "1 log";
	return arena_print(&fleet->arena, "%s%zu logs agree", fleet->groups.count == 1 ? "All " : "", count);
}

static const char *join_some(struct fleet *fleet, GPtrArray *names)
{
	const unsigned more = fleet->options->all || names->len <= NAMES_SHOWN + 1 ? 0 : names->len - NAMES_SHOWN;

	g_ptr_array_set_size(names, (int)(names->len - more));
	if (more)
		strings_addf(names, "and %u more", more);
	return arena_keep(&fleet->arena, strings_join(names, ", "));
}

const char *fleet_holders(struct fleet *fleet, const struct trait *trait)
{
	g_autoptr(GPtrArray) names = strings_new();

	if (trait->members.count == fleet->members.count)
		return "all logs";
	if (trait->members.count > NAMES_SHOWN && !fleet->options->all)
		return arena_print(&fleet->arena, "%zu logs", trait->members.count);
	for_each_item(place, trait->members)
		strings_add(names, fleet_label(fleet, &fleet->members.items[*place]));
	return join_some(fleet, names);
}

static bool all_have(const struct fleet_group *group, const char *key, const char *value)
{
	for_each_item(member, group->members)
		if (strcmp(run_machine((*member)->run, key), value) != 0)
			return false;
	return true;
}

/* The likely cause: keys on which this group agrees, and the largest agrees on something else. */
static void add_own_keys(struct fleet *fleet, const struct fleet_group *group, GArray *findings)
{
	const struct fleet_group *usual = &fleet->groups.items[fleet->groups.count - 1];
	g_autoptr(GPtrArray) keys = strings_new();

	if (usual->members.count <= group->members.count || !group->members.items[0]->whole)
		return;
	for_each_item(pair, group->members.items[0]->run->machine) {
		const char *theirs = run_machine(usual->members.items[0]->run, pair->key);

		if (machines_differ_in(usual->members.items[0]->run, group->members.items[0]->run, pair->key) &&
		    all_have(usual, pair->key, theirs) && all_have(group, pair->key, pair->value))
			strings_addf(keys, "%s=%s", pair->key, pair->value);
	}
	if (keys->len)
		g_array_append_vals(findings, &(struct trait){"has", join_some(fleet, keys), .detail = ""}, 1);
}

static int rarer_first(const void *first, const void *second)
{
	const struct trait *a = *(const struct trait *const *)first, *b = *(const struct trait *const *)second;

	if (a->rank != b->rank && a->members.count == b->members.count)
		return a->rank < b->rank ? -1 : 1;
	return (a->members.count > b->members.count) - (a->members.count < b->members.count);
}

GArray *fleet_findings(struct fleet *fleet, const struct fleet_group *group)
{
	GPtrArray *traits = group ? group->members.items[0]->traits : fleet->traits;
	GArray *findings = g_array_new(false, false, sizeof(struct trait));
	g_autoptr(GPtrArray) skips = strings_new();
	unsigned more = 0;

	if (group)
		g_ptr_array_sort(traits, rarer_first);
	for (int status = STATUS_ERROR; status >= STATUS_SKIP; status--) {
		for (unsigned i = 0; i < traits->len; i++) {
			const struct trait *trait = traits->pdata[i];
			bool shared = fleet_shares(fleet, trait);

			if ((int)trait->status != status || (group ? shared || trait->noise : !shared))
				continue;
			if (!strcmp(trait->word, "skip"))
				strings_add(skips, trait->subject);
			else if (findings->len < FINDINGS_SHOWN || fleet->options->all || status == STATUS_PASS)
				g_array_append_vals(findings, trait, 1);
			else
				more++;
		}
	}
	if (more)
		g_array_append_vals(findings,
				    &(struct trait){"",
						    arena_print(&fleet->arena, "and %u more, which --all shows", more),
						    .detail = ""},
				    1);
	if (skips->len)
		g_array_append_vals(findings, &(struct trait){"skip", join_some(fleet, skips), .detail = ""}, 1);
	if (group)
		add_own_keys(fleet, group, findings);
	return findings;
}
