/* --count and --time: each is a short script, written here. */
#include <string.h>

#include "host/command.h"
#include "host/script/assemble.h"
#include "host/script/bundle.h"
#include "host/script/event_list.h"
#include "host/script/sweep.h"
#include "lib/script/module.h"

/* A script's list takes only so many. */
#define EVENTS_IN_A_LIST 256

/* Leaves \n and \t to mean what they do in a script. */
static char *quoted(const char *text)
{
	GString *result = g_string_new("\"");

	for (; *text; text++) {
		if (*text == '"' || (*text == '\\' && text[1] != 'n' && text[1] != 't'))
			g_string_append_c(result, '\\');
		g_string_append_c(result, *text);
	}
	return g_string_free(g_string_append(result, "\""), false);
}

static void write_points(const char *call, const struct script_shortcuts *shortcuts, GArray *points, GPtrArray *lines)
{
	for (unsigned i = 0; i < points->len; i++) {
		const struct point *point = &g_array_index(points, struct point, i);
		g_autofree char *init = quoted(point->init), *code = quoted(point->code);

		strings_addf(lines, "%s\"%s\",%llu,asm(%s),%sasm(%s))%s", call, point->label, shortcuts->unroll, init,
			     shortcuts->user ? "user(" : "", code, shortcuts->user ? ")" : "");
	}
}

/* Each event gets a pass of its own, so there may be more of them than counters. */
static bool write_count(const struct script_shortcuts *shortcuts, const char *pmu, GArray *points, GPtrArray *lines)
{
	g_autoptr(GPtrArray) events = strings_new(), items = strings_new();

	if (!event_list_read(shortcuts->count, pmu, events))
		return false;
	for_each_string(event, events)
		g_ptr_array_add(items, quoted(event));

	strings_add(lines, "experiment count\nlet refused_ = 0");
	for (unsigned first = 0; first < items->len; first += EVENTS_IN_A_LIST) {
		char *some[EVENTS_IN_A_LIST + 1] = {0};

		memcpy(some, items->pdata + first, MIN(items->len - first, EVENTS_IN_A_LIST) * sizeof(*some));

		g_autofree char *list = g_strjoinv(",", some);

		strings_addf(lines, "for event_ in %s\nif can_count(event_)", list);
		write_points("count_copies(event_,", shortcuts, points, lines);
		strings_add(lines, "else\nlet refused_ = 1\nend\nend");
	}
	/* More events would not fit a script twice. The notes name those that were refused. */
	if (items->len > EVENTS_IN_A_LIST)
		strings_add(lines, "require !refused_, \"no counter here can count some of the events\"");
	else
		for_each_string(item, items)
			strings_addf(lines, "require !refused_ || can_count(%s), \"no counter here can count %s", item,
				     item + 1);
	return true;
}

static char *unescaped(const char *code)
{
	GString *text = g_string_new(code);

	g_string_replace(text, "\\n", "\n", 0);
	g_string_replace(text, "\\t", "\t", 0);
	return g_string_free(text, false);
}

/* The script's compiler explains code that does not assemble. */
static bool check_unrolled_size(GArray *points, u64 copies, const struct arch *arch)
{
	g_autoptr(GPtrArray) texts = strings_new();
	struct script_mistake mistake;
	struct machine_code code;

	for (unsigned i = 0; i < points->len; i++)
		g_ptr_array_add(texts, unescaped(g_array_index(points, struct point, i).code));
	script_assemble_together(texts, arch);
	for (unsigned i = 0; i < points->len && script_assemble(texts->pdata[i], arch, &code, &mistake); i++) {
		const char *label = g_array_index(points, struct point, i).label;

		if (copies * code.code_size > SCRIPT_MAX_CODE_BYTES) {
			complain("%llu copies of %zu bytes%s%s are longer than the limit of 1 MiB: --unroll %zu is the "
				 "most",
				 copies, code.code_size, *label ? " at " : "", label,
				 SCRIPT_MAX_CODE_BYTES / code.code_size);
			return false;
		}
	}
	return true;
}

static bool check_usage(const struct script_shortcuts *shortcuts)
{
	const char *asks = shortcuts->count ? "--count" : shortcuts->time ? "--time" : NULL;
	const char *shapes = shortcuts->init		  ? "--init"
			     : shortcuts->unroll	  ? "--unroll"
			     : shortcuts->parameters->len ? "--param"
							  : NULL;

	if ((asks || shapes) && !shortcuts->code)
		complain("%s needs --asm CODE", asks ? asks : shapes);
	else if (!asks && (shortcuts->code || shortcuts->user))
		complain("%s needs --count EVENT,... or --time", shortcuts->code ? "--asm" : "--user");
	else
		return true;
	return false;
}

bool script_bundle_add_shortcuts(struct script_bundle *bundle, const struct script_target *target,
				 const struct script_shortcuts *shortcuts)
{
	if (!check_usage(shortcuts))
		return false;
	if (!shortcuts->code)
		return true;

	g_autoptr(GPtrArray) lines = strings_new();
	g_autoptr(GArray) points =
		sweep_points(shortcuts->parameters, shortcuts->code, shortcuts->init ? shortcuts->init : "");

	if (!points ||
	    (shortcuts->unroll && !check_unrolled_size(points, shortcuts->unroll, arch_find(target->arch))) ||
	    (shortcuts->count && !write_count(shortcuts, target->pmu, points, lines)))
		return false;
	if (shortcuts->time) {
		strings_add(lines, "experiment time");
		write_points("time_copies(", shortcuts, points, lines);
	}

	g_autofree char *text = strings_join(lines, "\n");

	if (strlen(text) > SCRIPT_MAX_BYTES) {
		complain("the events and the code at all its points pass a script's limit of %u KiB",
			 SCRIPT_MAX_BYTES / 1024);
		return false;
	}
	return script_bundle_add_text(bundle, target, SCRIPT_COMMAND_LINE, text, strlen(text));
}
