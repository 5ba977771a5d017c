#include "host/nested/ram_disk.h"

#include <ctype.h>
#include <glob.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "host/command.h"
#include "host/nested/job.h"
#include "host/support/cleanup.h"
#include "host/support/files.h"
#include "host/support/process.h"

#define PATIENCE_SECONDS 300

static void add_once(struct ram_disk *disk, const char *name, const char *source)
{
	if (strings_contain(disk->names, name))
		return;
	strings_add(disk->names, name);
	strings_add(disk->sources, source);
}

/* Linux makes no folder that the archive does not list before its files. */
void ram_disk_add(struct ram_disk *disk, const char *name, const char *source)
{
	for (const char *slash = name; (slash = strchr(slash + 1, '/'));) {
		g_autofree char *folder = g_strdup_printf("%.*s", (int)(slash - name), name);

		add_once(disk, folder, "");
	}
	add_once(disk, name, source);
}

void ram_disk_add_into(struct ram_disk *disk, const char *folder, const char *source)
{
	g_autofree char *name = g_strdup_printf("%s%s", folder, strrchr(source, '/'));

	ram_disk_add(disk, name, source);
}

void ram_disk_add_matches(struct ram_disk *disk, const char *folder, const char *pattern)
{
	glob_t found = {0};

	glob(pattern, 0, NULL, &found);
	for (size_t i = 0; i < found.gl_pathc; i++)
		ram_disk_add_into(disk, folder, found.gl_pathv[i]);
	globfree(&found);
}

/* ldd prints "NAME => PATH (ADDRESS)". The dynamic loader's name is a path already, and must stay that. */
static bool add_library(struct ram_disk *disk, const char *program, char *line)
{
	char *name = line + strspn(line, " \t"), *arrow = strstr(name, " => "), *address = strstr(name, " (0x");
	const char *source = arrow ? arrow + strlen(" => ") : name;

	if (arrow)
		*arrow = '\0';
	if (arrow && !address) {
		complain("%s needs the library %s, which is not installed", program, name);
		return false;
	}
	if (!address || *source != '/')
		return true;
	*address = '\0';

	g_autofree char *inside = g_strdup_printf("%s%s", *name == '/' ? "" : JOB_LIBRARIES "/", name);

	ram_disk_add(disk, inside, source);
	return true;
}

bool ram_disk_add_program(struct ram_disk *disk, const char *name, const char *source)
{
	char *const argv[] = {"ldd", (char *)source, NULL};
	g_autoptr(GPtrArray) lines = strings_new();
	g_autofree char *printed = NULL;
	/* Any other status is that of a static program, which needs nothing. */
	bool added = process_run(argv, PATIENCE_SECONDS, &printed) >= 0;

	ram_disk_add(disk, name, source);
	strings_add_split(lines, printed, "\n");
	for_each_string(line, lines)
		added = added && add_library(disk, source, line);
	return added;
}

static void put_escaped(GString *list, const char *before, const char *path)
{
	g_string_append(list, before);
	for (const u8 *c = (const u8 *)path; *c; c++)
		g_string_append_printf(list, isalnum(*c) || *c == '/' ? "%c" : "\\%03o", *c);
}

/* In the format of mtree(5), from which bsdtar makes an archive with no copy of the files. */
static bool write_list(const struct ram_disk *disk, const char *path)
{
	g_autoptr(GString) list = g_string_new("#mtree\n/set mode=755 uid=0 gid=0 time=0.0");
	char real[PATH_MAX];

	for (size_t i = 0; i < disk->names->len; i++) {
		const char *source = disk->sources->pdata[i];

		put_escaped(list, "\n.", disk->names->pdata[i]);
		put_escaped(list, *source ? " type=file contents=" : " type=dir",
			    realpath(source, real) ? real : source);
	}
	g_string_append_c(list, '\n');
	return write_file(path, list->str, list->len);
}

/* bsdtar compares each entry with any file of that name in its working folder, so it gets an empty one. */
bool ram_disk_write(const struct ram_disk *disk, const char *path)
{
	const char *list = temp_plain_path("ram-disk.mtree");
	g_autofree char *operand = g_strdup_printf("@%s", list), *printed = NULL;
	const char *empty = temp_path("empty");
	char *const argv[] = {"bsdtar", "--format=newc", "-cf", (char *)path, "-C", (char *)empty, operand, NULL};
	int status = make_folders(empty) && write_list(disk, list) ? process_run(argv, PATIENCE_SECONDS, &printed) : -1;

	if (status > 0)
		complain("cannot write the host's RAM disk: %.*s", (int)strcspn(printed, "\n"), printed);
	return !status;
}
