/* Reads what linux_entry.S kept of a Linux loader's data. The initrd holds the scripts. */
#include "boot/x86/64/linux.h"

#include "boot/x86/handover.h"
#include "kernel/boot_info.h"
#include "kernel/x86/firmware.h"
#include "kernel/x86/memory.h"
#include "lib/memory.h"

#define VIDEO_TYPE_VLFB 0x23
#define VIDEO_TYPE_EFI 0x70
#define VIDEO_CAPABILITY_64BIT_BASE 2

static u32 field(const u8 *page, size_t offset, size_t size)
{
	return (u32)table_number(page, offset, size);
}

static u64 address_in(const u8 *page, size_t low, size_t high)
{
	return (u64)field(page, high, 4) << 32 | field(page, low, 4);
}

static void read_screen(const u8 *page)
{
	if (page[ORIG_VIDEO_IS_VGA] != VIDEO_TYPE_VLFB && page[ORIG_VIDEO_IS_VGA] != VIDEO_TYPE_EFI)
		return;
	firmware.frame_buffer = (struct frame_buffer){page[VIDEO_CAPABILITIES] & VIDEO_CAPABILITY_64BIT_BASE
							      ? address_in(page, LFB_BASE, EXT_LFB_BASE)
							      : field(page, LFB_BASE, 4),
						      field(page, LFB_LINELENGTH, 2), field(page, LFB_WIDTH, 2),
						      field(page, LFB_HEIGHT, 2), field(page, LFB_DEPTH, 2)};
}

static void read_zero_page(const void *information)
{
	const u8 *page = information;

	boot_info.by_kexec = page[TYPE_OF_LOADER] >> 4 == LOADER_KEXEC;
	if (boot_info.by_kexec)
		boot_info.path = "kexec";
	boot_info.command_line = (const char *)page + KEPT_LINE;
	if (field(page, RAMDISK_SIZE, 4))
		handover_add_module(address_in(page, RAMDISK_IMAGE, EXT_RAMDISK_IMAGE), field(page, RAMDISK_SIZE, 4),
				    "");
	handover_add_memory_map(page + E820_TABLE, MIN(field(page, E820_ENTRIES, 1), E820_ENTRIES_MAX),
				E820_ENTRY_SIZE);
	read_screen(page);
	firmware.acpi_pointer = memory_map(table_number(page, ACPI_RSDP_ADDR, 8), ACPI_POINTER_SIZE);
	firmware.is_uefi = !memcmp(page + EFI_LOADER_SIGNATURE, "EL", 2);
	if (!memcmp(page + EFI_LOADER_SIGNATURE, "EL64", 4))
		firmware.efi_system_table = address_in(page, EFI_SYSTAB, EFI_SYSTAB_HI);
	firmware.efi_tables = table_number(page, KEPT_EFI_TABLES, 8);
}

BOOT_PROTOCOL(LINUX_MAGIC, "linux", read_zero_page);
