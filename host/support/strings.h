/* GLib, and lists of strings: a GPtrArray that owns its items. */
#pragma once

/* GLib replaces this header's MIN and MAX quietly, and the other order would warn. */
#include "lib/types.h"

#include <glib.h>

#define strings_new() g_ptr_array_new_with_free_func(g_free)
#define strings_add(list, text) g_ptr_array_add(list, g_strdup(text))
#define strings_addf(list, ...) g_ptr_array_add(list, g_strdup_printf(__VA_ARGS__))
#define strings_contain(list, text) g_ptr_array_find_with_equal_func(list, text, g_str_equal, NULL)
#define strings_join(list, separator) g_strjoinv(separator, strings_vector(list))
/* Whether a Perl regular expression is found in these bytes. */
#define text_has_pattern(text, pattern) g_regex_match_simple(pattern, text, G_REGEX_RAW, 0)
/* NOLINTBEGIN(bugprone-macro-parentheses): `item` is a declarator. */
#define for_each_string(item, list)                                                                                    \
	for (char **item##_at = strings_vector(list), *item; (item = *item##_at); item##_at++)
/* NOLINTEND(bugprone-macro-parentheses) */

/* The items with a NULL after them, as in an argv. It holds until the list grows. */
char **strings_vector(GPtrArray *list);
void strings_add_all(GPtrArray *list, GPtrArray *more);
/* The pieces of `text` between any of the `separators`. Empty pieces are left out. */
GPtrArray *strings_split(const char *text, const char *separators);
void strings_add_split(GPtrArray *list, const char *text, const char *separators);
