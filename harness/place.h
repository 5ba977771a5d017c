/* Says where an experiment was abandoned. Code that is made at run time has no symbols, so its maker names it. */
#pragma once

#include "lib/types.h"

/* The namer returns false for an address that is not in its code. */
void place_set_namer(bool (*namer)(uintptr_t address, char *text, size_t size));
/* The namer's words, or else the address. The text lasts until the next call. */
const char *place_text(uintptr_t address);
