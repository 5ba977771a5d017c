#include "host/log/pool.h"

#include <stdlib.h>
#include <string.h>

#include "host/log/cases.h"
#include "host/log/match.h"
#include "host/log/metric.h"
#include "host/log/reader.h"

#define RECENT_TEXTS 100

static void add_new_texts(struct arena *arena, struct texts *texts, const struct texts *more)
{
	for_each_item(text, *more) {
		bool known = false;

		for (size_t i = texts->count - MIN(texts->count, RECENT_TEXTS); i < texts->count; i++)
			known |= !strcmp(texts->items[i], *text);
		if (!known)
			*list_add(arena, texts) = *text;
	}
}

void run_absorb(struct run *run, struct run *from)
{
	add_new_texts(&run->arena, &run->refusals, &from->refusals);
	add_new_texts(&run->arena, &run->problems, &from->problems);
	add_new_texts(&run->arena, &run->notes, &from->notes);
	add_new_texts(&run->arena, &run->notices, &from->notices);
	for_each_item(crash, from->crashes)
		*list_add(&run->arena, &run->crashes) = *crash;
	run->damaged |= from->damaged;
	run->verdict = status_worse(run->verdict, from->verdict);
	arena_adopt(&run->arena, &from->arena);
	run_free(from);
}

static void merge_experiment(struct arena *arena, struct experiment *pooled, const struct experiment *other)
{
	if (other->status > pooled->status) {
		pooled->reproducers = other->reproducers;
		pooled->status = other->status;
		pooled->reason = other->reason;
	}
	if (!pooled->facts.count ||
	    (*experiment_fact(other, "rest-skipped") && !*experiment_fact(pooled, "rest-skipped")))
		pooled->facts = other->facts;
	/* What is added comes last, so no item has moved before it is updated. */
	for_each_match(pair, match_checks(other, pooled)) {
		struct check *known = pair->new, *check = pair->old;

		if (!known)
			*list_add(arena, &pooled->checks) = *check;
		else if (check && check->status > known->status)
			*known = *check;
		else if (check && check->status == known->status && check->cases->logged)
			known->cases = cases_merge(arena, known->cases, check->cases);
	}
	for_each_match(pair, match_metrics(other, pooled)) {
		struct metric *known = pair->new, *metric = pair->old;

		if (!known)
			*list_add(arena, &pooled->metrics) = *metric;
		else if (metric)
			*list_add(arena, &known->repeats) = metric; /* NOLINT(bugprone-sizeof-expression) */
	}
}

void run_merge_experiments(struct run *run, const struct run *from)
{
	for_each_match(pair, match_experiments(from, run)) {
		struct experiment *merged = pair->new, *other = pair->old;

		if (!merged) {
			merged = list_add(&run->arena, &run->experiments);
			*merged = (struct experiment){other->name, other->reason, other->bears, .cpu = other->cpu};
		}
		if (other)
			merge_experiment(&run->arena, merged, other);
	}
}

static void pool_per_copy(struct arena *arena, struct metric *pooled)
{
	struct per_copy *per_copy = &pooled->per_copy;
	double values[SERIES_MAX] = {per_copy->value};
	size_t count = 1;

	for_each_item(repeat, pooled->repeats) {
		if (!metric_is_per_copy(pooled) || !metric_is_per_copy(*repeat))
			continue;
		values[count++] = (*repeat)->per_copy.value;
		for_each_item(each, (*repeat)->per_copy.runs)
			*list_add(arena, &per_copy->runs) = *each;
	}
	qsort(values, count, sizeof(*values), order_of_doubles);
	per_copy->least = values[0];
	per_copy->value = values[(count - 1) / 2];
	per_copy->most = values[count - 1];
}

/* A statistic holds for the pool only if it does for each boot. */
static void pool_metric(struct arena *arena, struct metric *pooled)
{
	s64 medians[SERIES_MAX], lows[SERIES_MAX], highs[SERIES_MAX], p99s[SERIES_MAX], tops[SERIES_MAX];
	double fines[SERIES_MAX];
	const struct metric first = *pooled;
	const size_t count = first.repeats.count + 1;
	struct summary *summary = &pooled->summary;
	struct bin bins[HISTOGRAM_BINS] = {0};

	pool_per_copy(arena, pooled);
	for (size_t i = 0; i < count; i++) {
		const struct metric *metric = i ? first.repeats.items[i - 1] : &first;

		medians[i] = metric->summary.median;
		lows[i] = metric->summary.median_low;
		highs[i] = metric->summary.median_high;
		p99s[i] = metric->summary.p99;
		tops[i] = metric->span.high;
		summary->min = MIN(summary->min, metric->summary.min);
		summary->max = MAX(summary->max, metric->summary.max);
		summary->count += i ? metric->summary.count : 0;
		pooled->has_min &= metric->has_min;
		pooled->has_p99 &= metric->has_p99;
		pooled->exact &= metric->exact;
		pooled->first_method |= metric->first_method;
		fines[i] = metric->fine;
		pooled->fine_low = MIN(pooled->fine_low, metric->fine_low);
		pooled->fine_high = MAX(pooled->fine_high, metric->fine_high);
		pooled->copies = MAX(pooled->copies, metric->copies);
		pooled->span.low = MIN(pooled->span.low, metric->span.low);
	}
	struct summary between = stats_summarise(medians, count);
	s64 low_within = stats_median(lows, count), high_within = stats_median(highs, count);

	qsort(fines, count, sizeof(*fines), order_of_doubles);
	pooled->fine = fines[(count - 1) / 2];
	summary->median = between.median;
	summary->median_low = MIN(between.median_low, low_within);
	summary->median_high = MAX(between.median_high, high_within);
	summary->p99 = stats_median(p99s, count);
	pooled->span.high = stats_median(tops, count);
	metric_spread_bins(&first, pooled->span, bins);
	for_each_item(metric, first.repeats)
		metric_spread_bins(*metric, pooled->span, bins);
	pooled->bins.count = pooled->repeats.count = 0;
	for (size_t i = 0; i < ARRAY_SIZE(bins); i++)
		if (bins[i].count)
			*list_add(arena, &pooled->bins) = bins[i];
}

static void pass_on_lost_checks(struct experiment *to, const struct experiment *from)
{
	for_each_match(pair, match_checks(from, to)) {
		struct check *check = pair->new, *other = pair->old;

		if (check && check->status == STATUS_PASS && (!other || other->status == STATUS_SKIP)) {
			check->status = STATUS_SKIP;
			check->observed = "not made in every boot";
		}
	}
}

/* What passed in one boot becomes a skip, if another boot skipped it, or is whole and left it out. */
static void pass_on_losses(struct run *to, const struct run *from)
{
	bool whole = run_is_complete(from);

	for_each_match(pair, match_experiments(from, to)) {
		struct experiment *experiment = pair->new, *other = pair->old;

		if (experiment && other && whole)
			pass_on_lost_checks(experiment, other);
		if (experiment && experiment->status == STATUS_PASS && (other ? other->status == STATUS_SKIP : whole)) {
			experiment->status = STATUS_SKIP;
			experiment->reason = other ? other->reason : "not run in every boot";
		}
	}
}

static void expect_alike(struct run *run, const char *what, const char *first, const char *other)
{
	if (*first && *other && strcmp(first, other) != 0)
		run_say(run, &run->problems,
			"The boots of this series differ: %s is %s in the first, and %s in another.", what, first,
			other);
}

/*
 * One boot's pass must not cover for another that had less to test. The first boot takes on every other's losses, and
 * then the others take on the first's.
 */
static void expose_losses(struct run **runs, size_t count)
{
	static const char *const keys[] = {"pmu",  "pmu-version", "general-counters", "fixed-counters", "counter-width",
					   "cpus", "cpu",	  "environment",      "host.name"};
	static const char *const facts[] = {"counters", "events", "capabilities"};

	for (size_t i = 1; i < count; i++) {
		const struct experiment *first = run_find(runs[0], "info.pmu", 0),
					*other = run_find(runs[i], "info.pmu", 0);

		pass_on_losses(runs[0], runs[i]);
		for (size_t key = 0; key < ARRAY_SIZE(keys); key++)
			expect_alike(runs[i], keys[key], run_machine(runs[0], keys[key]),
				     run_machine(runs[i], keys[key]));
		for (size_t fact = 0; first && other && fact < ARRAY_SIZE(facts); fact++)
			expect_alike(runs[i], facts[fact], experiment_fact(first, facts[fact]),
				     experiment_fact(other, facts[fact]));
	}
	for (size_t i = 1; i < count; i++)
		pass_on_losses(runs[i], runs[0]);
}

struct run *pool_runs(struct run **runs, size_t count)
{
	struct run *run = runs[0];

	if (count == 1)
		return run;
	expose_losses(runs, count);
	for (size_t i = 1; i < count; i++)
		run_merge_experiments(run, runs[i]);
	for_each_item(experiment, run->experiments)
		for_each_item(metric, experiment->metrics)
			pool_metric(&run->arena, metric);
	for (size_t i = 1; i < count; i++) {
		run->ended &= runs[i]->ended;
		run_absorb(run, runs[i]);
	}
	run->pooled = (unsigned)count;
	return run;
}
