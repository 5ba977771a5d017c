#include "host/report/html.h"

#include <string.h>

#include "host/log/match.h"
#include "host/log/pool.h"
#include "host/report/causes.h"
#include "host/report/evidence.h"
#include "host/report/figures.h"
#include "host/report/manual.h"
#include "host/report/trust.h"
#include "host/run/private.h"

void html_open(FILE *out, const char *kind, const char *verdict, const char *machine)
{
	markup(out,
	       "<!DOCTYPE html>\n<html lang=\"en\"><head><meta charset=\"utf-8\">\n"
	       "<meta name=\"viewport\" content=\"width=device-width, initial-scale=1\">\n"
	       "<meta http-equiv=\"Content-Security-Policy\" content=\"default-src 'none'; style-src "
	       "'unsafe-inline'\">\n"
	       "<title>barepmu: %s%s%s</title>\n",
	       verdict, *machine ? ", " : "", machine);
	fprintf(out, "<style>\n%s</style></head>\n<body><main><h1>barepmu %s</h1>\n", html_style, kind);
}

void html_close(FILE *out)
{
	fputs("</main></body></html>\n", out);
}

void html_put_badge(FILE *out, enum status status, const char *text)
{
	markup(out, "<span class=\"badge %s\">%s</span>", status_name(status), text);
}

const char *html_run_name(const struct page *page, size_t column)
{
	const char *label = page->reports[column].run->label, *name = public_name(label);

	/* Two logs of one name are told apart by their folders, or else by their place. */
	for (size_t i = 0; i < page->count; i++)
		if (i != column && !strcmp(public_name(page->reports[i].run->label), name))
			return strcmp(page->reports[i].run->label, label)
				       ? label
				       : arena_print(page->arena, "%s (%zu)", name, column + 1);
	return *name ? name : "this run";
}

void html_open_run_table(const struct page *page, const char *title)
{
	markup(page->out, "<div class=\"scroll\"><table class=\"runs\"><thead><tr><th>%s</th>", title);
	for (size_t i = 0; i < page->count; i++)
		markup(page->out, "<th>%s <small>%s</small></th>", html_run_name(page, i),
		       run_machine(page->reports[i].run, "environment"));
	fputs("</tr></thead><tbody>\n", page->out);
}

void html_close_table(FILE *out)
{
	fputs("</tbody></table></div>\n", out);
}

struct cell *html_cell(const struct page *page, size_t column, const struct experiment *row)
{
	return &page->cells[(size_t)(row - page->rows->experiments.items) * page->count + column];
}

void html_put_term(FILE *out, const char *term, const char *text)
{
	if (*text)
		markup(out, "<dt>%s</dt><dd>%s</dd>", term, text);
}

static struct pairs identity_of(const struct report *report)
{
	return report_identity(report->arena, report->run, report_pmu(report->arena, report->run));
}

static void put_card(const struct page *page, size_t column)
{
	const struct report *report = &page->reports[column];
	const struct run *run = report->run;
	const struct pairs identity = identity_of(report), first = identity_of(page->reports);
	FILE *out = page->out;

	markup(out, "<section class=\"card split %s\"><div><p class=\"source\">%s", status_name(report_verdict(report)),
	       html_run_name(page, column));
	if (run->pooled > 1)
		markup(out, ", %u boots pooled", run->pooled);
	else if (run->boot_count > 1)
		markup(out, ", boot %u of %u", run->boot_number, run->boot_count);
	markup(out, "</p><p class=\"verdict\">%s</p><p>%s</p>\n", report_verdict_word(report), report_tally(report));
	markup(out, "<p class=\"%s\">%s</p>\n", run_is_simulated(run) ? "simulated" : "quiet", report_provenance(run));
	for_each_item(problem, run->problems)
		markup(out, "<p class=\"problem\">%s</p>\n", *problem);
	fputs("</div><dl>", out);
	/* Of two runs, the second says only what differs. */
	for_each_item(term, identity)
		if (!column || strcmp(term->value, pairs_value(first, term->key)) != 0)
			html_put_term(out, term->key, term->value);
	for_each_item(note, run->notes)
		html_put_term(page->out, "Note", *note);
	fputs("</dl></section>\n", out);
}

static void put_changes(const struct page *page, const struct report *report)
{
	const char *mismatch = report->comparison->mismatch;
	size_t listed = 0;

	markup(page->out, "<section class=\"card %s\"><p class=\"verdict\">%s</p><p>%s</p>",
	       status_name(report_verdict(report)), report_verdict_word(report), report_comparison_line(report));
	if (run_is_simulated(report->run))
		markup(page->out, "<p class=\"simulated\">%s</p>", report_provenance(report->run));
	if (mismatch)
		markup(page->out, "<p class=\"problem\">Not like for like: the runs have %s.</p>", mismatch);
	fputs("</section>\n", page->out);
	for (int worse = 1; worse >= 0; worse--) {
		for_each_item(change, report->comparison->changes) {
			if ((change->effect == EFFECT_WORSE) != worse || !report_lists_change(report, change))
				continue;
			if (!listed++)
				fputs("<h2>Changes</h2><p class=\"quiet\">"
				      "A figure is a median, with its 99% confidence interval in brackets.</p>"
				      "<div class=\"scroll\"><table class=\"changes\"><thead><tr><th>Effect</th>"
				      "<th>What</th><th>Before</th><th>After</th><th>Detail</th>"
				      "</tr></thead><tbody>\n",
				      page->out);
			fputs("<tr><td>", page->out);
			html_put_badge(page->out, effect_status(change->effect), effect_name(change->effect));
			markup(page->out, "</td><th>%s</th><td>%s</td><td>%s</td><td>%s</td></tr>\n", change->subject,
			       change->before, change->after, change->detail);
		}
	}
	if (listed)
		html_close_table(page->out);
}

static void put_trust(FILE *out, const struct report *report)
{
	fputs("<h2 id=\"trust\">Can this PMU be trusted?</h2>\n<dl class=\"trust\">", out);
	for (unsigned topic = 0; topic < TRUST_TOPICS; topic++) {
		struct trust trust = trust_judge(report, topic);

		markup(out, "<dt>%s</dt><dd>", trust.title);
		html_put_badge(out, trust.status, trust.answer);
		markup(out, " %s</dd>\n", trust.why);
	}
	fputs("</dl>\n", out);
}

void html_put_finding(FILE *out, const struct report *report, const struct experiment *experiment, const char *where)
{
	const char *excuse = report_excuse(report, experiment), *said = "";

	markup(out, "<section class=\"card %s\"><h3>%s <small>%s</small></h3>\n",
	       status_name(excuse ? STATUS_WARN : experiment->status), report_label(report, experiment), where);
	if (excuse)
		markup(out, "<p><b>Known failure:</b> %s</p>\n", excuse);
	if (*experiment->reason)
		markup(out, "<p class=\"problem\">%s</p>\n", experiment->reason);
	for_each_item(check, experiment->checks) {
		if (check->status <= STATUS_PASS)
			continue;
		fputs("<p>", out);
		html_put_badge(out, check->status, status_name(check->status));
		markup(out, " <b>%s</b> %s</p><dl>", check->name, strcmp(check->meaning, said) ? check->meaning : "");
		said = check->meaning;
		html_put_term(out, "Expected", check->expected);
		html_put_term(out, "Observed", check->observed);
		html_put_term(out, "Bad bits", evidence_wrong_bits(report->arena, check));
		html_put_term(out, "Registers", evidence_in_words(report->arena, report->run, experiment, check));
		html_put_term(out, "Known as", check->erratum);
		html_put_term(out, "Known failure", check->known && check->known != excuse ? check->known : "");
		fputs("</dl>\n", out);
	}
	struct texts steps = manual_find(report->arena, "experiment", experiment->name, "step");
	struct texts sources = manual_find(report->arena, "experiment", experiment->name, "source");

	fputs(steps.count + sources.count ? "<details><summary>Steps and basis</summary>" : "", out);
	for_each_item(step, steps)
		markup(out, "<p>%s</p>", *step);
	for_each_item(source, sources)
		markup(out, "<p class=\"quiet\">%s</p>", *source);
	fputs(steps.count + sources.count ? "</details>\n" : "", out);
	markup(out, "<p class=\"quiet\">Rerun: <code>%s</code></p></section>\n", report_rerun(report, experiment));
}

static void put_first_finding(FILE *out, struct causes causes)
{
	if (causes.count && causes.items->concern <= CONCERN_ERROR)
		markup(out, "<p>See first <b>%s</b>, below the figures. %s</p>\n", causes.items->experiments.items[0],
		       causes.items->pattern);
}

static void put_answers(FILE *out, const struct report *report)
{
	struct pairs answers = run_answers(report->arena, report->run);

	fputs(answers.count ? "<h2 id=\"questions\">Questions</h2>\n" : "", out);
	for_each_item(answer, answers)
		markup(out, "<p><b>%s</b> %s</p>\n", answer->key, answer->value);
}

static void put_findings(FILE *out, const struct report *report, struct causes causes)
{
	g_autoptr(GHashTable) seen = g_hash_table_new(NULL, NULL);

	fputs(causes.count ? "<h2 id=\"findings\">Failures and warnings</h2>\n" : "", out);
	for_each_item(cause, causes) {
		const struct experiment *first = cause->misses.items[0].experiment;
		bool folded = false;

		if (*cause->pattern)
			markup(out, "<p><b>%s</b></p>\n", cause->pattern);
		for_each_item(miss, cause->misses) {
			if (!g_hash_table_add(seen, (void *)miss->experiment))
				continue;
			if (miss->experiment != first && !folded)
				markup(out, "<details><summary>%zu more with it</summary>\n",
				       cause->experiments.count - 1);
			folded |= miss->experiment != first;
			html_put_finding(out, report, miss->experiment, "");
		}
		fputs(folded ? "</details>\n" : "", out);
	}
}

static void put_outcome(const struct page *page, const struct experiment *experiment)
{
	bool has_details = experiment->checks.count || experiment->facts.count;

	fputs(has_details ? "<details><summary>" : "", page->out);
	html_put_badge(page->out, experiment->status, status_name(experiment->status));
	markup(page->out, " <small>%s</small>", experiment->reason);
	if (!has_details)
		return;
	fputs("</summary><ul>", page->out);
	for_each_item(check, experiment->checks)
		markup(page->out, "<li class=\"%s\"><b>%s</b> %s: expected %s, observed %s</li>",
		       status_name(check->status), check->name, status_name(check->status), check->expected,
		       check->observed);
	for_each_item(fact, experiment->facts)
		markup(page->out, "<li><b>%s</b> %s</li>", fact->key, fact->value);
	fputs("</ul></details>", page->out);
}

static void put_experiments(const struct page *page)
{
	fputs("<h2 id=\"experiments\">All experiments</h2>\n", page->out);
	html_open_run_table(page, "Experiment");
	for_each_item(row, page->rows->experiments) {
		markup(page->out, "<tr><th>%s</th>", experiment_label(page->arena, row, page->several_cpus));
		for (size_t i = 0; i < page->count; i++) {
			const struct experiment *experiment = html_cell(page, i, row)->experiment;

			fputs(experiment ? "<td>" : "<td class=\"quiet\">not run", page->out);
			if (experiment)
				put_outcome(page, experiment);
			fputs("</td>", page->out);
		}
		fputs("</tr>\n", page->out);
	}
	html_close_table(page->out);
}

static bool key_differs(const struct page *page, const struct pair *pair)
{
	for (size_t i = 0; i < page->count; i++)
		if (strcmp(run_machine(page->reports[i].run, pair->key), pair->value) != 0)
			return true;
	return false;
}

static void put_machines(const struct page *page)
{
	bool folded = run_is_of_scripts(page->reports->run);
	size_t differing = 0;

	fputs("<h2 id=\"identity\">Identity and settings</h2>\n", page->out);
	for_each_item(pair, page->rows->machine) {
		if (!key_differs(page, pair))
			continue;
		if (!differing++)
			html_open_run_table(page, "What differs");
		markup(page->out, "<tr><th>%s</th>", pair->key);
		for (size_t i = 0; i < page->count; i++)
			markup(page->out, "<td>%s</td>", run_machine(page->reports[i].run, pair->key));
		fputs("</tr>\n", page->out);
	}
	if (differing)
		html_close_table(page->out);
	fputs(folded ? "<details><summary>All keys</summary>" : "", page->out);
	fputs(page->count > 1 ? "<p><b>What they share</b></p><dl>" : "<dl>", page->out);
	for_each_item(pair, page->rows->machine)
		if (!key_differs(page, pair))
			html_put_term(page->out, pair->key, pair->value);
	fputs(folded ? "</dl></details>\n" : "</dl>\n", page->out);
}

void html_put_tables(const struct page *page)
{
	html_put_figures(page);
	put_experiments(page);
	put_machines(page);
}

struct page html_page_new(FILE *out, const struct report *reports, size_t count)
{
	struct page page = {out, reports, count, reports->arena, .rows = run_new()};

	for (size_t i = 0; i < count; i++) {
		run_merge_experiments(page.rows, reports[i].run);
		for_each_item(pair, reports[i].run->machine)
			run_set_machine(page.rows, pair->key, pair->value);
	}
	page.cells = g_new0(struct cell, count * page.rows->experiments.count);
	for (size_t i = 0; i < count; i++)
		for_each_match(pair, match_experiments(reports[i].run, page.rows))
			if (pair->old && pair->new)
				*html_cell(&page, i, pair->new) =
					(struct cell){pair->old, match_metrics(pair->old, pair->new)};
	page.several_cpus = run_has_several_cpus(page.rows);
	return page;
}

void html_page_free(struct page *page)
{
	for (size_t i = 0; i < page->count * page->rows->experiments.count; i++)
		g_free(page->cells[i].metrics);
	g_free(page->cells);
	run_free(page->rows);
}

static void write_html(FILE *out, const struct report *report)
{
	const struct comparison *comparison = report->comparison;
	const struct report both[] = {report_alone(report, comparison ? comparison->old : report->run),
				      report_alone(report, report->run)};
	struct page page = comparison ? html_page_new(out, both, ARRAY_SIZE(both)) : html_page_new(out, report, 1);
	struct causes causes = report_causes(report);

	html_open(out, "report", report_verdict_word(report), run_machine(report->run, "cpu"));
	if (comparison) {
		put_changes(&page, report);
		fputs("<h2>The two runs</h2>\n", out);
	}
	for (size_t i = 0; i < page.count; i++)
		put_card(&page, i);
	put_first_finding(out, causes);
	html_put_histograms(&page);
	html_put_snippets(out, report);
	put_findings(out, report, causes);
	if (!run_is_of_scripts(report->run))
		put_trust(out, report);
	put_answers(out, report);
	html_put_tables(&page);
	html_close(out);
	html_page_free(&page);
}

REPORT_FORMAT("html", write_html);
