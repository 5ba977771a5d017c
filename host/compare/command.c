#include "host/command.h"

#include "host/report/several.h"

static int compare_files(GPtrArray *logs, struct report_options *options)
{
	if (logs->len != 2) {
		complain("compare takes two logs: OLD NEW");
		return EXIT_BAD_INPUT;
	}
	options->baseline_path = logs->pdata[0];
	int status = report_prepare(options);

	if (status)
		return status;
	return report_present(log_read_files(strings_vector(logs) + 1, 1, report_boot_choice(options)), options);
}

static int compare(int argc, char **argv)
{
	struct report_options options = {.changes_only = true};
	const struct argument table[] = {CHANGES_ARGUMENTS(&options), {"--pool", .flag = &options.pool}, {0}};

	return command_on_logs(argc, argv, table, &options, compare_files);
}

COMMAND("compare", "[OPTION]... OLD NEW", "list what changed between two logs, and fail if it is for the worse",
	CHANGES_HELP("also list the figures that moved by no more than their noise"), compare);
