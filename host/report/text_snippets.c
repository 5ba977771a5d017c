/* The text report's table of snippets' results. */
#include <string.h>

#include "host/report/snippets.h"
#include "host/report/terminal.h"

#define FIGURE_WIDTH 10

static int width_of_names(const struct experiment *experiment)
{
	size_t width = strlen("Per copy");

	for_each_item(metric, experiment->metrics)
		width = metric_is_per_copy(metric) ? MAX(width, strlen(metric->name)) : width;
	return (int)width;
}

void put_per_copy_table(const struct terminal *terminal, const struct experiment *experiment)
{
	struct arena *arena = terminal->arena;
	int width = MIN(width_of_names(experiment), MAX(terminal->width - 5 * FIGURE_WIDTH, 20));
	const char *unit = NULL;

	for_each_item(metric, experiment->metrics) {
		if (!metric_is_per_copy(metric))
			continue;

		struct range range = metric_range_of_runs(metric);
		bool fits = (int)strlen(metric->name) <= width;

		if (!unit || strcmp(unit, metric->unit) != 0)
			fprintf(terminal->out, "  %-*s %*s %*s %*s %6s %4s%s\n", width, "Per copy", FIGURE_WIDTH,
				unit = metric->unit, FIGURE_WIDTH - 1, "min", FIGURE_WIDTH - 1, "max", "copies", "runs",
				metric->has_nanoseconds ? "      ns" : "");
		if (!fits)
			put_field(terminal, 1, 0, "", metric->name);
		fprintf(terminal->out, "  %-*s %*s %*s %*s %6u %4zu%s\n", width, fits ? metric->name : "", FIGURE_WIDTH,
			per_copy_text(arena, metric, metric->per_copy.value), FIGURE_WIDTH - 1,
			per_copy_text(arena, metric, range.least), FIGURE_WIDTH - 1,
			per_copy_text(arena, metric, range.most), metric->copies, metric->per_copy.runs.count,
			metric->has_nanoseconds ? arena_print(arena, " %7.2f", metric->nanoseconds) : "");
		if (!terminal->report->all)
			continue;

		g_autoptr(GPtrArray) runs = strings_new();

		for_each_item(run, metric->per_copy.runs)
			strings_add(runs, per_copy_text(arena, metric, *run));
		put_field(terminal, 4, 0, "runs:", arena_keep(arena, strings_join(runs, " ")));
	}
}
