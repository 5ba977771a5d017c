#include "host/log/arena.h"

#include <string.h>

static void *keep(struct arena *arena, void *block, size_t size)
{
	if (!arena->blocks)
		arena->blocks = g_ptr_array_new_with_free_func(g_free);
	g_ptr_array_add(arena->blocks, block);
	arena->size += size;
	return block;
}

void *arena_allocate(struct arena *arena, size_t size)
{
	return keep(arena, g_malloc0(MAX(size, 1)), size);
}

char *arena_copy(struct arena *arena, const char *text, size_t length)
{
	return memcpy(arena_allocate(arena, length + 1), text, length);
}

char *arena_keep(struct arena *arena, char *text)
{
	return keep(arena, text, strlen(text) + 1);
}

void arena_adopt(struct arena *arena, struct arena *from)
{
	if (arena->blocks && from->blocks)
		g_ptr_array_extend_and_steal(arena->blocks, from->blocks);
	else if (from->blocks)
		arena->blocks = from->blocks;
	arena->size += from->size;
	*from = (struct arena){0};
}

void arena_free(struct arena *arena)
{
	g_clear_pointer(&arena->blocks, g_ptr_array_unref);
	arena->size = 0;
}

/* A list's room is its count rounded up to a power of two, so it need not be stored. */
void *arena_grow(struct arena *arena, void *items, size_t count, size_t item_size)
{
	if (count & (count - 1))
		return items;
	void *larger = arena_allocate(arena, MAX(2 * count, 1) * item_size);

	return count ? memcpy(larger, items, count * item_size) : larger;
}

static void put_first(GHashTable *table, char *name, void *item)
{
	GSList *others = g_hash_table_lookup(table, name);

	g_hash_table_steal(table, name);
	g_hash_table_insert(table, name, g_slist_prepend(others, item));
}

GHashTable *items_by_name(void *items, size_t count, size_t item_size)
{
	GHashTable *table = g_hash_table_new_full(g_str_hash, g_str_equal, NULL, (GDestroyNotify)g_slist_free);

	while (count--) {
		void *item = (char *)items + count * item_size;

		put_first(table, *(char **)item, item);
		put_first(table, EVERY_NAME, item);
	}
	return table;
}

char *arena_join(struct arena *arena, const char *first, const char *separator, const char *second)
{
	return arena_print(arena, "%s%s%s", first, *first && *second ? separator : "", second);
}

char *arena_printable(struct arena *arena, const char *text)
{
	char *copy = arena_copy(arena, text, strlen(text));

	for (char *c = copy; *c; c++)
		if (*c < ' ' || *c > '~')
			*c = '?';
	return copy;
}

char *arena_readable(struct arena *arena, const char *text)
{
	g_autofree char *valid = g_utf8_make_valid(text, -1);
	GString *copy = g_string_new(NULL);

	for (const char *c = valid; *c; c = g_utf8_next_char(c)) {
		gunichar character = g_utf8_get_char(c);
		bool shows = g_unichar_isgraph(character) || character == ' ';

		g_string_append_unichar(copy, shows ? character : '?');
	}
	return arena_keep(arena, g_string_free(copy, false));
}

int order_of_doubles(const void *a, const void *b)
{
	return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}
