#pragma once

#include "host/support/strings.h"

struct section {
	const u8 *bytes; /* within the file's */
	size_t size;
	u64 address; /* that it was linked for */
};

/* The sections of an ELF file of any class and byte order, by their names. Any other file has none. */
GHashTable *elf_sections(const u8 *bytes, size_t size);
