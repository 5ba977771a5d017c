/* The pool at the image's end, and the translation that lets problem state reach the image. */
#pragma once

#include "kernel/image.h"
#include "lib/types.h"

extern const char pool_start[];

/* Returns zeroed memory at a multiple of `alignment`, or NULL. The pool has room for the page tables of start-up. */
void *memory_take_aligned(size_t size, size_t alignment);

/* Maps the image at its real address, since problem state runs only with translation on. */
void user_mode_start(void);
/* A hashed table takes an entry for each page, so the pool is mapped only as it is given out. */
bool user_mode_map_up_to(uintptr_t end);
/* Maps the whole image in a partition that has no hashed table. Returns whether it could. */
bool radix_start(void);
