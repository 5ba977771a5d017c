/* Physical memory. The kernel writes only to its own image and to what the firmware's map calls usable. */
#pragma once

#include "kernel/firmware/tables.h"

void memory_start(void);
/* A page that real mode can reach, or NULL. */
void *memory_take_low_page(void);
/* NULL_ZONE_SIZE, or less if a module or a table of the firmware's lies lower. */
uintptr_t memory_lowest_in_use(void);

/* Each mode's: maps what lies above 4 GiB to itself, if it can. */
bool memory_map_high(u64 address, u64 size);
