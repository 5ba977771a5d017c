/* Sets of physical addresses. */
#pragma once

#include "lib/types.h"

#define RANGES_MAX 256

struct memory_range {
	u64 start, size;
};

/* In no order, and none touches another. What does not fit is left out. */
struct ranges {
	struct memory_range at[RANGES_MAX];
	unsigned count;
};

void ranges_add(struct ranges *set, u64 start, u64 size);
void ranges_remove(struct ranges *set, u64 start, u64 size);
bool ranges_contain(const struct ranges *set, u64 start, u64 size);
/* Removes whole pages between `lowest`, which is not 0, and `limit`. Returns their address, or 0. */
u64 ranges_take_pages(struct ranges *set, u64 size, u64 lowest, u64 limit);
