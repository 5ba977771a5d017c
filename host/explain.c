/* barepmu explain: an experiment, a planted fault or an erratum. One name may be both a fault and an erratum. */
#include <string.h>

#include "host/command.h"
#include "host/report/figures.h"
#include "host/report/manual.h"
#include "host/report/terminal.h"
#include "host/support/arguments.h"
#include "host/support/files.h"
#include "host/support/suggest.h"
#include "host/target/target.h"

#define LABEL_WIDTH 9

static void put_entry(const struct terminal *terminal, const char *kind, const char *name, const char *field,
		      const char *label)
{
	put_list(terminal, 2, LABEL_WIDTH, label, manual_find(terminal->arena, kind, name, field));
}

static void put_checks(const struct terminal *terminal, const char *name)
{
	struct arena *arena = terminal->arena;
	struct texts checks = manual_find(arena, "experiment", name, "check"), lines = {0};

	for_each_item(check, checks) {
		struct texts meaning =
			manual_find(arena, "experiment", name, arena_print(arena, "meaning of %s", *check));

		if (meaning.count)
			*list_add(arena, &lines) = arena_print(arena, "%s: %s", *check, meaning.items[0]);
	}
	put_field(terminal, 2, LABEL_WIDTH, "checks",
		  checks.count ? arena_print(arena, "Among them: %s.", texts_in_words(arena, checks, SIZE_MAX)) : "");
	put_entry(terminal, "experiment", name, "meaning", "meaning");
	put_list(terminal, 2, LABEL_WIDTH, "", lines);
}

static bool explain_experiment(const struct terminal *terminal, const char *name)
{
	if (!manual_find(terminal->arena, "experiment", name, "file").count)
		return false;
	fprintf(terminal->out, "Experiment %s\n", name);
	put_entry(terminal, "experiment", name, "about", "about");
	put_entry(terminal, "experiment", name, "asks", "asks");
	put_entry(terminal, "experiment", name, "step", "steps");
	put_checks(terminal, name);
	put_entry(terminal, "experiment", name, "warns", "warns of");
	put_list(terminal, 2, LABEL_WIDTH, "figures", figures_of_experiment(terminal->arena, name));
	put_entry(terminal, "experiment", name, "source", "sources");
	put_entry(terminal, "experiment", name, "file", "file");
	return true;
}

static bool explain_fault(const struct terminal *terminal, const char *name)
{
	const struct catalog_entry *fault = catalog_find(simulator_catalog(), "fault", name);

	if (!fault)
		return false;
	g_autofree char *targets = g_strdelimit(g_strdup(fault->fields[0]), ",", ' ');
	const char *flags = suite_group_of(fault->fields[1])->flags;

	fprintf(terminal->out, "Planted fault %s\n", name);
	put_field(terminal, 2, LABEL_WIDTH, "effect", fault->summary);
	put_field(terminal, 2, LABEL_WIDTH, "on", targets);
	put_field(terminal, 2, LABEL_WIDTH, "caught by",
		  arena_print(terminal->arena, "%s, which %ss", fault->fields[1], fault->fields[2]));
	put_entry(terminal, "experiment", fault->fields[1], "asks", "");
	put_command(terminal, fprintf(terminal->out, "  %-*s ", LABEL_WIDTH, "try"),
		    arena_print(terminal->arena, "barepmu run --target %.*s --fault %s %s%s%s",
				(int)strcspn(targets, " "), targets, name, flags ? flags : "", flags ? " " : "",
				fault->fields[1]));
	return true;
}

static bool explain_erratum(const struct terminal *terminal, const char *name)
{
	static const char *const fields[] = {"effect", "on", "upsets", "source"};

	if (!manual_find(terminal->arena, "erratum", name, "effect").count)
		return false;
	fprintf(terminal->out, "Erratum %s\n", name);
	for (size_t i = 0; i < ARRAY_SIZE(fields); i++)
		put_entry(terminal, "erratum", name, fields[i], fields[i]);
	put_field(terminal, 2, LABEL_WIDTH, "verdict",
		  "There a miss only warns, unless it is larger. Elsewhere it fails.");
	return true;
}

static void complain_of_name(struct arena *arena, const char *name)
{
	g_autoptr(GPtrArray) names = strings_new();
	const struct texts lists[] = {manual_find(arena, "experiment", NULL, "file"),
				      manual_find(arena, "erratum", NULL, "effect")};

	for (size_t i = 0; i < ARRAY_SIZE(lists); i++)
		for_each_item(other, lists[i])
			strings_add(names, *other);
	catalog_names(simulator_catalog(), "fault", names);
	complain("no experiment, fault or erratum is named '%s'.%s 'barepmu list' names experiments and faults.", name,
		 arena_keep(arena, did_you_mean(name, names)));
}

static int explain(int argc, char **argv)
{
	g_autoptr(GPtrArray) names = strings_new();

	if (!parse_arguments(argc, argv, (const struct argument[]){{0}}, names, NULL))
		return EXIT_BAD_INPUT;
	if (names->len != 1) {
		complain("explain takes one name: that of an experiment, a fault or an erratum");
		return EXIT_BAD_INPUT;
	}
	if (!shipped_path(MANUAL))
		return EXIT_ERROR;
	struct arena arena = {0};
	const struct terminal terminal = terminal_open(stdout, &arena);
	const char *name = names->pdata[0];
	bool found = explain_experiment(&terminal, name);

	found |= explain_erratum(&terminal, name);
	found |= explain_fault(&terminal, name);
	if (!found)
		complain_of_name(&arena, name);
	arena_free(&arena);
	return found ? EXIT_PASSED : EXIT_BAD_INPUT;
}

COMMAND("explain", "EXPERIMENT | FAULT | ERRATUM",
	"describe an experiment's steps, checks and sources, a fault or an erratum", NULL, explain);
