/* The verdicts of two runs, experiment by experiment. */
#include "host/compare/compare.h"

#include <string.h>

#include "host/compare/parts.h"
#include "host/log/asked.h"
#include "host/log/cases.h"
#include "host/log/match.h"

const char *change_kind_name(enum change_kind kind)
{
	return (const char *[]){"identity", "setting", "verdict", "cost", "figure"}[kind];
}

const char *effect_name(enum effect effect)
{
	return (const char *[]){"changed", "worse", "better", "known", "noise"}[effect];
}

void comparison_add(struct comparison *comparison, struct change change)
{
	/* A known failure may also keep its experiment from making other checks. */
	const char *known = change.check && change.check->status > STATUS_PASS ? change.check->known
			    : change.experiment				       ? change.experiment->known
									       : NULL;

	change.detail = change.detail ? change.detail : "";
	if (known && change.kind == CHANGE_VERDICT && change.effect == EFFECT_WORSE) {
		change.effect = EFFECT_KNOWN;
		change.detail = arena_join(comparison->arena, known, "; ", change.detail);
	}
	*list_add(comparison->arena, &comparison->changes) = change;
	if (change.effect != EFFECT_WORSE)
		return;
	comparison->regressions++;
	if (change.kind == CHANGE_VERDICT && change.experiment)
		comparison->worse[change.experiment - comparison->new->experiments.items] = true;
}

/* What is absent counts as skipped. */
static enum effect effect_of_verdict(const struct comparison *comparison, enum status before, enum status after)
{
	bool failing = after >= (comparison->strict ? STATUS_WARN : STATUS_FAIL);

	if (after == before)
		return failing ? EFFECT_KNOWN : EFFECT_NEUTRAL;
	if (after == STATUS_SKIP || (failing && (after > before || before == STATUS_ERROR)))
		return EFFECT_WORSE;
	return after < before ? EFFECT_BETTER : EFFECT_NEUTRAL;
}

static const char *check_detail(struct arena *arena, const struct check *old, const struct check *new)
{
	if (old && strcmp(old->observed, new->observed) != 0)
		return arena_print(arena, "expected %s, observed %s; before, %s", new->expected, new->observed,
				   old->observed);
	return arena_print(arena, "expected %s, observed %s", new->expected, new->observed);
}

/* Whether one run may have a check that the other's barepmu had not. A script's checks are its author's. */
static bool may_be_barepmus(const struct comparison *comparison, const struct check *check)
{
	return !check_is_of_script(check) &&
	       strcmp(run_machine(comparison->old, "build"), run_machine(comparison->new, "build")) != 0;
}

static void judge_dropped(const struct comparison *comparison, const struct check *old, bool after_new_miss,
			  struct change *change)
{
	/* Some checks are written only when they have something to say: of a fault, or of a disturbance. */
	if (!strcmp(old->name, "no-fault")) {
		change->effect = EFFECT_BETTER;
	} else if (may_be_barepmus(comparison, old) && !after_new_miss) {
		change->effect = EFFECT_NEUTRAL;
		change->detail = "dropped: the new run's barepmu does not make this check here";
	} else if (old->status == STATUS_WARN) {
		change->effect = EFFECT_NEUTRAL;
	}
}

static void judge_miss(const struct comparison *comparison, const struct check *old, const struct check *new,
		       struct change *change)
{
	bool counts = new->status == STATUS_FAIL || check_warns_steadily(new);
	const char *how = NULL;

	if (!old && may_be_barepmus(comparison, new)) {
		how = "added by the new run's barepmu";
	} else if (counts && (!old || old->status < new->status)) {
		change->effect = EFFECT_WORSE;
	} else if (counts) {
		how = old->status > new->status ? cases_added(comparison->arena, old, new)
		      : old->cases->noise	? "more than noise"
						: cases_worsening(comparison->arena, old, new);
		change->effect = how ? EFFECT_WORSE : change->effect;
	}
	change->detail = check_detail(comparison->arena, old, new);
	if (how)
		change->detail = arena_print(comparison->arena, "%s; %s", how, change->detail);
}

static void compare_check(const struct subject *subject, const struct check *old, const struct check *new,
			  bool after_new_miss)
{
	struct comparison *comparison = subject->comparison;
	enum status before = old ? old->status : STATUS_SKIP, after = new ? new->status : STATUS_SKIP;
	struct change change = {
		.kind = CHANGE_VERDICT,
		.effect = effect_of_verdict(comparison, before, after),
		.before = old ? status_name(before) : ABSENT,
		.after = new ? status_name(after) : ABSENT,
		.experiment = subject->new,
		.check = new,
	};

	if (!new)
		judge_dropped(comparison, old, after_new_miss, &change);
	else if (after > STATUS_PASS)
		judge_miss(comparison, old, new, &change);
	else if (!old && may_be_barepmus(comparison, new))
		change.detail = "added by the new run's barepmu";
	if (before == after && change.effect == EFFECT_NEUTRAL)
		return;
	change.subject = arena_print(comparison->arena, "%s %s", subject->label, new ? new->name : old->name);
	comparison_add(comparison, change);
}

/* A miss may keep an experiment from going on to its other checks. The checks that were dropped come last. */
static void compare_checks(const struct subject *subject)
{
	bool after_new_miss = false;

	for_each_match(pair, match_checks(subject->old, subject->new)) {
		compare_check(subject, pair->old, pair->new, after_new_miss);
		after_new_miss |= !pair->old && check_warns_steadily(pair->new);
	}
}

static bool ran_through(const struct experiment *experiment)
{
	return experiment && experiment->status != STATUS_SKIP && experiment->status != STATUS_ERROR;
}

static void compare_outcomes(const struct subject *subject)
{
	const struct experiment *old = subject->old, *new = subject->new;
	enum status before = old ? old->status : STATUS_SKIP, after = new ? new->status : STATUS_SKIP;

	if (before == after && after < STATUS_FAIL)
		return;
	comparison_add(subject->comparison, (struct change){
						    .kind = CHANGE_VERDICT,
						    .effect = effect_of_verdict(subject->comparison, before, after),
						    .subject = subject->label,
						    .before = old ? status_name(before) : ABSENT,
						    .after = new ? status_name(after) : ABSENT,
						    .detail = new ? new->reason : "",
						    .experiment = new,
						    .experiment_is_new = !old,
					    });
}

static void compare_ends(const struct subject *subject)
{
	const char *why = experiment_fact(subject->new, "rest-skipped");

	if (*why && !*experiment_fact(subject->old, "rest-skipped"))
		comparison_add(subject->comparison,
			       (struct change){CHANGE_VERDICT, EFFECT_WORSE, subject->label, "whole", "cut short", why,
					       .experiment = subject->new});
}

static void compare_experiment(struct comparison *comparison, const struct experiment *old,
			       const struct experiment *new, bool with_cpu)
{
	struct subject subject = {comparison, old, new, experiment_label(comparison->arena, new ? new : old, with_cpu)};
	bool both_ran = ran_through(old) && ran_through(new);

	/* Where both ran, the checks tell the story, unless the status rests on none of them. */
	if (!both_ran || (new->status > STATUS_PASS && !experiment_has_check(new, new->status)))
		compare_outcomes(&subject);
	if (!both_ran)
		return;
	compare_ends(&subject);
	compare_features(&subject);
	compare_checks(&subject);
	compare_metrics(&subject);
}

struct comparison *compare_runs(struct arena *arena, const struct run *old, const struct run *new, double threshold,
				bool strict)
{
	struct comparison *comparison = arena_allocate(arena, sizeof(*comparison));
	bool with_cpu = run_has_several_cpus(old) || run_has_several_cpus(new);
	unsigned not_asked = 0;

	*comparison = (struct comparison){old,
					  new,
					  threshold,
					  strict,
					  arena,
					  runs_mismatch(arena, old, new),
					  .worse = arena_allocate(arena, new->experiments.count)};
	compare_machines(comparison);
	for_each_match(pair, match_experiments(old, new)) {
		if (pair->new || run_asked_for(new, old, ((const struct experiment *)pair->old)->name))
			compare_experiment(comparison, pair->old, pair->new, with_cpu);
		else
			not_asked++;
	}
	if (not_asked)
		comparison_add(comparison,
			       (struct change){CHANGE_SETTING, EFFECT_NEUTRAL,
					       arena_print(arena, "%u experiment%s", not_asked, plural(not_asked)),
					       "run", "not asked for", .detail = ""});
	return comparison;
}

bool comparison_finds_worse(const struct comparison *comparison, const struct experiment *experiment)
{
	return comparison->worse[experiment - comparison->new->experiments.items];
}
