#include "host/report/snippets.h"

#include <math.h>
#include <string.h>

/* A log may name any number of them. */
#define PARAMETERS_MAX 32

bool experiment_has_per_copy(const struct experiment *experiment)
{
	for_each_item(metric, experiment->metrics)
		if (metric_is_per_copy(metric))
			return true;
	return false;
}

const char *metric_subject(struct arena *arena, const struct metric *metric)
{
	const char *point = metric_is_per_copy(metric) ? metric->per_copy.point : "";
	size_t length = strlen(metric->name);

	if (*point && length > strlen(point) && g_str_has_suffix(metric->name, point))
		length -= strlen(point) + 1;
	return arena_copy(arena, metric->name, length);
}

struct pairs metric_parameters(struct arena *arena, const struct metric *metric)
{
	g_autoptr(GPtrArray) settings = strings_split(metric_is_per_copy(metric) ? metric->per_copy.point : "", ",");
	struct pairs parameters = {0};

	for_each_string(setting, settings) {
		const char *value = strchr(setting, '=');

		/* A script's point may be a plain word. */
		*list_add(arena, &parameters) =
			value ? (struct pair){arena_copy(arena, setting, (size_t)(value - setting)),
					      arena_print(arena, "%s", value + 1)}
			      : (struct pair){"point", arena_print(arena, "%s", setting)};
	}
	return parameters;
}

/* To an assembler 010 is eight, so it stays a text. */
bool parameter_number(const char *value, double *number)
{
	*number = g_ascii_strtod(value, NULL);
	return text_has_pattern(value, "^-?(0[xX][0-9a-fA-F]+|(0|[1-9][0-9]*)(\\.[0-9]+)?)$") && fabs(*number) < 0x1p53;
}

void add_parameter_names(struct arena *arena, const struct experiment *experiment, struct pairs *names)
{
	for_each_item(metric, experiment->metrics) {
		struct pairs parameters = metric_parameters(arena, metric);

		for_each_item(parameter, parameters)
			if (names->count < PARAMETERS_MAX)
				pairs_set(arena, names, parameter->key, "");
	}
}

struct range metric_range_of_runs(const struct metric *metric)
{
	struct range range = {metric->per_copy.value, metric->per_copy.value};

	for_each_item(run, metric->per_copy.runs)
		range = (struct range){MIN(range.least, *run), MAX(range.most, *run)};
	return range;
}

const char *per_copy_text(struct arena *arena, const struct metric *metric, double value)
{
	int most = MAX((int)ceil(log10(metric->copies)), 3);
	char *text = arena_print(arena, "%.*f", most, value);

	for (char *last = text + strlen(text) - 1; most > 2 && *last == '0'; most--)
		*last-- = '\0';
	return text;
}
