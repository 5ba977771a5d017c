#include "host/target/catalog.h"

#include <string.h>

#include "host/command.h"
#include "host/support/elf_file.h"
#include "host/support/files.h"
#include "host/support/suggest.h"
#include "lib/text.h"

static const char *next_field(char **rest)
{
	return *rest ? strsep(rest, "\t") : "";
}

static void add_entry(struct catalog *catalog, const char *text, size_t length)
{
	char *rest = g_strndup(text, length);
	const char *last_tab = strrchr(rest, '\t');
	struct catalog_entry entry = {.storage = rest, .summary = last_tab ? last_tab + 1 : ""};

	entry.kind = next_field(&rest);
	entry.name = next_field(&rest);
	for (size_t i = 0; i < ARRAY_SIZE(entry.fields); i++)
		entry.fields[i] = next_field(&rest);
	catalog->entries = g_renew(struct catalog_entry, catalog->entries, catalog->count + 1);
	catalog->entries[catalog->count++] = entry;
}

bool catalog_parse(struct catalog *catalog, const u8 *bytes, size_t size)
{
	g_autoptr(GHashTable) sections = elf_sections(bytes, size);
	const struct section *section = g_hash_table_lookup(sections, "catalog");

	for (size_t at = 0, length; section && at < section->size; at += length + 1)
		if ((length = strnlen((const char *)section->bytes + at, section->size - at)))
			add_entry(catalog, (const char *)section->bytes + at, length);
	return section;
}

bool catalog_load(struct catalog *catalog, const char *image)
{
	const char *path = shipped_path(image);
	g_autoptr(GError) error = NULL;
	g_autoptr(GMappedFile) file = path ? g_mapped_file_new(path, false, &error) : NULL;

	if (file &&
	    catalog_parse(catalog, (const u8 *)g_mapped_file_get_contents(file), g_mapped_file_get_length(file)))
		return true;
	if (file)
		complain("%s is not a barepmu image: it has no catalog section", path);
	else if (error)
		complain("cannot read %s:%s", path, strrchr(error->message, ':') + 1);
	return false;
}

void catalog_free(struct catalog *catalog)
{
	for (size_t i = 0; i < catalog->count; i++)
		g_free(catalog->entries[i].storage);
	g_free(catalog->entries);
	*catalog = (struct catalog){0};
}

const struct catalog_entry *catalog_next(const struct catalog *catalog, const char *kind,
					 const struct catalog_entry *after)
{
	for (size_t i = after ? (size_t)(after - catalog->entries) + 1 : 0; i < catalog->count; i++)
		if (!strcmp(catalog->entries[i].kind, kind))
			return &catalog->entries[i];
	return NULL;
}

const struct catalog_entry *catalog_find(const struct catalog *catalog, const char *kind, const char *name)
{
	for_each_entry(entry, catalog, kind)
		if (!strcmp(entry->name, name))
			return entry;
	return NULL;
}

void catalog_names(const struct catalog *catalog, const char *kind, GPtrArray *names)
{
	for_each_entry(entry, catalog, kind)
		if (!strings_contain(names, entry->name))
			strings_add(names, entry->name);
}

static void complain_of_glob(const struct catalog *catalog, const char *glob)
{
	g_autoptr(GPtrArray) names = strings_new();

	for_each_entry(entry, catalog, "experiment")
		strings_addf(names, "%.*s.*", (int)text_until(entry->name, '.'), entry->name);
	catalog_names(catalog, "experiment", names);

	g_autofree char *hint = did_you_mean(glob, names);

	complain("no experiment matches '%s'.%s 'barepmu list experiments' names them all.", glob, hint);
}

bool catalog_check_glob(const struct catalog *catalog, const char *glob)
{
	const char *opt_in = NULL;

	for_each_entry(entry, catalog, "experiment") {
		if (!text_matches(entry->name, glob))
			continue;
		if (!strcmp(entry->fields[0], "default") || !strcmp(glob, entry->name))
			return true;
		opt_in = entry->name;
	}
	if (opt_in)
		complain("'%s' matches only opt-in experiments, which must be named in full, such as %s", glob, opt_in);
	else
		complain_of_glob(catalog, glob);
	return false;
}
