#include "kernel/x86/firmware.h"

#include "kernel/x86/memory.h"

#define BIOS_DATA 0x400
#define BIOS_BASE_MEMORY_KIB 0x13
#define SMBIOS_ANCHOR_2 0x5f4d535f /* "_SM_" */
#define SMBIOS_ANCHOR_3 0x334d535f /* "_SM3" */

struct firmware firmware;

const u8 *firmware_efi_table(u64 guid)
{
	return efi_table(firmware.efi_system_table, firmware.efi_tables, guid);
}

const u8 *firmware_search(u64 start, u64 size, u32 first_four_bytes, bool (*is_it)(const u8 *))
{
	const u32 *words = memory_map(start, size);

	for (size_t i = 0; words && i < size / 4; i += 4)
		if (words[i] == first_four_bytes && is_it((const u8 *)&words[i]))
			return (const u8 *)&words[i];
	return NULL;
}

const u8 *firmware_bios_data(void)
{
	const u8 *data = (const u8 *)BIOS_DATA;
	u64 base_memory = table_number(data, BIOS_BASE_MEMORY_KIB, 2);

	return !firmware.is_uefi && base_memory >= 256 && base_memory <= 640 ? data : NULL;
}

const u8 *firmware_smbios(void)
{
	const u8 *found = firmware_efi_table(SMBIOS_3_GUID);

	if (!found)
		found = firmware_efi_table(SMBIOS_GUID);
	if (!found)
		found = firmware_search(0xf0000, 0x10000, SMBIOS_ANCHOR_2, smbios_is_entry_point);
	return found ? found : firmware_search(0xf0000, 0x10000, SMBIOS_ANCHOR_3, smbios_is_entry_point);
}
