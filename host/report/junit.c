/* JUnit XML: a test case for each experiment, for each problem with the log, and for each regression. */
#include "host/report/figures.h"
#include "host/report/formats.h"
#include "host/report/markup.h"
#include "lib/text.h"

/* What marks a test case as anything but passed. */
static const char *const elements[] = {[STATUS_SKIP] = "skipped", [STATUS_FAIL] = "failure", [STATUS_ERROR] = "error"};

const char *junit_suite_name(const struct run *run)
{
	return run_is_simulated(run) ? "barepmu-simulated" : "barepmu";
}

void junit_open_suite(FILE *out, const char *suite, const size_t counts[STATUS_ERROR + 1])
{
	size_t tests = 0;

	for (enum status status = 0; status <= STATUS_ERROR; status++)
		tests += counts[status];
	markup(out,
	       "  <testsuite name=\"%s\" tests=\"%zu\" failures=\"%zu\" errors=\"%zu\" skipped=\"%zu\" time=\"0\">\n",
	       suite, tests, counts[STATUS_FAIL], counts[STATUS_ERROR], counts[STATUS_SKIP]);
}

void junit_put_case(FILE *out, const char *suite, const char *group, const char *name, enum status status,
		    const char *message)
{
	markup(out, "    <testcase classname=\"%s.%s\" name=\"%s\" time=\"0\">", suite, group, name);
	if (elements[status])
		markup(out, "<%s message=\"%s\"/></testcase>\n", elements[status], message);
	else
		markup(out, "<system-out>%s</system-out></testcase>\n", message);
}

void junit_close_suite(FILE *out, const char *summary, struct texts notes)
{
	markup(out, "    <system-out>%s\n", summary);
	for_each_item(note, notes)
		markup(out, "Note: %s\n", *note);
	fputs("</system-out>\n  </testsuite>\n", out);
}

static void put_checks(FILE *out, const struct experiment *experiment, enum status least)
{
	for_each_item(check, experiment->checks) {
		if (check->status < least)
			continue;
		markup(out, "%s %s: expected %s, observed %s\n", status_name(check->status), check->name,
		       check->expected, check->observed);
		if (*check->meaning)
			markup(out, "  %s\n", check->meaning);
		if (*check->erratum)
			markup(out, "  known as %s\n", check->erratum);
		if (check->known)
			markup(out, "  known failure: %s\n", check->known);
	}
}

static const char *headline_of(const struct experiment *experiment)
{
	for_each_item(check, experiment->checks)
		if (check->status == experiment->status)
			return *check->meaning ? check->meaning : check->name;
	return experiment->reason;
}

static enum status outcome_of(const struct report *report, const struct experiment *experiment)
{
	if (report_counts_against(report, experiment))
		return MAX(experiment->status, STATUS_FAIL);
	if (experiment->status == STATUS_SKIP || experiment_cut_short(experiment) || report_excuse(report, experiment))
		return STATUS_SKIP;
	return STATUS_PASS;
}

static void put_experiment(FILE *out, const struct report *report, const char *suite,
			   const struct experiment *experiment)
{
	const enum status outcome = outcome_of(report, experiment);
	const char *group = arena_copy(report->arena, experiment->name, text_until(experiment->name, '.'));

	markup(out, "    <testcase classname=\"%s.%s\" name=\"%s\" time=\"0\">\n", suite, group,
	       report_label(report, experiment));
	if (outcome >= STATUS_FAIL) {
		markup(out, "      <%s type=\"%s\" message=\"%s\">", elements[outcome], status_name(experiment->status),
		       headline_of(experiment));
		put_checks(out, experiment, STATUS_WARN);
		markup(out, "rerun: %s</%s>\n", report_rerun(report, experiment), elements[outcome]);
	} else if (report_excuse(report, experiment)) {
		markup(out, "      <skipped message=\"%s%s\"/>\n", experiment->known ? "known failure: " : "",
		       report_excuse(report, experiment));
	} else if (experiment_cut_short(experiment)) {
		markup(out, "      <skipped message=\"cut short: %s\"/>\n", experiment_cut_short(experiment));
	} else if (outcome == STATUS_SKIP) {
		markup(out, "      <skipped message=\"%s\"/>\n", experiment->reason);
	}
	fputs("      <system-out>", out);
	put_checks(out, experiment, STATUS_SKIP);
	for_each_item(fact, experiment->facts)
		markup(out, "fact %s: %s\n", fact->key, fact->value);
	for_each_item(metric, experiment->metrics)
		markup(out, "metric %s\n", metric_in_a_line(report->arena, metric));
	if (outcome == STATUS_PASS && experiment->status == STATUS_WARN)
		markup(out, "rerun: %s\n", report_rerun(report, experiment));
	fputs("</system-out>\n    </testcase>\n", out);
}

static void write_junit(FILE *out, const struct report *report)
{
	const struct run *run = report->run;
	const char *suite = junit_suite_name(run);
	struct texts objections = report_objections(report);
	size_t problems = run->problems.count + (report->comparison ? report->comparison->old->problems.count : 0);
	size_t counts[] = {[STATUS_FAIL] = objections.count - problems, [STATUS_ERROR] = problems};

	for_each_item(experiment, run->experiments)
		counts[outcome_of(report, experiment)]++;
	if (report->batch)
		suite = arena_print(report->arena, "%s.%s", suite, run->label);
	if (report_opens(report))
		fputs(JUNIT_OPENING, out);
	junit_open_suite(out, suite, counts);
	fputs("    <properties>\n", out);
	for_each_item(pair, run->machine)
		markup(out, "      <property name=\"%s\" value=\"%s\"/>\n", pair->key, pair->value);
	fputs("    </properties>\n", out);
	for_each_item(experiment, run->experiments)
		put_experiment(out, report, suite, experiment);
	for (size_t i = 0; i < objections.count; i++)
		junit_put_case(out, suite, i < problems ? "log" : "baseline", objections.items[i],
			       i < problems ? STATUS_ERROR : STATUS_FAIL, objections.items[i]);
	junit_close_suite(out,
			  arena_print(report->arena, "%s: %s\n%s", report_verdict_word(report), report_tally(report),
				      report_provenance(run)),
			  run->notes);
	if (report_closes(report))
		fputs(JUNIT_CLOSING, out);
}

REPORT_FORMAT("junit", write_junit, .joins = true);
