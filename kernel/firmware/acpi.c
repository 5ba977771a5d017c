#include "kernel/firmware/acpi.h"

#include "lib/memory.h"

#define MADT_FIRST_ENTRY 44
#define POINTER_REVISION 15
#define POINTER_RSDT 16
#define POINTER_XSDT 24
#define LONGEST_TABLE BIT(24)

#define SPACE_MEMORY 0
#define SPACE_PORTS 1

static const u8 *root;
static size_t root_entry_size;

void acpi_use(const u8 *pointer)
{
	if (!pointer)
		return;
	root = pointer[POINTER_REVISION] >= 2 ? acpi_table_at(table_number(pointer, POINTER_XSDT, 8)) : NULL;
	root_entry_size = root ? 8 : 4;
	if (!root)
		root = acpi_table_at(table_number(pointer, POINTER_RSDT, 4));
}

size_t acpi_length(const u8 *table)
{
	return table ? (size_t)table_number(table, 4, 4) : 0;
}

/* Firmware often gets a checksum wrong, so we do not reject a table for that. */
const u8 *acpi_table_at(u64 address)
{
	size_t length = acpi_length(memory_map(address, ACPI_HEADER_SIZE));

	return length >= ACPI_HEADER_SIZE && length <= LONGEST_TABLE ? memory_map(address, length) : NULL;
}

u64 acpi_field(const u8 *table, size_t offset, size_t size)
{
	return offset + size <= acpi_length(table) ? table_number(table, offset, size) : 0;
}

const u8 *acpi_table(const char *signature, unsigned skip)
{
	for (size_t at = ACPI_HEADER_SIZE; at < acpi_length(root); at += root_entry_size) {
		const u8 *table = acpi_table_at(acpi_field(root, at, root_entry_size));

		if (table && !memcmp(table, signature, 4) && skip-- == 0)
			return table;
	}
	return NULL;
}

struct acpi_register acpi_register_in(const u8 *table, size_t offset)
{
	u64 space = acpi_field(table, offset, 1), access = acpi_field(table, offset + 3, 1);
	unsigned bytes =
		access >= 1 && access <= 3 ? 1U << (access - 1) : (unsigned)acpi_field(table, offset + 1, 1) / 8;

	if (space != SPACE_MEMORY && space != SPACE_PORTS)
		return (struct acpi_register){0};
	return (struct acpi_register){acpi_field(table, offset + 4, 8), space == SPACE_MEMORY,
				      bytes == 2 || bytes == 4 ? bytes : 1};
}

size_t madt_next_entry(const u8 *madt, size_t at)
{
	if (!madt)
		return 0;
	at = at ? at + madt[at + 1] : MADT_FIRST_ENTRY;
	return acpi_field(madt, at + 1, 1) >= 2 ? at : 0;
}
