/* A trend for programs: JSON, CSV, TAP and JUnit. */
#include <jansson.h>

#include "host/report/formats.h"
#include "host/trend/trend.h"

static const char *shape_of(const struct finding *finding)
{
	return finding->drifts ? "drift" : "step";
}

static json_t *history_json(const struct trend *trend, const struct history *history)
{
	json_t *medians = json_array();

	for (size_t log = 0; log < trend->fleet.members.count; log++)
		json_array_append_new(medians, json_null());
	for_each_item(point, history->points)
		json_array_set_new(medians, point->log, json_integer(point->median));
	return json_pack("{ss ss ss* so}", "subject", history->subject, "unit", history->unit, "title", history->title,
			 "medians", medians);
}

void trend_write_json(FILE *out, struct trend *trend)
{
	struct fleet *fleet = &trend->fleet;
	const struct member *members = fleet->members.items;
	json_t *notes = json_array(), *logs = json_array(), *findings = json_array(), *figures = json_array();

	for_each_item(note, trend->notes)
		json_array_append_new(notes, json_string(*note));
	for_each_item(member, fleet->members)
		json_array_append_new(logs, json_pack("{ss ss? ss? ss ss*}", "file", member->run->source, "name",
						      unless_empty(run_machine(member->run, "host.name")), "date",
						      unless_empty(run_machine(member->run, "date")), "verdict",
						      status_name(member->verdict), "problem", trend_trouble(member)));
	for_each_pointer(struct finding, finding, trend->findings)
		json_array_append_new(
			findings, json_pack("{ss ss ss ss ss ss ss ss ss}", "effect", course_name(finding->course),
					    "kind", change_kind_name(finding->kind), "subject", finding->subject,
					    "shape", shape_of(finding), "began", members[finding->began].run->source,
					    "until", members[finding->latest].run->source, "before", finding->before,
					    "after", finding->after, "detail", finding->detail));
	for_each_pointer(struct history, history, trend->histories)
		json_array_append_new(figures, history_json(trend, history));

	json_t *top =
		json_pack("{si ss si so ss sf so so so so}", "format", 1, "verdict", status_name(fleet_verdict(fleet)),
			  "exit_status", fleet->exit_status, "simulated",
			  *run_machine(fleet->shared, "environment") ? json_boolean(run_is_simulated(fleet->shared))
								     : json_null(),
			  "provenance", fleet_provenance(fleet), "threshold", fleet->options->threshold, "notes", notes,
			  "changes", findings, "logs", logs, "figures", figures);

	json_dumpf(top, out, JSON_INDENT(2));
	json_decref(top);
	fputc('\n', out);
}

static void put_row(FILE *out, const struct member *member, const char *const cells[6], const struct point *point)
{
	csv_put_cell(out, run_machine(member->run, "environment"));
	for (unsigned i = 0; i < 6; i++)
		csv_put_cell(out, cells[i]);
	if (point)
		fprintf(out, "%lld,%lld,%lld,", point->median, point->low, point->high);
	else
		fputs(",,,", out);
	csv_end_row(out, member->run);
}

void trend_write_csv(FILE *out, struct trend *trend)
{
	const struct member *members = trend->fleet.members.items;

	fputs("environment,kind,subject,status,shape,note,unit,median,ci_low,ci_high,log,machine,date\r\n", out);
	for_each_pointer(struct finding, finding, trend->findings)
		put_row(out, &members[finding->began],
			(const char *[6]){"change", finding->subject, course_name(finding->course), shape_of(finding),
					  trend_describe(trend, finding)},
			NULL);
	for_each_item(member, trend->fleet.members)
		put_row(out, member,
			(const char *[6]){"log", "", status_name(member->verdict), "", trend_trouble(member)}, NULL);
	for_each_pointer(struct history, history, trend->histories)
		for_each_item(point, history->points)
			put_row(out, &members[point->log],
				(const char *[6]){"metric", history->subject, [5] = history->unit}, point);
}

/* TAP and JUnit have a test for each log that was left out, for each finding, and for the series. */
struct test {
	const char *name, *message;
	enum status status;
};

NAMED_LIST(tests, struct test);

static struct tests tests_of(struct trend *trend)
{
	struct arena *arena = &trend->fleet.arena;
	const enum status verdict = trend->worse ? STATUS_FAIL : trend->tested ? STATUS_PASS : STATUS_SKIP;
	struct tests tests = {0};

	for_each_item(member, trend->fleet.members)
		if (trend_trouble(member))
			*list_add(arena, &tests) =
				(struct test){member->run->label, trend_trouble(member), STATUS_ERROR};
	for_each_pointer(struct finding, finding, trend->findings) {
		const char *message =
			arena_print(arena, "%s: %s", course_name(finding->course), trend_describe(trend, finding));

		*list_add(arena, &tests) = (struct test){finding->subject, message, course_status(finding->course)};
	}
	*list_add(arena, &tests) = (struct test){"the series", trend_summary(trend), verdict};
	return tests;
}

void trend_write_tap(FILE *out, struct trend *trend)
{
	struct tests tests = tests_of(trend);
	unsigned count = 0;

	fprintf(out, "TAP version 13\n1..%zu\n# %s\n", tests.count, fleet_provenance(&trend->fleet));
	for_each_item(note, trend->notes)
		fprintf(out, "# Note: %s\n", *note);
	for_each_item(test, tests) {
		tap_put_test(out, &count, test->status < STATUS_FAIL,
			     arena_print(&trend->fleet.arena, "%s: %s", test->name, test->message));
		fputs(test->status == STATUS_SKIP ? " # SKIP no log tested a PMU\n" : "\n", out);
	}
}

void trend_write_junit(FILE *out, struct trend *trend)
{
	const char *suite = junit_suite_name(trend->fleet.shared);
	struct tests tests = tests_of(trend);
	size_t counts[STATUS_ERROR + 1] = {0};

	for_each_item(test, tests)
		counts[test->status]++;
	fputs(JUNIT_OPENING, out);
	junit_open_suite(out, suite, counts);
	for_each_item(test, tests)
		junit_put_case(out, suite, "trend", test->name, test->status, test->message);
	junit_close_suite(out, fleet_provenance(&trend->fleet), trend->notes);
	fputs(JUNIT_CLOSING, out);
}
