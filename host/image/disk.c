/*
 * A raw disk, laid out as cloud images are: a GPT, GRUB in a BIOS boot partition, and an EFI system partition. That
 * holds the EFI applications, and the kernels for GRUB. A disk that is not for a PC has no GRUB.
 */
#include <endian.h>
#include <string.h>
#include <zlib.h>

#include "host/command.h"
#include "host/image/grub.h"
#include "host/image/owner.h"
#include "host/support/cleanup.h"
#include "host/support/files.h"

#define SECTOR 512
#define MEBIBYTE ((size_t)1 << 20)
#define GRUB_SECTOR (MEBIBYTE / SECTOR)
#define VOLUME_SECTOR (DISK_VOLUME_OFFSET / SECTOR)
/* FAT32, which UEFI asks of a fixed disk, needs 33. */
#define VOLUME_MIB 45

/* UEFI 2.10, 5.2.3 and 5.3. */
#define MBR_CODE_SIZE 440
#define MBR_PARTITION 446
#define MBR_SIGNATURE 510
#define GPT_HEADER_SIZE 92
#define GPT_ENTRIES 128
#define GPT_TABLE_SECTORS (GPT_ENTRIES * GPT_ENTRY_SIZE / SECTOR)
#define GUID_SIZE 16
#define BIOS_BOOT_GUID "Hah!IdontNeedEFI"
#define EFI_SYSTEM_GUID "\x28\x73\x2a\xc1\x1f\xf8\xd2\x11\xba\x4b\x00\xa0\xc9\x3e\xc9\x3b"

/* Where GRUB's boot sector has the place of its core's first sector, and that sector the place of the rest. */
#define GRUB_KERNEL_SECTOR 0x5c
#define GRUB_BLOCK_LIST 0x1f4

static void put(u8 *at, u64 value, size_t size)
{
	memcpy(at, &(u64){htole64(value)}, size);
}

static void put_random_guid(u8 *at)
{
	for (size_t i = 0; i < GUID_SIZE; i++)
		at[i] = (u8)g_random_int();
	at[7] = (at[7] & 0x0f) | 0x40;
	at[8] = (at[8] & 0x3f) | 0x80;
}

static void put_partition(u8 *entry, const char *type, u64 first, u64 end)
{
	memcpy(entry, type, GUID_SIZE);
	put_random_guid(entry + 16);
	put(entry + 32, first, 8);
	put(entry + 40, end - 1, 8);
}

static void seal_header(u8 *header, u64 own, u64 other, u64 table)
{
	put(header + 16, 0, 4);
	put(header + 24, own, 8);
	put(header + 32, other, 8);
	put(header + 72, table, 8);
	put(header + 16, crc32(0, header, GPT_HEADER_SIZE), 4);
}

static void put_partition_tables(u8 *disk, u64 last, u64 volume_end)
{
	const size_t table_size = (size_t)GPT_ENTRIES * GPT_ENTRY_SIZE;
	u8 *header = disk + GPT_HEADER_OFFSET, *table = disk + GPT_TABLE_OFFSET;
	u64 spare_table = last - GPT_TABLE_SECTORS;

	/* One partition of type 0xee protects the whole disk from tools that know no GPT. */
	put(disk + MBR_PARTITION, 0xffffffee00020000, 8);
	put(disk + MBR_PARTITION + 8, last << 32 | 1, 8);
	put(disk + MBR_SIGNATURE, 0xaa55, 2);

	put_partition(table, BIOS_BOOT_GUID, GRUB_SECTOR, VOLUME_SECTOR);
	put_partition(table + GPT_ENTRY_SIZE, EFI_SYSTEM_GUID, VOLUME_SECTOR, volume_end);
	memcpy(disk + spare_table * SECTOR, table, table_size);

	memcpy(header, GPT_SIGNATURE, sizeof(GPT_SIGNATURE) - 1);
	put(header + 8, 0x10000, 4); /* revision 1.0 */
	put(header + 12, GPT_HEADER_SIZE, 4);
	put(header + 40, 2 + GPT_TABLE_SECTORS, 8); /* the first and last usable sectors */
	put(header + 48, spare_table - 1, 8);
	put_random_guid(header + 56);
	put(header + 80, GPT_ENTRIES, 4);
	put(header + 84, GPT_ENTRY_SIZE, 4);
	put(header + 88, crc32(0, table, (uInt)table_size), 4);
	seal_header(memcpy(disk + last * SECTOR, header, GPT_HEADER_SIZE), last, 1, spare_table);
	seal_header(header, 1, last, 2);
}

static bool put_file(u8 *at, size_t room, const char *path)
{
	size_t size;
	g_autofree char *data = read_file(path, room, &size);

	return data && memcpy(at, data, size);
}

/* This is what grub-bios-setup does, which wants a device and root. */
static bool put_grub(u8 *disk)
{
	const char *core = grub_make_loader(GRUB_BIOS_GPT, "(,gpt2)/barepmu", "core.img");
	g_autofree char *boot_sector = core ? grub_file("i386-pc/boot.img") : NULL;

	if (!core || !put_file(disk, SECTOR, boot_sector) || !put_file(disk + MEBIBYTE, MEBIBYTE, core))
		return false;
	memset(disk + MBR_CODE_SIZE, 0, SECTOR - MBR_CODE_SIZE);
	put(disk + GRUB_KERNEL_SECTOR, GRUB_SECTOR, 8);
	put(disk + MEBIBYTE + GRUB_BLOCK_LIST, GRUB_SECTOR + 1, 8);
	return true;
}

static bool put_volume(u8 *at, size_t size, const struct payload *payload)
{
	const char *volume = temp_plain_path("system.img"), *folder = temp_plain_path("barepmu");
	g_autofree char *shape = g_strdup_printf("-F -c 1 -H %u -t %zu", VOLUME_SECTOR, size / TRACK_PAIR_BYTES);
	const char *const fill[] = {"mcopy", "-s", "-i", volume, folder, "::", NULL};
	struct outputs files = {.folder = folder};
	bool made = efi_write_shaped_volume(volume, shape, payload) &&
		    (!payload->arch->multiboot ||
		     (grub_add_payload(&files, payload) && outputs_write(&files, false) && run_tool("mtools", fill))) &&
		    put_file(at, size, volume);

	outputs_free(&files);
	return made;
}

int image_make_disk(struct outputs *outputs, const char *path, const struct payload *payload)
{
	/* Clouds want whole mebibytes. The last holds the spare GPT. */
	size_t volume_size = (VOLUME_MIB + 2 * (payload->scripts_size / MEBIBYTE)) * MEBIBYTE;
	size_t size = DISK_VOLUME_OFFSET + volume_size + MEBIBYTE;
	u8 *disk = g_malloc0(size);
	bool made = put_volume(disk + DISK_VOLUME_OFFSET, volume_size, payload) &&
		    (!payload->arch->multiboot || put_grub(disk));

	if (made) {
		put_partition_tables(disk, size / SECTOR - 1, VOLUME_SECTOR + volume_size / SECTOR);
		outputs_add(outputs, OUTPUT_DISK, path, disk, size);
	}
	g_free(disk);
	return made ? EXIT_PASSED : EXIT_ERROR;
}
