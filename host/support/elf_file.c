#include "host/support/elf_file.h"

#include <gelf.h>

GHashTable *elf_sections(const u8 *bytes, size_t size)
{
	GHashTable *sections = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
	Elf *elf = elf_version(EV_CURRENT) ? elf_memory((char *)bytes, size) : NULL;
	GElf_Shdr header;
	size_t names = 0;

	elf_getshdrstrndx(elf, &names);
	for (Elf_Scn *each = NULL; (each = elf_nextscn(elf, each)) && gelf_getshdr(each, &header);) {
		const char *name = elf_strptr(elf, names, header.sh_name);

		if (!name || header.sh_offset > size || header.sh_size > size - header.sh_offset)
			continue;

		const struct section section = {bytes + header.sh_offset, header.sh_size, header.sh_addr};

		g_hash_table_insert(sections, g_strdup(name), g_memdup2(&section, sizeof(section)));
	}
	elf_end(elf);
	return sections;
}
