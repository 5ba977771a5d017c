/* Which of a metric's statistics can be believed, and the bins of its histogram. */
#include "host/log/run.h"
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
void metric_assess(struct metric *metric, const struct experiment *experiment)
{
	const struct summary *summary = &metric->summary;

	metric->first_method = !metric->copies && suite_lists(suite_group_of(experiment->name)->by_difference,
							      experiment->name, metric->name);
	metric->has_min = !metric->first_method || summary->min >= summary->median - summary->median / 5;
	metric->has_p99 = summary->count >= P99_LEAST_SAMPLES;
	metric->span.low = metric->has_min ? summary->min : summary->median_low;
	metric->span.high = MAX(metric->has_p99 ? summary->p99 : top_of_bulk(metric), metric->span.low);
	/* A run of all the copies is read to the nearest tick. So is each sample, which may have widened their
	 * interval. */
	double rounding = 0.5 / MAX(metric->copies, 1);

	metric->fine_low = MIN(metric->fine - rounding, (double)summary->median_low + 0.5);
	metric->fine_high = MAX(metric->fine + rounding, (double)summary->median_high - 0.5);
}

u64 span_bin_width(struct span span)
{
	return ((u64)span.high - (u64)span.low) / (HISTOGRAM_BINS - 1) + 1;
}

void metric_spread_bins(const struct metric *metric, struct span span, struct bin bins[HISTOGRAM_BINS])
{
	const u64 tail = HISTOGRAM_BINS - 1;

	for_each_item(bin, metric->bins) {
		s64 lowest = MAX(bin->lowest, span.low);
		u64 place = lowest > span.high ? tail : ((u64)lowest - (u64)span.low) / span_bin_width(span);
		struct bin *to = &bins[MIN(place, tail)];

		to->lowest = to->count ? MIN(to->lowest, lowest) : lowest;
		to->count += bin->count;
	}
}
