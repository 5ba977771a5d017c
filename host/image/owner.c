#include "host/image/owner.h"

#include <stdio.h>
#include <string.h>

#include "host/support/files.h"
#include "lib/arch.h"
#include "lib/script/module.h"

/* More than any kernel. The marks of larger files lie at their start. */
#define HEAD_MAX (16 << 20)
/* ECMA-119 8.4: the primary volume descriptor is in sector 16. */
#define ISO_DESCRIPTOR 32768
#define ISO_LABEL (ISO_DESCRIPTOR + 40)
/* BS_VolLab in the boot sector of FAT12 and FAT16. */
#define FAT_LABEL 43
#define FAT32_LABEL 71
#define BZIMAGE_SIGNATURE 0x202

struct head {
	char *data;
	size_t size;
};

/* `data` stays NULL if the file cannot be read. */
static struct head read_head(const char *path)
{
	FILE *file = is_stream(path) ? NULL : fopen(path, "rbe");
	struct head head = {0};

	if (file) {
		head.data = g_malloc0(HEAD_MAX + 1);
		head.size = fread(head.data, 1, HEAD_MAX, file);
		if (ferror(file)) {
			g_free(head.data);
			head = (struct head){0};
		}
		fclose(file);
	}
	return head;
}

static bool has_at(struct head head, size_t offset, const char *text)
{
	return offset < head.size && strlen(text) <= head.size - offset &&
	       !memcmp(head.data + offset, text, strlen(text));
}

static bool has(struct head head, const char *text)
{
	return head.size && memmem(head.data, head.size, text, strlen(text));
}

/* The application's line in its SBAT section. */
static bool is_application(struct head head)
{
	return has_at(head, 0, "MZ") && has(head, "\nbarepmu,");
}

/* With an entry added before or after, it is the user's. */
static bool is_grub_configuration(struct head head)
{
	return has_at(head, 0, GRUB_FILE_START) && has_at(head, head.size - strlen(GRUB_FILE_END), GRUB_FILE_END);
}

static bool is_kexec_script(struct head head)
{
	return has_at(head, 0, KEXEC_FILE_START);
}

/* With a partition added, it is the user's. */
static bool is_disk(struct head head)
{
	static const char unused[126 * GPT_ENTRY_SIZE];

	return has_at(head, GPT_HEADER_OFFSET, GPT_SIGNATURE) &&
	       has_at(head, DISK_VOLUME_OFFSET + FAT32_LABEL, VOLUME_LABEL "    FAT32") &&
	       !memcmp(head.data + GPT_TABLE_OFFSET + 2 * (size_t)GPT_ENTRY_SIZE, unused, sizeof(unused));
}

/* For a file that has no mark of its own. */
static bool stands_beside(const char *path, const char *name, bool (*is_ours)(struct head head))
{
	g_autofree char *folder = g_path_get_dirname(path), *neighbour = g_build_filename(folder, name, NULL);
	struct head head = read_head(neighbour);
	bool ours = is_ours(head);

	g_free(head.data);
	return ours;
}

static bool stands_beside_application(const char *path)
{
	for (const struct arch *arch = architectures; arch->name; arch++)
		if (arch->efi_boot_file && stands_beside(path, arch->efi_boot_file, is_application))
			return true;
	return false;
}

static bool has_marks(enum output_kind kind, struct head head, const char *path)
{
	switch (kind) {
	case OUTPUT_ISO:
		return has_at(head, ISO_DESCRIPTOR, "\1CD001") && has_at(head, ISO_LABEL, VOLUME_LABEL " ");
	case OUTPUT_VOLUME:
		return has_at(head, FAT_LABEL, VOLUME_LABEL "    FAT1");
	case OUTPUT_APPLICATION:
		return is_application(head);
	case OUTPUT_OPTIONS:
		return strcspn(head.data, "\r\n") == head.size - 1 && has(head, "end=") &&
		       (stands_beside_application(path) || stands_beside(path, KEXEC_FILE, is_kexec_script));
	case OUTPUT_SCRIPTS:
		return has_at(head, 0, SCRIPT_MODULE_MARK);
	case OUTPUT_KERNEL:
		return has_at(head, 0, "\177ELF") && has(head, "barepmu start");
	case OUTPUT_GRUB_CONFIGURATION:
		return is_grub_configuration(head);
	case OUTPUT_GRUB:
		return stands_beside(path, GRUB_FILE, is_grub_configuration);
	case OUTPUT_LAVA_JOB:
		return has_at(head, 0, LAVA_JOB_START);
	case OUTPUT_DISK:
		return is_disk(head);
	case OUTPUT_BZIMAGE:
		return has_at(head, BZIMAGE_SIGNATURE, "HdrS") && has(head, "barepmu start");
	case OUTPUT_KEXEC_SCRIPT:
		return is_kexec_script(head);
	}
	return false;
}

bool is_our_file(enum output_kind kind, const char *path)
{
	struct head head = read_head(path);
	bool ours = head.data && (!head.size || has_marks(kind, head, path));

	g_free(head.data);
	return ours;
}
