/* The files beside the image. They are only read. */
#include "boot/efi/loader.h"
#include "kernel/boot_info.h"
#include "lib/text.h"

#define PATH_LENGTH 512
#define FILE_SIZE_MAX (64 << 20)

/* The image's path may come in several pieces. */
static void folder_of(const EFI_DEVICE_PATH *node, CHAR16 path[PATH_LENGTH])
{
	size_t length = 0;

	for (; node && !IsDevicePathEndType(node); node = NextDevicePathNode(node)) {
		const u8 *name = (const u8 *)(node + 1);

		if (DevicePathType(node) != MEDIA_DEVICE_PATH || DevicePathSubType(node) != MEDIA_FILEPATH_DP)
			continue;
		if (length < PATH_LENGTH - 1)
			path[length++] = '\\';
		for (; (name[0] || name[1]) && length < PATH_LENGTH - 1; name += 2) {
			CHAR16 c = name[0] == '/' && !name[1] ? '\\' : (CHAR16)(name[1] << 8 | name[0]);

			if (c != '\\' || path[length - 1] != '\\')
				path[length++] = c;
		}
	}
	while (length && path[--length] != '\\')
		;
	path[length] = 0;
}

static EFI_FILE *open_folder(const EFI_LOADED_IMAGE *self)
{
	EFI_GUID guid = SIMPLE_FILE_SYSTEM_PROTOCOL;
	EFI_FILE_IO_INTERFACE *volume;
	EFI_FILE *root, *folder;
	CHAR16 path[PATH_LENGTH];

	if (services->HandleProtocol(self->DeviceHandle, &guid, (void **)&volume) != EFI_SUCCESS ||
	    volume->OpenVolume(volume, &root) != EFI_SUCCESS)
		return NULL;
	folder_of(self->FilePath, path);
	if (!path[0])
		return root;
	return root->Open(root, &folder, path, EFI_FILE_MODE_READ, 0) == EFI_SUCCESS ? folder : NULL;
}

/* With a NUL after it, or NULL after give_up(). */
static char *load(EFI_FILE *folder, EFI_FILE_INFO *info, const char *name)
{
	UINTN size = info->FileSize;
	EFI_FILE *file;
	char *contents = size <= FILE_SIZE_MAX ? take_pages(size + 1) : NULL;

	if (contents && folder->Open(folder, &file, info->FileName, EFI_FILE_MODE_READ, 0) == EFI_SUCCESS) {
		EFI_STATUS status = file->Read(file, &size, contents);

		file->Close(file);
		if (status == EFI_SUCCESS && size == info->FileSize)
			return contents;
	}
	give_up("cannot read %s, of %llu bytes", name, (u64)info->FileSize);
	return NULL;
}

static bool read_options(EFI_FILE *folder, EFI_FILE_INFO *info, const char *name, char line[COMMAND_LINE_SIZE])
{
	const char *contents = load(folder, info, name);

	return contents && options_add_file(line, name, contents, info->FileSize);
}

static bool add_module(EFI_FILE *folder, EFI_FILE_INFO *info, const char *name)
{
	static unsigned count;

	if (++count > BOOT_MODULES_MAX)
		return give_up("there are more than %u scripts beside this image", BOOT_MODULES_MAX);
	const char *contents = load(folder, info, name);

	if (contents)
		handover_add_module(name, contents, info->FileSize);
	return contents != NULL;
}

/* FAT knows no case. */
static void lower_case_name(const CHAR16 *wide, char name[PATH_LENGTH])
{
	size_t i = 0;

	for (; wide[i] && i < PATH_LENGTH - 1; i++)
		name[i] = (char)(wide[i] > '~'			    ? '_'
				 : wide[i] >= 'A' && wide[i] <= 'Z' ? wide[i] - 'A' + 'a'
								    : wide[i]);
	name[i] = '\0';
}

bool files_read(const EFI_LOADED_IMAGE *self, char command_line[COMMAND_LINE_SIZE])
{
	static union {
		EFI_FILE_INFO info;
		u8 room[sizeof(EFI_FILE_INFO) + sizeof(CHAR16) * PATH_LENGTH];
	} entry;
	EFI_FILE *folder = open_folder(self);
	bool good = true;

	for (UINTN size; folder;) {
		char name[PATH_LENGTH];

		size = sizeof(entry);
		if (folder->Read(folder, &size, &entry) != EFI_SUCCESS)
			return give_up("cannot list the folder that holds this image");
		if (!size)
			break;
		lower_case_name(entry.info.FileName, name);
		/* macOS leaves a hidden ._NAME beside each file. */
		if ((entry.info.Attribute & EFI_FILE_DIRECTORY) || name[0] == '.')
			continue;
		if (text_equal(name, "barepmu.cfg"))
			good &= read_options(folder, &entry.info, name, command_line);
		else if (good && text_matches(name, "*.pmu"))
			good = add_module(folder, &entry.info, name);
	}
	return good;
}
