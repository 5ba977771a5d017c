/* A .pmu script that reproduces a log's failures, from the statements or the evidence that the kernel logged. */
#include <string.h>

#include "host/report/causes.h"
#include "host/report/recipes.h"
#include "lib/registers.h"
#include "lib/text.h"

#define COMMENT_COLUMN 56
#define NAME_LENGTH_MAX 40

static bool is_shown(const struct report *report, enum status status)
{
	return status >= (report->strict || report->all ? STATUS_WARN : STATUS_FAIL);
}

static gboolean name_register(const GMatchInfo *match, GString *result, gpointer run)
{
	g_autofree char *digits = g_match_info_fetch(match, 0);
	char name[REGISTER_NAME_SIZE];
	u64 number;
	bool named = text_to_number(digits, strlen(digits), &number) &&
		     register_by_number(run_machine(run, "arch"), run_machine(run, "pmu"), number, name);

	g_string_append(result, named ? name : digits);
	return false;
}

/* The log and the recipes give registers by number. */
static void put_statement(FILE *out, const struct run *run, const struct pair *statement)
{
	g_autoptr(GRegex) access =
		g_regex_new("\\b(?:rdmsr|wrmsr|mfspr|mtspr|mrs|msr|gated)\\(\\K0x[0-9a-f]+\\b", G_REGEX_RAW, 0, NULL);
	g_autofree char *text =
		g_regex_replace_eval(access, statement->key, -1, 0, 0, name_register, (gpointer)run, NULL);

	if (*statement->value)
		fprintf(out, "%-*s  # %s\n", COMMENT_COLUMN, text, statement->value);
	else
		fprintf(out, "%s\n", text);
}

/* `checks` has those of the script's name. */
static void put_script(FILE *out, const struct report *report, const struct experiment *experiment,
		       const struct reproducer *script, const GSList *checks, GHashTable *names)
{
	const char *log = report->batch ? arena_print(report->arena, "log%zu-", report->batch->place + 1) : "";
	g_autofree char *stem = g_strdup_printf(
		"%.*s", NAME_LENGTH_MAX, arena_print(report->arena, "%s%s-%s", log, experiment->name, script->check));
	const char *name = arena_print(report->arena, "%s", g_strcanon(stem, G_CSET_a_2_z G_CSET_DIGITS, '-'));
	unsigned twins = GPOINTER_TO_UINT(g_hash_table_lookup(names, name)) + 1;

	g_hash_table_insert(names, (char *)name, GUINT_TO_POINTER(twins));
	fprintf(out, "\n# %s: %s\n", report_label(report, experiment), script->check);
	for (; checks; checks = checks->next) {
		const struct check *check = checks->data;

		if (check->status == script->status)
			fprintf(out, "#   expected: %s\n#   observed: %s\n", check->expected, check->observed);
	}
	fprintf(out, twins > 1 ? "experiment %s-%u\n" : "experiment %s\n", name, twins);
	for_each_item(statement, script->statements)
		put_statement(out, report->run, statement);
}

/*
 * Only the most basic experiment of a cause gets a recipe: the others may fail for what their helpers do, which no
 * recipe repeats. Returns whether the cause has a script, by a recipe or from the search.
 */
static bool put_recipe(FILE *out, const struct report *report, const struct cause *cause, GHashTable *names)
{
	bool searched = false;

	for_each_item(miss, cause->misses) {
		bool leads = miss->experiment == cause->misses.items[0].experiment;

		searched |= miss->experiment->reproducers.count > 0;
		if (!leads || !miss->check || !is_shown(report, miss->check->status))
			continue;
		struct reproducer script = recipe_for(report, miss->experiment, miss->check);

		if (script.statements.count) {
			put_script(out, report, miss->experiment, &script, &(GSList){.data = (void *)miss->check},
				   names);
			return true;
		}
	}
	return searched;
}

static void write_script(FILE *out, const struct report *report)
{
	g_autoptr(GHashTable) names = g_hash_table_new(g_str_hash, g_str_equal);
	struct causes causes = report_causes(report);
	struct texts without = {0};

	if (report->batch)
		fprintf(out, "%s# Log: %s\n", report_opens(report) ? "" : "\n", report->run->label);
	fprintf(out, "# %s: %s\n# %s, %s\n# %s\n", report_verdict_word(report), report_tally(report),
		run_machine(report->run, "cpu"), report_pmu(report->arena, report->run),
		report_provenance(report->run));
	fputs("# Run it with `barepmu run FILE.pmu`. It writes registers in ring 0, so read it first.\n", out);
	for_each_item(experiment, report->run->experiments) {
		g_autoptr(GHashTable) checks = list_by_name(experiment->checks);

		for_each_item(script, experiment->reproducers)
			if (is_shown(report, script->status))
				put_script(out, report, experiment, script, g_hash_table_lookup(checks, script->check),
					   names);
	}
	for_each_item(cause, causes) {
		if (!is_shown(report, cause->misses.items->status) || put_recipe(out, report, cause, names))
			continue;
		for_each_item(label, cause->experiments)
			*list_add(report->arena, &without) = *label;
	}
	if (without.count)
		fputs("\n# The log has no statements for these:\n", out);
	for_each_item(label, without)
		fprintf(out, "#   %s\n", *label);
	if (!without.count && !g_hash_table_size(names))
		fputs("\n# No experiment failed, so there is nothing to reproduce.\n", out);
}

REPORT_FORMAT("script", write_script, .joins = true);
