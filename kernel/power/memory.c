/* Loaders leave only the image itself alone for certain, so all memory comes from there. */
#include "kernel/power/memory.h"

#include "kernel/cpu.h"
#include "lib/memory.h"

#define PAGE_SIZE 4096

void *memory_take_aligned(size_t size, size_t alignment)
{
	static uintptr_t next = (uintptr_t)pool_start;
	uintptr_t start = (next + alignment - 1) & ~(alignment - 1), end = (uintptr_t)image_end;

	if (start > end || size > end - start || !user_mode_map_up_to(start + size))
		return NULL;
	next = start + size;
	return memset((void *)start, 0, size);
}

void *memory_take(size_t size)
{
	return memory_take_aligned(size, PAGE_SIZE);
}
