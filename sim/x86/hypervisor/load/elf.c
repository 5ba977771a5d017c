/* The loadable segments of an ELF file of either class. The C library's elf.h cannot be used without the library. */
#include "lib/memory.h"
#include "sim/x86/hypervisor/load/load.h"
#include "sim/x86/hypervisor/report.h"

#define CLASS_OFFSET 4
#define CLASS_64 2
#define MACHINE_OFFSET 18
#define MACHINE_386 3
#define MACHINE_X86_64 62
#define SEGMENT_LOADABLE 1

/* Where the fields are, in the file's header and in a segment's. */
static const struct layout {
	u8 word, entry, table, stride, count;
	u8 offset, virtual_address, address, size, room;
} elf32 = {4, 24, 28, 42, 44, 4, 8, 12, 16, 20}, elf64 = {8, 24, 32, 54, 56, 8, 16, 24, 32, 40};

static u64 field(const struct module *image, u64 offset, size_t size)
{
	u64 value = 0;

	memcpy(&value, part_of(image, offset, size), size);
	return value;
}

struct loaded load_elf(const struct handover *handover)
{
	const struct module *image = handover->modules;
	const struct layout *at = field(image, CLASS_OFFSET, 1) == CLASS_64 ? &elf64 : &elf32;
	u64 machine = field(image, MACHINE_OFFSET, 2);

	if (memcmp(image->bytes, "\177ELF", 4) != 0 || (machine != MACHINE_386 && machine != MACHINE_X86_64))
		refuse("the image is not an x86 ELF file, and its multiboot header gives no addresses");

	u64 entry = field(image, at->entry, at->word);
	struct loaded loaded = {entry, 0};

	for (u64 i = 0; i < field(image, at->count, 2); i++) {
		u64 segment = field(image, at->table, at->word) + i * field(image, at->stride, 2);
		u64 address = field(image, segment + at->address, at->word);
		u64 size = field(image, segment + at->size, at->word);
		u64 room = field(image, segment + at->room, at->word);
		u64 entry_offset = entry - field(image, segment + at->virtual_address, at->word);

		if (field(image, segment, 4) != SEGMENT_LOADABLE || !room)
			continue;
		place(handover, address, room, part_of(image, field(image, segment + at->offset, at->word), size),
		      MIN(size, room));
		if (entry_offset < room)
			loaded.entry = address + entry_offset;
		loaded.end = MAX(loaded.end, address + room);
	}
	return loaded;
}
