/* The tidy table of a run that has only snippets: a column for each parameter. */
#include <string.h>

#include "host/command.h"
#include "host/report/csv.h"
#include "host/report/snippets.h"

#define SNIPPET_HEADER_START "environment,kind,experiment,cpu,name,"
#define SNIPPET_HEADER_END "per_copy,per_copy_min,per_copy_max,unit,copies,samples,min,median,max"
#define RUN_HEADER_END "run,per_copy,unit,copies"

/* One row a point and event, or with --all one for each of its runs. */
static void put_point(FILE *out, const struct report *report, const struct experiment *experiment,
		      const struct metric *metric, struct pairs names)
{
	struct pairs parameters = metric_parameters(report->arena, metric);
	const char *subject = metric_subject(report->arena, metric);
	struct range range = metric_range_of_runs(metric);

	for (size_t run = 0; run < (report->all ? metric->per_copy.runs.count : 1); run++) {
		csv_start_row(out, report->run, report->all ? "run" : "metric", experiment, subject);
		for_each_item(name, names)
			csv_put_cell(out, pairs_value(parameters, name->key));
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
bool csv_has_only_snippets(const struct report *report)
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
	return count && run_is_of_scripts(report->run) && !report->batch && !report->comparison;
}

void csv_put_snippets(FILE *out, const struct report *report)
{
	const char *taken = "," SNIPPET_HEADER_START SNIPPET_HEADER_END "," RUN_HEADER_END ",";
	struct pairs names = {0};

	for_each_item(experiment, report->run->experiments)
		add_parameter_names(report->arena, experiment, &names);
	fputs(SNIPPET_HEADER_START, out);
	for_each_item(name, names)
		csv_put_cell(out, strstr(taken, arena_print(report->arena, ",%s,", name->key))
					  ? arena_print(report->arena, "param_%s", name->key)
					  : name->key);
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
