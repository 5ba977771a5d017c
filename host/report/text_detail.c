/* The long parts of the text report: everything that was found, and what changed. */
#include <string.h>

#include "host/report/figures.h"
#include "host/report/terminal.h"

static void put_described(const struct terminal *terminal, const struct experiment *experiment,
			  const struct metric *metric)
{
	struct arena *arena = terminal->arena;
	struct metric_words words = metric_in_words(arena, experiment->name, metric->name);
	const char *copies = metric_copies_text(arena, metric);

	put_metric(terminal, metric->name, metric);
	put_field(terminal, 5, 0, "",
		  arena_print(arena, "%s%s%s%s%zu sample%s%s%s.", words.title, *words.title ? ". " : "",
			      words.description, *words.title ? " " : "", metric->summary.count,
			      plural(metric->summary.count), *copies ? ", " : "", copies));
	put_field(terminal, 6, 0, "published:", metric_published_text(arena, metric));
}

static void put_experiment(const struct terminal *terminal, const struct experiment *experiment)
{
	const char *label = report_label(terminal->report, experiment);

	put_heading(terminal, label);
	fputs(": ", terminal->out);
	put_status(terminal, experiment->status, 0, status_name(experiment->status));
	if (*experiment->reason)
		put_wrapped(terminal,
			    (int)(strlen(label) + strlen(status_name(experiment->status))) + 2 +
				    fprintf(terminal->out, ": "),
			    "%s", experiment->reason);
	else
		fputc('\n', terminal->out);
	for_each_item(check, experiment->checks)
		put_with_status(terminal, 2, STATUS_WIDTH, check->status, status_name(check->status),
				arena_print(terminal->arena, "%s: expected %s, observed %s", check->name,
					    check->expected, check->observed));
	for_each_item(fact, experiment->facts)
		put_field(terminal, 2, STATUS_WIDTH - 1, "fact",
			  arena_print(terminal->arena, "%s: %s", fact->key, fact->value));
	put_per_copy_table(terminal, experiment);

	size_t others = 0;

	for_each_item(metric, experiment->metrics) {
		if (metric_is_per_copy(metric))
			continue;
		if (!others++)
			put_metric_header(terminal, "  Medians");
		put_described(terminal, experiment, metric);
	}
}

void put_everything(const struct terminal *terminal)
{
	const struct run *run = terminal->report->run;

	if (terminal->report->all) {
		put_heading(terminal, "Machine\n");
		for_each_item(pair, run->machine)
			put_field(terminal, 2, 24, pair->key, pair->value);
	}
	for_each_item(experiment, run->experiments)
		put_experiment(terminal, experiment);
}

static void put_change(const struct terminal *terminal, const struct change *change)
{
	const int effect_width = 9, indent = 2 + effect_width;
	const char *text = arena_print(terminal->arena, "%s: %s -> %s", change->subject, change->before, change->after);

	if (change->kind != CHANGE_VERDICT && *change->detail)
		text = arena_print(terminal->arena, "%s (%s)", text, change->detail);
	put_with_status(terminal, 2, effect_width, effect_status(change->effect),
			change->effect == EFFECT_WORSE ? "WORSE" : effect_name(change->effect), text);
	if (change->kind == CHANGE_VERDICT)
		put_field(terminal, indent - 1, 0, "", change->detail);
	/* A full report has said this already. */
	if (change->effect != EFFECT_WORSE || !change->check || !terminal->report->changes_only)
		return;
	put_field(terminal, indent - 1, 0, "", change->check->meaning);
	put_command(terminal, fprintf(terminal->out, "%*srerun: ", indent, ""),
		    report_rerun(terminal->report, change->experiment));
}

static void put_changes_of_kind(const struct terminal *terminal, enum change_kind kind, unsigned most)
{
	static const char *const titles[CHANGE_KINDS] = {
		"Changes in identity\n",
		"Changes in host settings\n",
		"Changes in verdicts\n",
		"Changes in cost: median [99% confidence interval]\n",
		"Changes in other figures: median [99% confidence interval]\n",
	};
	static const enum effect order[] = {EFFECT_WORSE, EFFECT_BETTER, EFFECT_KNOWN, EFFECT_NEUTRAL, EFFECT_NOISE};
	unsigned count = 0;

	for (size_t i = 0; i < ARRAY_SIZE(order); i++) {
		for_each_item(change, terminal->report->comparison->changes) {
			if (change->kind != kind || change->effect != order[i] ||
			    !report_lists_change(terminal->report, change))
				continue;
			if (!count)
				put_heading(terminal, titles[kind]);
			if (count++ < most)
				put_change(terminal, change);
		}
	}
	if (count > most)
		fprintf(terminal->out, "  and %u more, which --all shows\n", count - most);
}

void put_changes(const struct terminal *terminal, unsigned most)
{
	const struct comparison *comparison = terminal->report->comparison;
	unsigned steady = 0;

	if (comparison->mismatch) {
		fputc('\n', terminal->out);
		put_after_status(terminal, STATUS_WARN, "NOT LIKE FOR LIKE",
				 arena_print(terminal->arena, ": the runs have %s", comparison->mismatch));
	}
	for_each_item(problem, comparison->old->problems)
		put_field(terminal, 0, 0, "In the old log:", *problem);
	for (enum change_kind kind = 0; kind < CHANGE_KINDS; kind++)
		put_changes_of_kind(terminal, kind, most);
	for_each_item(change, comparison->changes)
		steady += change->effect == EFFECT_NOISE;
	fputc('\n', terminal->out);
	put_wrapped(
		terminal, 0,
		"%u figure%s stayed within the noise. A cost is worse if it rose by over %g%% and beyond its interval.",
		steady, plural(steady), comparison->threshold);
}
