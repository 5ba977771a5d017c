#include "tests/mutants/mutant.h"

#include <err.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "tests/mutants/build.h"

#define GROUP "mutant"

struct mutant *mutant_load(const struct site *site)
{
	g_autoptr(GKeyFile) file = g_key_file_new();
	g_autofree char *path = build_path(site->name, "result");

	g_key_file_load_from_file(file, path, G_KEY_FILE_NONE, NULL);

	g_autofree char *missed = g_key_file_get_string(file, GROUP, "missed", NULL);
	const struct mutant mutant = {
		.site = site,
		.identity = g_key_file_get_string(file, GROUP, "identity", NULL),
		.digest = g_key_file_get_string(file, GROUP, "digest", NULL),
		.diff = g_key_file_get_string(file, GROUP, "diff", NULL),
		.judged = g_key_file_has_key(file, GROUP, "difference", NULL),
		.difference = (enum difference)g_key_file_get_integer(file, GROUP, "difference", NULL),
		.machine = (unsigned)g_key_file_get_integer(file, GROUP, "machine", NULL),
		.witness = g_key_file_get_string(file, GROUP, "witness", NULL),
		.ran = g_key_file_has_key(file, GROUP, "outcome", NULL),
		.outcome = (enum outcome)g_key_file_get_integer(file, GROUP, "outcome", NULL),
		.missed = strings_split(missed ? missed : "", ";"),
		.seconds = g_key_file_get_double(file, GROUP, "seconds", NULL),
	};

	return g_memdup2(&mutant, sizeof(mutant));
}

static void save(const struct mutant *mutant)
{
	g_autoptr(GKeyFile) file = g_key_file_new();
	g_autofree char *folder = build_path(mutant->site->name, NULL),
			*path = build_path(mutant->site->name, "result");
	g_autofree char *missed = strings_join(mutant->missed, ";");

	g_key_file_set_string(file, GROUP, "identity", mutant->identity);
	if (mutant->digest) {
		g_key_file_set_string(file, GROUP, "digest", mutant->digest);
		g_key_file_set_string(file, GROUP, "diff", mutant->diff);
	}
	if (mutant->judged) {
		g_key_file_set_integer(file, GROUP, "difference", (int)mutant->difference);
		g_key_file_set_integer(file, GROUP, "machine", (int)mutant->machine);
		g_key_file_set_string(file, GROUP, "witness", mutant->witness);
		g_key_file_set_double(file, GROUP, "seconds", mutant->seconds);
	}
	if (mutant->ran) {
		g_key_file_set_integer(file, GROUP, "outcome", (int)mutant->outcome);
		g_key_file_set_string(file, GROUP, "missed", missed);
	}
	if (g_mkdir_with_parents(folder, 0777) || !g_key_file_save_to_file(file, path, NULL))
		err(2, "%s", path);
}

bool mutant_is_current(const struct mutant *mutant)
{
	return !g_strcmp0(mutant->identity, build_identity());
}

void mutant_compile(struct mutant *mutant)
{
	*mutant =
		(struct mutant){.site = mutant->site, .identity = g_strdup(build_identity()), .missed = strings_new()};
	mutant->digest = build_object(mutant->site, &mutant->diff);
	save(mutant);
}

/* Returns the set of machines on which the mutant differs most. */
static u64 differ(struct mutant *mutant)
{
	g_autofree char *library = build_library(mutant->site), *output = NULL;
	g_autoptr(GPtrArray) argv = build_words("differ");
	u64 set = 1;

	strings_add(argv, library);

	bool finished = succeeds(argv, &output);
	g_autoptr(GPtrArray) lines = strings_split(output, "\n");

	unlink(library);
	mutant->difference = finished ? SAME : BROKEN;
	mutant->witness = g_strdup(finished ? "" : "the model crashes or never returns");
	for_each_string(line, lines) {
		unsigned machine = (unsigned)strtoul(line, &line, 10);
		enum difference difference = (enum difference)strtoul(line, &line, 10);

		if (difference > mutant->difference) {
			mutant->difference = difference;
			mutant->machine = machine;
			mutant->witness = g_strdup(line + 1);
			set = BIT(machine);
		} else if (difference == VISIBLE) {
			set |= BIT(machine);
		}
	}
	return mutant->difference == SAME ? low_bits(DEFAULT_MACHINES) : set;
}

static void try_on(struct mutant *mutant, const char *simulator, u64 set, enum part_of_suite part)
{
	for (unsigned i = 0; i < MACHINES && mutant->outcome < WARNED && mutant->outcome != HUNG; i++) {
		const struct request request = {.machine = &machines[i], .simulator = simulator, .part = part};
		enum outcome outcome = set & BIT(i) ? suite_run(&request, mutant->missed) : SURVIVED;

		mutant->outcome = MAX(mutant->outcome, outcome);
	}
}

static u64 first_of_each_vendor(u64 set)
{
	u64 amd = 0;

	for (unsigned i = 0; i < MACHINES; i++)
		amd |= machines[i].is_amd ? set & BIT(i) : 0;

	u64 intel = set & ~amd;

	return (intel & -intel) | (amd & -amd);
}

void mutant_judge(struct mutant *mutant, bool always)
{
	gint64 start = g_get_monotonic_time();
	u64 set = differ(mutant);

	mutant->ran = always || mutant->difference == VISIBLE;
	if (mutant->ran) {
		g_autofree char *simulator = build_simulator(mutant->site);

		try_on(mutant, simulator, set, LIKELY_PART);
		try_on(mutant, simulator, first_of_each_vendor(set), OTHER_PART);
		unlink(simulator);
	}
	mutant->judged = true;
	mutant->seconds = (double)(g_get_monotonic_time() - start) / G_USEC_PER_SEC;
	save(mutant);
}
