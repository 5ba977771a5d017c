/* What counts against a run, and what is excused. */
#include "host/command.h"
#include "host/report/report.h"

enum status report_verdict(const struct report *report)
{
	switch (report->exit_status) {
	case EXIT_PASSED:
		return report->comparison ? STATUS_PASS : MIN(report->run->verdict, STATUS_WARN);
	case EXIT_FAILED:
		return STATUS_FAIL;
	case EXIT_UNTESTED:
		return STATUS_SKIP;
	default:
		return STATUS_ERROR;
	}
}

const char *experiment_cut_short(const struct experiment *experiment)
{
	const char *why = experiment_fact(experiment, "rest-skipped");

	return *why && experiment->status < STATUS_FAIL ? why : NULL;
}

bool report_counts_against(const struct report *report, const struct experiment *experiment)
{
	if (experiment->known || experiment->status < (report->strict ? STATUS_WARN : STATUS_FAIL))
		return false;
	return experiment->status == STATUS_ERROR || !report->comparison ||
	       comparison_finds_worse(report->comparison, experiment);
}

const char *report_excuse(const struct report *report, const struct experiment *experiment)
{
	if (experiment->known || experiment->status != STATUS_FAIL || report_counts_against(report, experiment))
		return experiment->known;
	for_each_item(check, experiment->checks)
		if (check->known && check->status == STATUS_FAIL)
			return arena_print(report->arena, "%s; the rest fails in the baseline too", check->known);
	return "fails in the baseline too";
}

bool report_lists_change(const struct report *report, const struct change *change)
{
	return change->effect != EFFECT_NOISE || report->all;
}

enum status effect_status(enum effect effect)
{
	static const enum status statuses[] = {
		[EFFECT_NEUTRAL] = STATUS_SKIP, [EFFECT_WORSE] = STATUS_FAIL, [EFFECT_BETTER] = STATUS_PASS,
		[EFFECT_KNOWN] = STATUS_WARN,	[EFFECT_NOISE] = STATUS_SKIP,
	};

	return statuses[effect];
}

struct texts report_objections(const struct report *report)
{
	struct arena *arena = report->arena;
	struct texts texts = {0};

	for_each_item(problem, report->run->problems)
		*list_add(arena, &texts) = *problem;
	if (!report->comparison)
		return texts;
	for_each_item(problem, report->comparison->old->problems)
		*list_add(arena, &texts) = arena_print(arena, "In the old log: %s", *problem);
	if (report->comparison->mismatch)
		*list_add(arena, &texts) = arena_print(arena, "The runs have %s.", report->comparison->mismatch);
	for_each_item(change, report->comparison->changes) {
		bool shown = change->kind == CHANGE_VERDICT && change->experiment &&
			     report_counts_against(report, change->experiment);

		if (change->effect == EFFECT_WORSE && !shown)
			*list_add(arena, &texts) =
				arena_print(arena, "Regression in %s: %s -> %s%s%s", change->subject, change->before,
					    change->after, *change->detail ? "; " : "", change->detail);
	}
	return texts;
}
