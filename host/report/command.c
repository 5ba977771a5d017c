#include "host/command.h"

#include <limits.h>
#include <string.h>

#include "host/fleet/fleet.h"

static bool write_next(void *format, struct report *report)
{
	((const struct report_format *)format)->write(stdout, report);
	return false;
}

static int report_several(GPtrArray *logs, const struct report_options *options)
{
	const bool html = !strcmp(options->format->name, "html");

	if (options->format->joins)
		return reports_read(logs, options, write_next, (void *)options->format);

	struct fleet fleet = fleet_new(options, html ? logs->len : 0);
	int status = fleet.exit_status = reports_read(logs, options, fleet_add, &fleet);

	fleet_group(&fleet);
	(html ? fleet_write_html : fleet_write_text)(stdout, &fleet);
	fleet_free(&fleet);
	return status;
}

static int report_files(GPtrArray *logs, struct report_options *options)
{
	if (!logs->len || (options->pool && options->boot)) {
		complain(logs->len ? "--boot chooses one boot, and --pool takes them all"
				   : "report needs a log: a file, or - for standard input");
		return EXIT_BAD_INPUT;
	}
	int status = report_prepare(options);

	if (status)
		return status;
	if (logs->len > 1 && !options->pool)
		return report_several(logs, options);
	return report_present(log_read_files(strings_vector(logs), logs->len, report_boot_choice(options)), options);
}

static int report(int argc, char **argv)
{
	struct report_options options = {0};
	const struct argument table[] = {
		REPORT_ARGUMENTS(&options),
		{"--pool", .flag = &options.pool},
		{"--boot", .number = &options.boot, .least = 1, .most = INT_MAX},
		{0},
	};

	return command_on_logs(argc, argv, table, &options, report_files);
}

COMMAND("report", "[OPTION]... LOG...", "read a serial log (- is standard input), or many as one table of machines",
	REPORT_HELP "  --boot N         report the Nth boot of the log, not the worst\n"
		    "  --pool           take all boots of all the logs as one machine's, and pool them\n",
	report);
