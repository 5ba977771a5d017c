/* The tables that a PC's firmware and an Arm server's have in common. */
#pragma once

#include "lib/types.h"

/* The first eight bytes of each table's GUID. */
#define ACPI_2_GUID 0x11d3e4f18868e871ULL
#define ACPI_1_GUID 0x11d32d88eb9d2d30ULL
#define SMBIOS_3_GUID 0x4a2c9794f2fd1544ULL
#define SMBIOS_GUID 0x11d32d88eb9d2d31ULL
#define DEVICE_TREE_GUID 0x41a5f19cb1b621d5ULL

/* Each architecture's: makes a physical range addressable. Returns NULL for address 0, or one out of reach. */
void *memory_map(u64 address, u64 size);

/* The little-endian number of up to 8 bytes at this offset. */
u64 table_number(const u8 *table, size_t offset, size_t size);
bool table_sums_to_zero(const u8 *table, size_t size);

/* An entry of the EFI configuration table, or NULL. That table is at `tables`, or if 0 where the system table says. */
const u8 *efi_table(u64 system_table, u64 tables, u64 guid);

bool smbios_is_entry_point(const u8 *entry);
/* Logs the board's and the firmware's names. The entry point may be NULL. */
void smbios_describe(const u8 *entry);
