#include <string.h>

#include "boot/tree/flat_tree.h"
#include "tests/unit/unit.h"

#define STRINGS 1024

static u8 tree[2048];
static size_t used = 64, strings_used;

static void put_at(size_t offset, size_t cell)
{
	for (unsigned i = 0; i < 4; i++)
		tree[offset + i] = (u8)(cell >> (24 - 8 * i));
}

static void put(size_t cell)
{
	put_at(used, cell);
	used += 4;
}

static void put_text(const char *text)
{
	memcpy(tree + used, text, strlen(text) + 1);
	used += (strlen(text) + 4) & ~3U;
}

static void begin(const char *name)
{
	put(1);
	put_text(name);
}

static void property(const char *name, const char *value)
{
	put(3);
	put(strlen(value) + 1);
	put(strings_used);
	put_text(value);
	memcpy(tree + STRINGS + strings_used, name, strlen(name) + 1);
	strings_used += strlen(name) + 1;
}

static void leaf(const char *node, const char *name, const char *value)
{
	begin(node);
	property(name, value);
	put(2);
}

static int build(void **state)
{
	(void)state;
	put_at(0, 0xd00dfeed);
	put_at(4, sizeof(tree));
	put_at(8, used);
	put_at(12, STRINGS);
	put_at(28, 12);
	begin("");
	property("model", "root");
	begin("decoy");
	leaf("chosen", "bootargs", "too deep");
	put(2);
	leaf("chosen-not", "bootargs", "longer name");
	put(4);
	leaf("chosen", "bootargs", "run=info.*");
	begin("cpus");
	property("reg", "parent's");
	leaf("l2-cache@0", "size", "big");
	leaf("PowerPC,POWER9@8", "reg", "first");
	leaf("PowerPC,POWER9@c", "reg", "second");
	put(2);
	put(2);
	put(9);
	return 0;
}

static const char *found(const char *path, const char *name)
{
	struct tree_value value = flat_tree_value(tree, flat_tree_find(tree, path, name), name);

	return value.bytes ? value.bytes : "absent";
}

static void finds_properties_by_whole_path(void **state)
{
	(void)state;
	assert_true(flat_tree_valid(tree));
	assert_false(flat_tree_valid(tree + 4));
	assert_int_equal(flat_tree_boot_cpu(tree), 12);
	assert_string_equal(found("/", "model"), "root");
	assert_string_equal(found("/chosen", "bootargs"), "run=info.*");
	assert_string_equal(found("/cpus/*", "reg"), "first");
	assert_string_equal(found("/cpus/PowerPC,POWER9", "reg"), "first");
	assert_string_equal(found("/cpus/PowerPC,POWER9@c", "reg"), "second");
	assert_string_equal(found("/chosen", "model"), "absent");
	assert_string_equal(found("/", "bootargs"), "absent");
	assert_string_equal(found("/rtas", "model"), "absent");
}

static void walks_nodes(void **state)
{
	tree_node cpus = flat_tree_find(tree, "/cpus", NULL), root = flat_tree_find(tree, "/", NULL);
	unsigned nodes = 0, children = 0;

	(void)state;
	for (tree_node node = 0; (node = flat_tree_next(tree, node)) != 0;)
		nodes++;
	assert_int_equal(nodes, 9);
	for (tree_node node = 0; (node = flat_tree_child(tree, cpus, node)) != 0; children++)
		assert_int_equal(flat_tree_parent(tree, node), cpus);
	assert_int_equal(children, 3);
	assert_int_equal(flat_tree_parent(tree, cpus), root);
	assert_int_equal(flat_tree_parent(tree, root), 0);
	assert_int_equal(flat_tree_value(tree, root, "model").size, 5);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(finds_properties_by_whole_path),
		cmocka_unit_test(walks_nodes),
	};

	return cmocka_run_group_tests(tests, build, NULL);
}
