#include "tests/mutants/build.h"

#include <err.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* With these a mutant would have undefined behaviour, or is a dropped `return`. */
#define REFUSALS                                                                                                       \
	"-g0 -Wno-everything -Werror=return-type -Werror=uninitialized -Werror=array-bounds "                          \
	"-Werror=shift-count-overflow -Werror=implicit"

static const char *home;
static GKeyFile *recipe;
static char *identity;

GPtrArray *build_words(const char *key)
{
	g_autofree char *line = g_key_file_get_value(recipe, "recipe", key, NULL);

	return strings_split(line, " ");
}

char *build_path(const char *name, const char *file)
{
	return g_build_filename(home, name, file, NULL);
}

static char *digest_of(char **paths)
{
	g_autoptr(GChecksum) sum = g_checksum_new(G_CHECKSUM_SHA256);

	for (; *paths; paths++) {
		g_autofree char *bytes = NULL;
		gsize size;

		if (!g_file_get_contents(*paths, &bytes, &size, NULL))
			errx(2, "cannot read %s", *paths);
		g_checksum_update(sum, (guchar *)bytes, (gssize)size);
	}
	return g_strndup(g_checksum_get_string(sum), 16);
}

void build_start(const char *folder)
{
	home = folder;
	recipe = g_key_file_new();

	g_autofree char *path = build_path("recipe", NULL);

	if (!g_key_file_load_from_file(recipe, path, G_KEY_FILE_NONE, NULL))
		errx(2, "cannot read %s: run 'make mutation-tools'", path);

	g_autofree char *root = g_key_file_get_value(recipe, "recipe", "root", NULL);
	g_autoptr(GPtrArray) products = build_words("products");

	if (chdir(root))
		err(2, "%s", root);
	identity = digest_of(strings_vector(products));
}

const char *build_identity(void)
{
	return identity;
}

bool succeeds(GPtrArray *argv, char **output)
{
	g_autoptr(GError) error = NULL;
	int status;

	if (!g_spawn_sync(NULL, strings_vector(argv), NULL, G_SPAWN_SEARCH_PATH | G_SPAWN_STDERR_TO_DEV_NULL, NULL,
			  NULL, output, NULL, &status, &error))
		errx(2, "%s", error->message);
	return !status;
}

/* The copy keeps the source's name, which is part of the object. */
static char *copy_path(const char *name, const struct site *site, const char *suffix)
{
	g_autofree char *file = g_strconcat(strrchr(site->path, '/') + 1, suffix, NULL);

	return build_path(name, file);
}

/* Compiles a text in place of the site's file. Returns the object's digest, or NULL. */
static char *compile(const char *name, const struct site *site, const char *text)
{
	g_autofree char *folder = build_path(name, NULL), *source = copy_path(name, site, "");
	g_autofree char *object = copy_path(name, site, ".o");
	g_autoptr(GPtrArray) argv = build_words("compile");

	if (g_mkdir_with_parents(folder, 0777) ||
	    !g_file_set_contents_full(source, text, -1, G_FILE_SET_CONTENTS_NONE, 0666, NULL))
		err(2, "%s", source);
	strings_add_split(argv, REFUSALS " -c -o", " ");
	strings_add(argv, object);
	strings_add(argv, source);
	return succeeds(argv, NULL) ? digest_of((char *[]){object, NULL}) : NULL;
}

static const char *healthy_digest(const struct site *site)
{
	static GData *digests;

	if (!g_datalist_get_data(&digests, site->path))
		g_datalist_set_data(&digests, site->path, compile("healthy", site, site->text));
	if (!g_datalist_get_data(&digests, site->path))
		errx(2, "%s does not compile as it stands", site->path);
	return g_datalist_get_data(&digests, site->path);
}

/* Asks the compiler for the value of a name. False if that is no integer constant. */
static bool evaluate(const struct site *site, guint64 *value)
{
	g_autofree char *name = site_original(site), *output = NULL;
	g_autofree char *probe = g_strdup_printf("-DPROBE=(%s) ^ 0ULL", name);
	g_autoptr(GPtrArray) argv = build_words("compile");

	if (g_ascii_isdigit(*name)) {
		*value = g_ascii_strtoull(name, NULL, 0);
		return true;
	}
	strings_add_split(argv, "-w -O0 -g0 -S -emit-llvm -o - -xc tests/mutants/probe.inc -include", " ");
	strings_add(argv, site->path);
	strings_add(argv, probe);

	const char *definition = succeeds(argv, &output) ? strstr(output, "\n@probe = ") : NULL;

	if (definition)
		*value = strtoull(strstr(definition, " i64 ") + strlen(" i64 "), NULL, 10);
	return definition;
}

char *build_object(const struct site *site, char **diff)
{
	/* First, since a file that does not compile would otherwise only seem to have no mutants. */
	const char *healthy = healthy_digest(site);
	guint64 value = 0;

	if (site->mutation == FLIP && !evaluate(site, &value))
		return NULL;

	g_autofree char *replacement = site_replacement(site, value);
	g_autofree char *text =
		g_strdup_printf("%.*s%s%s", site->start, site->text, replacement, site->text + site->end);
	g_autofree char *digest = compile(site->name, site, text);

	if (!digest || !strcmp(digest, healthy))
		return NULL;
	*diff = site_diff(site, replacement);
	return g_steal_pointer(&digest);
}

static char *link_as(const char *key, const struct site *site)
{
	g_autoptr(GPtrArray) argv = build_words(key);
	g_autofree char *healthy = g_strdup_printf("/%s.o", site->path);
	char *product = build_path(site->name, key);

	for (unsigned i = 0; i < argv->len; i++) {
		if (g_str_has_suffix(argv->pdata[i], healthy)) {
			g_free(argv->pdata[i]);
			argv->pdata[i] = copy_path(site->name, site, ".o");
		}
	}
	strings_add_split(argv, "--strip-debug --threads=1 -o", " ");
	strings_add(argv, product);
	if (!succeeds(argv, NULL))
		errx(2, "cannot link %s", product);
	return product;
}

char *build_library(const struct site *site)
{
	return link_as("library", site);
}

char *build_simulator(const struct site *site)
{
	return link_as("simulator", site);
}
