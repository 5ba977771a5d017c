/* What is kept of each log. Texts are interned, since most logs repeat them. */
#include <string.h>

#include "host/command.h"
#include "host/fleet/fleet.h"
#include "host/log/cases.h"

/* With more logs than this, a column for each no longer fits a screen, and a page has only the table's rows. */
#define COLUMNS_MAX 8

struct fleet fleet_new(const struct report_options *options, size_t page_logs)
{
	return (struct fleet){
		.options = options,
		.page_logs = page_logs,
		.trait_index = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL),
		.traits = g_ptr_array_new(),
		.kept = g_ptr_array_new_with_free_func(report_free),
	};
}

void fleet_free(struct fleet *fleet)
{
	for_each_item(member, fleet->members) {
		run_free(member->run);
		g_ptr_array_unref(member->traits);
	}
	run_free(fleet->shared);
	g_hash_table_unref(fleet->trait_index);
	g_ptr_array_unref(fleet->traits);
	g_ptr_array_unref(fleet->kept);
	arena_free(&fleet->arena);
}

struct trait *fleet_note(struct fleet *fleet, struct member *member, struct trait like)
{
	g_autofree char *key = g_strdup_printf("%s %d %s", like.word, like.noise, like.subject);
	struct trait *trait = g_hash_table_lookup(fleet->trait_index, key);
	const size_t place = (size_t)(member - fleet->members.items);

	if (!trait) {
		trait = arena_allocate(&fleet->arena, sizeof(*trait));
		*trait = like;
		trait->subject = g_intern_string(like.subject);
		trait->detail = g_intern_string(like.detail ? like.detail : "");
		g_hash_table_insert(fleet->trait_index, g_steal_pointer(&key), trait);
		g_ptr_array_add(fleet->traits, trait);
	}
	/* Several CPUs of one machine may show the same. */
	if (!trait->members.count || trait->members.items[trait->members.count - 1] != place) {
		*list_add(&fleet->arena, &trait->members) = place;
		trait->whole += member->whole;
		g_ptr_array_add(member->traits, trait);
	}
	return trait;
}

/* An experiment's misses are one trait. A warning that noise can raise counts only where there is nothing else. */
static struct trait describe_misses(const struct report *report, const struct experiment *experiment)
{
	const char *excuse = report_excuse(report, experiment);
	g_autoptr(GPtrArray) steady = strings_new(), noisy = strings_new();
	struct trait trait = {
		.word = excuse ? "known" : status_name(experiment->status),
		.detail = excuse ? excuse : experiment->reason,
		.status = excuse ? STATUS_WARN : experiment->status,
		.rank = miss_rank(experiment, NULL),
	};

	for_each_item(check, experiment->checks) {
		if (check->status <= STATUS_PASS)
			continue;
		strings_add(check->status > STATUS_WARN || check_warns_steadily(check) ? steady : noisy, check->name);
		trait.rank = MIN(trait.rank, miss_rank(experiment, check));
		if (!*trait.detail && check->status == experiment->status)
			trait.detail = check->meaning;
	}
	trait.noise = experiment->status == STATUS_WARN && !steady->len && noisy->len && !report->strict;

	g_autofree char *checks = strings_join(steady->len ? steady : noisy, ", ");

	trait.subject = arena_print(report->arena, "%s%s%s", experiment->name, *checks ? " " : "", checks);
	return trait;
}

/* Returns whether a page needs this report, to show a failure or a warning that no earlier log had. */
static bool note_traits(struct fleet *fleet, struct member *member, const struct report *report)
{
	const struct run *run = report->run;
	bool needed = false;

	if (*member->problem)
		fleet_note(fleet, member, (struct trait){"error", member->problem, .status = STATUS_ERROR});
	if (run_is_partial(run))
		fleet_note(fleet, member,
			   (struct trait){"part", "Only some experiments were asked for.", .detail = ""});
	for_each_item(pair, run->unmet)
		fleet_note(fleet, member,
			   (struct trait){"listed", arena_print(report->arena, "%s %s", pair->key, pair->value),
					  .status = STATUS_PASS});
	for_each_item(experiment, run->experiments) {
		if (experiment->status == STATUS_SKIP)
			fleet_note(fleet, member, (struct trait){"skip", experiment->name, .status = STATUS_SKIP});
		if (experiment->status <= STATUS_PASS)
			continue;
		struct trait *trait = fleet_note(fleet, member, describe_misses(report, experiment));

		if (fleet->page_logs && !trait->report) {
			trait->report = report;
			trait->experiment = experiment;
			needed = true;
		}
	}
	if (report->comparison)
		for_each_item(change, report->comparison->changes)
			if (change->effect == EFFECT_WORSE && !change->check)
				fleet_note(fleet, member,
					   (struct trait){"worse", change->subject, "than in the baseline",
							  .status = STATUS_FAIL});
	return needed;
}

static void note_figures(struct fleet *fleet, struct member *member, const struct report *report)
{
	struct headlines headlines = report_headlines(report->arena, report->run);

	for_each_item(found, headlines) {
		fleet->units[found->place] = g_intern_string(found->metric->unit);
		member->figures[found->place] = (struct member_figure){
			.measured = true,
			.first_method = found->metric->first_method,
			.median = found->metric->summary.median,
			.margin =
				figure_margin(report->run, found->experiment, found->metric, fleet->options->threshold),
		};
	}
}

static const char *short_verdict(const struct report *report)
{
	if (report->exit_status == EXIT_PASSED && report->run->verdict == STATUS_FAIL)
		return "known";
	if (report->exit_status == EXIT_UNTESTED)
		return strcmp(run_machine(report->run, "pmu"), "none") ? "untested" : "no PMU";
	return status_name(report_verdict(report));
}

bool fleet_add(void *context, struct report *report)
{
	struct fleet *fleet = context;
	const struct run *run = report->run;
	struct member *member = list_add(&fleet->arena, &fleet->members);

	*member = (struct member){
		.run = run_new(),
		.report = fleet->page_logs && fleet->page_logs <= COLUMNS_MAX ? report : NULL,
		.word = short_verdict(report),
		.pmu = g_intern_string(report_pmu(report->arena, run)),
		.problem = g_intern_string(run->problems.count ? run->problems.items[0] : ""),
		.verdict = report_verdict(report),
		.exit_status = report->exit_status,
		.whole = !run->problems.count,
		.traits = g_ptr_array_new(),
	};
	fleet->whole += member->whole;
	member->run->source = g_intern_string(run->source);
	member->run->label = g_intern_string(run->label);
	for_each_item(pair, run->machine)
		run_set_machine(member->run, g_intern_string(pair->key), g_intern_string(pair->value));
	for (unsigned topic = 0; topic < TRUST_TOPICS; topic++) {
		member->trust[topic] = trust_judge(report, topic);
		member->trust[topic].why = member->trust[topic].brief = "";
	}
	note_figures(fleet, member, report);
	if (!note_traits(fleet, member, report) && !member->report)
		return false;
	g_ptr_array_add(fleet->kept, report);
	return true;
}
