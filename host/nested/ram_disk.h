/* The nested host's initial RAM disk. A function that fails has complained. */
#pragma once

#include "host/support/strings.h"

struct ram_disk {
	GPtrArray *names;   /* absolute, inside */
	GPtrArray *sources; /* the file that gives each its contents, or "" for a folder */
};

void ram_disk_add(struct ram_disk *disk, const char *name, const char *source);
/* These put a file, or all that match a glob, in that folder under their own names. */
void ram_disk_add_into(struct ram_disk *disk, const char *folder, const char *source);
void ram_disk_add_matches(struct ram_disk *disk, const char *folder, const char *pattern);
/* With the shared libraries that it needs, which go into the folder JOB_LIBRARIES. */
bool ram_disk_add_program(struct ram_disk *disk, const char *name, const char *source);
bool ram_disk_write(const struct ram_disk *disk, const char *path);
