#include <string.h>

#include "host/trend/trend.h"

/* One cause moves many figures, and fails many checks. */
#define FINDINGS_SHOWN 6
#define COURSE_WIDTH 8
#define SKETCH_WIDTH 30
/* Two figures and a unit; and two more figures, which a wide terminal has. */
#define FIGURES_WIDTH 23
#define RANGE_WIDTH 16

/* The findings are in order of course and log, so those of one cause stand together. */
static void put_trend_findings(const struct terminal *terminal, struct trend *trend)
{
	struct finding **all = (struct finding **)trend->findings->pdata;

	for (unsigned first = 0, next; first < trend->findings->len; first = next) {
		const char *clues = "";

		fputc('\n', terminal->out);
		for (next = first; next < trend->findings->len && all[next]->course == all[first]->course &&
				   all[next]->began == all[first]->began;
		     next++) {
			const struct finding *finding = all[next];

			clues = *clues ? clues : trend_coincidence(trend, finding);
			if (next - first >= FINDINGS_SHOWN && !trend->fleet.options->all)
				continue;
			put_with_status(terminal, 2, COURSE_WIDTH, course_status(finding->course),
					finding->course == COURSE_WORSE ? "WORSE" : course_name(finding->course),
					arena_print(terminal->arena, "%s: %s", finding->subject,
						    trend_describe(trend, finding)));
		}
		if (next - first > FINDINGS_SHOWN && !trend->fleet.options->all)
			fprintf(terminal->out, "%*sand %u more from that log on, which --all shows\n", 2 + COURSE_WIDTH,
				"", next - first - FINDINGS_SHOWN);
		put_field(terminal, 2 + COURSE_WIDTH, 0, "That log also changed", clues);
	}
}

static bool shows_range(const struct terminal *terminal, int width)
{
	return 2 + width + FIGURES_WIDTH + RANGE_WIDTH + 3 + SKETCH_WIDTH <= terminal->width;
}

/* The marks span twice the margin at least, so that noise looks flat. */
static void put_history(const struct terminal *terminal, const struct history *history, int width)
{
	static const char marks[] = "_.:-=+*#";
	const struct point *points = history->points.items;
	const int room = CLAMP(terminal->width - (2 + width + FIGURES_WIDTH + 3), 2, SKETCH_WIDTH);
	const size_t count = history->points.count, shown = MIN(count, (size_t)room);
	s64 least = points->median, most = least;

	for_each_item(point, history->points) {
		least = MIN(least, point->median);
		most = MAX(most, point->median);
	}
	const double span = MAX((double)most - (double)least, MAX(2 * margin_at(history->margin, (double)least), 1));

	fprintf(terminal->out, "  %-*s %7lld %7lld", width, history->title ? history->title : history->subject,
		points->median, points[count - 1].median);
	if (shows_range(terminal, width))
		fprintf(terminal->out, " %7lld %7lld", least, most);
	fprintf(terminal->out, " %-6s [", unit_in_short(history->unit));
	for (size_t i = 0; i < shown; i++) {
		const struct point *point = &points[shown > 1 ? i * (count - 1) / (shown - 1) : 0];

		fputc(marks[(size_t)(((double)point->median - (double)least) / span * (sizeof(marks) - 2) + 0.5)],
		      terminal->out);
	}
	fputs("]\n", terminal->out);
}

static void put_histories(const struct terminal *terminal, const struct trend *trend)
{
	g_autoptr(GPtrArray) shown = g_ptr_array_new();
	int width = 0;

	for_each_pointer(struct history, history, trend->histories) {
		if (history->points.count && (history->title || trend->fleet.options->all)) {
			g_ptr_array_add(shown, history);
			width = MAX(width, (int)strlen(history->title ? history->title : history->subject));
		}
	}
	if (!shown->len)
		return;
	put_heading(terminal, "Medians");
	fprintf(terminal->out, "%*s   first    last%s        by log\n", MAX(width - 5, 0), "",
		shows_range(terminal, width) ? "   least    most" : "");
	for_each_pointer(struct history, history, shown)
		put_history(terminal, history, width);
}

void trend_write_text(FILE *out, struct trend *trend)
{
	struct fleet *fleet = &trend->fleet;
	const struct terminal terminal = terminal_open(out, &fleet->arena);

	fleet_put_heading(&terminal, fleet, trend_summary(trend));
	put_field(&terminal, 0, 11, "Logs",
		  arena_print(&fleet->arena, "%s to %s: %s", trend_log_name(trend, 0),
			      trend_log_name(trend, fleet->members.count - 1), fleet_tally(fleet)));
	for_each_item(note, trend->notes)
		put_field(&terminal, 0, 11, "Note", *note);
	for_each_item(member, fleet->members)
		if (trend_trouble(member))
			put_field(&terminal, 0, 11, "Left out",
				  arena_print(&fleet->arena, "%s: %s", fleet_label(fleet, member),
					      trend_trouble(member)));
	put_trend_findings(&terminal, trend);
	put_histories(&terminal, trend);
	fputc('\n', out);
	put_wrapped(&terminal, 0,
		    "The marks run from _ (least) to #. A cost is worse if it has risen by over %g%%, and beyond the "
		    "noise of the series.",
		    fleet->options->threshold);
}
