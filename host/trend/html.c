#include "host/report/html.h"
#include "host/trend/trend.h"

/* In the units of a plot's viewBox. */
#define PLOT_WIDTH 300.0
#define PLOT_HEIGHT 90.0
#define PLOT_INSET 5.0
/* More dots than this would merge into the line. */
#define DOTS_MAX 60
/* With more findings than this, the plots come first. */
#define FINDINGS_ABOVE_PLOTS 8

static double x_of(const struct trend *trend, size_t log)
{
	return PLOT_INSET + (PLOT_WIDTH - 2 * PLOT_INSET) * (double)log / (double)(trend->fleet.members.count - 1);
}

static double y_of(struct span axis, s64 value)
{
	return PLOT_INSET + (PLOT_HEIGHT - 2 * PLOT_INSET) * ((double)axis.high - (double)value) /
				    ((double)axis.high - (double)axis.low);
}

/* It spans a tenth either way at least, so that noise looks flat. */
static struct span axis_of(const struct history *history)
{
	const double first = (double)history->points.items->median, tenth = MAX(ABS(first) / 10, 1);
	struct span axis = {(s64)MAX(first - tenth, first < 0 ? -9e18 : 0), (s64)MIN(first + tenth, 9e18)};

	for_each_item(point, history->points)
		axis = (struct span){MIN(axis.low, point->median), MAX(axis.high, point->median)};
	return axis;
}

static void put_plot(FILE *out, struct trend *trend, const struct history *history)
{
	const struct span axis = axis_of(history);
	const struct point *first = history->points.items, *last = first + history->points.count - 1;

	markup(out,
	       "<figure class=\"plot\"><figcaption>%s <small>%s</small></figcaption>\n<p>%lld, now <b "
	       "class=\"%s\">%lld</b> %s</p>"
	       "<div><div class=\"scale\"><span>%lld</span><span>%lld</span></div>"
	       "<svg viewBox=\"0 0 %.0f %.0f\" role=\"img\" aria-label=\"%s by log\">\n",
	       history->title ? history->title : "", history->subject, first->median, history->worse ? "odd" : "",
	       last->median, history->unit, axis.high, axis.low, PLOT_WIDTH, PLOT_HEIGHT, history->subject);
	for_each_item(finding, history->findings)
		markup(out, "<path class=\"%s\" d=\"M%.1f 0V%.0f\"><title>%s</title></path>\n",
		       status_name(course_status(finding->course)), x_of(trend, finding->began), PLOT_HEIGHT,
		       trend_describe(trend, finding));
	fputs("<polyline points=\"", out);
	for_each_item(point, history->points)
		fprintf(out, "%.1f,%.1f ", x_of(trend, point->log), y_of(axis, point->median));
	fputs("\"/>\n", out);
	for (const struct point *point = first; point <= last && history->points.count <= DOTS_MAX; point++)
		markup(out, "<circle cx=\"%.1f\" cy=\"%.1f\" r=\"2.5\"><title>%s: %lld [%lld, %lld]</title></circle>\n",
		       x_of(trend, point->log), y_of(axis, point->median), trend_log_name(trend, point->log),
		       point->median, point->low, point->high);
	fputs("</svg></div></figure>\n", out);
}

static void put_plots(FILE *out, struct trend *trend, bool headlines)
{
	size_t count = 0;

	for_each_pointer(struct history, history, trend->histories) {
		bool wanted = headlines ? history->title != NULL
					: !history->title && (history->worse || trend->fleet.options->all);

		if (!wanted || !history->points.count)
			continue;
		if (!count++)
			markup(out,
			       "<h2>%s</h2><p class=\"quiet\">Each log's median, from %s on the left to %s on the "
			       "right. A dashed line marks the log in which a change began.</p>\n"
			       "<div class=\"figures plots\">\n",
			       headlines ? "Headline figures" : "Other figures", trend_log_name(trend, 0),
			       trend_log_name(trend, trend->fleet.members.count - 1));
		put_plot(out, trend, history);
	}
	fputs(count ? "</div>\n" : "", out);
}

static void put_changes_over_time(FILE *out, struct trend *trend)
{
	size_t clued = 0;

	fputs(trend->findings->len ? "<h2 id=\"changes\">Changes</h2>\n" : "", out);
	for_each_pointer(struct finding, finding, trend->findings) {
		const char *clues = finding->began == clued ? "" : trend_coincidence(trend, finding);

		fputs("<p>", out);
		html_put_badge(out, course_status(finding->course), course_name(finding->course));
		markup(out, " <b>%s</b> %s <small>%s%s</small></p>\n", finding->subject, trend_describe(trend, finding),
		       *clues ? "That log also changed " : "", clues);
		clued = *clues ? finding->began : clued;
	}
}

void trend_write_html(FILE *out, struct trend *trend)
{
	struct fleet *fleet = &trend->fleet;
	const bool few = trend->findings->len <= FINDINGS_ABOVE_PLOTS;

	fleet_html_heading(out, fleet, "trend", trend_summary(trend));
	for_each_item(note, trend->notes)
		markup(out, "<p><b>Note</b> %s</p>\n", *note);
	for_each_item(member, fleet->members)
		if (trend_trouble(member))
			markup(out, "<p class=\"problem\">%s is left out. %s</p>\n", fleet_label(fleet, member),
			       trend_trouble(member));
	if (few)
		put_changes_over_time(out, trend);
	put_plots(out, trend, true);
	if (!few)
		put_changes_over_time(out, trend);
	put_plots(out, trend, false);
	fputs("<h2 id=\"logs\">The logs</h2>\n", out);
	fleet_html_table(out, fleet);
	html_close(out);
}
