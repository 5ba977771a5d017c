/*
 * explore.sequences and explore.long search for bugs that nobody has thought of. They differ only in how far they go.
 *
 * 1. Make a seeded sequence of operations on up to four counters, from the driver's facts: configure, write by any
 *    route, open and shut any gate, acknowledge, unmask, run a workload in either ring, trap and halt.
 * 2. Hold each count, status bit and number of interrupts against a reference of the documented behaviour.
 * 3. Repeat a sequence that departs from it. One that does so every time is no noise, unless it had an NMI too many
 *    and one also comes in as long a time with the PMU idle.
 * 4. Leave out every step that the mismatch does not need. See that a failure also shows at a script's pace and with no
 *    pause or replay before it, and log the steps as a script.
 *
 * The search ends at its first failure, and goes on past a known deviation.
 *
 * Sources: Intel SDM vol. 3 (2016), 18.2 and 10.5.1, and Microwatt's pmu.vhdl, as harness/explore/reference.c has them.
 */
#include "harness/crowding.h"
#include "harness/disagreement.h"
#include "harness/errata.h"
#include "harness/experiment.h"
#include "harness/explore/options.h"
#include "harness/explore/shrink.h"
#include "harness/log.h"
#include "harness/patience.h"
#include "harness/script/arch.h"
#include "kernel/time.h"
#include "lib/format.h"

#define DEFAULT_SEQUENCES 240
#define DEFAULT_LENGTH 24
#define LONG_LENGTH_MOST 44
/* The harness ends any experiment after 30 time-outs, so a slow machine gets fewer sequences. */
#define SECONDS_MOST 60

static const struct {
	const char *name, *expected, *meaning;
	unsigned bears;
} kinds[] = {
	[MISMATCH_COUNT] = {"count", "counts as documented", "After these steps a counter holds the wrong count.",
			    BEARS_COUNTING},
	[MISMATCH_OVERFLOW_MISSING] = {"overflow-missing", "each overflow shows",
				       "After these steps an overflow lacks its status bit or its interrupt.",
				       BEARS_SAMPLING},
	[MISMATCH_OVERFLOW_SPURIOUS] = {"overflow-spurious", "nothing else shows",
					"After these steps there is a status bit or an interrupt too many.",
					BEARS_SAMPLING},
	[MISMATCH_REGISTER] = {"register", "what was written",
			       "After these steps a control register does not hold what was written to it.",
			       BEARS_COUNTING},
	[MISMATCH_FAULT] = {"fault", "faults as documented",
			    "After these steps an access faults that should not, or the other way round.",
			    BEARS_COUNTING},
};

static struct search {
	struct sequence sequence, whole;
	struct replay replay;
	u64 seed;
	unsigned number;
	/* For each kind of mismatch, entry i says that a known deviation shows with the traits i. */
	bool excused[MISMATCH_NONE][TRAIT_SETS];
} search;

/* Some healthy hypervisors tell of an overflow very late. Returns the events after which one must have shown. */
static u64 find_skid(struct trial *t)
{
	struct pmu_counter *counter = pmu_first(t->pmu, trial_exact_counters(t, PMU_SAMPLES));
	enum event_id event = EVENT_INSTRUCTIONS;
	u64 skid = SKID_ALLOWANCE;

	for (unsigned run = 0; run < CALIBRATION_RUNS && counter && steady_event(counter, &event); run++) {
		struct sampler sampler = {.limit = 1};

		sampler_attach(&sampler);
		sampler_add(&sampler, counter, pmu_setting_for(event), SKID_ALLOWANCE / 4);
		pmu_run(counter_bit(counter));
		if (await_overflows(&sampler, counter, 1) && sampler.of[counter->index].past > 0)
			skid = MAX(skid,
				   2 * (u64)MIN(sampler.of[counter->index].past, OVERFLOW_WAITS * SKID_ALLOWANCE));
		sampler_detach(&sampler);
	}
	return skid;
}

static bool always_shows(struct trial *t, enum mismatch kind)
{
	for (unsigned tries = 0; pause_between_tries(&tries);) {
		if (replay(t, &search.replay, &search.sequence) != kind) {
			disagreement_note(t, "sequence %u went wrong, but not every time", search.number);
			return false;
		}
	}
	return true;
}

static bool is_excused(enum mismatch kind, unsigned traits)
{
	for (unsigned known = 0; known < TRAIT_SETS; known++)
		if (search.excused[kind][known] && !(known & ~traits))
			return true;
	return false;
}

/* Sets the case. Errata choose theirs by the traits, which stand for the workload. Returns whether one applies. */
static bool is_known(struct trial *t, enum mismatch kind)
{
	static const char *const trait_names[] = {"trapped",   "running-write", "one-short", "status-set",
						  "bad-index", "negative",	"half-way",  "user-overflow"};
	static char traits[96];
	const struct replay *r = &search.replay;
	const char *event = NULL;
	counter_set counters = 0;

	traits[0] = 0;
	for (unsigned i = 0; i < ARRAY_SIZE(trait_names); i++)
		if (r->traits & BIT(i))
			format_append(traits, sizeof(traits), "%s%s", traits[0] ? "+" : "", trait_names[i]);
	for (const struct sequence_step *step = search.sequence.steps; step < search.sequence.steps + r->played;
	     step++) {
		counters |= step->counters;
		event = step->action == ACT_CONFIGURE ? event_name(step->event) : event;
	}
	trial_case(t, .counter = counters & (counters - 1) ? NULL : pmu_first(t->pmu, counters), .event = event,
		   .reg = search.sequence.steps[r->played - 1].reg, .workload = traits[0] ? traits : "plain");
	return excuse_for(t->experiment->name, kinds[kind].name, &t->test_case, 1).erratum;
}

/* Returns whether a script is sure to show the failure. If not, the sequence and its replay stay as they were. */
static bool confirm_script(struct trial *t, enum mismatch kind)
{
	static struct sequence shortest;
	static struct replay shown;

	shortest = search.sequence;
	shown = search.replay;
	if (fit_for_script(t, &search.replay, &search.sequence, kind, &search.whole) &&
	    replay(t, &search.replay, &search.sequence) == kind && !is_known(t, kind))
		return true;
	search.sequence = shortest;
	search.replay = shown;
	return false;
}

/* Returns whether an erratum excused the mismatch. A healthy machine has those, so no time goes into their scripts. */
static bool report(struct trial *t, enum mismatch kind)
{
	const struct replay *r = &search.replay;
	char expected[160], observed[160];
	bool doubtful = !is_known(t, kind) && !confirm_script(t, kind), excused = is_known(t, kind);

	trial_label(t, "step %u of what is left of sequence %u, seed %llu", r->played, search.number, search.seed);
	replay_describe_mismatch(r, expected, observed, sizeof(observed));
	t->bears = kinds[kind].bears;
	check_explain(t, kinds[kind].name, kinds[kind].meaning);
	check_that(t, kinds[kind].name, false, expected, "%s", observed);
	replay_log_script(t, r, kinds[kind].name, excused ? STATUS_WARN : STATUS_FAIL, kinds[kind].meaning, doubtful);
	trial_case(t, 0);
	search.excused[kind][r->traits] = true;
	return excused;
}

/* A device that sends NMIs at a steady rate would upset every try of a sequence that halts for long enough. */
static bool blames_foreign_nmi(struct trial *t, enum mismatch kind, u64 ticks)
{
	const struct sequence *sequence = &search.sequence;

	if (kind != MISMATCH_OVERFLOW_SPURIOUS || sequence->steps[sequence->count - 1].action != ACT_COUNT_INTERRUPTS)
		return false;
	pmi_detach();
	await_stragglers();
	unsigned long strays = interrupts_stray();

	halt_for(FOREIGN_NMI_MARGIN * ticks * 1000000 / ticks_per_second + 1);
	if (interrupts_stray() == strays)
		return false;
	disagreement_note(t, "sequence %u had an NMI too many, but so had an idle PMU", search.number);
	return true;
}

/* Returns whether the last count was too high, by no more than a handler makes. */
static bool could_hold_a_handler(const struct replay *r)
{
	const struct expectation *allowed = &r->steps[r->played - 1].allowed;
	u64 events = (r->seen - allowed->base) & allowed->mask;

	return !allowed->bitwise && events > allowed->most && events - allowed->most <= EXPLORE_STEP_EVENTS;
}

/* A spurious interrupt's handler raises a count. If the same steps always bring such an interrupt, we report that. */
static enum mismatch first_cause(struct trial *t, enum mismatch kind)
{
	static struct replay shown;
	const enum mismatch spurious = MISMATCH_OVERFLOW_SPURIOUS;
	struct sequence_step *last = &search.sequence.steps[search.sequence.count - 1], read = *last;

	if (kind != MISMATCH_COUNT || !(t->pmu->features & PMU_INTERRUPTS) || !could_hold_a_handler(&search.replay))
		return kind;
	u64 start = ticks_now();

	shown = search.replay;
	*last = (struct sequence_step){.action = ACT_COUNT_INTERRUPTS};
	if (replay(t, &search.replay, &search.sequence) == spurious &&
	    !blames_foreign_nmi(t, spurious, ticks_now() - start) && always_shows(t, spurious)) {
		search.whole = search.sequence;
		return spurious;
	}
	*last = read;
	search.replay = shown;
	return kind;
}

/* Returns whether the search should go on. */
static bool try_sequence(struct trial *t)
{
	u64 start = ticks_now();
	enum mismatch kind = replay(t, &search.replay, &search.sequence);

	if (t->status == STATUS_ERROR || kind == MISMATCH_NONE || is_excused(kind, search.replay.traits))
		return t->status != STATUS_ERROR;
	search.sequence.count = search.replay.played;
	if (blames_foreign_nmi(t, kind, ticks_now() - start) || !always_shows(t, kind))
		return true;
	search.whole = search.sequence;
	shrink(t, &search.replay, &search.sequence, kind);
	return !always_shows(t, kind) || report(t, first_cause(t, kind));
}

static void explore(struct trial *t, unsigned sequences, unsigned length_most)
{
	search = (struct search){.seed = explore_options.seed};
	if (!sequence_counters(t->pmu)) {
		trial_skip(t, "no counter with a known event can be both written and stopped");
		return;
	}
	crowded_out(t);
	pmu_reset(t->pmu);
	search.sequence.pmu = t->pmu;
	search.sequence.skid = find_skid(t);
	sequences =
		(unsigned)MAX((u64)sequences * SKID_ALLOWANCE / search.sequence.skid, MIN(sequences, PMU_COUNTERS_MAX));
	/* This lets user code read the counters, and the first halt calibrates its timer. */
	script_set_up();
	halt_for(1);
	for (bool goes_on = true; goes_on && search.number < sequences; search.number++) {
		log_progress(t, search.number);
		sequence_generate(t, &search.sequence, search.seed, search.number,
				  DEFAULT_LENGTH + search.number % (length_most - DEFAULT_LENGTH + 1));
		goes_on = try_sequence(t) && ticks_now() - t->started < SECONDS_MOST * ticks_per_second;
	}
	trial_fact(t, "searched", "%u sequences of seed %llu", search.number, search.seed);
	for (enum mismatch kind = 0; kind < MISMATCH_NONE; kind++)
		if (search.replay.judged[kind] && !is_excused(kind, ~0U))
			check_that(t, kinds[kind].name, true, kinds[kind].expected, "so in %u places",
				   search.replay.judged[kind]);
}

static void sequences(struct trial *t)
{
	explore(t, DEFAULT_SEQUENCES, DEFAULT_LENGTH);
}

static void long_search(struct trial *t)
{
	explore(t, explore_options.long_sequences, LONG_LENGTH_MOST);
}

#define EXPLORES .needs = PMU_WRITABLE | PMU_FREEZABLE, .bears = BEARS_COUNTING | BEARS_SAMPLING

EXPERIMENT("explore.sequences", sequences, "Random sequences of operations do as documented", EXPLORES);
OPT_IN_EXPERIMENT("explore.long", long_search, "The same, with 5,000 longer sequences", EXPLORES);
