/* The short report: about a screen for a healthy run, and under 100 lines for any. */
#include <limits.h>
#include <stdlib.h>
#include <string.h>

#include "host/report/figures.h"
#include "host/report/terminal.h"
#include "host/report/trust.h"
#include "lib/text.h"

/* With no more experiments than this, scripts aside, the user asked for them by name and wants all they found. */
#define FEW_EXPERIMENTS 4
#define GROUPS_MAX 32
#define LINES_MAX 99
#define ANY UINT_MAX

/* The report takes the first of these that fits. */
static const struct allowance allowances[] = {
	{ANY, ANY, ANY, 6, ANY, .warnings = true, .groups = true, .costs = true},
	{ANY, 2, ANY, 4, 24, .warnings = true, .costs = true},
	{ANY, 1, ANY, 3, 12, .costs = true},
	{3, 1, 8, 2, .remarks = 8},
	{2, 1, 6, 2, .remarks = 5},
	{1, 1, 4, 1, .remarks = 3},
	{1, 0, 2, 0, .remarks = 2},
};

struct group {
	const char *name;
	enum status status;
	unsigned counts[STATUS_ERROR + 1];
	const char *skip_reason;
};

static void put_remarks(const struct terminal *terminal, const char *label, struct texts remarks, unsigned most)
{
	for (size_t i = 0; i < MIN(remarks.count, most); i++)
		put_wrapped(terminal, fprintf(terminal->out, "%s", label), "%s", remarks.items[i]);
	if (remarks.count > most)
		fprintf(terminal->out, "%s%zu more, which --all shows\n", label, remarks.count - most);
}

static void put_verdict(const struct terminal *terminal, unsigned most)
{
	const struct report *report = terminal->report;
	const struct run *run = report->run;
	bool mixed = report->comparison && run_is_simulated(report->comparison->old) && !run_is_simulated(run);
	const char *word = report_verdict_word(report),
		   *tally = report->comparison ? report_comparison_line(report) : report_tally(report);
	const char *where = ", on a simulated PMU";
	/* The next line says so too. */
	bool says_where = run_is_simulated(run) &&
			  strlen(word) + strlen(": ") + strlen(tally) + strlen(where) <= (size_t)terminal->width;

	put_after_status(terminal, report_verdict(report), word,
			 arena_print(terminal->arena, ": %s%s", tally, says_where ? where : ""));
	put_wrapped(terminal, 0, "%s%s", mixed ? "The old run is simulated. The new one: " : "",
		    report_provenance(run));
	put_remarks(terminal, "", run->problems, most);
	put_remarks(terminal, "Note: ", run->notes, most);
}

static const char *labelled(struct arena *arena, const struct run *run, const char *label, const char *key)
{
	return *run_machine(run, key) ? arena_print(arena, "%s%s", label, run_machine(run, key)) : "";
}

static void put_machine(const struct terminal *terminal)
{
	const struct run *run = terminal->report->run;
	struct arena *arena = terminal->report->arena;
	const char *model = arena_join(arena, run_machine(run, "host.target"), " as ", run_machine(run, "host.cpuid"));
	const char *target = arena_join(arena, model, " with ", run_machine(run, "host.set"));
	const char *id = run_machine(run, "cpu-id");
	const char *cpu =
		arena_join(arena, run_machine(run, "cpu"), ", ", strstr(run_machine(run, "cpu"), id) ? "" : id);
	const int width = 11;

	fputc('\n', terminal->out);
	put_field(terminal, 0, width, "Name", run_machine(run, "host.name"));
	if (!*target)
		put_field(terminal, 0, width, "Machine",
			  arena_join(arena, run_machine(run, "system"), ", ", run_machine(run, "firmware")));
	put_field(terminal, 0, width, "CPU",
		  arena_join(arena, cpu, ", ",
			     arena_join(arena, run_machine(run, "arch"), ", ",
					run_is_simulated(run) ? "" : labelled(arena, run, "microcode ", "microcode"))));
	put_field(terminal, 0, width, "PMU", report_pmu(arena, run));
	put_field(terminal, 0, width, "Why", run_machine(run, "no-pmu"));
	if (*target)
		put_field(terminal, 0, width, "Target",
			  arena_join(arena, target, ", planted fault ", run_machine(run, "host.fault")));
	else if (strcmp(run_machine(run, "hypervisor"), "none") != 0)
		put_field(terminal, 0, width, "Hypervisor", run_machine(run, "hypervisor"));
	put_field(terminal, 0, width, "Host", report_host(arena, run));
	put_field(terminal, 0, width, "Build",
		  arena_join(arena, labelled(arena, run, "barepmu ", "build"), ", ",
			     labelled(arena, run, "booted ", "date")));
	if (run->pooled > 1)
		put_field(terminal, 0, width, "Boots", arena_print(arena, "%u, pooled", run->pooled));
	else if (run->boot_count > 1)
		put_field(terminal, 0, width, "Boot",
			  arena_print(arena, "%u of %u in this log", run->boot_number, run->boot_count));
}

static void put_conditions(const struct terminal *terminal, const char *samples)
{
	struct arena *arena = terminal->arena;
	const struct run *run = terminal->report->run;

	put_field(terminal, 1, 0, "",
		  arena_join(arena, arena_join(arena, figures_read_ratio(arena, run), " ", samples), " ",
			     figures_conditions(arena, run)));
}

static void put_headlines(const struct terminal *terminal)
{
	struct headlines headlines = report_headlines(terminal->arena, terminal->report->run);
	size_t least = SIZE_MAX, most = 0;

	if (!headlines.count)
		return;
	const char *title = run_is_simulated(terminal->report->run) ? "Simulated costs" : "Costs";

	if (terminal->report->several_cpus)
		title = arena_print(terminal->arena, "Costs on CPU %u", headlines.items->experiment->cpu);
	fputc('\n', terminal->out);
	put_metric_header(terminal, title);
	for_each_item(headline, headlines) {
		put_metric(terminal, headline->title, headline->metric);
		least = MIN(least, headline->metric->summary.count);
		most = MAX(most, headline->metric->summary.count);
	}
	put_conditions(terminal, arena_print(terminal->arena, "Medians of %s%zu samples.",
					     least < most ? arena_print(terminal->arena, "%zu to ", least) : "", most));
}

static void put_answers(const struct terminal *terminal)
{
	struct pairs answers = run_answers(terminal->arena, terminal->report->run);

	for_each_item(answer, answers) {
		fputc('\n', terminal->out);
		put_field(terminal, 0, 10, "Question", answer->key);
		put_field(terminal, 0, 10, "Answer", answer->value);
	}
}

static size_t gather_groups(const struct report *report, struct group groups[GROUPS_MAX])
{
	size_t count = 0;

	for_each_item(experiment, report->run->experiments) {
		size_t length = text_until(experiment->name, '.'), i = 0;

		while (i < count && !text_span_equal(experiment->name, length, groups[i].name))
			i++;
		if (i == GROUPS_MAX)
			groups[--i].name = "others";
		else if (i == count)
			groups[count++] = (struct group){.name = arena_copy(report->arena, experiment->name, length)};
		groups[i].status = status_worse(groups[i].status, experiment->status);
		groups[i].counts[experiment->status]++;
		if (!groups[i].skip_reason)
			groups[i].skip_reason = experiment->reason;
	}
	return count;
}

static const char *group_title(const struct group *group)
{
	const char *title = suite_group_of(group->name)->title;

	return title ? title : group->name;
}

static void put_groups(const struct terminal *terminal, bool each)
{
	struct group groups[GROUPS_MAX];
	size_t count = gather_groups(terminal->report, groups);
	bool no_pmu = !strcmp(run_machine(terminal->report->run, "pmu"), "none");
	const char *shrinking = figures_shrinking(terminal->arena, terminal->report->run);
	struct texts folded[STATUS_PASS + 1] = {0};

	put_heading(terminal, "Behaviour");
	put_hanging(terminal, (int)strlen("Behaviour"), 2,
		    terminal->report->all ? "" : " (--all shows every check, and says what each figure is)");
	for (const struct group *group = groups; group < groups + count; group++) {
		const char *more = strcmp(group->name, "shrink") ? "" : shrinking;

		if (no_pmu && group->status == STATUS_SKIP)
			continue;
		if (!each && group->status <= STATUS_PASS && !*more) {
			*list_add(terminal->arena, &folded[group->status]) = group_title(group);
			continue;
		}
		int column = fprintf(terminal->out, "  %-*s ", NAME_WIDTH - 2, group_title(group));

		put_status(terminal, group->status, STATUS_WIDTH, status_name(group->status));
		put_wrapped(terminal, column + STATUS_WIDTH, "%s",
			    group->status == STATUS_SKIP
				    ? group->skip_reason
				    : arena_join(terminal->arena, tally_text(terminal->arena, group->counts, ""), ": ",
						 more));
	}
	put_field(terminal, 2, NAME_WIDTH - 2, "Passed",
		  texts_in_words(terminal->arena, folded[STATUS_PASS], GROUPS_MAX));
	put_field(terminal, 2, NAME_WIDTH - 2, "Skipped",
		  texts_in_words(terminal->arena, folded[STATUS_SKIP], GROUPS_MAX));
}

static void put_trust(const struct terminal *terminal)
{
	put_heading(terminal, run_is_simulated(terminal->report->run) ? "Can this simulated PMU be trusted?\n"
								      : "Can this PMU be trusted?\n");
	for (unsigned topic = 0; topic < TRUST_TOPICS; topic++) {
		struct trust trust = trust_judge(terminal->report, topic);
		int column = fprintf(terminal->out, "  %-*s ", NAME_WIDTH - 2, trust.title);
		int width = (int)strlen(trust.answer) + 2;

		put_status(terminal, trust.status, width, trust.answer);
		put_hanging(terminal, column + width, NAME_WIDTH + 1, trust.brief);
	}
}

static bool has_few_experiments(const struct run *run)
{
	size_t count = 0;

	for_each_item(experiment, run->experiments)
		count += !experiment_is_info(experiment) && !text_after(experiment->name, "script.");
	return count <= FEW_EXPERIMENTS;
}

static void put_report(const struct terminal *terminal, struct causes causes, const struct allowance *allowance,
		       bool in_full)
{
	const struct report *report = terminal->report;

	put_verdict(terminal, allowance->remarks);
	put_machine(terminal);
	put_causes(terminal, causes, CONCERN_FAILURE, CONCERN_ERROR, allowance);
	if (allowance->costs && (report->all || run_is_partial(report->run)))
		put_answers(terminal);
	if (allowance->costs && (report->all || !in_full))
		put_headlines(terminal);
	if (in_full)
		put_everything(terminal);
	if (in_full && !report->all)
		put_conditions(terminal, "");
	if (report->all || !in_full)
		put_groups(terminal, allowance->groups);
	put_causes(terminal, causes, CONCERN_WARNING, CONCERN_KNOWN, allowance);
	if (report->comparison)
		put_changes(terminal, allowance->remarks);
	if (!report_keeps_to_results(report))
		put_trust(terminal);
}

/* Prints the report if it fits, or if `cut` as much of it as does. */
static bool put_if_short(struct terminal terminal, struct causes causes, const struct allowance *allowance,
			 bool in_full, bool cut)
{
	FILE *out = terminal.out;
	char *text = NULL;
	size_t size = 0, lines = 0, kept = 0;

	terminal.out = open_memstream(&text, &size);
	if (!terminal.out)
		g_error("out of memory");
	put_report(&terminal, causes, allowance, in_full);
	fclose(terminal.out);
	for (size_t i = 0; i < size; i++)
		if (text[i] == '\n' && ++lines < LINES_MAX)
			kept = i + 1;
	if (lines <= LINES_MAX)
		fputs(text, out);
	else if (cut)
		fprintf(out, "%.*s(--all shows the rest)\n", (int)kept, text);
	free(text);
	return cut || lines <= LINES_MAX;
}

static bool has_any_p99(const struct run *run)
{
	for_each_item(experiment, run->experiments)
		for_each_item(metric, experiment->metrics)
			if (metric->has_p99)
				return true;
	return false;
}

static void write_text(FILE *out, const struct report *report)
{
	struct terminal terminal = terminal_open(out, report->arena);
	const struct allowance *last = &allowances[ARRAY_SIZE(allowances) - 1];
	bool few = has_few_experiments(report->run);

	terminal.report = report;
	terminal.p99 = has_any_p99(report->run);
	if (report->changes_only) {
		put_verdict(&terminal, ANY);
		put_changes(&terminal, ANY);
		return;
	}
	struct causes causes = report_causes(report);

	/* A listing that was asked for is cut only to make room for failures. */
	if (report->all || (few && !(causes.count && causes.items[0].concern <= CONCERN_ERROR))) {
		put_report(&terminal, causes, allowances, true);
		return;
	}
	if (few && put_if_short(terminal, causes, allowances, true, false))
		return;
	for (const struct allowance *allowance = allowances;
	     !put_if_short(terminal, causes, allowance, false, allowance == last);)
		allowance++;
}

REPORT_FORMAT("text", write_text);
