#include "host/script/event_list.h"

#include <stdio.h>
#include <string.h>

#include "host/command.h"
#include "host/support/files.h"
#include "lib/script/event.h"
#include "lib/script/program.h"

#define EVENTS_MAX 4000

const char *event_list_file(const char *argument)
{
	struct script_event event;
	char why[8];

	if (*argument == '@')
		return argument + 1;
	if (script_event_parse(argument, NULL, &event, why, sizeof(why)) && event.kind != SCRIPT_EVENT_NAMED)
		return NULL;
	/* No event's name has a slash, but between those of perf's form. */
	if (strchr(argument, '/') && !strstr(argument, "cpu/"))
		return argument;
	if (g_file_test(argument, G_FILE_TEST_EXISTS) && !g_file_test(argument, G_FILE_TEST_IS_DIR))
		return argument;
	return NULL;
}

static void split_events(const char *list, GPtrArray *events)
{
	for (bool more = true; more;) {
		list += strspn(list, " ");

		size_t length = script_event_length(list);

		g_ptr_array_add(events, g_strchomp(g_strndup(list, length)));
		more = list[length];
		list += length + more;
	}
}

/* A metric takes its event's name, so a name that has been taken gives way to the event's spelling. */
static void add_once(char *event, GPtrArray *events, GHashTable *seen)
{
	char *space = script_event_is_dotted(event) ? strchr(event, ' ') : NULL;

	if (g_hash_table_contains(seen, event))
		return;
	if (space) {
		g_hash_table_add(seen, g_strdup(event));
		if (!g_hash_table_add(seen, g_strdup(space + 1)))
			*space = '\0';
	}
	if (g_hash_table_add(seen, g_strdup(event)) || (space && *space))
		strings_add(events, event);
}

static bool check_event(const char *event, const char *pmu, const char *path, unsigned line)
{
	struct script_event parsed;
	char why[200];

	if (strlen(event) > SCRIPT_EVENT_MAX)
		snprintf(why, sizeof(why), "it is longer than the limit of %u characters", SCRIPT_EVENT_MAX);
	else if (script_event_parse(event, pmu, &parsed, why, sizeof(why)))
		return true;
	complain("%s:%u: %.80s: %s", path, line, event, why);
	return false;
}

static bool read_lines(const char *path, const char *pmu, GPtrArray *events)
{
	g_autofree char *text = read_text(path, SCRIPT_MAX_FILE_BYTES);
	g_auto(GStrv) lines = g_strsplit(text ? text : "", "\n", -1);

	for (unsigned i = 0; lines[i]; i++) {
		lines[i][strcspn(lines[i], "#")] = '\0';

		g_autoptr(GPtrArray) words = strings_split(lines[i], " \t");
		g_autofree char *line = strings_join(words, " ");
		unsigned first = events->len;

		if (g_str_has_suffix(line, ","))
			line[strlen(line) - 1] = '\0';
		if (script_event_is_dotted(line) && !memchr(line, ',', strcspn(line, " ") + 1))
			strings_add(events, line);
		else if (*line)
			split_events(line, events);
		for (; first < events->len; first++)
			if (!check_event(events->pdata[first], pmu, path, i + 1))
				return false;
	}
	if (text && !events->len)
		complain("%s has no events", path);
	return events->len;
}

bool event_list_read(const char *argument, const char *pmu, GPtrArray *events)
{
	g_autoptr(GHashTable) seen = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
	g_autoptr(GPtrArray) all = strings_new();
	const char *path = event_list_file(argument);

	if (!path)
		split_events(argument, all);
	else if (!read_lines(path, pmu, all))
		return false;
	for_each_string(event, all)
		add_once(event, events, seen);
	if (events->len > EVENTS_MAX)
		complain("--count has more than the limit of %u events", EVENTS_MAX);
	return events->len <= EVENTS_MAX;
}
