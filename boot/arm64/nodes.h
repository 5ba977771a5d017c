/* The conventions of a device tree's nodes: compatible, status, reg, ranges and phandles. */
#pragma once

#include "boot/tree/flat_tree.h"
#include "kernel/firmware/ranges.h"

/* The tree that all of these read. */
extern const void *device_tree;

/* NOLINTBEGIN(bugprone-macro-parentheses): the argument is a declarator. */
#define for_each_child(child, parent)                                                                                  \
	for (tree_node child = 0, child##_of = (parent);                                                               \
	     (child = flat_tree_child(device_tree, child##_of, child)) != 0;)
/* NOLINTEND(bugprone-macro-parentheses) */

tree_node node_at(const char *path);
tree_node node_of_phandle(u64 phandle);
/* The next node that is in use, and compatible with one of these globs, which spaces part. From 0, and 0 at the end. */
tree_node node_compatible(tree_node after, const char *globs);
bool node_is(tree_node node, const char *globs);

struct tree_value node_value(tree_node node, const char *name);
/* Its first string, or "". */
const char *node_text(tree_node node, const char *name);
/* The place of a string in a list of them, or -1. */
int node_text_place(tree_node node, const char *name, const char *text);
/* A number of one cell or two. */
u64 node_number(tree_node node, const char *name, u64 otherwise);
/* So many cells from this place in the value, or 0 if it ends before. */
u64 value_cells(struct tree_value value, u64 place, u64 count);

/* An entry of its reg, in physical addresses. The size is 0 past the last. */
struct memory_range node_region(tree_node node, unsigned index);
