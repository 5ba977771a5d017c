/* What went wrong, as a bug report for each cause. */
#include <string.h>

#include "host/report/evidence.h"
#include "host/report/manual.h"
#include "host/report/terminal.h"
#include "lib/text.h"

#define LABEL_WIDTH 9
#define NAMES_MAX 12

struct telling {
	const struct terminal *terminal;
	const struct allowance *allowance;
	GHashTable *said; /* the meanings so far */
};

static void put_detail(const struct terminal *terminal, const char *label, const char *text)
{
	put_field(terminal, 2 + STATUS_WIDTH, LABEL_WIDTH, label, text);
}

static void put_aside(const struct terminal *terminal, const char *label, struct texts texts)
{
	put_list(terminal, 2, STATUS_WIDTH - 1, label, texts);
}

/* Only a list of several says more than the case that is shown. */
static const char *failed_cases(struct arena *arena, const struct check *check)
{
	const char *text = "";
	bool several = false;

	for (enum case_key key = 0; key < CASE_KEYS; key++) {
		text = arena_join(arena, text, "; ",
				  cases_in_words(arena, key, case_items(arena, check->cases->of[key])));
		several |= strchr(check->cases->of[key], ',') != NULL;
	}
	return several && !check_is_of_script(check) ? text : "";
}

static const char *passing_twins(struct arena *arena, const struct experiment *experiment)
{
	struct texts names = {0};

	for_each_item(check, experiment->checks)
		if (check->status == STATUS_PASS && !check_is_of_script(check))
			*list_add(arena, &names) = check->name;
	return texts_in_words(arena, names, NAMES_MAX);
}

static void put_check(const struct telling *telling, const struct miss *miss, bool with_evidence)
{
	const struct terminal *terminal = telling->terminal;
	const struct check *check = miss->check;
	struct arena *arena = terminal->arena;

	put_with_status(terminal, 2, STATUS_WIDTH, check->status, status_name(check->status), check->name);
	put_detail(terminal, "expected", check->expected);
	put_detail(terminal, "observed", check->observed);
	if (with_evidence) {
		put_detail(terminal, "bad bits", evidence_wrong_bits(arena, check));
		put_detail(terminal, "registers",
			   evidence_in_words(arena, terminal->report->run, miss->experiment, check));
		put_detail(terminal, "cases", failed_cases(arena, check));
	}
	/* What follows from a failure has its meaning from that. */
	if ((with_evidence || miss->experiment->status == STATUS_WARN || check_is_of_script(check)) &&
	    g_hash_table_add(telling->said, (char *)check->meaning))
		put_detail(terminal, "meaning", check->meaning);
	put_detail(terminal, "known as", check->erratum);
	put_detail(terminal, "known", check->known ? check->known : "");
}

static const char *in_a_line(const struct terminal *terminal, const struct miss *miss, bool with_label)
{
	const char *label = with_label ? report_label(terminal->report, miss->experiment) : "";
	const struct check *check = miss->check;

	if (!check)
		return arena_join(terminal->arena, label, ": ", miss->experiment->reason);
	return arena_print(terminal->arena, "%s: expected %s, observed %s%s%.*s",
			   arena_join(terminal->arena, label, " ", check->name), check->expected, check->observed,
			   *check->erratum && !with_label ? "; known as " : "",
			   with_label ? 0 : (int)strcspn(check->erratum, ":"), check->erratum);
}

static void put_title(const struct terminal *terminal, const struct cause *cause, const char *more)
{
	enum status status = cause->misses.items->status;
	const char *word = (const char *[]){"WARNING", "FAILURE", "ERROR"}[status - STATUS_WARN];
	size_t others = cause->experiments.count - 1;
	bool known = cause->concern == CONCERN_KNOWN;

	put_after_status(terminal, known ? STATUS_WARN : status,
			 known ? arena_print(terminal->arena, "KNOWN %s", word) : word,
			 arena_print(terminal->arena, " in %s%s%s", cause->experiments.items[0],
				     others ? arena_print(terminal->arena, ", and %zu more experiment%s with it",
							  others, plural(others))
					    : "",
				     more));
}

/* One check from each other experiment says more than several from one. */
static void put_others(const struct telling *telling, const struct cause *cause, size_t shown)
{
	const struct terminal *terminal = telling->terminal;
	const struct experiment *first = cause->misses.items[0].experiment;
	struct texts lines = {0}, unnamed = {0};

	for_each_item(miss, cause->misses) {
		if (miss->experiment == first || !miss->opens)
			continue;
		if (miss->check && lines.count < telling->allowance->misses)
			*list_add(terminal->arena, &lines) = in_a_line(terminal, miss, true);
		else
			*list_add(terminal->arena, &unnamed) = report_label(terminal->report, miss->experiment);
	}
	size_t left = cause->misses.count - shown - lines.count;

	if (unnamed.count)
		*list_add(terminal->arena, &lines) = texts_in_words(terminal->arena, unnamed, NAMES_MAX);
	if (left && cause->misses.items[0].check)
		*list_add(terminal->arena, &lines) =
			arena_print(terminal->arena, "(--all shows %zu more check%s)", left, plural(left));
	put_aside(terminal, "also", lines);
}

static void put_rerun(const struct terminal *terminal, const struct experiment *experiment)
{
	put_command(terminal, fprintf(terminal->out, "  rerun "), report_rerun(terminal->report, experiment));
}

static void put_reasons(const struct terminal *terminal, const struct miss *miss)
{
	const char *excuse = report_excuse(terminal->report, miss->experiment);

	if (!miss->check)
		put_field(terminal, 2, STATUS_WIDTH - 1, "why", miss->experiment->reason);
	if (excuse && !(miss->check && miss->check->known && miss->experiment->known))
		put_field(terminal, 2, STATUS_WIDTH - 1, "known", excuse);
}

static void put_remaining(const struct telling *telling, const struct cause *cause)
{
	const struct terminal *terminal = telling->terminal;
	const struct experiment *first = cause->misses.items[0].experiment, *last = first;

	for_each_item(miss, cause->misses) {
		if (miss->experiment == first)
			continue;
		if (miss->experiment != last)
			put_field(terminal, 2, STATUS_WIDTH - 1, "also",
				  report_label(terminal->report, miss->experiment));
		if (miss->opens) {
			put_reasons(terminal, miss);
			put_rerun(terminal, miss->experiment);
		}
		if (miss->check)
			put_check(telling, miss, true);
		last = miss->experiment;
	}
}

static const char *without_meaning(struct arena *arena, const char *statement)
{
	const char *meaning = strstr(statement, ", \"");

	return meaning ? arena_copy(arena, statement, (size_t)(meaning - statement)) : statement;
}

/* A search logs the very statements that show its bug. */
static struct texts steps_of(struct arena *arena, const struct miss *miss)
{
	struct texts steps = {0};

	for_each_item(script, miss->experiment->reproducers)
		for_each_item(statement, script->statements)
			if (!strcmp(script->check, miss->check->name) && !text_after(statement->key, "require "))
				*list_add(arena, &steps) = arena_join(arena, without_meaning(arena, statement->key),
								      "  # ", statement->value);
	if (!steps.count)
		steps = manual_find(arena, "experiment", miss->experiment->name, "step");
	return steps.count ? steps : manual_find(arena, "experiment", miss->experiment->name, "about");
}

static void put_cause(const struct telling *telling, const struct cause *cause, bool with_steps)
{
	const struct terminal *terminal = telling->terminal;
	const struct miss *lead = cause->misses.items;
	const struct experiment *experiment = lead->experiment;
	struct arena *arena = terminal->arena;
	bool all = terminal->report->all;
	size_t shown = 0;

	fputc('\n', terminal->out);
	put_title(terminal, cause, "");
	put_field(terminal, 1, 0, "", cause->pattern);
	put_reasons(terminal, lead);
	for_each_item(miss, cause->misses) {
		if (miss->experiment != experiment || (shown > telling->allowance->misses / 2 && !all))
			continue;
		if (miss->check)
			put_check(telling, miss, all || !shown);
		shown++;
	}
	if (with_steps && lead->check) {
		put_field(terminal, 2, STATUS_WIDTH - 1, "pass", passing_twins(arena, experiment));
		put_aside(terminal, "steps", steps_of(arena, lead));
		put_aside(terminal, "basis", manual_find(arena, "experiment", experiment->name, "source"));
	}
	if (!all)
		put_others(telling, cause, shown);
	put_rerun(terminal, experiment);
	if (all)
		put_remaining(telling, cause);
}

void put_causes(const struct terminal *terminal, struct causes causes, enum concern first, enum concern last,
		const struct allowance *allowance)
{
	g_autoptr(GHashTable) said = g_hash_table_new(g_str_hash, g_str_equal);
	const struct telling telling = {terminal, allowance, said};
	struct texts unnamed = {0};
	unsigned whole = 0, brief = 0;

	for_each_item(cause, causes) {
		bool grave = cause->concern <= CONCERN_ERROR;

		if (cause->concern < first || cause->concern > last)
			continue;
		if (whole < allowance->causes && (grave || allowance->warnings)) {
			put_cause(&telling, cause,
				  whole++ < allowance->with_steps &&
					  (grave || terminal->report->strict || terminal->report->all));
		} else if (brief < allowance->brief_causes) {
			fputs(brief++ ? "" : "\n", terminal->out);
			put_title(
				terminal, cause,
				arena_print(terminal->arena, ": %s", in_a_line(terminal, cause->misses.items, false)));
		} else {
			*list_add(terminal->arena, &unnamed) = cause->experiments.items[0];
		}
	}
	put_field(terminal, 0, 0, "Also, as --all shows:", texts_in_words(terminal->arena, unnamed, NAMES_MAX / 2));
}
