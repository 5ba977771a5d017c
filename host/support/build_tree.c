/* Reads the lists that note_inputs in the Makefile writes. */
#include "host/support/build_tree.h"

#include <fnmatch.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

#include "host/command.h"
#include "host/support/files.h"

#define LIST_BYTES_MAX (1 << 24)

static bool is_later(struct timespec a, struct timespec b)
{
	return a.tv_sec != b.tv_sec ? a.tv_sec > b.tv_sec : a.tv_nsec > b.tv_nsec;
}

/* No build could catch up with a file from the future, such as a wrong clock leaves. */
static bool has_changed(const char *path, struct timespec built)
{
	struct stat file;

	return stat(path, &file) || (is_later(file.st_mtim, built) && file.st_mtim.tv_sec <= time(NULL) + 1);
}

static int count_sources(const char *folder)
{
	g_autoptr(GDir) entries = g_dir_open(folder, 0, NULL);
	int count = 0;

	for (const char *name; entries && (name = g_dir_read_name(entries));)
		count += !fnmatch("*.[cS]", name, FNM_PERIOD);
	return count;
}

/* A line is a file, or a folder and how many sources it held. */
static bool line_holds(const char *root, char *line, struct timespec built)
{
	const char *name = strsep(&line, " ");
	g_autofree char *path = *name == '/' ? g_strdup(name) : g_strdup_printf("%s/%s", root, name);

	return line ? count_sources(path) == strtol(line, NULL, 10) : !has_changed(path, built);
}

/* The list, or NULL. Its first line, the Makefile's path, is cut off: `rest` is what follows, and `root` its folder. */
static char *read_inputs(const char *name, char **root, char **rest)
{
	g_autofree char *list_name = g_strdup_printf("obj/%s.inputs", name);
	const char *path = shipped_path_if_any(list_name);
	char *list = *rest = path ? read_file(path, LIST_BYTES_MAX, NULL) : NULL;
	const char *makefile = list ? shipped_path_if_any(strsep(rest, "\n")) : NULL;

	*root = makefile ? g_path_get_dirname(makefile) : NULL;
	return list;
}

char *checkout_path(const char *name)
{
	char *rest;
	g_autofree char *root = NULL;

	g_free(read_inputs("barepmu", &root, &rest));
	return root ? g_build_filename(root, name, NULL) : NULL;
}

static bool is_current(const char *name)
{
	char *rest;
	g_autofree char *root = NULL, *list = read_inputs(name, &root, &rest);
	const char *product = shipped_path_if_any(name);
	struct stat built;

	if (!list || !root || !product || stat(product, &built))
		return true;
	for (char *line; (line = strsep(&rest, "\n")) && *line;) {
		if (!line_holds(root, line, built.st_mtim)) {
			complain("%s is out of date, since %s has changed: run 'make' in %s", name, line, root);
			return false;
		}
	}
	return true;
}

bool build_is_current(const char *name)
{
	static bool program_is_current;

	program_is_current = program_is_current || is_current("barepmu");
	return program_is_current && is_current(name);
}
