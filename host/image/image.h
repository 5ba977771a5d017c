/* Boot media for real machines. A function that fails has complained. */
#pragma once

#include "host/image/output.h"
#include "host/support/strings.h"
#include "lib/arch.h"

#define SCRIPTS_FILE "scripts.pmu"
/* A FAT volume has tracks of 32 sectors, on 2 heads. */
#define TRACK_PAIR_BYTES 32768

/* What the media carry. */
struct payload {
	const struct arch *arch; /* of the machine; GRUB falls back on an older one */
	GPtrArray *options;	 /* one word each, without quotes */
	const char *scripts;	 /* their module, or NULL */
	size_t scripts_size;
	u8 arches; /* of all the kernels that the medium carries */
};

/* These add the files that -o `path` stands for, and return an exit status. */
int image_make_iso(struct outputs *outputs, const char *path, const struct payload *payload);
int image_make_efi(struct outputs *outputs, const char *path, const struct payload *payload);
int image_make_pxe(struct outputs *outputs, const char *path, const struct payload *payload);
int image_make_disk(struct outputs *outputs, const char *path, const struct payload *payload);
int image_make_kexec(struct outputs *outputs, const char *path, const struct payload *payload);

/* A FAT volume that UEFI firmware boots, as a temporary file. */
bool efi_write_volume(const char *path, const struct payload *payload);
/* The same, with these of mformat's options for its size and kind. The path has no space. */
bool efi_write_shaped_volume(const char *path, const char *shape, const struct payload *payload);

/* Adds barepmu.cfg. */
void payload_add_options(struct outputs *outputs, const struct payload *payload);
/* Adds the scripts under this name, or the removal of an earlier image's. */
void payload_add_scripts(struct outputs *outputs, const char *name, const struct payload *payload);
/* Runs a program from a Debian package. The arguments end in NULL. */
bool run_tool(const char *package, const char *const arguments[]);
