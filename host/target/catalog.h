/* What an image offers, read from its ELF section "catalog" (CATALOG in lib/registry.h) without booting it. */
#pragma once

#include "host/support/strings.h"

struct catalog_entry {
	const char *kind, *name;
	const char *fields[6]; /* those after the name; "" past the last */
	const char *summary;   /* the last field */
	char *storage;
};

/* Starts as {0}. */
struct catalog {
	struct catalog_entry *entries;
	size_t count;
};

/* Adds the entries of a shipped image, such as "barepmu-x86_64.elf". Complains and returns false if it cannot. */
bool catalog_load(struct catalog *catalog, const char *image);
/* The same for an ELF file of either class and byte order that is in memory, without a complaint. */
bool catalog_parse(struct catalog *catalog, const u8 *bytes, size_t size);
void catalog_free(struct catalog *catalog);

/* The first entry of a kind after that one, or with NULL the first of all. NULL after the last. */
const struct catalog_entry *catalog_next(const struct catalog *catalog, const char *kind,
					 const struct catalog_entry *after);
/* NOLINTBEGIN(bugprone-macro-parentheses): `entry` is a declarator. */
#define for_each_entry(entry, catalog, kind)                                                                           \
	for (const struct catalog_entry *entry = NULL; (entry = catalog_next(catalog, kind, entry));)
/* NOLINTEND(bugprone-macro-parentheses) */

const struct catalog_entry *catalog_find(const struct catalog *catalog, const char *kind, const char *name);
/* Adds the names of a kind that the list does not have yet. */
void catalog_names(const struct catalog *catalog, const char *kind, GPtrArray *names);

/* Whether the kernel would run an experiment for this glob. If not, complains and says what there is. */
bool catalog_check_glob(const struct catalog *catalog, const char *glob);
