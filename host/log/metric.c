#include "host/log/metric.h"

#include <string.h>

#include "lib/suite.h"

/* The least sample of the last bin below the tail. */
static s64 top_of_bulk(const struct metric *metric)
{
	u64 bulk = metric->summary.count - stats_tail(metric->summary.count), seen = 0;

	for_each_item(bin, metric->bins)
		if ((seen += bin->count) >= bulk)
			return bin->lowest;
	return metric->summary.max;
}

/*
 * In a log whose costs do not name their copies, each sample had its own shorter run taken off, with any interrupt in
 * that. Such a minimum is believed only within a fifth of the median, which true costs may span.
 */
static void assess(struct metric *metric, const char *experiment)
{
	const struct summary *summary = &metric->summary;

	metric->first_method =
		!metric->copies && suite_lists(suite_group_of(experiment)->by_difference, experiment, metric->name);
	metric->has_min = !metric->first_method || summary->min >= summary->median - summary->median / 5;
	metric->has_p99 = summary->count >= P99_LEAST_SAMPLES;
	metric->span.low = metric->has_min ? summary->min : summary->median_low;
	metric->span.high = MAX(metric->has_p99 ? summary->p99 : top_of_bulk(metric), metric->span.low);
	/* The clock is read to the nearest tick: once for all the copies in `fine`, and once for each sample. */
	double rounding = 0.5 / MAX(metric->copies, 1);

	metric->fine_low = MIN(metric->fine - rounding, (double)summary->median_low + 0.5);
	metric->fine_high = MAX(metric->fine + rounding, (double)summary->median_high - 0.5);
}

static bool read_summary(const struct fields *fields, struct summary *summary)
{
	const char *interval = fields_key(fields, "ci");
	s64 samples;

	if (!read_integer(fields_key(fields, "samples"), 0, &samples) || samples < 0 ||
	    !read_integer(fields_key(fields, "min"), 0, &summary->min) ||
	    !read_integer(fields_key(fields, "median"), 0, &summary->median) ||
	    !read_integer(fields_key(fields, "p99"), 0, &summary->p99) ||
	    !read_integer(fields_key(fields, "max"), 0, &summary->max))
		return false;
	summary->count = (size_t)samples;
	summary->median_low = summary->min;
	summary->median_high = summary->max;
	return !*interval || read_integer(read_integer(interval, ':', &summary->median_low), 0, &summary->median_high);
}

bool metric_read(struct arena *arena, struct metric *metric, const char *experiment, const struct fields *fields)
{
	s64 lowest, count, fine;

	*metric = (struct metric){
		.name = fields_value(fields, 2),
		.unit = fields_key(fields, "unit"),
		.published = fields_key(fields, "published"),
		.exact = *fields_key(fields, "exact"),
	};
	if (!read_summary(fields, &metric->summary))
		return false;
	for (const char *bins = fields_key(fields, "bins"); *bins && metric->bins.count < HISTOGRAM_BINS_MAX;) {
		bins = read_integer(read_integer(bins, ':', &lowest), ',', &count);
		if (!bins || count < 0)
			return false;
		*list_add(arena, &metric->bins) = (struct bin){lowest, (u64)count};
	}
	read_count(fields_key(fields, "copies"), &metric->copies);
	if (read_integer(fields_key(fields, "fine"), 0, &fine))
		metric->fine = (double)fine / 1e6;
	assess(metric, experiment);
	return true;
}

bool metric_read_runs(struct arena *arena, struct metric *metric, const struct fields *fields)
{
	struct per_copy *per_copy = &metric->per_copy;
	s64 total;

	if (!metric->copies)
		return true;
	if (!per_copy->runs.count) {
		if (!read_integer(fields_key(fields, "total"), 0, &total))
			return false;
		per_copy->value = per_copy->least = per_copy->most = (double)total / metric->copies;
		per_copy->point = fields_key(fields, "point");
	}
	for (const char *list = fields_value(fields, 2); *list;) {
		if (!(list = read_integer(list, ',', &total)))
			return false;
		*list_add(arena, &per_copy->runs) = (double)total / metric->copies;
	}
	return true;
}

bool metric_is_cost(const struct metric *metric)
{
	return !strcmp(metric->unit, "ticks");
}

bool metric_is_time(const struct metric *metric)
{
	return metric_is_cost(metric) || !strcmp(metric->unit, "ticks-apart");
}

bool metric_is_per_copy(const struct metric *metric)
{
	return metric->per_copy.runs.count;
}

bool metric_has_fraction(const struct metric *metric)
{
	return metric_is_per_copy(metric) || metric->fine != 0;
}

double metric_value(const struct metric *metric)
{
	if (metric_is_per_copy(metric))
		return metric->per_copy.value;
	return metric->fine != 0 ? metric->fine : (double)metric->summary.median;
}

u64 span_bin_width(struct span span)
{
	return ((u64)span.high - (u64)span.low) / (HISTOGRAM_BINS - 1) + 1;
}

u64 metric_spread_bins(const struct metric *metric, struct span span, struct bin bins[HISTOGRAM_BINS])
{
	const u64 tail = HISTOGRAM_BINS - 1;
	u64 fullest = 0;

	for_each_item(bin, metric->bins) {
		s64 lowest = MAX(bin->lowest, span.low);
		u64 place = lowest > span.high ? tail : ((u64)lowest - (u64)span.low) / span_bin_width(span);
		struct bin *to = &bins[MIN(place, tail)];

		to->lowest = to->count ? MIN(to->lowest, lowest) : lowest;
		to->count += bin->count;
		fullest = MAX(fullest, to->count);
	}
	return fullest;
}

double run_ticks_per_second(const struct run *run)
{
	s64 rate;

	if (!strcmp(run_machine(run, "ticks-from"), "guess") ||
	    !read_integer(run_machine(run, "ticks-per-second"), 0, &rate))
		return 0;
	return (double)MAX(rate, 0);
}

/* The cores of a hybrid part differ, so only a ratio from the same CPU will do. */
void run_convert_times(struct run *run)
{
	g_autoptr(GHashTable) ratios = g_hash_table_new(NULL, NULL);
	const double rate = run_ticks_per_second(run);

	for_each_item(experiment, run->experiments) {
		bool counts = !strcmp(experiment->name, "cost.clock") || !strcmp(experiment->name, "cost.handler");
		const struct metric *ratio = counts ? experiment_metric(experiment, "core-cycles") : NULL;

		if (ratio && ratio->summary.median > 0 &&
		    !g_hash_table_contains(ratios, GUINT_TO_POINTER(experiment->cpu)))
			g_hash_table_insert(ratios, GUINT_TO_POINTER(experiment->cpu), (void *)ratio);
	}
	for_each_item(experiment, run->experiments) {
		const struct metric *ratio = g_hash_table_lookup(ratios, GUINT_TO_POINTER(experiment->cpu));

		experiment->cycles_per_tick = ratio ? (double)ratio->summary.median / 1000 : 0;
		for_each_item(metric, experiment->metrics) {
			metric->has_cycles = metric_is_time(metric) && ratio;
			metric->has_nanoseconds = metric_is_time(metric) && rate > 0;
			metric->cycles = metric_value(metric) * experiment->cycles_per_tick;
			metric->nanoseconds = rate > 0 ? metric_value(metric) * 1e9 / rate : 0;
		}
	}
}
