#include "host/target/selection.h"

#include <string.h>

#include "host/command.h"
#include "host/target/kernel_options.h"
#include "lib/text.h"

struct selection selection_new(void)
{
	return (struct selection){.words = strings_new(),
				  .skip_words = strings_new(),
				  .shortcuts.parameters = strings_new(),
				  .globs = strings_new(),
				  .script_paths = strings_new(),
				  .skips = strings_new(),
				  .appended = strings_new(),
				  .scripts = script_bundle_new()};
}

bool selection_has_script(const struct selection *selection, const char *glob)
{
	for_each_string(name, selection->scripts.experiments)
		if (text_matches(name, glob))
			return true;
	return false;
}

/* Scripts run beside what the globs choose, unless a glob chooses among them. */
static bool check_globs(struct selection *selection, const struct catalog *catalog)
{
	bool chooses_scripts = false;

	for_each_string(glob, selection->globs)
		if (selection_has_script(selection, glob))
			chooses_scripts = true;
		else if (!catalog_check_glob(catalog, glob))
			return false;
	if (selection->globs->len && selection->scripts.module && !chooses_scripts)
		strings_add(selection->globs, "script.*");
	return true;
}

/* A word of nothing but commas stays, to be refused. */
static void add_globs(GPtrArray *globs, const char *word)
{
	if (word[strspn(word, ",")])
		strings_add_split(globs, word, ",");
	else
		strings_add(globs, word);
}

static bool take_words(struct selection *selection, const struct script_target *target)
{
	for_each_string(word, selection->words) {
		if (!script_is_path(word))
			add_globs(selection->globs, word);
		else if (script_bundle_add_file(&selection->scripts, target, word))
			strings_add(selection->script_paths, word);
		else
			return false;
	}
	for_each_string(word, selection->skip_words)
		add_globs(selection->skips, word);
	return script_bundle_add_shortcuts(&selection->scripts, target, &selection->shortcuts);
}

static bool any_matches(GPtrArray *globs, const char *name)
{
	for_each_string(glob, globs)
		if (text_matches(name, glob))
			return true;
	return false;
}

static bool leaves_something(const struct selection *selection, const struct catalog *catalog)
{
	GPtrArray *globs = selection->globs;

	for_each_string(name, selection->scripts.experiments)
		if ((!globs->len || any_matches(globs, name)) && !any_matches(selection->skips, name))
			return true;
	for_each_entry(entry, catalog, "experiment") {
		bool by_glob = globs->len ? any_matches(globs, entry->name) : !selection->scripts.module;
		bool chosen = strings_contain(globs, entry->name) || (by_glob && !strcmp(entry->fields[0], "default"));

		if (chosen && !any_matches(selection->skips, entry->name))
			return true;
	}
	complain("--skip leaves nothing to run");
	return false;
}

static bool check_skips(const struct selection *selection, const struct catalog *catalog)
{
	for_each_string(glob, selection->skips) {
		bool known = selection_has_script(selection, glob);

		for_each_entry(entry, catalog, "experiment")
			known |= text_matches(entry->name, glob);
		if (!known && !catalog_check_glob(catalog, glob))
			return false;
	}
	return !selection->skips->len || leaves_something(selection, catalog);
}

int selection_prepare(struct selection *selection, const struct script_target *target, const char *image,
		      GPtrArray *appends)
{
	struct catalog catalog = {0};

	if (!catalog_load(&catalog, image))
		return EXIT_ERROR;

	bool good = take_words(selection, target) && check_globs(selection, &catalog) &&
		    check_skips(selection, &catalog) && kernel_options_check(selection, appends, &catalog);

	catalog_free(&catalog);
	return good ? EXIT_PASSED : EXIT_BAD_INPUT;
}

void selection_add_option(const struct selection *selection, GPtrArray *options)
{
	g_autofree char *globs = strings_join(selection->globs, ","), *skips = strings_join(selection->skips, ",");

	if (*globs)
		strings_addf(options, "run=%s", globs);
	if (*skips)
		strings_addf(options, "skip=%s", skips);
}

void selection_free(struct selection *selection)
{
	GPtrArray *lists[] = {selection->words,	  selection->skip_words,   selection->shortcuts.parameters,
			      selection->globs,	  selection->script_paths, selection->skips,
			      selection->appended};

	for (size_t i = 0; i < ARRAY_SIZE(lists); i++)
		g_ptr_array_unref(lists[i]);
	script_bundle_free(&selection->scripts);
}
