/* Memory that is freed all at once, and lists that grow in it. */
#pragma once

#include "host/support/strings.h"

struct arena {
	GPtrArray *blocks;
	size_t size;
};

/* Zeroed. */
void *arena_allocate(struct arena *arena, size_t size);
char *arena_copy(struct arena *arena, const char *text, size_t length);
/* A copy with ? for each byte outside printable ASCII. */
char *arena_printable(struct arena *arena, const char *text);
/* The same for text that the user gave, which keeps whatever is printable in UTF-8. */
char *arena_readable(struct arena *arena, const char *text);
/* The separator stands only between two texts that are not empty. */
char *arena_join(struct arena *arena, const char *first, const char *separator, const char *second);
/* Takes over a string that GLib allocated. */
char *arena_keep(struct arena *arena, char *text);
#define arena_print(arena, ...) arena_keep(arena, g_strdup_printf(__VA_ARGS__))
#define arena_print_list(arena, pattern, arguments) arena_keep(arena, g_strdup_vprintf(pattern, arguments))
#define plural(count) ((count) == 1 ? "" : "s")
/* Moves all of `from` into `arena`. */
void arena_adopt(struct arena *arena, struct arena *from);
void arena_free(struct arena *arena);

/* Returns `items`, moved if need be, with room for one more. */
void *arena_grow(struct arena *arena, void *items, size_t count, size_t item_size);

/* NOLINTBEGIN(bugprone-macro-parentheses): the arguments are types and declarators. */
#define LIST(type) NAMED_LIST(, type)
/* For a list that functions take or return. */
#define NAMED_LIST(name, type)                                                                                         \
	struct name {                                                                                                  \
		type *items;                                                                                           \
		size_t count;                                                                                          \
	}

/* A pointer to a new, zeroed last item. Earlier items may move. */
#define list_add(arena, list)                                                                                          \
	((list)->items = arena_grow(arena, (list)->items, (list)->count, sizeof(*(list)->items)),                      \
	 &(list)->items[(list)->count++])

#define for_each_item(item, list)                                                                                      \
	for (__typeof__(*(list).items) *item = (list).items; item && item < (list).items + (list).count; item++)

/* The same for a GPtrArray. */
#define for_each_pointer(type, item, array)                                                                            \
	for (type **item##_at = (type **)(array)->pdata, *item;                                                        \
	     item##_at && item##_at < (type **)(array)->pdata + (array)->len && (item = *item##_at); item##_at++)
/* NOLINTEND(bugprone-macro-parentheses) */

/*
 * For many look-ups in a list whose items start with their name. The table gives for each name a GSList of its items,
 * and for EVERY_NAME one of all, in their order. The caller frees it.
 */
#define list_by_name(list) items_by_name((list).items, (list).count, sizeof(*(list).items))
#define EVERY_NAME "\n"
GHashTable *items_by_name(void *items, size_t count, size_t item_size);

/* For qsort(), of doubles or of structures that start with one. */
int order_of_doubles(const void *a, const void *b);
