#include "host/script/resolve.h"

#include <string.h>
#include <strings.h>

#include "host/script/tables.h"
#include "lib/format.h"
#include "lib/script/event.h"
#include "lib/script/suggest.h"

/* libpfm4 fills this table from the CPUID of the host, so the others stand in for it. */
#define ARCHITECTURAL "ix86arch"

struct request {
	const char *spelling, *name;
	char prefix[SCRIPT_EVENT_MAX + 1]; /* the table before "::", or empty */
	const struct processor *processor;
	const char *obstacle;  /* from a table that has the event */
	const char *elsewhere; /* a table that can encode it, but is not the processor's */
	bool obstacle_is_ours;
};

static bool is_asked_for(const struct request *request, const char *table)
{
	return !*request->prefix || !strcasecmp(request->prefix, table);
}

static void add(struct resolutions *resolutions, const char *table, const char *raw)
{
	for (size_t i = 0; i < resolutions->count; i++)
		if (!strcmp(resolutions->of[i].table, table))
			return;
	if (resolutions->count == RESOLUTIONS_MAX)
		return;

	struct resolution *added = &resolutions->of[resolutions->count++];

	added->table = table;
	snprintf(added->raw, sizeof(added->raw), "%s", raw);
}

/* A processor's own table comes first; the second pass adds what the whole of its family shares. */
static void try_table(struct request *request, const char *table, bool common, struct resolutions *resolutions)
{
	bool stands_in = common && !strcasecmp(request->prefix, ARCHITECTURAL) && table_fits_pmu(table, "intel-arch");
	bool known, ours = processor_may_use(request->processor, table);
	struct encoding encoding;

	if (!is_asked_for(request, table) && !stands_in)
		return;

	const char *obstacle = libpfm_encode(table, request->name, &encoding, &known);

	if (obstacle) {
		if (known && (ours || !request->obstacle_is_ours)) {
			request->obstacle = obstacle;
			request->obstacle_is_ours = ours;
		}
		return;
	}
	request->elsewhere = table;
	if (!common && ours)
		add(resolutions, table, encoding.raw);
	if (common && encoding.common && processor_may_use(request->processor, encoding.common))
		add(resolutions, encoding.common, encoding.raw);
}

static void collect_name(const char *name, const char *summary, void *context)
{
	g_autofree char *event = g_strndup(name, strcspn(name, ":"));
	GPtrArray *names = context;

	(void)summary;
	if (!names->len || !g_str_has_prefix(names->pdata[names->len - 1], event))
		strings_add(names, event);
	strings_add(names, name);
}

/* First for the event with its unit mask, then for the event alone. */
static void suggest_name(const struct request *request, char *why, size_t why_size)
{
	GPtrArray *tables = libpfm_tables();
	const char *name = request->name;
	size_t event = strcspn(name, ":."), mask = name[event] ? event + 1 + strcspn(name + event + 1, ":.") : event;
	struct suggestion nearest = suggestion_for(name, mask - event > 2 && request->obstacle ? mask : event);
	g_autoptr(GPtrArray) names = strings_new();

	for_each_string(table, tables)
		if (is_asked_for(request, table) && table_fits_pmu(table, request->processor->pmu))
			libpfm_each_name(table, collect_name, names);
	for_each_string(candidate, names)
		suggestion_offer(&nearest, candidate);
	if (nearest.best && strncasecmp(nearest.best, name, MAX(nearest.best_length, nearest.wrong_length)) != 0)
		suggestion_append(&nearest, why, why_size);
}

static bool any_table(const struct request *request, const char *pmu)
{
	GPtrArray *tables = libpfm_tables();

	for_each_string(table, tables)
		if (is_asked_for(request, table) && table_fits_pmu(table, pmu))
			return true;
	return false;
}

static void explain_missing_table(const struct request *request, char *why, size_t why_size)
{
	struct suggestion nearest = suggestion_for(request->prefix, strlen(request->prefix));
	GPtrArray *tables = libpfm_tables();

	format(why, why_size, "this build of libpfm4 has no table for the core PMU '%s'",
	       *request->prefix ? request->prefix : request->processor->pmu);
	if (!*request->prefix || table_fits_pmu(request->prefix, NULL)) {
		format_append(why, why_size, ": spell the event portably or as rCODE");
		return;
	}
	for_each_string(table, tables)
		suggestion_offer(&nearest, table);
	suggestion_append(&nearest, why, why_size);
}

static void explain(const struct request *request, char *why, size_t why_size)
{
	const struct processor *processor = request->processor;

	if (*request->prefix ? !request->elsewhere && !any_table(request, NULL)
			     : processor->pmu && !any_table(request, processor->pmu)) {
		explain_missing_table(request, why, why_size);
	} else if (request->elsewhere && !request->obstacle_is_ours) {
		format(why, why_size, "'%.80s' is an event of another PMU (%s); the target's is %s", request->spelling,
		       request->elsewhere, processor->pmu);
		if (processor->certain)
			format_append(why, why_size, ", family %#llx, model %#llx", processor->family,
				      processor->model);
	} else {
		if (request->obstacle)
			format(why, why_size, "cannot count '%.80s': %s", request->spelling, request->obstacle);
		else
			format(why, why_size, "unknown event '%.80s'", request->spelling);
		suggest_name(request, why, why_size);
	}
}

bool script_resolve(const char *spelling, const struct processor *processor, struct resolutions *resolutions, char *why,
		    size_t why_size)
{
	GPtrArray *tables = libpfm_tables();
	const char *separator = strstr(spelling, "::");
	struct request request = {spelling, separator ? separator + 2 : spelling, .processor = processor};

	if (separator)
		snprintf(request.prefix, sizeof(request.prefix), "%.*s", (int)(separator - spelling), spelling);
	resolutions->count = 0;
	for (int common = 0; common <= 1; common++)
		for_each_string(table, tables)
			try_table(&request, table, common, resolutions);
	if (!resolutions->count)
		explain(&request, why, why_size);
	return resolutions->count;
}
