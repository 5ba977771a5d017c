#include "host/report/several.h"

#include <string.h>

#include "host/command.h"

int worse_exit(int a, int b)
{
	static const int weights[] = {[EXIT_UNTESTED] = 1, [EXIT_FAILED] = 2, [EXIT_ERROR] = 3, [EXIT_BAD_INPUT] = 4};

	return weights[a] > weights[b] ? a : b;
}

static bool logs_share_input(GPtrArray *paths)
{
	unsigned count = 0;

	for_each_string(path, paths)
		count += !strcmp(path, "-");
	if (count > 1)
		complain("only one of the logs can come from standard input");
	return count > 1;
}

int command_on_logs(int argc, char **argv, const struct argument *table, struct report_options *options,
		    int (*command)(GPtrArray *logs, struct report_options *options))
{
	g_autoptr(GPtrArray) logs = strings_new();
	bool usable = parse_arguments(argc, argv, table, logs, NULL) && !logs_share_input(logs);
	int status = usable ? command(logs, options) : EXIT_BAD_INPUT;

	report_release(options);
	return status;
}

void report_free(void *report)
{
	run_free((struct run *)((struct report *)report)->run);
}

/* Of paths such as /lab/one/run.log and /lab/two/run.log, the length of "/lab/". Otherwise 0. */
static size_t above_sibling_folders(GPtrArray *paths)
{
	const char *first = paths->pdata[0], *name = strrchr(first, '/');
	const char *folder = name ? memrchr(first, '/', (size_t)(name - first)) : NULL;
	bool differ = false;

	if (!folder)
		return 0;
	size_t length = (size_t)(folder + 1 - first);

	for_each_string(path, paths) {
		if (strncmp(path, first, length) != 0 || strchr(path + length, '/') != strrchr(path, '/'))
			return 0;
		differ |= strncmp(path, first, (size_t)(name + 1 - first)) != 0;
	}
	return differ ? length : 0;
}

int reports_read(GPtrArray *paths, const struct report_options *options, report_taker *take, void *context)
{
	g_autoptr(GHashTable) labels = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
	struct batch batch = {.count = paths->len};
	const size_t above = above_sibling_folders(paths);
	int status = EXIT_PASSED;

	for (; batch.place < batch.count; batch.place++) {
		char **path = (char **)&paths->pdata[batch.place];
		struct run *run = log_read_files(path, 1, report_boot_choice(options));

		if (above && run->label != run->source)
			run->label = arena_readable(&run->arena, *path + above);
		if (!g_hash_table_add(labels, g_strdup(run->label)))
			run->label = arena_print(&run->arena, "%s (%zu)", run->label, batch.place + 1);

		struct report *report = report_make(run, options);

		status = worse_exit(status, report->exit_status);
		report->batch = &batch;
		if (take(context, report))
			report->batch = NULL;
		else
			report_free(report);
	}
	return status;
}
