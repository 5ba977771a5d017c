/* The page's cost tables and histograms. */
#include "host/log/match.h"
#include "host/report/figures.h"
#include "host/report/html.h"
#include "host/report/snippets.h"
#include "lib/text.h"

static const struct metric *metric_in(const struct page *page, size_t column, const struct experiment *row,
				      const struct metric *like)
{
	const struct cell *cell = html_cell(page, column, row);

	return cell->experiment ? cell->metrics[like - row->metrics.items].old : NULL;
}

/* The axis that a metric's histograms share in all columns. */
static struct span span_of(const struct page *page, const struct experiment *row, const struct metric *like)
{
	struct span span = like->span;

	for (size_t i = 0; i < page->count; i++) {
		const struct metric *metric = metric_in(page, i, row, like);

		if (metric)
			span = (struct span){MIN(span.low, metric->span.low), MAX(span.high, metric->span.high)};
	}
	return span;
}

/* Bins are whole numbers wide, so the last ones may lie beyond the span. Those are left out. */
static void put_bars(const struct page *page, const struct metric *metric, struct span span, const char *class)
{
	const u64 last = ((u64)span.high - (u64)span.low) / span_bin_width(span);
	struct bin bins[HISTOGRAM_BINS] = {0};
	const u64 tallest = metric_spread_bins(metric, span, bins);

	markup(page->out, "<span class=\"bars %s\" role=\"img\" aria-label=\"histogram of %s\">", class, metric->name);
	for (size_t i = 0; i < HISTOGRAM_BINS; i++) {
		if (bins[i].count)
			markup(page->out, "<i style=\"height:%.0f%%\" title=\"%llu from %lld %s\"></i>",
			       4 + 96 * (double)bins[i].count / (double)tallest, bins[i].count, bins[i].lowest,
			       metric->unit);
		else if (i <= last || i == HISTOGRAM_BINS - 1)
			fputs("<i></i>", page->out);
	}
	fputs("</span>", page->out);
}

/* Ticks of two machines are different lengths of time, so times are compared where both clock rates are known. */
static void put_ratio(const struct page *page, const struct metric *metric, const struct metric *first)
{
	bool in_time = metric->has_nanoseconds && first->has_nanoseconds;

	if (first->summary.median > 0)
		markup(page->out, " <span class=\"ratio\">&times;%.2f</span>",
		       in_time ? metric->nanoseconds / first->nanoseconds : metric_value(metric) / metric_value(first));
}

/* `first` is its like in the first run, or NULL. */
static void put_median(const struct page *page, const struct metric *metric, const struct metric *first)
{
	const char *published = metric_published_text(page->arena, metric);

	if (metric_is_per_copy(metric))
		markup(page->out, "<b>%s</b> %s", per_copy_text(page->arena, metric, metric->per_copy.value),
		       metric->unit);
	else
		markup(page->out, "<b>%lld</b> %s", metric->summary.median, metric->unit);
	if (metric->has_cycles)
		markup(page->out, " <small>%.0f cycles</small>", metric->cycles);
	if (metric->has_nanoseconds)
		markup(page->out, " <small>%.1f ns</small>", metric->nanoseconds);
	if (first && first != metric)
		put_ratio(page, metric, first);
	if (*published)
		markup(page->out, "<br><small>published: %s</small>", published);
}

static void put_figure(const struct page *page, const char *title, const struct experiment *row,
		       const struct metric *like)
{
	const struct span span = span_of(page, row, like);

	markup(page->out, "<figure><figcaption>%s <small>%s</small></figcaption>\n", title,
	       page->several_cpus ? experiment_label(page->arena, row, true) : "");
	for (size_t i = 0; i < page->count; i++) {
		const struct metric *metric = metric_in(page, i, row, like);

		if (!metric)
			continue;
		fputs("<p>", page->out);
		if (page->count > 1)
			markup(page->out, "<small>%s</small> ", html_run_name(page, i));
		put_median(page, metric, metric_in(page, 0, row, like));
		fputs("</p>", page->out);
		put_bars(page, metric, span, page->count > 1 ? "medium" : "large");
	}
	markup(page->out, "<div class=\"axis\"><span>%lld</span><span>%s</span></div>\n", span.low,
	       statistic_text(page->arena, span.high != span.low, span.high, ""));
	markup(page->out, "<small>%s</small></figure>\n",
	       metric_in_words(page->arena, row->name, like->name).description);
}

static void put_summaries(const struct page *page, size_t column)
{
	struct pairs summaries = figures_summaries(page->arena, page->reports[column].run);

	markup(page->out, "<p><small>%s</small>", page->count > 1 ? html_run_name(page, column) : "");
	for_each_item(summary, summaries)
		markup(page->out, " %s", summary->value);
	fputs("</p>\n", page->out);
}

void html_put_histograms(const struct page *page)
{
	struct headlines headlines = report_headlines(page->arena, page->rows);
	bool roll_backs = false;

	for_each_item(row, page->rows->experiments)
		roll_backs |= text_after(row->name, "shrink.") && row->metrics.count;
	if (!headlines.count && !roll_backs)
		return;
	markup(page->out,
	       "<h2 id=\"headlines\">Cost, skid and roll-back</h2><p class=\"quiet\">"
	       "The median, and a histogram from the least sample. A last, grey bar holds what lies beyond the axis: "
	       "the greatest hundredth, or of fewer than 100 samples the greatest tenth.%s</p>\n"
	       "<div class=\"figures\">\n",
	       page->count > 1 ? " The logs share each axis, and a factor is the ratio to the first log." : "");
	for_each_item(headline, headlines)
		put_figure(page, headline->title, headline->experiment, headline->metric);
	for_each_item(row, page->rows->experiments)
		if (text_after(row->name, "shrink."))
			for_each_item(metric, row->metrics) {
				const char *title = metric_in_words(page->arena, row->name, metric->name).title;

				put_figure(page, *title ? title : metric->name, row, metric);
			}
	fputs("</div>\n", page->out);
	for (size_t i = 0; i < page->count; i++)
		put_summaries(page, i);
}

static void put_metric_name(const struct page *page, const struct experiment *row, const struct metric *metric)
{
	struct metric_words words = metric_in_words(page->arena, row->name, metric->name);

	markup(page->out, "<tr><th>%s", metric->name);
	if (*words.title)
		markup(page->out, "<br><small>%s. %s</small>", words.title, words.description);
	fputs("</th>", page->out);
}

static void put_row_of_one(const struct page *page, const struct metric *metric)
{
	const struct summary *summary = &metric->summary;

	fputs("<td class=\"figure\">", page->out);
	put_median(page, metric, NULL);
	markup(page->out,
	       "</td><td class=\"number\">%lld to %lld</td><td class=\"number\">%s</td><td class=\"number\">%s</td>"
	       "<td class=\"number\">%lld</td><td class=\"number\">%zu <small>%s</small></td><td>",
	       summary->median_low, summary->median_high,
	       statistic_text(page->arena, metric->has_min, summary->min, "-"),
	       statistic_text(page->arena, metric->has_p99, summary->p99, "-"), summary->max, summary->count,
	       metric_copies_text(page->arena, metric));
	put_bars(page, metric, metric->span, "small");
	fputs("</td>", page->out);
}

static void put_row_of_several(const struct page *page, const struct experiment *row, const struct metric *like)
{
	const struct span span = span_of(page, row, like);

	for (size_t i = 0; i < page->count; i++) {
		const struct metric *metric = metric_in(page, i, row, like);

		if (!metric) {
			fputs("<td class=\"quiet\">not measured</td>", page->out);
			continue;
		}
		fputs("<td class=\"figure\">", page->out);
		put_median(page, metric, metric_in(page, 0, row, like));
		fputs("<br>", page->out);
		put_bars(page, metric, span, "small");
		markup(page->out, " <small>[%lld, %lld] %s %lld</small></td>", metric->summary.median_low,
		       metric->summary.median_high, metric->has_p99 ? "p99" : "max",
		       metric->has_p99 ? metric->summary.p99 : metric->summary.max);
	}
}

static void open_figures(const struct page *page)
{
	fputs("<h2 id=\"figures\">All costs and figures</h2>\n", page->out);
	if (page->count > 1) {
		fputs("<p class=\"quiet\">"
		      "The median, its ratio to the first log (in time, where the clock rates are known), "
		      "a histogram on the row's axis, and in brackets the median's 99% confidence interval.</p>\n",
		      page->out);
		html_open_run_table(page, "Metric");
		return;
	}
	markup(page->out,
	       "<div class=\"scroll\"><table><thead><tr><th>Metric</th><th>Median <small>%s</small></th>"
	       "<th class=\"number\">99%% interval</th><th class=\"number\">Min</th><th class=\"number\">p99</th>"
	       "<th class=\"number\">Max</th><th class=\"number\">Samples</th><th>Histogram</th></tr></thead><tbody>\n",
	       run_machine(page->reports->run, "environment"));
}

void html_put_figures(const struct page *page)
{
	const size_t columns_of_one = 8;
	size_t groups = 0;

	for_each_item(row, page->rows->experiments) {
		size_t shown = 0;

		/* One run's snippets have a table of their own. */
		for_each_item(metric, row->metrics)
			shown += page->count > 1 || !metric_is_per_copy(metric);
		if (!shown)
			continue;
		if (!groups++)
			open_figures(page);
		markup(page->out, "<tr class=\"group\"><th colspan=\"%zu\">%s</th></tr>\n",
		       page->count > 1 ? page->count + 1 : columns_of_one,
		       experiment_label(page->arena, row, page->several_cpus));
		for_each_item(metric, row->metrics) {
			put_metric_name(page, row, metric);
			if (page->count > 1)
				put_row_of_several(page, row, metric);
			else
				put_row_of_one(page, metric);
			fputs("</tr>\n", page->out);
		}
	}
	if (groups)
		html_close_table(page->out);
}
