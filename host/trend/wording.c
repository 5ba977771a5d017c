/* The sentences that all formats of a trend share. */
#include <string.h>

#include "host/trend/trend.h"

const char *course_name(enum course course)
{
	return (const char *[]){"worse", "mended", "better"}[course];
}

enum status course_status(enum course course)
{
	return (enum status[]){STATUS_FAIL, STATUS_WARN, STATUS_PASS}[course];
}

const char *trend_trouble(const struct member *member)
{
	if (member->verdict != STATUS_ERROR)
		return NULL;
	return *member->problem ? member->problem : "An experiment ended in an error.";
}

const char *trend_log_name(struct trend *trend, size_t log)
{
	const struct member *member = &trend->fleet.members.items[log];
	const char *date = run_machine(member->run, "date"), *label = fleet_label(&trend->fleet, member);

	return *date ? arena_print(&trend->fleet.arena, "%s (%.10s)", label, date) : label;
}

const char *trend_summary(struct trend *trend)
{
	struct fleet *fleet = &trend->fleet;
	const struct member *last = &fleet->members.items[fleet->members.count - 1];

	if (trend->worse)
		return arena_print(&fleet->arena, "%zu regression%s over %zu logs, %ssince %s", trend->worse,
				   plural(trend->worse), fleet->members.count, trend->worse == 1 ? "" : "the first ",
				   trend_log_name(trend, ((const struct finding *)trend->findings->pdata[0])->began));
	return arena_print(&fleet->arena, "no regression over %zu logs%s", fleet->members.count,
			   last->verdict == STATUS_FAIL ? "; the last has failures, but no new one" : "");
}

const char *trend_describe(struct trend *trend, const struct finding *finding)
{
	struct arena *arena = &trend->fleet.arena;
	const char *text = arena_print(arena, "%s -> %s", finding->before, finding->after);
	const char *began = trend_log_name(trend, finding->began), *latest = trend_log_name(trend, finding->latest);

	if (finding->drifts)
		text = arena_print(arena, "%s %s, drifting from %s to %s", text, finding->detail, began, latest);
	else if (!finding->times)
		text = arena_print(arena, "%s %s, in a step at %s", text, finding->detail, began);
	else if (finding->course == COURSE_MENDED && finding->latest != finding->began)
		text = arena_print(arena, "%s from %s to %s", text, began, latest);
	else
		text = arena_print(arena, "%s %s %s", text, finding->course == COURSE_MENDED ? "in" : "since", began);
	if (finding->times > 1)
		text = arena_print(arena, "%s, and %u time%s before", text, finding->times - 1,
				   plural(finding->times - 1));
	return finding->times && *finding->detail ? arena_print(arena, "%s: %s", text, finding->detail) : text;
}

/* A key that changes in the logs round about too, such as a seed, is no clue. */
const char *trend_coincidence(struct trend *trend, const struct finding *finding)
{
	struct fleet *fleet = &trend->fleet;
	const struct member *now = &fleet->members.items[finding->began], *then = now - 1;
	const struct member *other = finding->began + 1 < fleet->members.count ? now + 1 : now;
	g_autoptr(GPtrArray) clues = strings_new();

	if (finding->drifts || trend_trouble(then))
		return "";
	const struct comparison *comparison = compare_runs(&fleet->arena, then->run, now->run, 0, false);

	for_each_item(change, comparison->changes) {
		const char *key = change->subject;

		if (other != now ? !strcmp(run_machine(other->run, key), run_machine(now->run, key))
				 : finding->began == 1 ||
					   !strcmp(run_machine(then[-1].run, key), run_machine(then->run, key)))
			strings_addf(clues, "%s: %s -> %s", key, change->before, change->after);
	}
	return arena_keep(&fleet->arena, strings_join(clues, "; "));
}
