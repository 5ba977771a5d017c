#include "host/command.h"

#include <string.h>

#include "host/trend/trend.h"

static const struct {
	const char *name;
	void (*write)(FILE *out, struct trend *trend);
} formats[] = {
	{"text", trend_write_text},   {"json", trend_write_json}, {"tap", trend_write_tap},
	{"junit", trend_write_junit}, {"csv", trend_write_csv},	  {"html", trend_write_html},
};

static int trend_of_files(GPtrArray *logs, struct report_options *options)
{
	size_t format = 0;

	if (logs->len < 2) {
		complain("trend needs two logs or more, the oldest first");
		return EXIT_BAD_INPUT;
	}
	int status = report_prepare(options);

	if (status)
		return status;
	while (format < ARRAY_SIZE(formats) && strcmp(formats[format].name, options->format->name) != 0)
		format++;
	if (format == ARRAY_SIZE(formats)) {
		complain("a trend has no format '%s'", options->format->name);
		return EXIT_BAD_INPUT;
	}
	struct trend trend = trend_new(options);

	reports_read(logs, options, trend_add, &trend);
	trend_finish(&trend);
	formats[format].write(stdout, &trend);
	status = trend.fleet.exit_status;
	trend_free(&trend);
	return status;
}

static int trend_command(int argc, char **argv)
{
	struct report_options options = {.changes_only = true};
	const struct argument table[] = {CHANGES_ARGUMENTS(&options), {"--pool", .flag = &options.pool}, {0}};

	return command_on_logs(argc, argv, table, &options, trend_of_files);
}

COMMAND("trend", "[OPTION]... LOG...", "find steps and drift in one machine's logs, given oldest first",
	CHANGES_HELP("show every finding and every figure, not only the first ones and the headlines"), trend_command);
