/* JUnit XML: a test case for each experiment, for each problem with the log, and for each regression. */
#include "host/report/figures.h"
#include "host/report/markup.h"
#include "host/report/report.h"
#include "host/report/snippets.h"
#include "lib/text.h"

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

/* The element that marks a test case as anything but passed, or NULL. */
static const char *outcome_of(const struct report *report, const struct experiment *experiment)
{
	if (report_counts_against(report, experiment))
		return experiment->status == STATUS_ERROR ? "error" : "failure";
	return experiment_cut_short(experiment) || experiment->status == STATUS_SKIP ||
			       report_excuse(report, experiment)
		       ? "skipped"
		       : NULL;
}

static void put_experiment(FILE *out, const struct report *report, const char *suite,
			   const struct experiment *experiment)
{
	const char *outcome = outcome_of(report, experiment);
	const char *group = arena_copy(report->arena, experiment->name, text_until(experiment->name, '.'));

	markup(out, "    <testcase classname=\"%s.%s\" name=\"%s\" time=\"0\">\n", suite, group,
	       report_label(report, experiment));
	if (report_counts_against(report, experiment)) {
		markup(out, "      <%s type=\"%s\" message=\"%s\">", outcome, status_name(experiment->status),
		       headline_of(experiment));
		put_checks(out, experiment, STATUS_WARN);
		markup(out, "rerun: %s</%s>\n", report_rerun(report, experiment), outcome);
	} else if (report_excuse(report, experiment)) {
		markup(out, "      <skipped message=\"%s%s\"/>\n", experiment->known ? "known failure: " : "",
		       report_excuse(report, experiment));
	} else if (experiment_cut_short(experiment)) {
		markup(out, "      <skipped message=\"cut short: %s\"/>\n", experiment_cut_short(experiment));
	} else if (outcome) {
		markup(out, "      <skipped message=\"%s\"/>\n", experiment->reason);
	}
	fputs("      <system-out>", out);
	put_checks(out, experiment, STATUS_SKIP);
	for_each_item(fact, experiment->facts)
		markup(out, "fact %s: %s\n", fact->key, fact->value);
	for_each_item(metric, experiment->metrics) {
		const char *published = metric_published_text(report->arena, report->run, experiment, metric);

		markup(out, "metric %s: %s%s%s\n", metric->name, metric_result_text(report->arena, metric),
		       *published ? "; published: " : "", published);
	}
	if (!outcome && experiment->status == STATUS_WARN)
		markup(out, "rerun: %s\n", report_rerun(report, experiment));
	fputs("</system-out>\n    </testcase>\n", out);
}

static size_t count_outcomes(const struct report *report, const char *wanted)
{
	size_t count = 0;

	for_each_item(experiment, report->run->experiments) {
		const char *outcome = outcome_of(report, experiment);

		count += outcome && text_equal(outcome, wanted);
	}
	return count;
}

static void write_junit(FILE *out, const struct report *report)
{
	const struct run *run = report->run;
	const char *suite = run_is_simulated(run) ? "barepmu-simulated" : "barepmu";
	struct texts objections = report_objections(report);
	size_t problems = run->problems.count + (report->comparison ? report->comparison->old->problems.count : 0);

	if (report->batch)
		suite = arena_print(report->arena, "%s.%s", suite, run->label);
	if (report_opens(report))
		markup(out, "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<testsuites>\n");
	markup(out,
	       "  <testsuite name=\"%s\" tests=\"%zu\" failures=\"%zu\" errors=\"%zu\" skipped=\"%zu\" time=\"0\">\n",
	       suite, run->experiments.count + objections.count,
	       count_outcomes(report, "failure") + objections.count - problems,
	       count_outcomes(report, "error") + problems, count_outcomes(report, "skipped"));
	fputs("    <properties>\n", out);
	for_each_item(pair, run->machine)
		markup(out, "      <property name=\"%s\" value=\"%s\"/>\n", pair->key, pair->value);
	fputs("    </properties>\n", out);
	for_each_item(experiment, run->experiments)
		put_experiment(out, report, suite, experiment);
	for (size_t i = 0; i < objections.count; i++)
		markup(out,
		       "    <testcase classname=\"%s.%s\" name=\"%s\" time=\"0\"><%s message=\"%s\"/></testcase>\n",
		       suite, i < problems ? "log" : "baseline", objections.items[i],
		       i < problems ? "error" : "failure", objections.items[i]);
	markup(out, "    <system-out>%s: %s\n%s\n", report_verdict_word(report), report_tally(report),
	       report_provenance(run));
	for_each_item(note, run->notes)
		markup(out, "Note: %s\n", *note);
	fputs("</system-out>\n  </testsuite>\n", out);
	if (report_closes(report))
		fputs("</testsuites>\n", out);
}

REPORT_FORMAT("junit", write_junit, .joins = true);
