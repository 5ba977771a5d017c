/* CSV (RFC 4180): one table, in which the column `kind` says what a row is. Snippets have a table of their own. */
#include <string.h>

#include "host/command.h"
#include "host/log/fields.h"
#include "host/report/causes.h"
#include "host/report/evidence.h"
#include "host/report/figures.h"
#include "host/report/report.h"
#include "host/report/snippets.h"
#include "host/report/trust.h"

#define HEADER                                                                                                         \
	"environment,kind,experiment,cpu,name,status,expected,observed,note,unit,samples,min,median,p99,max,ci_low,"   \
	"ci_high,known,title,description,cycles,nanoseconds,log,machine,date\r\n"

struct row {
	const char *kind;
	const struct experiment *experiment;
	const char *name, *status, *expected, *observed, *note;
	const struct metric *metric;
	const char *known, *title, *description, *cycles, *nanoseconds;
};

static bool starts_formula(const char *text)
{
	const char *first = text + strspn(text, " \"");

	return *first && strchr("=+-@", *first);
}

/*
 * A leading apostrophe keeps a spreadsheet from evaluating the cell. Where the locale's separator is a semicolon, a
 * new cell starts after each of those too, quoted or not.
 */
static void put_last_cell(FILE *out, const char *text, const char *end)
{
	s64 number;

	if (!text || read_integer(text, 0, &number) || (*text == '-' && text_has_pattern(text, "^-[0-9]+\\.[0-9]+$"))) {
		fprintf(out, "%s%s", text ? text : "", end);
		return;
	}
	const char *quote = strpbrk(text, ",;\"") ? "\"" : "";

	fputs(quote, out);
	for (const char *c = text; *c; c++) {
		if ((c == text || c[-1] == ';') && starts_formula(c))
			fputc('\'', out);
		if (*c == '"')
			fputc('"', out);
		fputc(*c, out);
	}
	fprintf(out, "%s%s", quote, end);
}

void csv_put_cell(FILE *out, const char *text)
{
	put_last_cell(out, text, ",");
}

void csv_end_row(FILE *out, const struct run *run)
{
	csv_put_cell(out, *run->label ? run->label : run->boot_id);
	csv_put_cell(out, run_machine(run, "host.name"));
	put_last_cell(out, run_machine(run, "date"), "\r\n");
}

static void put_number(FILE *out, bool holds, s64 number)
{
	if (holds)
		fprintf(out, "%lld", number);
	fputc(',', out);
}

static void put_metric(FILE *out, const struct metric *metric)
{
	const struct summary *summary = &metric->summary;

	csv_put_cell(out, metric->unit);
	fprintf(out, "%zu,", summary->count);
	put_number(out, metric->has_min, summary->min);
	put_number(out, true, summary->median);
	put_number(out, metric->has_p99, summary->p99);
	fprintf(out, "%lld,%lld,%lld,", summary->max, summary->median_low, summary->median_high);
}

static void put_row_start(FILE *out, const struct run *run, const char *kind, const struct experiment *experiment,
			  const char *name)
{
	const char *environment = run_machine(run, "environment");

	csv_put_cell(out, *environment ? environment : "unknown");
	csv_put_cell(out, kind);
	csv_put_cell(out, experiment ? experiment->name : NULL);
	if (experiment)
		fprintf(out, "%u", experiment->cpu);
	fputc(',', out);
	csv_put_cell(out, name);
}

static void put_row(FILE *out, const struct run *run, struct row row)
{
	put_row_start(out, run, row.kind, row.experiment, row.name);
	csv_put_cell(out, row.status);
	csv_put_cell(out, row.expected);
	csv_put_cell(out, row.observed);
	csv_put_cell(out, row.note);
	if (row.metric)
		put_metric(out, row.metric);
	else
		fputs(",,,,,,,,", out);
	csv_put_cell(out, row.known);
	csv_put_cell(out, row.title);
	csv_put_cell(out, row.description);
	fprintf(out, "%s,%s,", row.cycles ? row.cycles : "", row.nanoseconds ? row.nanoseconds : "");
	csv_end_row(out, run);
}

static void put_experiment(FILE *out, const struct report *report, const struct experiment *experiment)
{
	const struct run *run = report->run;

	put_row(out, run,
		(struct row){"experiment", experiment, .status = status_name(experiment->status),
			     .note = experiment->reason, .known = report_excuse(report, experiment)});
	for_each_item(check, experiment->checks) {
		const char *note = *check->erratum
					   ? arena_print(report->arena, "%s (%s)", check->meaning, check->erratum)
					   : check->meaning;

		put_row(out, run,
			(struct row){"check", experiment, check->name, status_name(check->status), check->expected,
				     check->observed, .note = note, .known = check->known,
				     .description = evidence_in_words(report->arena, run, experiment, check)});
	}
	for_each_item(fact, experiment->facts)
		put_row(out, run, (struct row){"fact", experiment, fact->key, .observed = fact->value});
	for_each_item(metric, experiment->metrics) {
		const char *published = metric_published_text(report->arena, run, experiment, metric);
		struct metric_words words = metric_in_words(report->arena, experiment->name, metric->name);
		struct row row = {"metric",	    experiment,		  metric->name,
				  .metric = metric, .title = words.title, .description = words.description};
		double figure;

		row.note = *published ? published : metric_copies_text(report->arena, metric);
		if (metric_is_per_copy(metric))
			row.observed = arena_print(report->arena, "%.10g", metric->per_copy.value);
		if (metric_cycles(run, experiment, metric, &figure))
			row.cycles = arena_print(report->arena, "%.1f", figure);
		if (metric_nanoseconds(run, metric, &figure))
			row.nanoseconds = arena_print(report->arena, "%.1f", figure);
		put_row(out, run, row);
	}
}

static void put_conclusions(FILE *out, const struct report *report)
{
	struct causes causes = report_causes(report);
	struct pair summaries[SUMMARIES];
	struct answer answers[QUESTIONS];

	for_each_item(cause, causes) {
		const struct miss *lead = cause->misses.items;

		put_row(out, report->run,
			(struct row){"cause", lead->experiment, lead->check ? lead->check->name : NULL,
				     .note = cause->pattern,
				     .description = texts_in_words(report->arena, cause->experiments, SIZE_MAX)});
	}
	for (size_t i = 0, count = figures_summaries(report->arena, report->run, summaries); i < count; i++)
		put_row(out, report->run,
			(struct row){"summary", .name = summaries[i].key, .note = summaries[i].value});
	for (size_t i = 0, count = run_answers(report->arena, report->run, answers); i < count; i++)
		put_row(out, report->run, (struct row){"answer", .name = answers[i].question, .note = answers[i].text});
}

#define SNIPPET_HEADER_START "environment,kind,experiment,cpu,name,"
#define SNIPPET_HEADER_END "per_copy,per_copy_min,per_copy_max,unit,copies,samples,min,median,max"
#define RUN_HEADER_END "run,per_copy,unit,copies"

/* One row a point and event, or with --all one for each of its runs. */
static void put_point(FILE *out, const struct report *report, const struct experiment *experiment,
		      const struct metric *metric, struct texts names)
{
	struct pairs parameters = metric_parameters(report->arena, metric);
	const char *subject = metric_subject(report->arena, metric);
	struct range range = metric_range_of_runs(metric);

	for (size_t run = 0; run < (report->all ? metric->per_copy.runs.count : 1); run++) {
		put_row_start(out, report->run, report->all ? "run" : "metric", experiment, subject);
		for_each_item(name, names)
			csv_put_cell(out, parameter_value(parameters, *name));
		if (report->all)
			fprintf(out, "%zu,%.10g,", run + 1, metric->per_copy.runs.items[run]);
		else
			fprintf(out, "%.10g,%.10g,%.10g,", metric->per_copy.value, range.least, range.most);
		csv_put_cell(out, metric->unit);
		fprintf(out, "%u", metric->copies);
		if (!report->all)
			fprintf(out, ",%zu,%lld,%lld,%lld", metric->summary.count, metric->summary.min,
				metric->summary.median, metric->summary.max);
		fputs("\r\n", out);
	}
}

/* Several logs, or a baseline, need the common table. So does whatever else a script found. */
static bool has_only_snippets(const struct report *report)
{
	size_t count = 0;

	for_each_item(experiment, report->run->experiments) {
		for_each_item(metric, experiment->metrics)
			if (!metric_is_per_copy(metric))
				return false;
		for_each_item(check, experiment->checks)
			if (check_is_of_script(check))
				return false;
		count += experiment->metrics.count;
	}
	return count && report_is_of_scripts(report) && !report->batch && !report->comparison;
}

static void put_snippets(FILE *out, const struct report *report)
{
	const char *taken = "," SNIPPET_HEADER_START SNIPPET_HEADER_END "," RUN_HEADER_END ",";
	struct texts names = {0};

	for_each_item(experiment, report->run->experiments)
		add_parameter_names(report->arena, experiment, &names);
	fputs(SNIPPET_HEADER_START, out);
	for_each_item(name, names)
		csv_put_cell(out, strstr(taken, arena_print(report->arena, ",%s,", *name))
					  ? arena_print(report->arena, "param_%s", *name)
					  : *name);
	fprintf(out, "%s\r\n", report->all ? RUN_HEADER_END : SNIPPET_HEADER_END);
	for_each_item(experiment, report->run->experiments) {
		for_each_item(metric, experiment->metrics)
			put_point(out, report, experiment, metric, names);
		/* The table has no place for these. */
		if (experiment->status != STATUS_PASS || experiment_cut_short(experiment))
			complain("%s: %s", experiment->name,
				 experiment_cut_short(experiment)
					 ? experiment_cut_short(experiment)
					 : arena_join(report->arena, status_name(experiment->status), ": ",
						      experiment->reason));
	}
	for_each_item(problem, report->run->problems)
		complain("%s", *problem);
	for_each_item(note, report->run->notes)
		complain("%s", *note);
}

static void write_csv(FILE *out, const struct report *report)
{
	const struct run *run = report->run;
	bool in_full = report->all || !report_is_of_scripts(report);

	if (has_only_snippets(report)) {
		put_snippets(out, report);
		return;
	}
	if (report_opens(report))
		fputs(HEADER, out);
	put_row(out, run,
		(struct row){"verdict", .status = status_name(report_verdict(report)), .note = report_tally(report)});
	for_each_item(problem, run->problems)
		put_row(out, run, (struct row){"problem", .status = "error", .note = *problem});
	for_each_item(note, run->notes)
		put_row(out, run, (struct row){"note", .note = *note});
	for_each_item(pair, run->machine)
		if (in_full)
			put_row(out, run, (struct row){"machine", .name = pair->key, .observed = pair->value});
	for_each_item(experiment, run->experiments)
		put_experiment(out, report, experiment);
	put_conclusions(out, report);
	for (unsigned topic = 0; topic < TRUST_TOPICS && in_full; topic++) {
		struct trust trust = trust_judge(report, topic);

		put_row(out, run,
			(struct row){"trust", .name = trust.key, .observed = trust.answer, .note = trust.why});
	}
	if (!report->comparison)
		return;
	for_each_item(change, report->comparison->changes)
		if (report_lists_change(report, change))
			put_row(out, run,
				(struct row){"change", change->experiment, change->subject, effect_name(change->effect),
					     change->before, change->after, change->detail,
					     .metric = change->new_metric});
}

REPORT_FORMAT("csv", write_csv, .joins = true);
