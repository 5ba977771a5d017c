/* The options of a report: checking them, reading their files, and choosing a log's boot by them. */
#include <stdlib.h>
#include <string.h>

#include "host/command.h"
#include "host/report/present.h"
#include "host/report/report.h"

#define DEFAULT_THRESHOLD 10

static bool choose_format(struct report_options *options)
{
	const char *name = options->format_name ? options->format_name : "text";

	for_each_registered(report_formats, format)
		if (!strcmp(format->name, name))
			options->format = format;
	if (!options->format)
		complain("there is no format '%s'. Choose text, json, tap, junit, csv, html or script.", name);
	return options->format;
}

static bool compares(const struct report_options *options)
{
	return options->baseline_path || options->changes_only;
}

static bool choose_threshold(struct report_options *options)
{
	const char *text = options->threshold_text;
	char *end;

	options->threshold = DEFAULT_THRESHOLD;
	if (!text)
		return true;
	if (!compares(options)) {
		complain("--threshold needs --baseline");
		return false;
	}
	options->threshold = strtod(text, &end);
	if (end != text && (!*end || !strcmp(end, "%")) && options->threshold >= 0 && options->threshold <= 1e6)
		return true;
	complain("--threshold takes a percentage such as 10 or 2.5, not '%s'", text);
	return false;
}

static int read_baseline(struct report_options *options)
{
	const struct run *baseline = options->baseline =
		log_read_files((char *const *)&options->baseline_path, 1,
			       (struct boot_choice){.as_baseline = true, .pool = options->pool});

	if (baseline->unreadable)
		return EXIT_BAD_INPUT;
	complain_of(baseline, &baseline->refusals);
	complain_of(baseline, &baseline->notices);
	complain_of(baseline, &baseline->problems);
	if (!baseline->refusals.count && (run_is_complete(baseline) || options->changes_only))
		return EXIT_PASSED;
	complain("%s cannot serve as a baseline", baseline->source);
	return baseline->refusals.count ? EXIT_BAD_INPUT : EXIT_ERROR;
}

static enum status least_failing(const struct report_options *options)
{
	return options->strict ? STATUS_WARN : STATUS_FAIL;
}

int report_prepare(struct report_options *options)
{
	if (!choose_format(options) || !choose_threshold(options))
		return EXIT_BAD_INPUT;
	options->expectations.least_experiment = least_failing(options);
	options->expectations.least_check = compares(options) ? STATUS_WARN : least_failing(options);
	if (options->expect_path && !expectations_read(&options->expectations, options->expect_path))
		return EXIT_BAD_INPUT;
	return options->baseline_path ? read_baseline(options) : EXIT_PASSED;
}

void report_release(struct report_options *options)
{
	g_clear_pointer(&options->baseline, run_free);
	arena_free(&options->expectations.arena);
}

void report_add_inputs(const struct report_options *options, GPtrArray *inputs)
{
	if (options->baseline_path)
		strings_add(inputs, options->baseline_path);
	if (options->expect_path)
		strings_add(inputs, options->expect_path);
}

static bool boot_fails(const void *context, struct run *run)
{
	const struct report_options *options = context;
	struct arena arena = {0};

	expectations_apply(&options->expectations, run);
	if (!options->baseline)
		return run_fails(run, least_failing(options));
	bool fails = compare_runs(&arena, options->baseline, run, options->threshold, options->strict)->regressions;

	arena_free(&arena);
	return fails;
}

struct boot_choice report_boot_choice(const struct report_options *options)
{
	return (struct boot_choice){(unsigned)options->boot, .pool = options->pool, .fails = boot_fails,
				    .context = options};
}
