#include "kernel/firmware/ranges.h"

#define PAGE 4096ULL

static u64 end_of(u64 start, u64 size)
{
	return start + MIN(size, ~start);
}

static void append(struct ranges *set, u64 start, u64 end)
{
	if (start < end && set->count < RANGES_MAX)
		set->at[set->count++] = (struct memory_range){start, end - start};
}

void ranges_add(struct ranges *set, u64 start, u64 size)
{
	u64 end = end_of(start, size);

	for (unsigned i = set->count; i-- > 0;) {
		struct memory_range old = set->at[i];

		if (old.start > end || old.start + old.size < start)
			continue;
		set->at[i] = set->at[--set->count];
		start = MIN(start, old.start);
		end = MAX(end, old.start + old.size);
	}
	append(set, start, end);
}

void ranges_remove(struct ranges *set, u64 start, u64 size)
{
	u64 end = end_of(start, size);

	for (unsigned i = size ? set->count : 0; i-- > 0;) {
		struct memory_range old = set->at[i];

		if (old.start >= end || old.start + old.size <= start)
			continue;
		set->at[i] = set->at[--set->count];
		append(set, old.start, start);
		append(set, end, old.start + old.size);
	}
}

bool ranges_contain(const struct ranges *set, u64 start, u64 size)
{
	for (unsigned i = 0; i < set->count; i++)
		if (set->at[i].start <= start && end_of(start, size) <= set->at[i].start + set->at[i].size)
			return true;
	return false;
}

static u64 whole_pages(u64 size)
{
	return (size + PAGE - 1) & ~(PAGE - 1);
}

u64 ranges_take_pages(struct ranges *set, u64 size, u64 lowest, u64 limit)
{
	size = whole_pages(size);
	for (unsigned i = 0; i < set->count; i++) {
		u64 start = MAX(set->at[i].start, lowest), end = MIN(set->at[i].start + set->at[i].size, limit);

		if (start < end && whole_pages(start) + size <= end) {
			ranges_remove(set, whole_pages(start), size);
			return whole_pages(start);
		}
	}
	return 0;
}
