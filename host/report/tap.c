/* TAP 13: a test for each experiment, for each problem with the log, and for each regression. */
#include "host/report/figures.h"
#include "host/report/formats.h"
#include "host/report/trust.h"

static void put_escaped(FILE *out, const char *text, char special)
{
	for (; *text; text++) {
		if (*text == special || *text == '\\')
			fputc('\\', out);
		fputc(*text, out);
	}
}

void tap_put_test(FILE *out, unsigned *count, bool ok, const char *description)
{
	fprintf(out, "%sok %u - ", ok ? "" : "not ", ++*count);
	put_escaped(out, description, '#');
}

static void put_yaml(FILE *out, const char *lead, const char *text)
{
	if (!*text)
		return;
	fprintf(out, "  %s: \"", lead);
	put_escaped(out, text, '"');
	fputs("\"\n", out);
}

static void put_diagnosis(FILE *out, const struct report *report, const struct experiment *experiment)
{
	bool listed = false;

	fputs("  ---\n", out);
	put_yaml(out, "severity", status_name(experiment->status));
	put_yaml(out, "reason", experiment->reason);
	put_yaml(out, "rerun", report_rerun(report, experiment));
	for_each_item(check, experiment->checks) {
		if (check->status <= STATUS_PASS)
			continue;
		fputs(listed ? "    -\n" : "  checks:\n    -\n", out);
		listed = true;
		put_yaml(out, "    name", check->name);
		put_yaml(out, "    status", status_name(check->status));
		put_yaml(out, "    expected", check->expected);
		put_yaml(out, "    observed", check->observed);
		put_yaml(out, "    meaning", check->meaning);
		put_yaml(out, "    erratum", check->erratum);
		put_yaml(out, "    known", check->known ? check->known : "");
	}
	fputs("  ...\n", out);
}

/* Among several logs, a test's name starts with its log's. */
static const char *test_name(const struct report *report, const char *name)
{
	return report->batch ? arena_print(report->arena, "%s: %s", report->run->label, name) : name;
}

static void put_experiment(FILE *out, unsigned *count, const struct report *report, const struct experiment *experiment)
{
	bool against = report_counts_against(report, experiment);
	const char *known = report_excuse(report, experiment);

	tap_put_test(out, count, !against && !known, test_name(report, report_label(report, experiment)));
	if (experiment->status == STATUS_SKIP)
		fprintf(out, " # SKIP %s", experiment->reason);
	else if (!against && !known && experiment_cut_short(experiment))
		fprintf(out, " # SKIP cut short: %s", experiment_cut_short(experiment));
	if (known)
		fprintf(out, " # TODO %s%s", experiment->known ? "known failure: " : "", known);
	fputc('\n', out);
	if (experiment->status > STATUS_PASS)
		put_diagnosis(out, report, experiment);
	for_each_item(metric, experiment->metrics)
		fprintf(out, "# %s\n", metric_in_a_line(report->arena, metric));
}

static void write_tap(FILE *out, const struct report *report)
{
	struct texts objections = report_objections(report);
	unsigned count = report->batch ? report->batch->tests : 0;
	bool in_full = !report_keeps_to_results(report);

	if (report_opens(report))
		fputs("TAP version 13\n", out);
	if (report->batch)
		fprintf(out, "# Log: %s\n", report->run->label);
	else
		fprintf(out, "1..%zu\n", report->run->experiments.count + objections.count);
	fprintf(out, "# %s: %s\n# %s\n", report_verdict_word(report), report_tally(report),
		report_provenance(report->run));
	for_each_item(pair, report->run->machine)
		if (in_full)
			fprintf(out, "# %s: %s\n", pair->key, pair->value);
	for_each_item(note, report->run->notes)
		fprintf(out, "# Note: %s\n", *note);
	for_each_item(experiment, report->run->experiments)
		put_experiment(out, &count, report, experiment);
	for_each_item(objection, objections) {
		tap_put_test(out, &count, false, test_name(report, *objection));
		fputc('\n', out);
	}
	for (unsigned topic = 0; topic < TRUST_TOPICS && in_full; topic++) {
		struct trust trust = trust_judge(report, topic);

		fprintf(out, "# %s: %s: %s\n", trust.title, trust.answer, trust.why);
	}
	if (!report->batch)
		return;
	report->batch->tests = count;
	if (report_closes(report))
		fprintf(out, "1..%u\n", count);
}

REPORT_FORMAT("tap", write_tap, .joins = true);
