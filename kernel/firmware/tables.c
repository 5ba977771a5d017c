#include "kernel/firmware/tables.h"

#define SYSTEM_TABLE_SIZE 120
#define SYSTEM_TABLE_COUNT 104
#define SYSTEM_TABLE_ENTRIES 112
#define ENTRY_SIZE 24
#define ENTRY_ADDRESS 16

u64 table_number(const u8 *table, size_t offset, size_t size)
{
	u64 number = 0;

	while (size--)
		number = number << 8 | table[offset + size];
	return number;
}

bool table_sums_to_zero(const u8 *table, size_t size)
{
	unsigned sum = 0;

	while (size--)
		sum += *table++;
	return (u8)sum == 0;
}

const u8 *efi_table(u64 system_table, u64 tables, u64 guid)
{
	const u8 *system = memory_map(system_table, SYSTEM_TABLE_SIZE);

	if (!system)
		return NULL;
	size_t size = (size_t)table_number(system, SYSTEM_TABLE_COUNT, 2) * ENTRY_SIZE;
	const u8 *entries = memory_map(tables ? tables : table_number(system, SYSTEM_TABLE_ENTRIES, 8), size);

	for (size_t at = 0; entries && at < size; at += ENTRY_SIZE)
		if (table_number(entries, at, 8) == guid)
			return memory_map(table_number(entries, at + ENTRY_ADDRESS, 8), 64);
	return NULL;
}
