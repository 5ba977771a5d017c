#include "harness/place.h"

#include "lib/format.h"

static bool (*name_place)(uintptr_t address, char *text, size_t size);

void place_set_namer(bool (*namer)(uintptr_t address, char *text, size_t size))
{
	name_place = namer;
}

const char *place_text(uintptr_t address)
{
	static char text[256];

	if (!name_place || !name_place(address, text, sizeof(text)))
		format(text, sizeof(text), "%#lx", (unsigned long)address);
	return text;
}
