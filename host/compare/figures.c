/* Costs and other figures: which have moved beyond their noise, and which of those for the worse. */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "host/compare/parts.h"
#include "host/log/match.h"
#include "lib/allowances.h"
#include "lib/suite.h"

static bool is_breakdown(const struct experiment *experiment, const struct metric *metric)
{
	return suite_lists(suite_group_of(experiment->name)->loose, experiment->name, metric->name);
}

/*
 * The first method priced everything beside a lone counter of instructions, which under KVM costs more. So against a
 * figure of that method a rise is real and a fall is not, but for two cases: a selector now changes beside a second
 * counter, and on KVM the APIC is now reached by another route.
 */
static bool rise_is_real(const struct subject *subject, const struct metric *old, const struct metric *new)
{
	const struct comparison *comparison = subject->comparison;
	bool uses_apic = !strcmp(subject->new->name, "cost.unmask") || !strcmp(subject->new->name, "cost.interrupt");

	if (old->first_method == new->first_method)
		return true;
	return old->first_method && strcmp(new->name, "selector-changed") != 0 &&
	       !(uses_apic && strcmp(run_machine(comparison->old, "apic"), run_machine(comparison->new, "apic")) != 0);
}

/* The variant that still measures what the first method did under this name, or else the metric itself. */
static const struct metric *like_for_like(GHashTable *new_metrics, const struct metric *old, const struct metric *new)
{
	if (!old || !new || !old->first_method || new->first_method)
		return new;
	g_autofree char *name = g_strconcat(new->name, "-on-instructions", NULL);
	const GSList *variant = g_hash_table_lookup(new_metrics, name);

	return variant ? variant->data : new;
}

static double width(const struct summary *summary)
{
	return (double)summary->median_high - (double)summary->median_low;
}

/*
 * The interval of a few boots is their whole range, so one odd boot makes it touch any other. Then it is enough that
 * most boots of one run are far beyond all of the other's.
 */
static bool most_boots_are_above(const struct summary *high, const struct summary *low, double margin)
{
	return (double)high->median - (double)low->median_high > MAX(margin, 2 * width(low)) ||
	       (double)high->median_low - (double)low->median > MAX(margin, 2 * width(high));
}

/*
 * A few late interrupts make the histogram's bins wide, and its span then says little. One boot's interval holds a
 * third of its samples, so three times that is the spread too.
 */
static double spread_of_skid(const struct run *run, const struct metric *skid)
{
	return MAX((double)skid->span.high - (double)MAX(skid->span.low, 0),
		   run->pooled == 1 ? 3 * width(&skid->summary) : 0);
}

struct margin figure_margin(const struct run *run, const struct experiment *experiment, const struct metric *metric,
			    double threshold)
{
	const double usual = threshold / 100,
		     ticks_per_microsecond = strtod(run_machine(run, "ticks-per-second"), NULL) / 1e6;

	if (metric->exact)
		return (struct margin){.share = 1.0 / EXACT_COUNT_PARTS};
	if (suite_lists(suite_group_of(experiment->name)->skids, experiment->name, metric->name))
		return (struct margin){MAX(usual, 1), SKID_OF_ANY_CORE, spread_of_skid(run, metric)};
	if (!metric_is_cost(metric))
		return (struct margin){.least = INFINITY};
	if (is_breakdown(experiment, metric))
		return (struct margin){MAX(usual, 1), .plus = LOOSE_RISE_MICROSECONDS * ticks_per_microsecond};
	return (struct margin){.share = usual};
}

double margin_at(struct margin margin, double size)
{
	return MAX(fabs(size) * margin.share + margin.plus, margin.least);
}

/* The least rise that counts. Only a skid has a least margin that is finite, and either run may set it. */
static double margin_of(const struct subject *subject, const struct metric *old, const struct metric *new, double parts)
{
	const struct comparison *comparison = subject->comparison;
	struct margin margin = figure_margin(comparison->new, subject->new, new, comparison->threshold);
	double least = figure_margin(comparison->old, subject->old, old, comparison->threshold).least;

	margin.plus *= parts;
	return MAX(margin_at(margin, (double)old->summary.median), isinf(least) ? 0 : least);
}

/* A figure moved only if its median left the margin behind, and the two 99% intervals do not touch. */
static enum effect effect_of_figure(const struct subject *subject, const struct metric *old, const struct metric *new,
				    double parts)
{
	const struct comparison *comparison = subject->comparison;
	const struct summary *before = &old->summary, *after = &new->summary;
	double rise = (double)after->median - (double)before->median, margin = margin_of(subject, old, new, parts);

	/* The baseline is taken to have the right count, which every boot must give. */
	if (new->exact &&
	    MAX((double)before->min - (double)after->min, (double)after->max - (double)before->max) > margin)
		return EFFECT_WORSE;
	if (after->median_low <= before->median_high && before->median_low <= after->median_high) {
		double rise_at_most = (double)after->median_high - (double)before->median_high;

		if ((comparison->old->pooled == 1 && comparison->new->pooled == 1) ||
		    MAX(fabs(rise), rise_at_most) <= 2 * margin)
			return EFFECT_NOISE;
		if (!(rise > 0 ? most_boots_are_above(after, before, 2 * margin)
			       : most_boots_are_above(before, after, 2 * margin)))
			return EFFECT_NEUTRAL;
	}
	if (fabs(rise) <= margin)
		return EFFECT_NEUTRAL;
	if (new->exact)
		return EFFECT_WORSE;
	if (rise > 0)
		return rise_is_real(subject, old, new) ? EFFECT_WORSE : EFFECT_NEUTRAL;
	return old->first_method == new->first_method || strcmp(old->name, new->name) != 0 ? EFFECT_BETTER
											   : EFFECT_NEUTRAL;
}

/* The range of an exact count is that of its boots, since its other runs were disturbed. */
struct metric metric_in_parts(const struct metric *metric, double parts)
{
	const struct per_copy *per_copy = &metric->per_copy;
	struct metric result = *metric;
	struct summary *summary = &result.summary;

	if (!metric_is_per_copy(metric)) {
		if (metric->fine != 0 && parts > 1) {
			summary->median = llround(metric->fine * parts);
			summary->median_low = llround(metric->fine_low * parts);
			summary->median_high = llround(metric->fine_high * parts);
		}
		return result;
	}

	g_autofree s64 *runs = g_new(s64, per_copy->runs.count);
	s64 least = llround(per_copy->least * parts), most = llround(per_copy->most * parts);

	for (size_t i = 0; i < per_copy->runs.count; i++)
		runs[i] = llround(per_copy->runs.items[i] * parts);
	*summary = stats_summarise(runs, per_copy->runs.count);
	summary->median = llround(per_copy->value * parts);
	summary->median_low = metric->exact ? least : MIN(summary->median_low, least);
	summary->median_high = metric->exact ? most : MAX(summary->median_high, most);
	summary->min = least;
	summary->max = most;
	return result;
}

static const char *figure_text(struct arena *arena, const struct metric *metric)
{
	if (!metric)
		return ABSENT;

	struct summary summary = metric_in_parts(metric, PARTS_OF_A_COPY).summary;

	if (metric_has_fraction(metric))
		return arena_print(arena, "%.10g [%.10g, %.10g]", (double)summary.median / PARTS_OF_A_COPY,
				   (double)summary.median_low / PARTS_OF_A_COPY,
				   (double)summary.median_high / PARTS_OF_A_COPY);
	return arena_print(arena, "%lld [%lld, %lld]", summary.median, summary.median_low, summary.median_high);
}

static const char *figure_detail(struct arena *arena, const struct metric *old, const struct metric *new, double parts)
{
	double before = (double)old->summary.median / parts, rise = (double)new->summary.median / parts - before;
	int places = parts > 1 ? 3 : 0;
	const char *method = old->first_method != new->first_method ? "; the method differs" : "";

	if (strcmp(old->name, new->name) != 0)
		method = arena_print(arena, "; now named %s", new->name);
	if (before == 0)
		return arena_print(arena, "%+.*f %s%s", places, rise, new->unit, method);
	return arena_print(arena, "%+.*f %s, %+.1f%%%s", places, rise, new->unit, 100 * rise / fabs(before), method);
}

static void judge_figure(const struct subject *subject, struct change *change)
{
	const struct metric *old = change->old_metric, *new = change->new_metric;
	double parts = metric_has_fraction(old) && metric_has_fraction(new) ? PARTS_OF_A_COPY : 1;
	struct metric before = metric_in_parts(old, parts), after = metric_in_parts(new, parts);

	change->effect = effect_of_figure(subject, &before, &after, parts);
	change->detail = figure_detail(subject->comparison->arena, &before, &after, parts);
}

void compare_metrics(const struct subject *subject)
{
	struct arena *arena = subject->comparison->arena;
	g_autoptr(GHashTable) new_metrics = list_by_name(subject->new->metrics);

	for_each_match(pair, match_metrics(subject->old, subject->new)) {
		const struct metric *either = pair->new ? pair->new : pair->old;
		const struct metric *old = pair->old, *new = like_for_like(new_metrics, old, pair->new);
		struct change change = {
			.kind = metric_is_cost(either) ? CHANGE_COST : CHANGE_FIGURE,
			.subject = arena_print(arena, "%s %s", subject->label, either->name),
			.before = figure_text(arena, old),
			.after = figure_text(arena, new),
			.experiment = subject->new,
			.old_metric = old,
			.new_metric = new,
		};

		if (old && new)
			judge_figure(subject, &change);
		comparison_add(subject->comparison, change);
	}
}
