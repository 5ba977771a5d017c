#include "host/support/strings.h"

/* GLib has arrays that keep a NULL at their end only from 2.74. */
char **strings_vector(GPtrArray *list)
{
	g_ptr_array_add(list, NULL);
	g_ptr_array_steal_index(list, list->len - 1);
	return (char **)list->pdata;
}

void strings_add_all(GPtrArray *list, GPtrArray *more)
{
	for_each_string(text, more)
		strings_add(list, text);
}

GPtrArray *strings_split(const char *text, const char *separators)
{
	GPtrArray *list = strings_new();

	strings_add_split(list, text, separators);
	return list;
}

void strings_add_split(GPtrArray *list, const char *text, const char *separators)
{
	g_auto(GStrv) pieces = g_strsplit_set(text, separators, -1);

	for (char **piece = pieces; *piece; piece++)
		if (**piece)
			strings_add(list, *piece);
}
