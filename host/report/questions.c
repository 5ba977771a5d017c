/* The answers to the five questions of docs/questions.md, each from the figures of one run. */
#include <string.h>

#include "host/report/figures.h"

struct asking {
	struct arena *arena;
	const struct run *run;
	const struct experiment *experiment; /* the one that answers */
};

/* Adds a clause that ends in a figure, if the run has that. */
static const char *with_figure(const struct asking *asking, const char *text, const char *clause,
			       const char *experiment, const char *name)
{
	const struct metric *metric = run_metric(asking->run, experiment, name);

	if (!metric)
		return text;
	if (metric->has_cycles)
		return arena_print(asking->arena, "%s%s %.0f cycles", text, clause, metric->cycles);
	return arena_print(asking->arena, "%s%s %lld %s", text, clause, metric->summary.median,
			   strcmp(metric->unit, "ticks-apart") ? metric->unit : "ticks");
}

static const char *with_text(const struct asking *asking, const char *text, const char *clause, const char *words)
{
	return *words ? arena_print(asking->arena, "%s%s %s", text, clause, words) : text;
}

static const char *observed(const struct asking *asking, const char *name)
{
	const struct check *check = experiment_check(asking->experiment, name);
	const char *text = check ? check->observed : "", *tally = strstr(text, " (");

	return tally ? arena_copy(asking->arena, text, (size_t)(tally - text)) : text;
}

static const char *interrupt_cost(const struct asking *asking)
{
	const struct metric *trip = experiment_metric(asking->experiment, "round-trip");
	const struct experiment *mask = run_find(asking->run, "overflow.mask", asking->experiment->cpu);
	const char *text = with_figure(asking, "", "It costs", "cost.interrupt", "round-trip");

	if (trip && trip->has_nanoseconds)
		text = arena_print(asking->arena, "%s (%.0f ns)", text, trip->nanoseconds);
	text = arena_print(asking->arena, "%s with the smallest handler", text);
	text = with_figure(asking, text, "; the body of a profiler's handler takes", "cost.handler", "by-rdmsr");
	text = with_figure(asking, text, "; the body of a profiler's handler takes", "cost.handler", "by-mfspr");
	text = with_figure(asking, text, "; the body of a profiler's handler that selects each counter takes",
			   "cost.handler", "by-selected");
	text = with_figure(asking, text, ", and reading them directly saves", "cost.handler", "mrs-saves");
	text = with_figure(asking, text, ", RDPMC saves", "cost.handler", "rdpmc-saves");
	text = with_figure(asking, text, " and the LVTPC unmask adds", "cost.handler", "unmask-adds");
	return with_text(asking, text, "; here that unmask is", mask ? experiment_fact(mask, "unmask") : "");
}

static const char *task_counts(const struct asking *asking)
{
	const char *text = with_text(asking, "By adding the unsigned 32-bit difference at each switch",
				     ", which gave the right total of", observed(asking, "total"));

	text = with_figure(asking, text, " and costs", "virtual.tasks", "switch-by-reading");
	text = with_figure(asking, text, " a switch, where a save and restore costs", "virtual.tasks",
			   "switch-by-restoring");
	return with_text(asking, text, "; adding the borrow too leaves a total", observed(asking, "borrow-rule"));
}

static const char *notification(const struct asking *asking)
{
	const char *text = with_text(asking, "Yes, if a timer polls it and posts the interrupt", ": here it was",
				     experiment_fact(asking->experiment, "method"));

	text = with_text(asking, text, ": a 64-bit overflow was notified", observed(asking, "notified"));
	return with_figure(asking, text, "; a sample came late by", "virtual.sample", "polled-delay");
}

static const char *roll_back(const struct asking *asking)
{
	const char *text = arena_print(asking->arena,
				       "A roll-back if it is lower by up to 256 modulo 2^32, and else a wrap: here %s",
				       figures_shrinking(asking->arena, asking->run));

	text = with_text(asking, text, "; over", experiment_fact(asking->experiment, "known-total"));
	text = with_text(asking, text, ", that rule has", experiment_fact(asking->experiment, "rule-exact"));
	text = with_text(asking, text, ", Linux's", experiment_fact(asking->experiment, "rule-linux"));
	return with_text(asking, text, ", and taking each for a wrap",
			 experiment_fact(asking->experiment, "rule-masked"));
}

static const char *sharing(const struct asking *asking)
{
	const char *untried = experiment_fact(asking->experiment, "non-sleep");
	const char *text = *untried ? with_text(asking, "Unknown", ", since an event of its own was", untried)
				    : "Yes, on an event of its own, where it caught a lock-up";

	text = with_text(asking, text, " while the profiler's samples came to", observed(asking, "sampled"));
	return with_text(asking, text, "; on the usual cycles event it counted", observed(asking, "forced"));
}

/* Of the experiments that can answer a question, the first that ran does. */
static const struct {
	const char *question, *experiments[2];
	const char *(*answer)(const struct asking *asking);
} questions[] = {
	{"What does an overflow interrupt cost?", {"cost.interrupt"}, interrupt_cost},
	{"How are counts kept for each task from 32-bit reads?", {"virtual.tasks"}, task_counts},
	{"Can a counter that never interrupts still notify?", {"virtual.sample", "virtual.poll"}, notification},
	{"Is a smaller reading a wrap or a roll-back?", {"shrink.roll-back"}, roll_back},
	{"Can an NMI watchdog share a Netburst PMU with a profiler?", {"watchdog.sharing"}, sharing},
};

static const struct experiment *first_that_ran(const struct run *run, const char *const names[2])
{
	for (size_t i = 0; i < 2 && names[i]; i++)
		for_each_item(experiment, run->experiments)
			if (experiment->status != STATUS_SKIP && !strcmp(experiment->name, names[i]))
				return experiment;
	return NULL;
}

struct pairs run_answers(struct arena *arena, const struct run *run)
{
	struct pairs answers = {0};

	for (size_t i = 0; i < ARRAY_SIZE(questions); i++) {
		const struct asking asking = {arena, run, first_that_ran(run, questions[i].experiments)};

		if (!asking.experiment)
			continue;
		const char *answer = asking.experiment->status >= STATUS_FAIL
					     ? arena_print(arena, "This run cannot say, since %s did not pass.",
							   asking.experiment->name)
					     : arena_print(arena, "%s.", questions[i].answer(&asking));

		*list_add(arena, &answers) = (struct pair){questions[i].question, answer};
	}
	return answers;
}
