#include "host/report/present.h"

#include "host/command.h"
#include "host/report/crashes.h"
#include "host/report/report.h"
#include "host/target/kvm.h"

static int exit_status_of(const struct report *report)
{
	const struct comparison *comparison = report->comparison;
	enum status verdict = report->run->verdict;

	if (report->run->unreadable || (comparison && comparison->mismatch))
		return EXIT_BAD_INPUT;
	if (verdict == STATUS_ERROR || (comparison && !run_is_complete(comparison->old)))
		return EXIT_ERROR;
	if (comparison ? comparison->regressions > 0
		       : run_fails(report->run, report->strict ? STATUS_WARN : STATUS_FAIL))
		return EXIT_FAILED;
	return verdict == STATUS_SKIP ? EXIT_UNTESTED : EXIT_PASSED;
}

static struct report make_report(const struct run *run, const struct comparison *comparison, struct arena *arena,
				 const struct report_options *options)
{
	struct report report = {
		.run = run,
		.comparison = comparison,
		.arena = arena,
		.all = options->all,
		.strict = options->strict,
		.changes_only = options->changes_only,
		.several_cpus = run_has_several_cpus(run),
	};

	report.exit_status = exit_status_of(&report);
	return report;
}

struct report report_alone(const struct report *like, const struct run *run)
{
	return make_report(run, NULL, like->arena, &(struct report_options){.all = like->all, .strict = like->strict});
}

static void add_notes(struct run *run)
{
	const struct kvm_obstacle *obstacle = kvm_obstacle_named(run_machine(run, "host.stand-in"));
	g_autofree char *skipped = run_option(run, "skip");

	if (skipped)
		run_say(run, &run->notes, "Left out on request (--skip): %s", skipped);
	for_each_item(pair, run->unmet)
		run_say(run, &run->notes, UNMET_NOTE, pair->key, pair->value);
	if (obstacle)
		run_say(run, &run->notes, "The host's own PMU was not tested, since %s. Remedy: %s.", obstacle->cause,
			obstacle->remedy);
	run_locate_crashes(run);
}

static void refuse(struct report *report, const char *why)
{
	struct run *run = (struct run *)report->run;

	run_say(run, &run->problems, "%s", why);
	run_judge(run);
	report->exit_status = EXIT_BAD_INPUT;
}

void report_expect_like(struct report *report, const struct run *other, const char *what)
{
	const char *mismatch = runs_mismatch(report->arena, other, report->run);

	if (mismatch)
		refuse(report, arena_print(report->arena, "Against %s it has %s.", what, mismatch));
}

struct report *report_make(struct run *run, const struct report_options *options)
{
	struct arena *arena = &run->arena;
	struct report *report = arena_allocate(arena, sizeof(*report));
	const struct run *baseline = options->baseline;
	const struct comparison *comparison = NULL;

	expectations_apply(&options->expectations, run);
	add_notes(run);
	complain_of(run, &run->notices);
	complain_of(run, &run->refusals);
	if (baseline && !run->refusals.count && !run->unreadable &&
	    (options->changes_only || !runs_mismatch(arena, baseline, run)))
		comparison = compare_runs(arena, baseline, run, options->threshold, options->strict);
	*report = make_report(run, comparison, arena, options);
	if (baseline && !comparison)
		report_expect_like(report, baseline, "the baseline");
	for_each_item(refusal, run->refusals)
		refuse(report, arena_print(arena, "Refused: %s", *refusal));
	return report;
}

int report_present(struct run *run, const struct report_options *options)
{
	const struct report *report = report_make(run, options);
	const int status = report->exit_status;

	/* The cause of any other bad input has been told. */
	if (status != EXIT_BAD_INPUT || report->comparison)
		options->format->write(stdout, report);
	else if (!run->refusals.count && !run->unreadable)
		complain("the baseline %s has %s. To see them side by side all the same, use barepmu compare.",
			 options->baseline->source, runs_mismatch(&run->arena, options->baseline, run));
	run_free(run);
	return status;
}
