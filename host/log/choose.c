#include "host/log/choose.h"

#include "host/log/metric.h"
#include "host/log/pool.h"

/* The memory for all runs that are kept, and what a run gets however much the earlier ones took. */
#define KEPT_BYTES_MAX ((size_t)44 << 20)
#define ROOM_MIN ((size_t)1 << 20)

/* Which boot is reported: the order of the exit statuses. */
enum weight {
	WEIGHT_NONE,
	WEIGHT_PASSED,
	WEIGHT_WARNED,
	WEIGHT_UNTESTED,
	WEIGHT_FAILED,
	WEIGHT_BROKEN,
	WEIGHT_BROKEN_IN_EXPERIMENTS,
	WEIGHT_REFUSED,
};

struct series_place {
	s64 index, length;
};

/* From host.repeat=INDEX/LENGTH. A boot that stands alone has the length 0. */
static struct series_place place_in_series(const struct run *run)
{
	struct series_place place;
	const char *length = read_integer(run_machine(run, "host.repeat"), '/', &place.index);

	if (!read_integer(length, 0, &place.length) || place.index < 1 || place.length > SERIES_MAX)
		return (struct series_place){0};
	return place;
}

/* A console that was attached late saw only the end of the first boot, and that end tells of no failure. */
static bool is_tail(const struct run *run)
{
	return run->boot_number == 1 && run->ended_well && !*run->boot_id && run->pooled == 1;
}

static bool continues_series(const struct chooser *chooser, const struct run *run)
{
	if (!chooser->series_count || chooser->series_count == SERIES_MAX || chooser->choice.number)
		return false;
	if (chooser->choice.pool)
		return !is_tail(chooser->series[0]);
	struct series_place last = place_in_series(chooser->series[chooser->series_count - 1]);
	struct series_place next = place_in_series(run);

	return next.length == last.length && next.index > last.index && next.index <= next.length;
}

/* Whether any of the last few experiments ended in an error. */
static bool ends_in_error(const struct run *run, size_t few)
{
	for (size_t i = run->experiments.count - MIN(few, run->experiments.count); i < run->experiments.count; i++)
		if (run->experiments.items[i].status == STATUS_ERROR)
			return true;
	return false;
}

static void explain_stop(struct run *run)
{
	const char *colon = *run->stop_reason ? ": " : "";

	if (*run->stopped_in)
		run_say(run, &run->problems, "Incomplete run: the log stops while %s was running%s%s.", run->stopped_in,
			colon, run->stop_reason);
	else if (run->experiments.count)
		run_say(run, &run->problems, "Incomplete run: the log stops after %s, with no end record%s%s.",
			run->experiments.items[run->experiments.count - 1].name, colon, run->stop_reason);
	else
		run_say(run, &run->problems, "Incomplete run: no experiment began%s%s.", colon, run->stop_reason);
}

static enum weight weigh(const struct boot_choice *choice, struct run *run)
{
	if (choice->number)
		return run->boot_number == choice->number ? WEIGHT_PASSED : WEIGHT_NONE;
	if (choice->as_baseline)
		return run->ended ? WEIGHT_WARNED : run->experiments.count ? WEIGHT_PASSED : WEIGHT_NONE;
	if (run->refusals.count)
		return WEIGHT_REFUSED;
	if (is_tail(run))
		return WEIGHT_NONE;
	if (run->verdict == STATUS_ERROR)
		return run->experiments.count ? WEIGHT_BROKEN_IN_EXPERIMENTS : WEIGHT_BROKEN;
	if (choice->fails ? choice->fails(choice->context, run) : run->verdict == STATUS_FAIL)
		return WEIGHT_FAILED;
	if (run->verdict == STATUS_SKIP)
		return WEIGHT_UNTESTED;
	return run->verdict == STATUS_PASS ? WEIGHT_PASSED : WEIGHT_WARNED;
}

static void close_series(struct chooser *chooser)
{
	if (!chooser->series_count)
		return;
	struct run *run = pool_runs(chooser->series, chooser->series_count);
	s64 length = chooser->choice.number ? 0 : place_in_series(run).length;

	chooser->series_count = chooser->series_size = 0;
	if (run->pooled < length) {
		run->ended = false;
		run_say(run, &run->problems, "Incomplete run: only %u of the %lld boots of this series could be read.",
			run->pooled, length);
	}
	run_convert_times(run);
	run_judge(run);
	enum weight weight = weigh(&chooser->choice, run);

	if (weight < chooser->chosen_weight) {
		run_free(run);
		return;
	}
	run_free(chooser->chosen);
	chooser->chosen = run;
	chooser->chosen_weight = weight;
}

static void add_to_series(struct chooser *chooser, struct run *run)
{
	if (chooser->series_count && chooser->series_size + run->arena.size > KEPT_BYTES_MAX) {
		run_free(run);
		return;
	}
	chooser->series[chooser->series_count++] = run;
	chooser->series_size += run->arena.size;
}

static void settle(struct chooser *chooser)
{
	struct run *run = chooser->latest;

	if (!run)
		return;
	chooser->latest = NULL;
	run->ended_well = run->ended && run->verdict < STATUS_FAIL;
	if (!run->ended)
		explain_stop(run);
	else if (run->verdict == STATUS_ERROR && !run->problems.count && !run->refusals.count &&
		 !ends_in_error(run, run->experiments.count))
		run_say(run, &run->problems, "Incomplete run: the kernel gave up outside any experiment.");
	run_judge(run);
	chooser->verdicts[run->verdict]++;
	if (!continues_series(chooser, run))
		close_series(chooser);
	add_to_series(chooser, run);
}

static void join(struct run *run, struct run *resumed)
{
	if (!run->asks_reboot && !ends_in_error(run, 1))
		explain_stop(run);
	run->asks_reboot = resumed->asks_reboot;
	for_each_item(experiment, resumed->experiments)
		*list_add(&run->arena, &run->experiments) = *experiment;
	run->ended = resumed->ended;
	run->begun = MAX(resumed->begun, resumed->resume);
	run->stopped_in = resumed->stopped_in;
	run->stop_reason = resumed->stop_reason;
	run_absorb(run, resumed);
}

size_t chooser_room(const struct chooser *chooser)
{
	size_t kept = chooser->series_size + (chooser->chosen ? chooser->chosen->arena.size : 0) +
		      (chooser->latest ? chooser->latest->arena.size : 0);

	return kept + ROOM_MIN < KEPT_BYTES_MAX ? KEPT_BYTES_MAX - kept : ROOM_MIN;
}

void chooser_add(struct chooser *chooser, struct run *run)
{
	struct run *latest = chooser->latest;

	if (run->resume && latest && !latest->ended && latest->begun == run->resume &&
	    latest->arena.size + run->arena.size <= KEPT_BYTES_MAX) {
		join(latest, run);
		return;
	}
	if (run->resume) {
		run->damaged = true;
		run_say(run, &run->problems,
			"Incomplete run: this boot resumes after experiment %u of a boot that is missing.",
			run->resume);
	}
	settle(chooser);
	run->boot_number = ++chooser->count;
	chooser->latest = run;
}

static struct run *nothing_chosen(const struct chooser *chooser)
{
	struct run *run = run_new();

	if (chooser->count)
		run_say(run, &run->refusals, "there is no boot %u: the log holds %u", chooser->choice.number,
			chooser->count);
	else
		run_say(run, &run->problems, "Incomplete run: no record arrived.");
	return run;
}

static void explain_choice(const struct chooser *chooser, struct run *run)
{
	const char *tally = "";

	for (unsigned status = 0; status < ARRAY_SIZE(chooser->verdicts); status++)
		if (chooser->verdicts[status])
			tally = arena_join(
				&run->arena, tally, ", ",
				arena_print(&run->arena, "%u %s", chooser->verdicts[status], status_name(status)));
	const char *which = arena_print(&run->arena, "the log holds %u boots (%s); this is %s %u, %s", chooser->count,
					tally, run->pooled > 1 ? "the series from boot" : "boot", run->boot_number,
					!chooser->choice.as_baseline ? "the worst"
					: run->ended		     ? "the last complete one"
								     : "as none is complete");

	run_say(run, &run->notices, "%s; report --boot N shows another", which);
	if (!chooser->choice.as_baseline)
		*list_add(&run->arena, &run->notes) = which;
}

struct run *chooser_finish(struct chooser *chooser)
{
	settle(chooser);
	close_series(chooser);
	struct run *run = chooser->chosen;

	if (!run || chooser->choice.number > chooser->count) {
		run_free(run);
		run = nothing_chosen(chooser);
		run_judge(run);
	}
	run->boot_count = chooser->count;
	if (chooser->choice.pool && run->pooled + 1 < chooser->count + (run->boot_number == 1)) {
		run_say(run, &run->problems, "These %u boots are more than can be pooled: at most %d, in %zu MiB.",
			chooser->count, SERIES_MAX, KEPT_BYTES_MAX >> 20);
		run_judge(run);
	} else if (!chooser->choice.number && !chooser->choice.pool && run->pooled < chooser->count) {
		explain_choice(chooser, run);
	}
	return run;
}
