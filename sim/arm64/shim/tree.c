/* Edits QEMU's flattened device tree in place. No edit changes a property's length. */
#include "lib/memory.h"
#include "lib/text.h"
#include "sim/arm64/shim/shim.h"
#include "sim/options.h"

#define HEADER_STRUCTURE 2
#define HEADER_STRINGS 3
#define TOKEN_BEGIN_NODE 1
#define TOKEN_PROPERTY 3
#define TOKEN_END 9

#define UNUSED_PPI 5

/* Returns the value of that property in the `nth` node, from 0, whose name starts so and that has it; or NULL. */
static void *find(void *tree, const char *node, unsigned nth, const char *property)
{
	const u32 *header = tree;
	const char *strings = (char *)tree + __builtin_bswap32(header[HEADER_STRINGS]), *name = "";
	u32 *at = (u32 *)tree + __builtin_bswap32(header[HEADER_STRUCTURE]) / sizeof(u32);

	for (u32 token; (token = __builtin_bswap32(*at++)) != TOKEN_END;) {
		if (token == TOKEN_BEGIN_NODE) {
			name = (const char *)at;
			at += text_length(name) / sizeof(u32) + 1;
		} else if (token == TOKEN_PROPERTY) {
			if (text_after(name, node) && text_equal(strings + __builtin_bswap32(at[1]), property) &&
			    !nth--)
				return at + 2;
			at += 2 + (__builtin_bswap32(at[0]) + 3) / sizeof(u32);
		}
	}
	return NULL;
}

static void *need(void *tree, const char *node, const char *property)
{
	void *value = find(tree, node, 0, property);

	if (!value)
		fail("QEMU's device tree has no '%s' in '%s'", property, node);
	return value;
}

void tree_adopt(void *tree, struct sim_settings *settings)
{
	/* Its address and its size have two cells each, and with highmem=off both lie below 4 GiB. */
	u32 *memory = need(tree, "memory@", "reg");
	char why[300];

	memory[1] = __builtin_bswap32(SHIM_BLOCK + SHIM_BLOCK_SIZE);
	memory[3] = __builtin_bswap32(__builtin_bswap32(memory[3]) - SHIM_BLOCK_SIZE);
	memcpy(need(tree, "psci", "method"), "hvc", sizeof("hvc"));
	if (!sim_take_settings(settings, need(tree, "chosen", "bootargs"), why, sizeof(why)))
		refuse("%s", why);
	while (find(tree, "cpu@", cpu_count, "reg"))
		cpu_count++;
}

void tree_misname_interrupt(void *tree)
{
	((u32 *)need(tree, "pmu", "interrupts"))[1] = __builtin_bswap32(UNUSED_PPI);
}
