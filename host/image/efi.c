/* The UEFI applications with their options and scripts, under the names that firmware looks for on removable media. */
#include <string.h>

#include "host/command.h"
#include "host/image/image.h"
#include "host/image/owner.h"
#include "host/support/cleanup.h"

/* The kernels are far smaller than this. */
#define VOLUME_KIB 2880

static bool add_folder(struct outputs *outputs, const char *root, const struct payload *payload)
{
	outputs->folder = arena_print(&outputs->arena, "%s/EFI/BOOT", root);
	payload_add_options(outputs, payload);
	payload_add_scripts(outputs, SCRIPTS_FILE, payload);
	/* An earlier image's application must not stay, to run with options and scripts that are not meant for it. */
	for (const struct arch *arch = architectures; arch->name; arch++) {
		if (!arch->efi_image)
			continue;
		if (!(payload->arches & BIT(arch - architectures)))
			outputs_add(outputs, OUTPUT_APPLICATION, arch->efi_boot_file, NULL, 0);
		else if (!outputs_add_shipped(outputs, OUTPUT_APPLICATION, arch->efi_boot_file, arch->efi_image))
			return false;
	}
	return true;
}

bool efi_write_shaped_volume(const char *path, const char *shape, const struct payload *payload)
{
	const char *root = temp_plain_path("volume");
	g_autofree char *top = g_strdup_printf("%s/EFI", root);
	g_autofree char *create = g_strdup_printf("mformat -C %s -h 2 -s 32 -v " VOLUME_LABEL " -i %s ::", shape, path);
	g_auto(GStrv) create_words = g_strsplit(create, " ", 0);
	const char *const fill[] = {"mcopy", "-s", "-i", path, top, "::", NULL};
	struct outputs files = {0};
	bool written = add_folder(&files, root, payload) && outputs_write(&files, false) &&
		       run_tool("mtools", (const char *const *)create_words) && run_tool("mtools", fill);

	outputs_free(&files);
	return written;
}

bool efi_write_volume(const char *path, const struct payload *payload)
{
	g_autofree char *shape =
		g_strdup_printf("-t %zu", (VOLUME_KIB + payload->scripts_size / 1000) * 1024 / TRACK_PAIR_BYTES);

	return efi_write_shaped_volume(path, shape, payload);
}

int image_make_efi(struct outputs *outputs, const char *path, const struct payload *payload)
{
	const char *extension = strrchr(path, '.');

	if (!extension || strcmp(extension, ".img") != 0)
		return add_folder(outputs, path, payload) ? EXIT_PASSED : EXIT_ERROR;
	const char *volume = temp_plain_path("efi.img");
	bool made = efi_write_volume(volume, payload) && outputs_add_file(outputs, OUTPUT_VOLUME, path, volume);

	return made ? EXIT_PASSED : EXIT_ERROR;
}
