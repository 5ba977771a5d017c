/*
 * Verdicts go by the rules of a comparison. Each log is held against the one before it, which shows steps, and against
 * the first, which shows drift. What has got worse stays so while it is worse than in the log that showed it to be.
 */
#include "host/trend/trend.h"

#include <math.h>
#include <string.h>

#include "host/command.h"
#include "host/trend/shifts.h"
#include "lib/text.h"

/* A 99% interval spans so many standard deviations. */
#define INTERVAL_DEVIATIONS 5.15

struct trend trend_new(const struct report_options *options)
{
	return (struct trend){
		.fleet = fleet_new(options, 0),
		.references = g_ptr_array_new_with_free_func(report_free),
		.findings = g_ptr_array_new(),
		.histories = g_ptr_array_new(),
		.finding_index = g_hash_table_new(g_str_hash, g_str_equal),
		.history_index = g_hash_table_new(g_str_hash, g_str_equal),
	};
}

void trend_free(struct trend *trend)
{
	g_ptr_array_unref(trend->references);
	g_ptr_array_unref(trend->findings);
	g_ptr_array_unref(trend->histories);
	g_hash_table_unref(trend->finding_index);
	g_hash_table_unref(trend->history_index);
	fleet_free(&trend->fleet);
}

static struct finding *add_finding(struct trend *trend)
{
	struct finding *finding = arena_allocate(&trend->fleet.arena, sizeof(*finding));

	g_ptr_array_add(trend->findings, finding);
	return finding;
}

/* A figure is judged by its whole history, unless it is exact, or its method changed and its history began anew. */
static bool is_for_comparison(const struct change *change)
{
	return !change->new_metric || change->new_metric->exact ||
	       change->old_metric->first_method != change->new_metric->first_method;
}

/* A failure is not new merely because an earlier log was not asked for its experiment. */
static bool was_asked_of(const struct run *earlier, const struct run *run, const struct change *change)
{
	return !change->experiment_is_new || run_asked_for(earlier, run, change->experiment->name);
}

static void note_worse(struct trend *trend, const struct change *change, const struct report *reference, size_t log)
{
	struct finding *finding = g_hash_table_lookup(trend->finding_index, change->subject);

	if (!finding) {
		finding = add_finding(trend);
		g_hash_table_insert(trend->finding_index, (char *)g_intern_string(change->subject), finding);
	}
	if (!finding->since)
		*finding =
			(struct finding){COURSE_WORSE,
					 change->kind,
					 g_intern_string(change->subject),
					 g_intern_string(change->before),
					 g_intern_string(change->after),
					 g_intern_string(change->detail),
					 .began = log,
					 .rank = change->experiment ? miss_rank(change->experiment, change->check) : 0,
					 .times = finding->times + 1,
					 .since = reference};
	finding->latest = log;
}

/* A log that did not run the experiment says nothing of it. A subject that names none is a key of the machine. */
static bool puts_to_test(const struct run *run, GHashTable *experiments, const struct finding *finding)
{
	g_autofree char *name = g_strndup(finding->subject, text_until(finding->subject, ' '));

	for (const GSList *each = g_hash_table_lookup(experiments, name); each; each = each->next)
		if (((const struct experiment *)each->data)->status != STATUS_SKIP)
			return true;
	return *run_machine(run, finding->subject);
}

/* The first log stays, as does any that an open finding rests on, or that ran what no later one did. */
static bool is_needed(const struct trend *trend, const struct report *reference, const struct report *newest)
{
	for_each_pointer(struct finding, finding, trend->findings)
		if (finding->since == reference)
			return true;
	return reference == trend->references->pdata[0] ||
	       (run_is_partial(newest->run) && !run_is_partial(reference->run));
}

static void follow_verdicts(struct trend *trend, struct report *report, size_t log)
{
	const struct report_options *options = trend->fleet.options;
	g_autoptr(GHashTable) experiments = list_by_name(report->run->experiments);

	for_each_pointer(struct report, reference, trend->references) {
		struct arena arena = {0};
		const struct comparison *comparison =
			compare_runs(&arena, reference->run, report->run, options->threshold, options->strict);

		for_each_item(change, comparison->changes)
			if (change->effect == EFFECT_WORSE && is_for_comparison(change) &&
			    was_asked_of(reference->run, report->run, change))
				note_worse(trend, change, reference, log);
		arena_free(&arena);
	}
	for_each_pointer(struct finding, finding, trend->findings) {
		if (finding->since && finding->latest != log && puts_to_test(report->run, experiments, finding)) {
			finding->course = COURSE_MENDED;
			finding->since = NULL;
		}
	}
	for (unsigned i = trend->references->len; i-- > 0;)
		if (!is_needed(trend, trend->references->pdata[i], report))
			g_ptr_array_remove_index(trend->references, i);
	g_ptr_array_add(trend->references, report);
}

static struct history *history_of(struct trend *trend, const struct experiment *experiment, const struct metric *metric)
{
	struct arena arena = {0};
	const char *subject =
		arena_print(&arena, "%s %s%s", experiment_label(&arena, experiment, experiment->cpu), metric->name,
			    metric_has_fraction(metric) ? ", per " G_STRINGIFY(PARTS_OF_A_COPY) " copies" : "");
	struct history *history = g_hash_table_lookup(trend->history_index, subject);

	if (!history) {
		history = arena_allocate(&trend->fleet.arena, sizeof(*history));
		*history = (struct history){g_intern_string(subject), g_intern_string(metric->unit),
					    .is_cost = metric_is_cost(metric)};
		g_hash_table_insert(trend->history_index, (char *)history->subject, history);
		g_ptr_array_add(trend->histories, history);
	}
	arena_free(&arena);
	return history;
}

static void follow_figures(struct trend *trend, const struct report *report, size_t log)
{
	const struct run *run = report->run;
	struct headlines headlines = report_headlines(report->arena, run);

	for_each_item(experiment, run->experiments) {
		for_each_item(metric, experiment->metrics) {
			struct margin margin = figure_margin(run, experiment, metric, trend->fleet.options->threshold);
			const struct summary summary = metric_in_parts(metric, PARTS_OF_A_COPY).summary;

			if (metric->exact || isinf(margin.least))
				continue;
			struct history *history = history_of(trend, experiment, metric);

			margin.plus *= metric_has_fraction(metric) ? PARTS_OF_A_COPY : 1;
			margin.least = MAX(margin.least, history->margin.least);
			history->margin = margin;
			*list_add(&trend->fleet.arena, &history->points) = (struct point){
				log, summary.median, summary.median_low, summary.median_high, metric->first_method};
		}
	}
	for_each_item(headline, headlines)
		history_of(trend, headline->experiment, headline->metric)->title = headline->title;
}

bool trend_add(void *context, struct report *report)
{
	struct trend *trend = context;
	const size_t log = trend->fleet.members.count;

	if (trend->references->len)
		report_expect_like(report, ((const struct report *)trend->references->pdata[0])->run, "the first log");
	fleet_add(&trend->fleet, report);
	if (trend_trouble(&trend->fleet.members.items[log]))
		return false;
	trend->tested += report->exit_status != EXIT_UNTESTED;
	follow_verdicts(trend, report, log);
	follow_figures(trend, report, log);
	return true;
}

static void add_shift(struct trend *trend, struct history *history, const struct point *points, struct shift shift)
{
	struct arena *arena = &trend->fleet.arena;
	const double rise = shift.after - shift.before;

	history->worse |= rise > 0 && shift.lasts;
	*add_finding(trend) = (struct finding){
		.course = rise < 0	? COURSE_BETTER
			  : shift.lasts ? COURSE_WORSE
					: COURSE_MENDED,
		.kind = history->is_cost ? CHANGE_COST : CHANGE_FIGURE,
		.subject = history->subject,
		.before = arena_print(arena, "%.0f", shift.before),
		.after = arena_print(arena, "%.0f", shift.after),
		.detail = shift.before < 1
				  ? history->unit
				  : arena_print(arena, "%s, %+.1f%%", history->unit, 100 * rise / shift.before),
		.drifts = shift.end > shift.start,
		.began = points[shift.start].log,
		.rank = UINT_MAX,
		.latest = points[shift.end].log,
	};
}

/* Only figures that one method gave are held against each other. */
static void judge_history(struct trend *trend, struct history *history)
{
	const struct point *points = history->points.items, *end = points + history->points.count;
	double *medians = arena_allocate(&trend->fleet.arena, history->points.count * sizeof(double));
	s64 *widths = arena_allocate(&trend->fleet.arena, history->points.count * sizeof(s64));

	for (size_t count; points < end; points += count) {
		for (count = 0; points + count < end && points[count].first_method == points->first_method; count++) {
			medians[count] = (double)points[count].median;
			widths[count] = (s64)((u64)points[count].high - (u64)points[count].low);
		}
		g_autoptr(GArray) shifts = shifts_find(
			medians, count, (double)stats_median(widths, count) / INTERVAL_DEVIATIONS, history->margin);
		const struct shift *all = (const struct shift *)shifts->data;

		/* A fall is news if it lasts, and does not merely mend the rise before it. */
		for (unsigned i = 0; i < shifts->len; i++)
			if (all[i].after > all[i].before || (all[i].lasts && (!i || all[i - 1].lasts)))
				add_shift(trend, history, points, all[i]);
	}
}

/* A shell puts night-10.log before night-2.log. */
static void check_dates(struct trend *trend)
{
	struct fleet *fleet = &trend->fleet;

	for (size_t log = 1; log < fleet->members.count; log++) {
		const char *earlier = run_machine(fleet->members.items[log - 1].run, "date");
		const char *later = run_machine(fleet->members.items[log].run, "date");

		if (*later && strcmp(earlier, later) > 0) {
			*list_add(&fleet->arena, &trend->notes) =
				arena_print(&fleet->arena,
					    "%s is dated before %s, yet was given after it. Give the oldest log first.",
					    trend_log_name(trend, log), trend_log_name(trend, log - 1));
			return;
		}
	}
}

static int order_of_findings(const void *first, const void *second)
{
	const struct finding *a = *(const struct finding *const *)first, *b = *(const struct finding *const *)second;

	if (a->course != b->course)
		return a->course < b->course ? -1 : 1;
	if (a->began != b->began)
		return a->began < b->began ? -1 : 1;
	return (a->rank > b->rank) - (a->rank < b->rank);
}

void trend_finish(struct trend *trend)
{
	struct fleet *fleet = &trend->fleet;

	fleet_survey(fleet);
	for_each_pointer(struct history, history, trend->histories)
		judge_history(trend, history);
	g_ptr_array_sort(trend->findings, order_of_findings);
	for_each_pointer(struct finding, finding, trend->findings) {
		struct history *history = g_hash_table_lookup(trend->history_index, finding->subject);

		trend->worse += finding->course == COURSE_WORSE;
		if (history)
			*list_add(&fleet->arena, &history->findings) = *finding;
	}
	check_dates(trend);
	if (trend->references->len) {
		const struct report *last = trend->references->pdata[trend->references->len - 1];

		for_each_item(pair, last->run->unmet)
			*list_add(&fleet->arena, &trend->notes) =
				arena_print(&fleet->arena, UNMET_NOTE, pair->key, pair->value);
	}
	fleet->exit_status = trend->worse ? EXIT_FAILED : trend->tested ? EXIT_PASSED : EXIT_UNTESTED;
	for_each_item(member, fleet->members)
		if (trend_trouble(member))
			fleet->exit_status = worse_exit(fleet->exit_status, member->exit_status);
}
