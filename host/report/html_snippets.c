/* Snippets' results on the page: a plot of each event against a sweep's parameter, and a table. */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "host/report/html.h"
#include "host/report/snippets.h"

#define WIDTH 560.0
#define HEIGHT 300.0
#define LEFT 62.0
#define RIGHT (WIDTH - 22)
#define TOP 12.0
#define BOTTOM (HEIGHT - 42)
#define COLOURS 6
#define LABELS_MAX 9
#define LABEL_LENGTH_MAX 14

struct dot {
	double x;
	const struct metric *metric;
	const char *value;
	const char *others; /* the other parameters, whose combination has a line of its own */
	size_t line;
};

NAMED_LIST(dots, struct dot);

struct plot {
	const char *subject, *parameter;
	struct dots dots;
	struct range x, y;
	bool numeric, logarithmic;
};

/* Numbers the texts from 0, in the order that they first come. */
static size_t place_in(GHashTable *places, const char *text)
{
	if (!g_hash_table_contains(places, text))
		g_hash_table_insert(places, (char *)text, GSIZE_TO_POINTER(g_hash_table_size(places)));
	return GPOINTER_TO_SIZE(g_hash_table_lookup(places, text));
}

/* The parameter with the most values, and of equals the last. */
static const char *choose_parameter(struct arena *arena, const struct metric *first, const struct metric *end)
{
	struct pairs parameters = metric_parameters(arena, first);
	const char *best = NULL;
	size_t most = 1;

	for_each_item(parameter, parameters) {
		g_autoptr(GHashTable) values = g_hash_table_new(g_str_hash, g_str_equal);

		for (const struct metric *metric = first; metric < end; metric++)
			place_in(values, pairs_value(metric_parameters(arena, metric), parameter->key));
		best = g_hash_table_size(values) > 1 && g_hash_table_size(values) >= most ? parameter->key : best;
		most = MAX(most, g_hash_table_size(values));
	}
	return best;
}

static void add_dot(struct arena *arena, struct plot *plot, GHashTable *lines, const struct metric *metric)
{
	struct pairs parameters = metric_parameters(arena, metric);
	struct dot dot = {0, metric, pairs_value(parameters, plot->parameter), .others = ""};

	for_each_item(other, parameters)
		if (strcmp(other->key, plot->parameter) != 0)
			dot.others = arena_join(arena, dot.others, ", ",
						arena_print(arena, "%s=%s", other->key, other->value));
	dot.line = place_in(lines, dot.others);
	plot->numeric &= parameter_number(dot.value, &dot.x);
	plot->x = (struct range){MIN(plot->x.least, dot.x), MAX(plot->x.most, dot.x)};
	plot->y = (struct range){MIN(plot->y.least, metric->per_copy.value), MAX(plot->y.most, metric->per_copy.value)};
	*list_add(arena, &plot->dots) = dot;
}

/* Values that double, as sizes do, would crowd at the left of a linear axis. */
static void place_dots(struct plot *plot)
{
	g_autoptr(GHashTable) values = g_hash_table_new(g_str_hash, g_str_equal);
	size_t crowded = 0;

	for_each_item(dot, plot->dots)
		crowded += dot->x <= plot->x.most / 8;
	plot->logarithmic = plot->numeric && plot->x.least > 0 && 2 * crowded > plot->dots.count;
	plot->x = (struct range){INFINITY, -INFINITY};
	for_each_item(dot, plot->dots) {
		if (!plot->numeric)
			dot->x = (double)place_in(values, dot->value);
		else if (plot->logarithmic)
			dot->x = log2(dot->x);
		plot->x = (struct range){MIN(plot->x.least, dot->x), MAX(plot->x.most, dot->x)};
	}
	if (!plot->numeric)
		plot->x = (struct range){plot->x.least - 0.5, plot->x.most + 0.5};
	qsort(plot->dots.items, plot->dots.count, sizeof(struct dot), order_of_doubles);
}

static double across(const struct plot *plot, double x)
{
	return LEFT + (RIGHT - LEFT) * (x - plot->x.least) / MAX(plot->x.most - plot->x.least, 1e-9);
}

/* A disturbed run may lie far beyond the axis, and its bar then ends at the edge. */
static double down(const struct plot *plot, double y)
{
	return BOTTOM - (BOTTOM - TOP) * CLAMP((y - plot->y.least) / (plot->y.most - plot->y.least), 0, 1);
}

static void put_axes(FILE *out, struct plot *plot)
{
	double span = plot->y.most > plot->y.least ? plot->y.most - plot->y.least : 1;
	double step = pow(10, floor(log10(span / 2))), last_label = -WIDTH;

	step *= span / step > 10 ? 5 : span / step > 5 ? 2 : 1;
	plot->y = (struct range){floor(plot->y.least / step) * step, (floor(plot->y.most / step) + 1) * step};
	for (long i = lround(plot->y.least / step); i <= lround(plot->y.most / step); i++)
		markup(out,
		       "<line x1=\"%.0f\" x2=\"%.0f\" y1=\"%.1f\" y2=\"%.1f\"/><text class=\"y\" x=\"%.0f\" "
		       "y=\"%.1f\">%g</text>\n",
		       LEFT, RIGHT, down(plot, (double)i * step), down(plot, (double)i * step), LEFT - 8,
		       down(plot, (double)i * step) + 4, (double)i * step);
	for_each_item(dot, plot->dots) {
		g_autofree char *label = g_strndup(dot->value, LABEL_LENGTH_MAX);
		double room = 8 * (double)strlen(label) + 6;

		if (across(plot, dot->x) - last_label <
		    MAX(room, plot->numeric ? (RIGHT - LEFT) / (2 * LABELS_MAX) : 0))
			continue;
		last_label = across(plot, dot->x);
		markup(out, "<text x=\"%.1f\" y=\"%.0f\">%s</text>\n", last_label, BOTTOM + 17, label);
	}
	markup(out, "<text class=\"name\" x=\"%.0f\" y=\"%.0f\">%s%s</text>\n", (LEFT + RIGHT) / 2, HEIGHT - 6,
	       plot->parameter, plot->logarithmic ? " (logarithmic)" : "");
}

static void put_line(FILE *out, struct arena *arena, const struct plot *plot, struct dots dots)
{
	markup(out, "<g class=\"line%zu\">", dots.items->line % COLOURS);
	if (plot->numeric) {
		fputs("<polyline points=\"", out);
		for_each_item(dot, dots)
			markup(out, "%.1f,%.1f ", across(plot, dot->x), down(plot, dot->metric->per_copy.value));
		fputs("\"/>\n", out);
	}
	for_each_item(dot, dots) {
		struct range range = metric_range_of_runs(dot->metric);
		double x = across(plot, dot->x), value = dot->metric->per_copy.value;

		if (range.least < range.most)
			markup(out, "<line x1=\"%.1f\" x2=\"%.1f\" y1=\"%.1f\" y2=\"%.1f\"/>", x, x,
			       down(plot, range.least), down(plot, range.most));
		markup(out, "<circle cx=\"%.1f\" cy=\"%.1f\" r=\"%d\"><title>%s: %s</title></circle>\n", x,
		       down(plot, value), plot->dots.count > 60 ? 2 : 4, dot->metric->name,
		       per_copy_text(arena, dot->metric, value));
	}
	fputs("</g>\n", out);
}

static void put_plot(FILE *out, const struct report *report, const struct metric *first, const struct metric *end)
{
	struct arena *arena = report->arena;
	g_autoptr(GHashTable) places = g_hash_table_new(g_str_hash, g_str_equal);
	struct plot plot = {metric_subject(arena, first), choose_parameter(arena, first, end),
			    .x = {INFINITY, -INFINITY}, .numeric = true};

	if (!plot.parameter)
		return;
	for (const struct metric *metric = first; metric < end; metric++)
		add_dot(arena, &plot, places, metric);
	place_dots(&plot);

	const size_t count = g_hash_table_size(places);
	struct dots *lines = arena_allocate(arena, count * sizeof(*lines));

	for_each_item(dot, plot.dots)
		*list_add(arena, &lines[dot->line]) = *dot;
	markup(out,
	       "<figure class=\"sweep\"><figcaption>%s <small>%s%s per copy</small></figcaption>\n"
	       "<svg viewBox=\"0 0 %.0f %.0f\" role=\"img\" aria-label=\"%s against %s\">\n",
	       plot.subject, run_is_simulated(report->run) ? "simulated " : "", first->unit, WIDTH, HEIGHT,
	       plot.subject, plot.parameter);
	put_axes(out, &plot);
	for (size_t line = 0; line < count; line++)
		put_line(out, arena, &plot, lines[line]);
	fputs("</svg><p>", out);
	for (size_t line = 0; line < count; line++)
		if (*lines[line].items->others)
			markup(out, "<small class=\"line%zu\"><b>&#9679;</b> %s</small> ", line % COLOURS,
			       lines[line].items->others);
	fputs("</p></figure>\n", out);
}

static void put_plots(FILE *out, const struct report *report, const struct experiment *experiment)
{
	const struct metric *first = experiment->metrics.items, *last = first + experiment->metrics.count;

	fputs("<div class=\"figures sweeps\">\n", out);
	for (const struct metric *end = first; first < last; first = end) {
		const char *subject = metric_subject(report->arena, first);

		for (end++;
		     end < last && metric_is_per_copy(end) && !strcmp(metric_subject(report->arena, end), subject);)
			end++;
		put_plot(out, report, first, end);
	}
	fputs("</div>\n", out);
}

static void put_table(FILE *out, const struct report *report, const struct experiment *experiment)
{
	struct arena *arena = report->arena;
	struct pairs names = {0};

	add_parameter_names(arena, experiment, &names);
	fputs("<div class=\"scroll\"><table><thead><tr><th>Measured</th>", out);
	for_each_item(name, names)
		markup(out, "<th class=\"number\">%s</th>", name->key);
	fputs("<th class=\"number\">Per copy</th><th class=\"number\">Min</th><th class=\"number\">Max</th>"
	      "<th class=\"number\">Copies</th><th class=\"number\">Runs</th></tr></thead><tbody>\n",
	      out);
	for_each_item(metric, experiment->metrics) {
		if (!metric_is_per_copy(metric))
			continue;

		struct pairs parameters = metric_parameters(arena, metric);
		struct range range = metric_range_of_runs(metric);

		markup(out, "<tr><th>%s</th>", metric_subject(arena, metric));
		for_each_item(name, names)
			markup(out, "<td class=\"number\">%s</td>", pairs_value(parameters, name->key));
		markup(out,
		       "<td class=\"number\"><b>%s</b> %s</td><td class=\"number\">%s</td><td class=\"number\">%s</td>"
		       "<td class=\"number\">%u</td><td class=\"number\">%zu</td></tr>\n",
		       per_copy_text(arena, metric, metric->per_copy.value), metric->unit,
		       per_copy_text(arena, metric, range.least), per_copy_text(arena, metric, range.most),
		       metric->copies, metric->per_copy.runs.count);
	}
	html_close_table(out);
}

void html_put_snippets(FILE *out, const struct report *report)
{
	for_each_item(experiment, report->run->experiments) {
		if (!experiment_has_per_copy(experiment))
			continue;
		markup(out, "<h2>%s</h2>\n", report_label(report, experiment));
		put_plots(out, report, experiment);
		put_table(out, report, experiment);
	}
}
