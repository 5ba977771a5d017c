/* Reads a flattened device tree. Distributions package libfdt only as a library for their own processor. */
#pragma once

#include "lib/types.h"

/* 0 is no node, and has no properties and no children. */
typedef size_t tree_node;

struct tree_value {
	const char *bytes; /* NULL if the property is absent */
	size_t size;
};

#define FLAT_TREE_HEADER_SIZE 40

/* The number that these big-endian cells make, or its low 64 bits. */
u64 flat_tree_cells(const void *cells, size_t count);

bool flat_tree_valid(const void *tree);
size_t flat_tree_size(const void *tree);
u32 flat_tree_boot_cpu(const void *tree);
/* Pairs of an address and a size, of two cells each. A size of 0 ends them. */
const char *flat_tree_reservations(const void *tree);

/* From 0, these step through all nodes, and through one node's children. They give 0 after the last. */
tree_node flat_tree_next(const void *tree, tree_node after);
tree_node flat_tree_child(const void *tree, tree_node parent, tree_node after);
tree_node flat_tree_parent(const void *tree, tree_node node);
/*
 * The first node of this path that has the property, if one is named. The path may leave out unit addresses, and a part
 * of it that is "*" stands for any name.
 */
tree_node flat_tree_find(const void *tree, const char *path, const char *property);
struct tree_value flat_tree_value(const void *tree, tree_node node, const char *name);
