#include "boot/efi/x86_64/handover.h"
#include "lib/memory.h"
#include "lib/text.h"

/* The command line, the most modules and the longest memory map take under half of this. */
#define ROOM (512 << 10)

static u8 *information;
static size_t used;

bool handover_begin(void)
{
	information = take_pages(ROOM);
	used = 8;
	return information != NULL;
}

void *tags_add(enum tag_type type, size_t size)
{
	struct tag *tag = (void *)(information + used);

	*tag = (struct tag){type, (u32)size};
	used += tag_room(size);
	return tag;
}

void tags_add_text(enum tag_type type, const char *text)
{
	size_t size = text_length(text) + 1;
	struct tag *tag = tags_add(type, sizeof(*tag) + size);

	memcpy(tag + 1, text, size);
}

void *tags_finish(void)
{
	tags_add(TAG_END, sizeof(struct tag));
	*(u32 *)information = (u32)used;
	return information;
}
