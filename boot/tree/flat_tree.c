/* A node is the offset of its first token. */
#include "boot/tree/flat_tree.h"

#include "lib/memory.h"
#include "lib/text.h"

#define MAGIC 0xd00dfeed

enum header_offset {
	TOTAL_SIZE = 4,
	STRUCTURE = 8,
	STRINGS = 12,
	RESERVATIONS = 16,
	BOOT_CPU = 28,
};

enum token {
	BEGIN_NODE = 1,
	END_NODE,
	PROPERTY,
	NOTHING,
};

static const char *text_at(const void *tree, size_t offset)
{
	return (const char *)tree + offset;
}

static u32 cell(const void *tree, size_t offset)
{
	const u8 *bytes = (const u8 *)tree + offset;

	return (u32)bytes[0] << 24 | (u32)bytes[1] << 16 | (u32)bytes[2] << 8 | bytes[3];
}

u64 flat_tree_cells(const void *cells, size_t count)
{
	u64 number = 0;

	for (size_t i = 0; i < count; i++)
		number = number << 32 | cell(cells, 4 * i);
	return number;
}

bool flat_tree_valid(const void *tree)
{
	return cell(tree, 0) == MAGIC;
}

size_t flat_tree_size(const void *tree)
{
	return cell(tree, TOTAL_SIZE);
}

u32 flat_tree_boot_cpu(const void *tree)
{
	return cell(tree, BOOT_CPU);
}

const char *flat_tree_reservations(const void *tree)
{
	return text_at(tree, cell(tree, RESERVATIONS));
}

/* The offset of the next token, or 0 at the end of the tree. */
static size_t step(const void *tree, size_t at)
{
	u32 token = cell(tree, at);
	size_t size = token == BEGIN_NODE ? text_length(text_at(tree, at + 4)) + 1
		      : token == PROPERTY ? 8 + (size_t)cell(tree, at + 4)
					  : 0;

	at += 4 + ((size + 3) & ~(size_t)3);
	return token >= BEGIN_NODE && token <= NOTHING && at + 4 <= flat_tree_size(tree) ? at : 0;
}

tree_node flat_tree_next(const void *tree, tree_node after)
{
	size_t at = after ? step(tree, after) : cell(tree, STRUCTURE);

	while (at && cell(tree, at) != BEGIN_NODE)
		at = step(tree, at);
	return at;
}

tree_node flat_tree_child(const void *tree, tree_node parent, tree_node after)
{
	int depth = after ? 1 : 0;

	for (size_t at = after ? after : parent; at && depth >= 0 && (at = step(tree, at)) != 0;) {
		u32 token = cell(tree, at);

		if (token == BEGIN_NODE && depth++ == 0)
			return at;
		depth -= token == END_NODE;
	}
	return 0;
}

/* A node lies within the last child that begins before it. */
tree_node flat_tree_parent(const void *tree, tree_node node)
{
	tree_node parent = 0, around = flat_tree_next(tree, 0);

	while (around && around != node) {
		parent = around;
		around = 0;
		for (tree_node child = 0; (child = flat_tree_child(tree, parent, child)) != 0 && child <= node;)
			around = child;
	}
	return around ? parent : 0;
}

struct tree_value flat_tree_value(const void *tree, tree_node node, const char *name)
{
	for (size_t at = node; at && (at = step(tree, at)) != 0;) {
		u32 token = cell(tree, at);

		if (token != PROPERTY && token != NOTHING)
			break;
		if (token == PROPERTY && text_equal(text_at(tree, cell(tree, STRINGS) + cell(tree, at + 8)), name))
			return (struct tree_value){text_at(tree, at + 12), cell(tree, at + 4)};
	}
	return (struct tree_value){0};
}

static bool names_node(const char *part, size_t length, const char *node)
{
	return *part == '*' ||
	       ((length == text_length(node) || length == text_until(node, '@')) && !memcmp(part, node, length));
}

/* NOLINTNEXTLINE(misc-no-recursion): it goes as deep as the path. */
static tree_node find_below(const void *tree, tree_node node, const char *path, const char *property)
{
	tree_node found = 0;

	path += *path == '/';
	if (!*path)
		return !property || flat_tree_value(tree, node, property).bytes ? node : 0;
	size_t length = text_until(path, '/');

	for (tree_node child = 0; !found && (child = flat_tree_child(tree, node, child)) != 0;)
		if (names_node(path, length, text_at(tree, child + 4)))
			found = find_below(tree, child, path + length, property);
	return found;
}

tree_node flat_tree_find(const void *tree, const char *path, const char *property)
{
	return find_below(tree, flat_tree_next(tree, 0), path, property);
}
