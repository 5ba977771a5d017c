#include "host/log/asked.h"

#include <string.h>

#include "lib/text.h"

/* The kernel cuts its list of options to this length. */
#define OPTIONS_CUT 599

char *run_option(const struct run *run, const char *name)
{
	g_autoptr(GPtrArray) words = strings_split(run_machine(run, "options"), " ");
	const char *value = NULL;

	for_each_string(word, words)
		if (strchr(word, '=') && text_span_equal(word, text_until(word, '='), name))
			value = strchr(word, '=') + 1;
	return g_strdup(value);
}

static bool option_lists(const struct run *run, const char *option, const char *item, bool by_glob)
{
	g_autofree char *value = run_option(run, option);
	g_autoptr(GPtrArray) globs = strings_split(value ? value : "", ",");

	for_each_string(glob, globs)
		if (by_glob ? text_matches(item, glob) : !strcmp(glob, item))
			return true;
	return false;
}

bool run_is_partial(const struct run *run)
{
	g_autofree char *chosen = run_option(run, "run"), *skipped = run_option(run, "skip");

	if (skipped || chosen)
		return skipped || !option_lists(run, "run", "*", false);
	return *run_machine(run, "host.scripts") || *run_machine(run, "host.asm");
}

/* Only `barepmu run` logs which files it was given. On a lab machine the loader may have lost them. */
static bool was_given_script(const struct run *run, const struct run *old, const char *experiment)
{
	g_autoptr(GPtrArray) given = strings_split(run_machine(run, "host.scripts"), ",");
	g_autoptr(GPtrArray) before = strings_split(run_machine(old, "host.scripts"), ",");

	if (!*run_machine(run, "host.target"))
		return true;
	if (*run_machine(old, "host.asm") &&
	    (!strcmp(experiment, "script.count") || !strcmp(experiment, "script.time")))
		return false;
	for_each_string(file, before)
		if (!strings_contain(given, file))
			return false;
	return true;
}

bool run_asked_for(const struct run *run, const struct run *old, const char *experiment)
{
	g_autofree char *chosen = run_option(run, "run");

	if (option_lists(run, "skip", experiment, true))
		return false;
	if (option_lists(run, "run", experiment, false) || strlen(run_machine(run, "options")) >= OPTIONS_CUT)
		return true;
	if (chosen && !option_lists(run, "run", experiment, true))
		return false;
	if (text_after(experiment, "script."))
		return was_given_script(run, old, experiment);
	/* What the old run named in full may be opt-in, and then no glob asks for it. */
	return (chosen || !run_is_of_scripts(run)) && !option_lists(old, "run", experiment, false);
}
