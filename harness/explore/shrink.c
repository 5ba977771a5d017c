#include "harness/explore/shrink.h"

#include "harness/patience.h"
#include "harness/script/arch.h"

/* What is asked of a candidate. Each includes those before it. */
enum demand {
	SHOWS_TWICE,
	SHOWS_AT_ANY_PACE,
	SHOWS_BY_ITSELF,
};

struct shrinker {
	struct trial *t;
	struct replay *replay;
	struct sequence *best;
	enum mismatch kind;
	enum demand demand;
};

/* Only one experiment runs at a time. */
static struct sequence candidate, variant;

static void leave_out(struct sequence *sequence, unsigned index)
{
	sequence->count--;
	for (unsigned i = index; i < sequence->count; i++)
		sequence->steps[i] = sequence->steps[i + 1];
}

static bool shows(const struct shrinker *s, const struct sequence *sequence)
{
	return replay(s->t, s->replay, sequence) == s->kind;
}

static bool shows_at_end(const struct shrinker *s, const struct sequence *sequence)
{
	return shows(s, sequence) && s->replay->played == sequence->count;
}

/* A script's pace lies between the two that we try. */
static bool shows_slowly(const struct shrinker *s)
{
	variant = candidate;
	variant.slow = true;
	return shows_at_end(s, &variant);
}

/*
 * A faulty PMU may keep something through a reset, so that a late step of one replay upsets an early step of the next.
 * Then the mismatch does not show after a replay that lacks the late step.
 */
static bool shows_by_itself(const struct shrinker *s)
{
	for (unsigned index = 0; index < candidate.count; index++) {
		variant = candidate;
		leave_out(&variant, index);
		replay(s->t, s->replay, &variant);
		if (!shows_at_end(s, &candidate))
			return false;
	}
	return true;
}

/* Makes the candidate the best sequence, if it meets the demand. */
static bool adopt(const struct shrinker *s)
{
	for (unsigned times = 0; times < 2; times++)
		if (!shows(s, &candidate))
			return false;
	candidate.count = s->replay->played;
	if ((s->demand >= SHOWS_AT_ANY_PACE && !shows_slowly(s)) ||
	    (s->demand >= SHOWS_BY_ITSELF && !shows_by_itself(s)))
		return false;
	*s->best = candidate;
	return true;
}

enum simplification {
	PLAIN_WORKLOAD,
	NO_GATE,
	NO_INTERRUPT,
	NO_USER,
	NO_ALIAS,
	NO_FIRST_COUNTER,
	NO_LAST_COUNTER,
	SIMPLIFICATIONS,
};

/* Clears the flag, and returns whether it was set. */
static bool cleared(bool *flag)
{
	bool was_set = *flag;

	*flag = false;
	return was_set;
}

/* Returns whether that changed the step. */
static bool simplify(const struct sequence *sequence, struct sequence_step *step, enum simplification way)
{
	switch (way) {
	case PLAIN_WORKLOAD:
		if (!step->workload || step->workload == &workload_loop)
			return false;
		step->value *= step->workload->instructions / 2;
		step->workload = &workload_loop;
		return true;
	case NO_GATE:
		if (step->action != ACT_GATED)
			return false;
		step->action = ACT_RUN;
		step->counters = 0;
		return true;
	case NO_INTERRUPT:
		return !sequence->shares_controls && cleared(&step->interrupt);
	case NO_USER:
		return cleared(&step->user);
	case NO_ALIAS:
		return cleared(&step->by_alias);
	default:
		if (set_size(step->counters) < 2)
			return false;
		step->counters &= ~set_end(step->counters, way == NO_LAST_COUNTER);
		return true;
	}
}

static bool shrink_step(const struct shrinker *s, unsigned index)
{
	bool shrunk = false;

	candidate = *s->best;
	leave_out(&candidate, index);
	if (adopt(s))
		return true;
	for (enum simplification way = 0; way < SIMPLIFICATIONS && index < s->best->count; way++) {
		candidate = *s->best;
		shrunk |= simplify(&candidate, &candidate.steps[index], way) && adopt(s);
	}
	return shrunk;
}

static void shrink_steps(const struct shrinker *s)
{
	for (bool shrunk = true; shrunk;) {
		shrunk = false;
		for (unsigned index = s->best->count; index-- > 0;)
			shrunk |= index < s->best->count && shrink_step(s, index);
	}
	candidate = *s->best;
	candidate.delivery = script_pmi_delivery;
	adopt(s);
}

void shrink(struct trial *t, struct replay *r, struct sequence *sequence, enum mismatch kind)
{
	shrink_steps(&(struct shrinker){t, r, sequence, kind, SHOWS_TWICE});
}

static void append_best(const struct shrinker *s)
{
	for (unsigned i = 0; i < s->best->count; i++)
		candidate.steps[candidate.count++] = s->best->steps[i];
}

static bool adopt_unchanged(const struct shrinker *s, const struct sequence *sequence)
{
	candidate = *sequence;
	return adopt(s);
}

/* The search halts before it repeats a sequence, and that may be what the mismatch needs. */
static bool adopt_after_pause(const struct shrinker *s)
{
	if (s->best->count == SEQUENCE_STEPS_MAX)
		return false;
	candidate = *s->best;
	candidate.steps[0] = (struct sequence_step){.action = ACT_HALT, .value = FIRST_PAUSE_MICROSECONDS};
	candidate.count = 1;
	append_best(s);
	return adopt(s);
}

/* A counter that counts only user code sees nothing of what lies between the steps. */
static bool adopt_in_user_code(const struct shrinker *s)
{
	candidate = *s->best;
	for (struct sequence_step *step = candidate.steps; step < candidate.steps + candidate.count; step++) {
		if (step->action == ACT_CONFIGURE)
			step->rings = RING_USER;
		step->user = step->workload && user_may_run(candidate.pmu, step->workload);
	}
	return (candidate.pmu->features & PMU_FILTERS) && adopt(s);
}

/* The first round, which needs no last reading, does for the second what the replay before did. */
static bool adopt_doubled(const struct shrinker *s)
{
	if (2 * s->best->count > SEQUENCE_STEPS_MAX)
		return false;
	candidate = *s->best;
	candidate.count--;
	append_best(s);
	return adopt(s);
}

bool fit_for_script(struct trial *t, struct replay *r, struct sequence *sequence, enum mismatch kind,
		    const struct sequence *whole)
{
	struct shrinker s = {t, r, sequence, kind, SHOWS_TWICE};

	if (!adopt_unchanged(&s, sequence)) {
		if (!adopt_after_pause(&s))
			return false;
		shrink_steps(&s);
	}
	s.demand = SHOWS_AT_ANY_PACE;
	if (!adopt_unchanged(&s, sequence)) {
		if (!adopt_in_user_code(&s) && !adopt_unchanged(&s, whole))
			return false;
		shrink_steps(&s);
	}
	s.demand = SHOWS_BY_ITSELF;
	if (!adopt_unchanged(&s, sequence)) {
		if (!adopt_doubled(&s))
			return false;
		shrink_steps(&s);
	}
	return true;
}
