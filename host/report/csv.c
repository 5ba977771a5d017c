/* CSV (RFC 4180): one table, in which the column `kind` says what a row is. Snippets have a table of their own. */
#include <string.h>

#include "host/report/causes.h"
#include "host/report/csv.h"
#include "host/report/evidence.h"
#include "host/report/figures.h"
#include "host/report/trust.h"

#define HEADER                                                                                                         \
	"environment,kind,experiment,cpu,name,status,expected,observed,note,unit,samples,min,median,p99,max,ci_low,"   \
	"ci_high,known,title,description,cycles,nanoseconds,log,machine,date\r\n"

struct row {
	const char *kind;
	const struct experiment *experiment;
	const char *name, *status, *expected, *observed, *note;
	const struct metric *metric;
	const char *known, *title, *description;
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

void csv_start_row(FILE *out, const struct run *run, const char *kind, const struct experiment *experiment,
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
	csv_start_row(out, run, row.kind, row.experiment, row.name);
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
	if (row.metric && row.metric->has_cycles)
		fprintf(out, "%.1f", row.metric->cycles);
	fputc(',', out);
	if (row.metric && row.metric->has_nanoseconds)
		fprintf(out, "%.1f", row.metric->nanoseconds);
	fputc(',', out);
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
		const char *published = metric_published_text(report->arena, metric);
		struct metric_words words = metric_in_words(report->arena, experiment->name, metric->name);
		struct row row = {"metric",	    experiment,		  metric->name,
				  .metric = metric, .title = words.title, .description = words.description};

		row.note = *published ? published : metric_copies_text(report->arena, metric);
		if (metric_is_per_copy(metric))
			row.observed = arena_print(report->arena, "%.10g", metric->per_copy.value);
		put_row(out, run, row);
	}
}

static void put_conclusions(FILE *out, const struct report *report)
{
	struct causes causes = report_causes(report);
	struct pairs summaries = figures_summaries(report->arena, report->run);
	struct pairs answers = run_answers(report->arena, report->run);

	for_each_item(cause, causes) {
		const struct miss *lead = cause->misses.items;

		put_row(out, report->run,
			(struct row){"cause", lead->experiment, lead->check ? lead->check->name : NULL,
				     .note = cause->pattern,
				     .description = texts_in_words(report->arena, cause->experiments, SIZE_MAX)});
	}
	for_each_item(summary, summaries)
		put_row(out, report->run, (struct row){"summary", .name = summary->key, .note = summary->value});
	for_each_item(answer, answers)
		put_row(out, report->run, (struct row){"answer", .name = answer->key, .note = answer->value});
}

static void write_csv(FILE *out, const struct report *report)
{
	const struct run *run = report->run;
	bool in_full = !report_keeps_to_results(report);

	if (csv_has_only_snippets(report)) {
		csv_put_snippets(out, report);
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
