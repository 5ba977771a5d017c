#include "host/support/files.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "host/command.h"
#include "lib/script/source.h"

ssize_t read_more(int descriptor, GString *data)
{
	char piece[1 << 16];
	ssize_t got = read(descriptor, piece, sizeof(piece));

	g_string_append_len(data, piece, MAX(got, 0));
	return got;
}

/* g_file_get_contents() has no limit, and would read /dev/zero until memory ran out. */
char *read_file(const char *path, size_t limit, size_t *size)
{
	g_autoptr(GString) data = g_string_new(NULL);
	int file = open(path, O_RDONLY | O_CLOEXEC);
	ssize_t got = -1;

	while (file >= 0 && data->len <= limit && (got = read_more(file, data)) > 0)
		;
	if (got < 0)
		complain("cannot read %s: %s", path, strerror(errno));
	else if (got)
		complain("%s is larger than the limit of %zu bytes", path, limit);
	else if (size)
		*size = data->len;
	if (file >= 0)
		close(file);
	return got ? NULL : g_string_free(g_steal_pointer(&data), false);
}

char *read_text(const char *path, size_t limit)
{
	size_t size = 0;
	g_autofree char *file = read_file(path, limit, &size);
	u32 length;

	if (!file)
		return NULL;
	/* A byte of Windows-1252 can take three in UTF-8. */
	char *text = g_malloc(3 * size + 1);

	if (text_decode((const u8 *)file, size, text, 3 * size, &length) == TEXT_DECODED)
		return text;
	complain("%s is not text in UTF-8 or UTF-16: it has a NUL character", path);
	g_free(text);
	return NULL;
}

char *read_first_line(const char *path)
{
	char *text = NULL;

	return g_file_get_contents(path, &text, NULL, NULL) ? g_strdelimit(text, "\n", '\0') : NULL;
}

bool write_file(const char *path, const void *data, size_t size)
{
	g_autoptr(GError) error = NULL;

	if (!g_file_set_contents(path, data, (gssize)size, &error))
		complain("cannot write %s:%s", path, strrchr(error->message, ':') + 1);
	return !error;
}

bool make_folders(const char *path)
{
	if (!g_mkdir_with_parents(path, 0777))
		return true;
	complain("cannot make the folder %s: %s", path, strerror(errno));
	return false;
}

bool write_all(int descriptor, const void *data, size_t size)
{
	for (size_t done = 0; done < size;) {
		ssize_t written = write(descriptor, (const char *)data + done, size - done);

		if (written < 0 && errno != EINTR)
			return false;
		done += (size_t)MAX(written, 0);
	}
	return true;
}

static bool is_same(const struct stat *a, const struct stat *b)
{
	return a->st_dev == b->st_dev && a->st_ino == b->st_ino;
}

bool names_same_file(const char *a, const char *b)
{
	struct stat first, second;

	return !stat(a, &first) && !stat(b, &second) && is_same(&first, &second);
}

/* Opening /dev/stdout anew would write a redirected file from its start. */
static int standard_descriptor(const struct stat *file)
{
	struct stat standard;

	for (int descriptor = STDOUT_FILENO; descriptor <= STDERR_FILENO; descriptor++)
		if (!fstat(descriptor, &standard) && is_same(file, &standard))
			return descriptor;
	return -1;
}

bool is_stream(const char *path)
{
	struct stat file;

	return !stat(path, &file) && (!S_ISREG(file.st_mode) || standard_descriptor(&file) >= 0);
}

int open_stream(const char *path)
{
	struct stat file = {0};
	int standard = stat(path, &file) ? -1 : standard_descriptor(&file);

	if (S_ISBLK(file.st_mode)) {
		complain("%s is a disk. Write to a file, and copy an image with dd.", path);
		return -1;
	}
	int descriptor =
		standard >= 0 ? fcntl(standard, F_DUPFD_CLOEXEC, 0) : open(path, O_WRONLY | O_NOCTTY | O_CLOEXEC);

	if (descriptor < 0)
		complain("cannot write %s: %s", path, strerror(errno));
	return descriptor;
}

#define SHIPPED_PLACES 2

/* From the program's folder. A folder `scripts` in that one would be the user's own. */
static const char *const *places_of(const char *name)
{
	static const char *const of_scripts[SHIPPED_PLACES] = {"../share/barepmu", ".."};
	static const char *const of_others[SHIPPED_PLACES] = {".", "../lib/barepmu"};

	return g_str_has_prefix(name, "scripts") ? of_scripts : of_others;
}

const char *shipped_path_if_any(const char *name)
{
	char program[PATH_MAX], found[PATH_MAX];

	if (!realpath("/proc/self/exe", program)) {
		complain("barepmu finds its own files through /proc/self/exe: %s. Is /proc mounted?", strerror(errno));
		exit(EXIT_ERROR);
	}
	g_autofree char *folder = g_path_get_dirname(program);

	for (size_t i = 0; i < SHIPPED_PLACES; i++) {
		g_autofree char *path = g_build_filename(folder, places_of(name)[i], name, NULL);

		if (realpath(path, found))
			return g_intern_string(found);
	}
	return NULL;
}

const char *shipped_path(const char *name)
{
	const char *path = shipped_path_if_any(name);

	if (!path)
		complain("%s is in neither %s/ nor %s/, relative to this program: run 'make', or install again", name,
			 places_of(name)[0], places_of(name)[1]);
	return path;
}
