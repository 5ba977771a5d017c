/* What the user chose to run: globs, script files and shortcuts, checked before anything boots. */
#pragma once

#include "host/script/bundle.h"
#include "host/target/catalog.h"

struct selection {
	/* As given. */
	GPtrArray *words, *skip_words;
	struct script_shortcuts shortcuts;

	/* Worked out by selection_prepare(). */
	GPtrArray *globs, *script_paths, *skips;
	GPtrArray *appended; /* the words of --append, without their quotes */
	struct script_bundle scripts;
};

/* Rows for a table of struct argument. */
/* clang-format off */
#define SELECTION_ARGUMENTS(selection) \
	{"--skip", .each = (selection)->skip_words}, SHORTCUT_ARGUMENTS(&(selection)->shortcuts)
/* clang-format on */
#define SKIP_HELP "  --skip GLOB      leave these experiments out\n"

struct selection selection_new(void);
/* Checks it, and the texts of --append, against a shipped kernel. Returns 0, or complains and returns the status. */
int selection_prepare(struct selection *selection, const struct script_target *target, const char *image,
		      GPtrArray *appends);
/* Adds run= and skip= to a kernel's options, unless its default does what was asked. */
void selection_add_option(const struct selection *selection, GPtrArray *options);
/* Whether the glob matches an experiment of its scripts. */
bool selection_has_script(const struct selection *selection, const char *glob);
void selection_free(struct selection *selection);
