/* Whole files. Unless said otherwise, a function that fails has complained, naming the file and the cause. */
#pragma once

#include <sys/types.h>

#include "host/support/strings.h"

/* Returns the contents with a NUL after them, or NULL; a file larger than `limit` is refused. `size` may be NULL. */
char *read_file(const char *path, size_t limit, size_t *size);
/* The same for text, however it was saved or mailed: it comes as UTF-8, with plain spaces and line ends. */
char *read_text(const char *path, size_t limit);
/* The first line of a file such as those in /sys, or NULL without a complaint. */
char *read_first_line(const char *path);
/* For temporary files. A user's is replaced through host/support/replace.h. */
bool write_file(const char *path, const void *data, size_t size);
/* Like mkdir -p. */
bool make_folders(const char *path);

/* These four do not complain. The first adds what one read() gives, and returns its result. */
ssize_t read_more(int descriptor, GString *data);
bool write_all(int descriptor, const void *data, size_t size);
bool names_same_file(const char *a, const char *b);
/* Whether output to this path is added to it: it is no plain file, or is our standard output or error. */
bool is_stream(const char *path);
/* Returns a descriptor for such a path, or -1. A disk is refused. */
int open_stream(const char *path);

/*
 * The path of something that ships with barepmu: "barepmu-x86_64.elf", "barepmu-sim-plugin.so", "scripts" and so on.
 * It is looked for beside the program and in ../lib/barepmu, but "scripts" in ../share/barepmu and in the checkout.
 * The path lasts as long as the program. Without /proc the program ends with 3.
 */
const char *shipped_path(const char *name);
/* The same, without a complaint. */
const char *shipped_path_if_any(const char *name);
