#include "host/report/trust.h"

#include <string.h>

#include "host/report/causes.h"

enum {
	COUNTING,
	SAMPLING,
	REPLAY
};

static const struct topic {
	const char *key, *title, *promise;
	const char *if_warned;
} topics[TRUST_TOPICS] = {
	[COUNTING] = {"counting", "Counting", "counts can be trusted", "with care"},
	[SAMPLING] = {"sampling", "Sampling", "overflow interrupts can be trusted", "with care"},
	/* A single stray count makes a replay diverge. */
	[REPLAY] = {"replay", "Record and replay", "counts are deterministic enough", "doubtful"},
};

/* The experiments that bear on a topic and ended with one status. */
struct evidence {
	unsigned count, rank;
	const struct experiment *first;
	const char *check, *why;
};

static bool bears_on(const char *bears, const struct topic *topic)
{
	return case_list_has(bears, topic->key, strlen(topic->key));
}

/* A check may bear on other topics than its experiment does. */
static void weigh(const struct experiment *experiment, const struct topic *topic, struct evidence *evidence)
{
	bool excused = experiment->status == STATUS_SKIP && suite_group_of(experiment->name)->optional;
	bool bears = bears_on(experiment->bears, topic) && !excused;
	bool checks_decide = experiment->status > STATUS_PASS && experiment_has_check(experiment, experiment->status);
	enum status status = checks_decide || !bears ? STATUS_PASS : experiment->status;
	const char *why = experiment->reason, *check_name = "";
	unsigned rank = miss_rank(experiment, NULL);

	for_each_item(check, experiment->checks) {
		if (check->status > status && bears_on(check->bears, topic)) {
			rank = miss_rank(experiment, check);
			bears = true;
			status = check->status;
			why = check->meaning;
			check_name = check->name;
		}
	}
	if (bears && (!evidence[status].count++ || (status == STATUS_FAIL && rank < evidence[status].rank))) {
		evidence[status].rank = rank;
		evidence[status].first = experiment;
		evidence[status].check = check_name;
		evidence[status].why = why;
	}
}

static const char *name_of(const struct report *report, const struct evidence *evidence)
{
	return arena_print(report->arena, "%s%s%s%s", evidence->first->name, *evidence->check ? " " : "",
			   evidence->check,
			   evidence->count > 1 ? arena_print(report->arena, ", and %u more", evidence->count - 1) : "");
}

static const char *cite(const struct report *report, const struct evidence *evidence)
{
	const char *why = *evidence->why ? evidence->why : "see above";
	int length = (int)strlen(why) - (why[strlen(why) - 1] == '.');

	return arena_print(report->arena, "%.*s (%s)", length, why, name_of(report, evidence));
}

static struct trust answer(const struct topic *topic, enum status status, const char *word, const char *why)
{
	return (struct trust){topic->key, topic->title, word, why, why, status};
}

static struct trust blame(const struct report *report, const struct topic *topic, const struct evidence *evidence,
			  enum status status, const char *word)
{
	struct trust trust = answer(topic, status, word, cite(report, &evidence[status]));

	trust.brief = arena_print(report->arena, "see %s", name_of(report, &evidence[status]));
	return trust;
}

static struct trust judge_unblemished(const struct report *report, const struct topic *topic,
				      const struct evidence *evidence)
{
	unsigned passed = evidence[STATUS_PASS].count, skipped = evidence[STATUS_SKIP].count;
	const char *tally = arena_print(report->arena, "%u experiment%s passed", passed, plural(passed));

	if (!passed)
		return answer(topic, STATUS_SKIP, "not tested",
			      skipped ? cite(report, &evidence[STATUS_SKIP]) : "no experiment that bears on it ran");
	if (run_is_partial(report->run))
		return answer(topic, STATUS_SKIP, "partly tested",
			      arena_print(report->arena, "%s, but this was not the whole suite", tally));
	if (skipped >= passed)
		return answer(topic, STATUS_SKIP, "partly tested",
			      arena_print(report->arena, "%s, but %u could not run: %s", tally, skipped,
					  cite(report, &evidence[STATUS_SKIP])));
	if (skipped)
		tally = arena_print(report->arena, "%s, %u skipped", tally, skipped);
	return (struct trust){topic->key, topic->title,
			      "yes",	  arena_print(report->arena, "%s (%s)", topic->promise, tally),
			      tally,	  STATUS_PASS};
}

/* Replay counts conditional branches. On a PMU with no such event, the passes of others are no evidence for it. */
static const struct experiment *replay_without_its_event(const struct report *report)
{
	for_each_item(experiment, report->run->experiments)
		if (!strcmp(experiment->name, "count.replay") && experiment->status == STATUS_SKIP)
			return experiment;
	return NULL;
}

/* For replay, what tests a facility that it does not use is left out. */
static struct trust judge_alone(const struct report *report, const struct topic *topic, bool for_replay)
{
	const struct experiment *eventless = topic == &topics[REPLAY] ? replay_without_its_event(report) : NULL;
	struct evidence evidence[STATUS_ERROR + 1] = {0};

	for_each_item(experiment, report->run->experiments)
		if (!for_replay || !suite_group_of(experiment->name)->apart)
			weigh(experiment, topic, evidence);
	if (evidence[STATUS_FAIL].count)
		return blame(report, topic, evidence, STATUS_FAIL, "no");
	if (report->run->problems.count)
		return answer(topic, STATUS_ERROR, "unknown", "the run is incomplete");
	if (evidence[STATUS_ERROR].count)
		return blame(report, topic, evidence, STATUS_ERROR, "unknown");
	if (!strcmp(run_machine(report->run, "pmu"), "none"))
		return answer(topic, STATUS_SKIP, "no", "this machine offers no PMU");
	if (eventless)
		return answer(topic, STATUS_SKIP, "not tested",
			      cite(report, &(struct evidence){1, 0, eventless, "", eventless->reason}));
	if (evidence[STATUS_WARN].count)
		return blame(report, topic, evidence, STATUS_WARN, topic->if_warned);
	return judge_unblemished(report, topic, evidence);
}

/* Replay reads a count, and stops the program by an overflow interrupt, so it rests on both other topics. */
struct trust trust_judge(const struct report *report, unsigned topic)
{
	struct trust trust = judge_alone(report, &topics[topic], topic == REPLAY);

	if (topic != REPLAY || trust.status > STATUS_PASS || !strcmp(trust.answer, "no"))
		return trust;
	const char *lead = trust.status == STATUS_PASS ? "its own experiments passed, but " : "";

	for (unsigned base = COUNTING; base < REPLAY; base++) {
		enum status status = judge_alone(report, &topics[base], true).status;
		const char *why = arena_print(report->arena, "%sit rests on %s", lead, topics[base].key);

		if (status == STATUS_FAIL)
			return answer(&topics[topic], STATUS_WARN, topics[topic].if_warned, why);
		if (trust.status == STATUS_PASS && (status == STATUS_SKIP || status == STATUS_ERROR))
			trust = answer(&topics[topic], STATUS_SKIP, "partly tested", why);
	}
	return trust;
}
