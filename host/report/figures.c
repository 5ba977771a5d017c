#include "host/report/figures.h"

#include <string.h>

#include "host/report/snippets.h"
#include "lib/text.h"

struct headlines report_headlines(struct arena *arena, const struct run *run)
{
	struct headlines headlines = {0};
	const struct suite_headline *wanted;

	for (unsigned i = 0; (wanted = suite_headline(i)); i++) {
		for_each_item(experiment, run->experiments) {
			if (strcmp(experiment->name, wanted->experiment) != 0)
				continue;
			const struct metric *metric = wanted->metric ? experiment_metric(experiment, wanted->metric)
								     : experiment->metrics.items;

			if (metric) {
				*list_add(arena, &headlines) = (struct headline){wanted->title, experiment, metric, i};
				break;
			}
		}
	}
	return headlines;
}

const char *metric_copies_text(struct arena *arena, const struct metric *metric)
{
	return metric->copies > 1 ? arena_print(arena, "means of %u", metric->copies) : "";
}

/* The literature gives times in cycles. */
const char *metric_published_text(struct arena *arena, const struct metric *metric)
{
	if (!*metric->published || (metric_is_time(metric) && !metric->has_cycles))
		return "";
	return arena_print(arena, "in %s, ours is %.0f and the published figure %s",
			   metric->has_cycles ? "cycles" : metric->unit,
			   metric->has_cycles ? metric->cycles : (double)metric->summary.median, metric->published);
}

const char *metric_in_a_line(struct arena *arena, const struct metric *metric)
{
	const char *result =
		metric_is_per_copy(metric)
			? arena_print(arena, "%s: %s %s per copy", metric->name,
				      per_copy_text(arena, metric, metric->per_copy.value), metric->unit)
			: arena_print(arena, "%s: median %lld %s", metric->name, metric->summary.median, metric->unit);

	return arena_join(arena, result, "; published: ", metric_published_text(arena, metric));
}

const char *figures_conditions(struct arena *arena, const struct run *run)
{
	const struct experiment *timed = NULL;
	const char *microcode = run_machine(run, "microcode"), *text;
	const char *clock = text_after(run_machine(run, "arch"), "ppc")	 ? "time base"
			    : !strcmp(run_machine(run, "arch"), "arm64") ? "timer"
									 : "TSC";
	double rate = run_ticks_per_second(run);

	for_each_item(experiment, run->experiments)
		for_each_item(metric, experiment->metrics)
			timed = timed || !metric_is_time(metric) ? timed : experiment;
	if (!timed)
		return "";
	text = rate > 0 ? arena_print(arena, "The %s ticks at %.3f GHz", clock, rate / 1e9)
			: arena_print(arena, "The rate of the %s is unknown", clock);
	if (timed->cycles_per_tick > 0)
		text = arena_print(arena, "%s, and a tick is %.3f core cycles", text, timed->cycles_per_tick);
	else
		text = arena_print(arena, "%s; core cycles are unknown, since cost.clock did not count them", text);
	return arena_print(arena, "%s%s%s.", text, *microcode ? "; microcode " : "", microcode);
}

const char *figures_read_ratio(struct arena *arena, const struct run *run)
{
	static const struct {
		const char *slow, *quick, *slow_words, *quick_words;
	} pairs[] = {{"rdmsr", "rdpmc", "RDMSR", "RDPMC"}, {"selected", "mrs", "A selected read", "a direct one"}};

	for (size_t i = 0; i < ARRAY_SIZE(pairs); i++) {
		const struct metric *slow = run_metric(run, "cost.read", pairs[i].slow);
		const struct metric *quick = run_metric(run, "cost.read", pairs[i].quick);

		if (slow && quick && metric_value(slow) > 0 && metric_value(quick) > 0)
			return arena_print(arena, "%s costs %.2f times as much as %s.", pairs[i].slow_words,
					   metric_value(slow) / metric_value(quick), pairs[i].quick_words);
	}
	return "";
}

const char *figures_shrinking(struct arena *arena, const struct run *run)
{
	size_t falls = 0, leaps = 0;
	s64 furthest_fall = 0, furthest_leap = 0;
	bool looked = false;

	for_each_item(experiment, run->experiments) {
		if (!text_after(experiment->name, "shrink."))
			continue;
		const struct metric *fall = experiment_metric(experiment, "roll-back-size");
		const struct metric *leap = experiment_metric(experiment, "corruption-size");

		looked |= experiment->status == STATUS_PASS || experiment_metric(experiment, "wrap");
		falls += fall ? fall->summary.count : 0;
		leaps += leap ? leap->summary.count : 0;
		furthest_fall = MAX(furthest_fall, fall ? fall->summary.max : 0);
		furthest_leap = MAX(furthest_leap, leap ? leap->summary.max : 0);
	}
	const char *leapt = leaps ? arena_print(arena, "%zu reading%s leapt up or down, by up to %#llx", leaps,
						plural(leaps), furthest_leap)
				  : "";

	if (falls)
		return arena_print(arena, "a counter shrank %zu time%s, by up to %lld events%s%s", falls, plural(falls),
				   furthest_fall, leaps ? "; " : "", leapt);
	return leaps || !looked ? leapt : "no counter shrank, but at its wrap";
}

struct pairs figures_summaries(struct arena *arena, const struct run *run)
{
	const char *shrinking = figures_shrinking(arena, run);
	const struct pair all[] = {
		{"reads", figures_read_ratio(arena, run)},
		{"shrinking",
		 *shrinking ? arena_print(arena, "%c%s.", g_ascii_toupper(*shrinking), shrinking + 1) : ""},
		{"clock", figures_conditions(arena, run)},
	};
	struct pairs summaries = {0};

	for (size_t i = 0; i < ARRAY_SIZE(all); i++)
		if (*all[i].value)
			*list_add(arena, &summaries) = all[i];
	return summaries;
}
