/* The names of the machine, its board and its firmware. Serial numbers stay out of the log. */
#include "kernel/firmware/tables.h"
#include "kernel/machine.h"
#include "lib/format.h"
#include "lib/memory.h"
#include "lib/text.h"

#define END_OF_TABLE 127

/* By structure type: the offsets of the strings to show. */
static const struct {
	const char *key;
	u8 fields[3];
} shown[] = {{"firmware", {4, 5, 8}}, {"system", {4, 5}}, {"board", {4, 5}}};

static bool is_version_3(const u8 *entry)
{
	return !memcmp(entry, "_SM3_", 5);
}

bool smbios_is_entry_point(const u8 *entry)
{
	u8 length = entry[is_version_3(entry) ? 6 : 5];

	return length >= 24 && table_sums_to_zero(entry, length);
}

static const char *string_of(const u8 *structure, unsigned field)
{
	const char *text = (const char *)structure + structure[1];

	if (!field || field >= structure[1] || !structure[field])
		return "";
	for (unsigned number = 1; *text && number < structure[field]; number++)
		text += text_length(text) + 1;
	return text;
}

static void describe(const u8 *structure)
{
	char text[100] = "";

	for (unsigned i = 0; i < sizeof(shown[0].fields); i++) {
		const char *part = string_of(structure, shown[structure[0]].fields[i]);

		format_append(text, sizeof(text), "%s%s", *text && *part ? " " : "", part);
	}
	if (*text)
		machine_describe(shown[structure[0]].key, "%s", text);
}

void smbios_describe(const u8 *entry)
{
	if (!entry)
		return;
	bool wide = is_version_3(entry);
	size_t size = (size_t)(wide ? table_number(entry, 12, 4) : table_number(entry, 22, 2));
	const u8 *table = memory_map(wide ? table_number(entry, 16, 8) : table_number(entry, 24, 4), size);
	unsigned seen = 0;

	for (size_t at = 0, end; table && at + 4 <= size && table[at] != END_OF_TABLE; at = end + 2) {
		/* Its strings follow it, and end in two NULs. */
		for (end = at + table[at + 1]; end + 1 < size && (table[end] || table[end + 1]);)
			end++;
		if (end + 1 < size && table[at] < ARRAY_SIZE(shown) && !(seen & 1U << table[at])) {
			seen |= 1U << table[at];
			describe(table + at);
		}
	}
}
