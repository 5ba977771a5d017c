#include "boot/power/tree.h"

#include "lib/memory.h"

static const void *flat;

void tree_use_flat(const void *tree)
{
	flat = tree;
}

long tree_property(const char *path, const char *name, void *value, size_t size)
{
	if (!flat)
		return open_firmware_property(path, name, value, size);
	struct tree_value found = flat_tree_value(flat, flat_tree_find(flat, path, name), name);

	if (!found.bytes)
		return TREE_ABSENT;
	memcpy(value, found.bytes, MIN(found.size, size));
	return (long)found.size;
}
