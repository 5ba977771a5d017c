#include "boot/arm64/nodes.h"

#include "lib/text.h"

const void *device_tree;

struct tree_value node_value(tree_node node, const char *name)
{
	return flat_tree_value(device_tree, node, name);
}

const char *node_text(tree_node node, const char *name)
{
	struct tree_value value = node_value(node, name);

	return value.size && !value.bytes[value.size - 1] ? value.bytes : "";
}

static int glob_place(struct tree_value list, const char *glob, size_t length)
{
	int place = 0;

	for (size_t at = 0; at < list.size; at += text_length(list.bytes + at) + 1, place++)
		if (glob_match(glob, length, list.bytes + at))
			return place;
	return -1;
}

int node_text_place(tree_node node, const char *name, const char *text)
{
	return glob_place(node_value(node, name), text, text_length(text));
}

u64 value_cells(struct tree_value value, u64 place, u64 count)
{
	return 4 * (place + count) <= value.size ? flat_tree_cells(value.bytes + 4 * place, count) : 0;
}

u64 node_number(tree_node node, const char *name, u64 otherwise)
{
	struct tree_value value = node_value(node, name);

	return value.size == 4 || value.size == 8 ? value_cells(value, 0, value.size / 4) : otherwise;
}

tree_node node_at(const char *path)
{
	return flat_tree_find(device_tree, path, NULL);
}

tree_node node_of_phandle(u64 phandle)
{
	tree_node node = 0;

	while (phandle && (node = flat_tree_next(device_tree, node)) != 0 && node_number(node, "phandle", 0) != phandle)
		continue;
	return node;
}

bool node_is(tree_node node, const char *globs)
{
	struct tree_value list = node_value(node, "compatible");

	for (; *globs; globs += *globs == ' ') {
		if (glob_place(list, globs, text_until(globs, ' ')) >= 0)
			return true;
		globs += text_until(globs, ' ');
	}
	return false;
}

static bool is_in_use(tree_node node)
{
	const char *status = node_text(node, "status");

	return !*status || text_after(status, "ok");
}

tree_node node_compatible(tree_node after, const char *globs)
{
	while ((after = flat_tree_next(device_tree, after)) != 0 && !(node_is(after, globs) && is_in_use(after)))
		continue;
	return after;
}

static u64 address_cells(tree_node bus)
{
	return node_number(bus, "#address-cells", 2);
}

static u64 size_cells(tree_node bus)
{
	return node_number(bus, "#size-cells", 1);
}

/*
 * Returns the physical address of one on this bus, or 0. Each of a bus's ranges is an address of its own, one of its
 * parent's, and a size. With none, the two are alike.
 */
static u64 translate(tree_node bus, u64 address)
{
	for (tree_node parent; (parent = flat_tree_parent(device_tree, bus)) != 0; bus = parent) {
		struct tree_value ranges = node_value(bus, "ranges");
		u64 own = address_cells(bus), outer = address_cells(parent), size = size_cells(bus), at = 0;

		if (!ranges.size || !own)
			continue;
		while (address - value_cells(ranges, at, own) >= value_cells(ranges, at + own + outer, size))
			if (4 * (at += own + outer + size) >= ranges.size)
				return 0;
		address += value_cells(ranges, at + own, outer) - value_cells(ranges, at, own);
	}
	return address;
}

struct memory_range node_region(tree_node node, unsigned index)
{
	tree_node bus = flat_tree_parent(device_tree, node);
	struct tree_value reg = node_value(node, "reg");
	u64 own = address_cells(bus), at = index * (own + size_cells(bus));
	u64 size = value_cells(reg, at + own, size_cells(bus));

	return (struct memory_range){size ? translate(bus, value_cells(reg, at, own)) : 0, size};
}
