#include "harness/metric.h"

#include "harness/log.h"
#include "kernel/options.h"
#include "kernel/time.h"
#include "lib/allowances.h"
#include "lib/format.h"
#include "lib/stats.h"
#include "lib/text.h"

OPTION("samples", "1..4096", "Samples for each cost (default 51)");

/* These limits, in characters of the log, leave room for the largest figures. */
#define NAME_ROOM 480
#define UNIT_ROOM 160

static unsigned samples_wanted;

void metric_read_options(void)
{
	samples_wanted = (unsigned)option_number("samples", 51, 1, SAMPLES_MAX);
}

unsigned metric_samples(void)
{
	return samples_wanted;
}

static void add_histogram(struct record *record, const s64 *sorted, size_t count)
{
	struct histogram histogram;
	char bins[HISTOGRAM_BINS * 32] = "";

	stats_histogram(sorted, count, &histogram);
	for (size_t i = 0; i < histogram.bin_count; i++)
		format_append(bins, sizeof(bins), "%s%lld:%zu", i ? "," : "", histogram.bins[i].lowest,
			      histogram.bins[i].count);
	record_add_whole(record, "bins", bins);
}

/* An undisturbed run reads one of two neighbouring ticks, as often as its true length lies near each. */
s64 metric_fine(s64 *runs, size_t count, unsigned copies)
{
	if (!count || ticks_per_second >= COARSE_TICKS_PER_SECOND)
		return 0;
	s64 median = stats_median(runs, count), sum = 0, near = 0;

	for (size_t i = 0; i < count; i++) {
		if (runs[i] >= median - 1 && runs[i] <= median + 1) {
			sum += runs[i];
			near++;
		}
	}
	return divide_rounded(sum * 1000000, MAX(near, 1) * copies);
}

s64 metric_report_with(struct trial *t, const char *name, const char *unit, s64 *samples, size_t count,
		       struct metric_notes notes)
{
	struct record record;

	if (!count)
		return 0;
	struct summary summary = stats_summarise(samples, count);

	log_begin_of(&record, "metric", t);
	record_add_within(&record, NULL, name, NAME_ROOM);
	record_add_within(&record, "unit", unit, UNIT_ROOM);
	record_addf(&record, "samples", "%zu", count);
	record_addf(&record, "min", "%lld", summary.min);
	record_addf(&record, "median", "%lld", summary.median);
	record_addf(&record, "p99", "%lld", summary.p99);
	record_addf(&record, "max", "%lld", summary.max);
	record_addf(&record, "ci", "%lld:%lld", summary.median_low, summary.median_high);
	if (notes.exact)
		record_add(&record, "exact", "1");
	if (notes.copies)
		record_addf(&record, "copies", "%u", notes.copies);
	if (!notes.copies && text_after(unit, "ticks"))
		notes.fine = metric_fine(samples, count, 1);
	if (notes.fine)
		record_addf(&record, "fine", "%lld", notes.fine);
	add_histogram(&record, samples, count);
	if (notes.published)
		record_add(&record, "published", notes.published);
	log_send(&record);
	log_tell_metric(t, name, unit, summary.median);
	t->status = status_worse(t->status, STATUS_PASS);
	trial_progress(t);
	return summary.median;
}

s64 metric_report(struct trial *t, const char *name, const char *unit, s64 *samples, size_t count)
{
	return metric_report_with(t, name, unit, samples, count, (struct metric_notes){0});
}
