#include "host/script/sweep.h"

#include <string.h>

#include "host/command.h"
#include "lib/script/program.h"

#define POINTS_MAX 2000

static void clear_point(void *item)
{
	struct point *point = item;

	g_free(point->label);
	g_free(point->code);
	g_free(point->init);
}

static bool check_values(const char *name, char **values)
{
	g_autoptr(GHashTable) seen = g_hash_table_new(g_str_hash, g_str_equal);

	if (!*values)
		complain("--param %s has no value", name);
	for (char **value = values; *value; value++) {
		if (!*g_strstrip(*value))
			complain("--param %s has an empty value", name);
		else if (text_has_pattern(*value, "[^ -~]|[\"\\\\]"))
			complain("the values of --param %s must be printable ASCII without \" and \\", name);
		else if (!g_hash_table_add(seen, *value))
			complain("--param %s has the value %s twice", name, *value);
		else
			continue;
		return false;
	}
	return *values;
}

static bool read_parameter(const char *word, const char *code, const char *init, GPtrArray *names, GPtrArray *lists)
{
	g_autofree char *name = g_strndup(word, strcspn(word, "=")), *braced = g_strdup_printf("{%s}", name);

	if (!text_has_pattern(word, "^[A-Za-z_][A-Za-z0-9_]*=")) {
		complain("--param takes NAME=VALUE,VALUE,..., with a name of letters, digits and _");
	} else if (strings_contain(names, name)) {
		complain("--param %s is given twice", name);
	} else if (!strstr(code, braced) && !strstr(init, braced)) {
		complain("--param %s changes nothing: neither --asm nor --init has %s", name, braced);
	} else {
		strings_add(names, name);
		g_ptr_array_add(lists, g_strsplit(word + strlen(name) + 1, ",", -1));
		return check_values(name, lists->pdata[lists->len - 1]);
	}
	return false;
}

/* A value is not searched for further names. */
static char *filled(const char *text, GPtrArray *names, GPtrArray *values)
{
	GString *result = g_string_new(NULL);

	while (*text) {
		g_autofree char *name = *text == '{' ? g_strndup(text + 1, strcspn(text + 1, "{}")) : NULL;
		unsigned index;

		if (name && text[strlen(name) + 1] == '}' &&
		    g_ptr_array_find_with_equal_func(names, name, g_str_equal, &index)) {
			g_string_append(result, values->pdata[index]);
			text += strlen(name) + 2;
		} else {
			g_string_append_c(result, *text++);
		}
	}
	return g_string_free(result, false);
}

static struct point point_at(size_t place, GPtrArray *names, GPtrArray *lists, const char *code, const char *init)
{
	g_autoptr(GPtrArray) values = g_ptr_array_new(), settings = strings_new();

	for (unsigned i = names->len; i--; place /= g_strv_length(lists->pdata[i]))
		g_ptr_array_insert(values, 0, ((char **)lists->pdata[i])[place % g_strv_length(lists->pdata[i])]);
	for (unsigned i = 0; i < names->len; i++)
		strings_addf(settings, "%s=%s", (char *)names->pdata[i], (char *)values->pdata[i]);
	return (struct point){strings_join(settings, ","), filled(code, names, values), filled(init, names, values)};
}

static void free_list(void *list)
{
	g_strfreev(list);
}

GArray *sweep_points(GPtrArray *parameters, const char *code, const char *init)
{
	g_autoptr(GPtrArray) names = strings_new(), lists = g_ptr_array_new_with_free_func(free_list);
	g_autoptr(GArray) points = g_array_new(false, false, sizeof(struct point));
	size_t count = 1, size = 0;

	g_array_set_clear_func(points, clear_point);
	for_each_string(word, parameters) {
		if (!read_parameter(word, code, init, names, lists))
			return NULL;
		count *= g_strv_length(lists->pdata[lists->len - 1]);
		if (count > POINTS_MAX) {
			complain("the sweep has more than the limit of %u points", POINTS_MAX);
			return NULL;
		}
	}
	for (size_t place = 0; place < count; place++) {
		struct point point = point_at(place, names, lists, code, init);

		g_array_append_val(points, point);
		size += strlen(point.code) + strlen(point.init);
		if (strlen(point.label) > SCRIPT_MAX_LABEL)
			complain("a point's names and values pass the limit of %u characters", SCRIPT_MAX_LABEL);
		else if (size > SCRIPT_MAX_BYTES)
			complain("the text of the code, at all its points, passes the limit of %u KiB",
				 SCRIPT_MAX_BYTES / 1024);
		else
			continue;
		return NULL;
	}
	return g_steal_pointer(&points);
}
