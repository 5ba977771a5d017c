/* Jansson writes each check and metric, one to a line, so that a large run is never held twice in memory. */
#include <jansson.h>
#include <math.h>

#include "host/report/causes.h"
#include "host/report/evidence.h"
#include "host/report/figures.h"
#include "host/report/formats.h"
#include "host/report/snippets.h"
#include "host/report/trust.h"
#include "host/run/private.h"
#include "lib/text.h"

#define JSON_REPORT_FORMAT 1

/* An object or array that is being written. */
struct level {
	FILE *out;
	int depth;
	bool filled;
};

static void put_key(struct level *level, const char *key)
{
	fprintf(level->out, "%s\n%*s", level->filled ? "," : "", 2 * level->depth, "");
	level->filled = true;
	if (key) {
		json_t *string = json_string(key);

		json_dumpf(string, level->out, JSON_ENCODE_ANY);
		json_decref(string);
		fputs(": ", level->out);
	}
}

static void put(struct level *level, const char *key, json_t *value)
{
	put_key(level, key);
	json_dumpf(value, level->out, JSON_ENCODE_ANY | JSON_REAL_PRECISION(10));
	json_decref(value);
}

static struct level enter(struct level *outer, const char *key, char bracket)
{
	put_key(outer, key);
	fputc(bracket, outer->out);
	return (struct level){.out = outer->out, .depth = outer->depth + 1};
}

static void leave(const struct level *level, char bracket)
{
	if (level->filled)
		fprintf(level->out, "\n%*s", 2 * (level->depth - 1), "");
	fputc(bracket, level->out);
}

static void put_texts(struct level *outer, const char *key, const struct texts *texts)
{
	struct level array = enter(outer, key, '[');

	for_each_item(text, *texts)
		put(&array, NULL, json_string(*text));
	leave(&array, ']');
}

/* As an object. */
static void put_members(struct level *outer, const char *key, struct pairs pairs)
{
	struct level object = enter(outer, key, '{');

	for_each_item(pair, pairs)
		put(&object, pair->key, json_string(pair->value));
	leave(&object, '}');
}

/* As an array of objects, whose two members have these names. */
static void put_pairs(struct level *outer, const char *key, struct pairs pairs, const char *first, const char *second)
{
	struct level array = enter(outer, key, '[');

	for_each_item(pair, pairs)
		put(&array, NULL, json_pack("{ss ss}", first, pair->key, second, pair->value));
	leave(&array, ']');
}

static json_t *cases_json(const struct cases *cases)
{
	if (!cases->logged)
		return NULL;
	json_t *object = json_pack("{sI sI so* sb}", "missed", cases->missed, "total", cases->total, "off",
				   cases->off ? json_integer(cases->off) : NULL, "noise", cases->noise);

	for (enum case_key key = 0; key < CASE_KEYS; key++) {
		json_t *items = json_array();

		for_each_case_item(item, cases->of[key])
			json_array_append_new(items, json_stringn(item, text_until(item, ',')));
		json_object_set_new(object, case_key_names[key], items);
	}
	return object;
}

static json_t *metric_json(const struct metric *metric)
{
	if (!metric)
		return NULL;
	const struct summary *summary = &metric->summary;
	json_t *bins = json_array();

	for_each_item(bin, metric->bins)
		json_array_append_new(bins, json_pack("[II]", bin->lowest, (json_int_t)bin->count));
	return json_pack("{ss ss sI so sI so sI s[II] so so* ss* so* so*}", "name", metric->name, "unit", metric->unit,
			 "samples", (json_int_t)summary->count, "min",
			 metric->has_min ? json_integer(summary->min) : json_null(), "median", summary->median, "p99",
			 metric->has_p99 ? json_integer(summary->p99) : json_null(), "max", summary->max, "ci",
			 summary->median_low, summary->median_high, "bins", bins, "copies",
			 metric->copies ? json_integer(metric->copies) : NULL, "published",
			 unless_empty(metric->published), "per_copy",
			 metric_is_per_copy(metric) ? json_real(metric->per_copy.value) : NULL, "fine",
			 metric->fine != 0 ? json_real(metric->fine) : NULL);
}

static void add_text(json_t *object, const char *key, const char *text)
{
	if (*text)
		json_object_set_new(object, key, json_string(text));
}

static json_t *check_json(const struct report *report, const struct experiment *experiment, const struct check *check)
{
	json_t *evidence = check->evidence ? json_object() : NULL;
	const char *registers = evidence ? evidence_in_words(report->arena, report->run, experiment, check) : "";

	for (const struct pair *pair = check->evidence; pair && pair->key; pair++)
		add_text(evidence, pair->key, pair->value);
	return json_pack("{ss ss ss ss ss* ss* ss* so* so* ss*}", "name", check->name, "status",
			 status_name(check->status), "expected", check->expected, "observed", check->observed,
			 "meaning", unless_empty(check->meaning), "erratum", unless_empty(check->erratum), "known",
			 check->known, "cases", cases_json(check->cases), "evidence", evidence, "registers",
			 unless_empty(registers));
}

static void add_snippet(const struct report *report, const struct metric *metric, json_t *object)
{
	struct pairs parameters = metric_parameters(report->arena, metric);
	struct range range = metric_range_of_runs(metric);
	json_t *point = parameters.count ? json_object() : NULL, *runs = report->all ? json_array() : NULL;
	double number;

	for_each_item(parameter, parameters)
		json_object_set_new(point, parameter->key,
				    !parameter_number(parameter->value, &number) ? json_string(parameter->value)
				    : number == floor(number)			 ? json_integer((json_int_t)number)
										 : json_real(number));
	for (size_t i = 0; runs && i < metric->per_copy.runs.count; i++)
		json_array_append_new(runs, json_real(metric->per_copy.runs.items[i]));
	json_object_update_new(object, json_pack("{sf sf ss so* so*}", "per_copy_min", range.least, "per_copy_max",
						 range.most, "event", metric_subject(report->arena, metric),
						 "parameters", point, "runs", runs));
}

static json_t *described_metric(const struct report *report, const struct experiment *experiment,
				const struct metric *metric)
{
	struct metric_words words = metric_in_words(report->arena, experiment->name, metric->name);
	json_t *object = metric_json(metric);

	if (metric_is_per_copy(metric))
		add_snippet(report, metric, object);
	add_text(object, "title", words.title);
	add_text(object, "description", words.description);
	add_text(object, "published_unit", !*metric->published ? "" : metric_is_time(metric) ? "cycles" : metric->unit);
	if (metric->has_cycles)
		json_object_set_new(object, "cycles", json_real(metric->cycles));
	if (metric->has_nanoseconds)
		json_object_set_new(object, "nanoseconds", json_real(metric->nanoseconds));
	return object;
}

static void put_conclusions(struct level *outer, const struct report *report)
{
	struct causes causes = report_causes(report);
	struct level level = enter(outer, "causes", '[');

	for_each_item(cause, causes) {
		const struct miss *lead = cause->misses.items;
		json_t *names = json_array();

		for_each_item(name, cause->experiments)
			json_array_append_new(names, json_string(*name));
		put(&level, NULL,
		    json_pack("{so ss* ss*}", "experiments", names, "check", lead->check ? lead->check->name : NULL,
			      "pattern", unless_empty(cause->pattern)));
	}
	leave(&level, ']');
	put_members(outer, "summary", figures_summaries(report->arena, report->run));
	put_pairs(outer, "answers", run_answers(report->arena, report->run), "question", "answer");
}

static void put_experiment(struct level *outer, const struct report *report, const struct experiment *experiment)
{
	struct level object = enter(outer, NULL, '{');

	put(&object, "name", json_string(experiment->name));
	put(&object, "cpu", json_integer(experiment->cpu));
	put(&object, "status", json_string(status_name(experiment->status)));
	if (*experiment->reason)
		put(&object, "reason", json_string(experiment->reason));
	if (report_excuse(report, experiment))
		put(&object, "known", json_string(report_excuse(report, experiment)));
	if (experiment->status > STATUS_PASS)
		put(&object, "rerun", json_string(report_rerun(report, experiment)));

	struct level list = enter(&object, "checks", '[');

	for_each_item(check, experiment->checks)
		put(&list, NULL, check_json(report, experiment, check));
	leave(&list, ']');
	put_pairs(&object, "facts", experiment->facts, "name", "value");
	list = enter(&object, "metrics", '[');
	for_each_item(metric, experiment->metrics)
		put(&list, NULL, described_metric(report, experiment, metric));
	leave(&list, ']');
	leave(&object, '}');
}

static void put_comparison(struct level *outer, const struct report *report)
{
	const struct comparison *comparison = report->comparison;
	struct level object = enter(outer, "comparison", '{');

	put(&object, "baseline", json_string(public_name(comparison->old->source)));
	put(&object, "verdict", json_string(status_name(report_verdict(report))));
	put(&object, "regressions", json_integer(comparison->regressions));
	put(&object, "threshold", json_real(comparison->threshold));
	put(&object, "mismatch", json_pack("s?", comparison->mismatch));
	put_members(&object, "machine", comparison->old->machine);

	struct level list = enter(&object, "changes", '[');

	for_each_item(change, comparison->changes)
		if (report_lists_change(report, change))
			put(&list, NULL,
			    json_pack("{ss ss ss ss ss ss so* so*}", "kind", change_kind_name(change->kind), "effect",
				      effect_name(change->effect), "subject", change->subject, "before", change->before,
				      "after", change->after, "detail", change->detail, "old",
				      metric_json(change->old_metric), "new", metric_json(change->new_metric)));
	leave(&list, ']');
	leave(&object, '}');
}

static void put_trust(struct level *outer, const struct report *report)
{
	struct level object = enter(outer, "trust", '{');

	for (unsigned topic = 0; topic < TRUST_TOPICS; topic++) {
		struct trust trust = trust_judge(report, topic);

		put(&object, trust.key, json_pack("{ss ss}", "answer", trust.answer, "why", trust.why));
	}
	leave(&object, '}');
}

static void write_json(FILE *out, const struct report *report)
{
	const struct run *run = report->run;
	struct level top = {.out = out, .depth = 1};

	if (report->batch && report_opens(report))
		fprintf(out, "{\"format\": %d, \"logs\": [", JSON_REPORT_FORMAT);
	fputs(report_opens(report) ? "{" : ", {", out);
	put(&top, "format", json_integer(JSON_REPORT_FORMAT));
	if (report->batch)
		put(&top, "file", json_string(run->source));
	put(&top, "verdict", json_string(status_name(run->verdict)));
	put(&top, "complete", json_boolean(run_is_complete(run)));
	put(&top, "simulated", *run_machine(run, "environment") ? json_boolean(run_is_simulated(run)) : json_null());
	put(&top, "provenance", json_string(report_provenance(run)));
	put(&top, "exit_status", json_integer(report->exit_status));
	put(&top, "boot", json_pack("{ss si}", "id", run->boot_id, "pooled", run->pooled));
	put_texts(&top, "problems", &run->problems);
	put_texts(&top, "notes", &run->notes);
	if (run->unmet.count)
		put_pairs(&top, "unmet", run->unmet, "entry", "why");
	put_members(&top, "machine", run->machine);
	put_trust(&top, report);
	put_conclusions(&top, report);
	if (report->comparison)
		put_comparison(&top, report);

	struct level list = enter(&top, "experiments", '[');

	for_each_item(experiment, run->experiments)
		put_experiment(&list, report, experiment);
	leave(&list, ']');
	leave(&top, '}');
	if (report_closes(report))
		fputs(report->batch ? "]}\n" : "\n", out);
}

REPORT_FORMAT("json", write_json, .joins = true);
