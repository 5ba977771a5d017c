/* barepmu run: boots the kernel on a target and reports what it found. */
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "host/command.h"
#include "host/nested/nested.h"
#include "host/report/present.h"
#include "host/run/describe.h"
#include "host/run/series.h"
#include "host/script/event_list.h"
#include "host/support/build_tree.h"
#include "host/support/cleanup.h"
#include "host/support/files.h"
#include "host/target/selection.h"

/* What `git bisect run` takes as "skip this commit" and as "give up". It takes 2, 3 and 4 for a bad commit. */
#define EXIT_BISECT_SKIP 125
#define EXIT_BISECT_STOP 128
#define LONGEST_SCRIPT_LIST 200

struct request {
	struct vm_config config;
	struct report_options report;
	struct selection selection;
	struct save_options save;
	struct log_saver *saver;
	u64 repeat;
	bool bisect;
	bool refused; /* the simulator or the kernel found a mistake in the arguments */
};

static const char *gate_of(const struct request *request)
{
	const struct report_options *report = &request->report;
	const char *format = report->format_name ? report->format_name : "";

	if (!strcmp(format, "tap"))
		return "--format tap";
	if (!strcmp(format, "junit"))
		return "--format junit";
	if (request->bisect)
		return "--bisect";
	return report->baseline_path ? "--baseline" : report->strict ? "--strict" : NULL;
}

static bool parse(struct request *request, int argc, char **argv)
{
	struct vm_config *config = &request->config;
	const struct argument table[] = {
		VM_ARGUMENTS(config),
		REPORT_ARGUMENTS(&request->report),
		{"--silence", .number = &config->silence, .least = 1, .most = LONGEST_LIMIT},
		{"--pin", .text = &config->pin_list, .once = true},
		{"--host-kernel", .text = &config->host_kernel},
		{"--host-append", .each = config->host_appends},
		{"--migrate", .flag = &config->migrate},
		SAVE_ARGUMENTS(&request->save),
		{"--repeat", .number = &request->repeat, .least = 1, .most = SERIES_MAX},
		{"--bisect", .flag = &request->bisect},
		SELECTION_ARGUMENTS(&request->selection),
		{0},
	};

	if (!parse_arguments(argc, argv, table, request->selection.words, config->qemu_arguments))
		return false;
	config->gate = gate_of(request);
	return true;
}

static int select_experiments(struct request *request)
{
	const struct target *target = request->config.target;
	const struct script_target where = script_target_of(target);

	if (!build_is_current(target_boot_image(target)) || !vm_config_check_build(&request->config))
		return EXIT_ERROR;
	return selection_prepare(&request->selection, &where, target->image, request->config.appends);
}

static bool open_log(struct request *request)
{
	const char *events = request->selection.shortcuts.count;
	g_autoptr(GPtrArray) inputs = strings_new();

	strings_add_all(inputs, request->selection.script_paths);
	if (request->config.cpuid_path)
		strings_add(inputs, request->config.cpuid_path);
	if (events && event_list_file(events))
		strings_add(inputs, event_list_file(events));
	report_add_inputs(&request->report, inputs);
	request->saver = log_saver_open(&request->save, inputs);
	return request->saver;
}

/* Everything that can be judged without looking at the host. */
static int prepare(struct request *request, int argc, char **argv)
{
	int status = parse(request, argc, argv) ? report_prepare(&request->report) : EXIT_BAD_INPUT;

	if (!status)
		status = vm_config_prepare(&request->config) ? select_experiments(request) : EXIT_BAD_INPUT;
	if (!status && !open_log(request))
		status = EXIT_BAD_INPUT;
	return status;
}

/*
 * For the report's advice on rerunning, so names that a kernel option would spoil are left out. The folder is the
 * user's own business; "./" in its place keeps the name from meaning a script that ships.
 */
static void describe_scripts(GPtrArray *paths, GPtrArray *options)
{
	g_autoptr(GPtrArray) names = strings_new();
	bool plain = paths->len;

	for_each_string(path, paths) {
		const char *slash = strrchr(path, '/');

		strings_addf(names, "%s%s", slash ? "." : "", slash ? slash : path);
		for (const char *c = slash ? slash : path; *c; c++)
			plain &= g_ascii_isgraph(*c) && *c != ',' && *c != '"';
	}

	g_autofree char *list = strings_join(names, ",");

	if (plain && strlen(list) <= LONGEST_SCRIPT_LIST)
		strings_addf(options, "host.scripts=%s", list);
}

static char *kernel_options(const struct request *request)
{
	const struct target *target = request->config.target;
	g_autoptr(GPtrArray) options = strings_new();

	selection_add_option(&request->selection, options);
	if (target->platform->kernel_options)
		strings_add(options, target->platform->kernel_options);
	/* A report takes what follows this, but for host.*, to be the user's. */
	strings_addf(options, "end=%s", target->arch->ending);
	describe_machine(&request->config, options);
	describe_shortcuts(&request->selection.shortcuts, options);
	describe_scripts(request->selection.script_paths, options);
	strings_add_all(options, request->config.appends);

	return strings_join(options, " ");
}

static int boot_series(struct request *request, struct series *series)
{
	const GString *scripts = request->selection.scripts.module;
	const char *kernel = shipped_path(target_boot_image(request->config.target));
	g_autofree char *options = kernel_options(request);
	const char *module = scripts ? temp_path("scripts.pmu") : NULL;

	if (!kernel || (scripts && !write_file(module, scripts->str, scripts->len)))
		return EXIT_ERROR;
	series->guest = (struct guest){.kernel = kernel, .options = options, .module = module};
	return series_run(series);
}

static int run_and_report(struct request *request)
{
	struct series series = {.config = &request->config, .repeat = request->repeat, .saver = request->saver};

	series.reader = log_reader_new(PROGRESS_ON_TERMINAL, report_boot_choice(&request->report));

	int trouble = boot_series(request, &series);
	struct run *run = log_reader_finish(series.reader);

	if (series.late_trouble) {
		run_say(run, &run->problems, "The log is whole, but %s.", series.late_trouble);
		run_judge(run);
		g_free(series.late_trouble);
	}
	log_saver_close(request->saver, run);
	request->saver = NULL;
	request->refused = trouble == EXIT_BAD_INPUT || run->refusals.count;
	/* A person needs no report of a machine that never booted; a program that asked for a format does. */
	if (trouble == EXIT_BAD_INPUT || (trouble && !run->boot_count && !request->report.format_name)) {
		run_free(run);
		return trouble;
	}

	int status = report_present(run, &request->report);

	return trouble && status != EXIT_BAD_INPUT ? trouble : status;
}

/* The project's tests turn the guard on for every run. */
static void apply_guard(struct vm_config *config)
{
	const char *guard = getenv("BAREPMU_GUARD");

	if (guard && !strcmp(guard, "1") && config->target->platform->simulator &&
	    !config->settings.given[SIM_KEY_GUARD]) {
		config->settings.given[SIM_KEY_GUARD] = true;
		config->settings.value[SIM_KEY_GUARD] = 1;
	}
}

/* What would go wrong at every commit. git puts GIT_EXEC_PATH in the environment of all that it starts. */
static int bisect_mistake(int status)
{
	if (getenv("GIT_EXEC_PATH"))
		return EXIT_BISECT_STOP;
	return status == EXIT_UNTESTED ? status : EXIT_BAD_INPUT;
}

static int run_command(int argc, char **argv)
{
	struct request request = {
		.config = {.timeout = 3600, .silence = 300}, .selection = selection_new(), .repeat = 1};

	vm_config_init(&request.config);
	/* Parsing ends at the first mistake. */
	request.bisect = has_option("--bisect", argc, argv);

	int status = prepare(&request, argc, argv);
	bool unprepared = status || (request.config.obstacle && request.config.gate);

	if (!status) {
		apply_guard(&request.config);
		status = vm_config_check_host(&request.config);
		if (!status && request.config.target->platform->host)
			status = nested_prepare(&request.config);
		/* A tree may lack its kernel at one commit, but a name that is no file is wrong at all of them. */
		unprepared |= status == EXIT_BAD_INPUT && request.config.host_kernel &&
			      access(request.config.host_kernel, F_OK);
		if (!status)
			status = run_and_report(&request);
	}
	if (request.bisect && status > EXIT_FAILED)
		status = unprepared || request.refused ? bisect_mistake(status) : EXIT_BISECT_SKIP;
	if (request.saver)
		log_saver_close(request.saver, NULL);
	report_release(&request.report);
	selection_free(&request.selection);
	vm_config_free(&request.config);
	return status;
}

COMMAND(.name = "run", .arguments = "[OPTION]... [GLOB | FILE.pmu]... [-- QEMU-ARGUMENTS]",
	.summary = "boot the kernel on a target, run experiments and report", .run = run_command,
	.help = "With no GLOB or script it runs the default suite.\n\n"
		"  --target T       see 'barepmu list targets' (default: kvm; if it has no PMU, sim:intel stands in,\n"
		"                   but not for TAP, JUnit, --baseline, --bisect, --strict, --qemu or "
		"--pin)\n" VM_HELP "  --pin CPU,...    kvm: run each vCPU on this host CPU\n"
		"  --host-kernel K  nested: the host's Linux: 5.10, 6.1, 6.12 (default), latest, a .deb or a built "
		"tree\n"
		"  --host-append T  nested: add to that Linux's command line, as in kvm.enable_pmu=0\n"
		"  --migrate        let the migrate experiments move the guest to another QEMU\n" SKIP_HELP
		"  --timeout S      stop a boot after S seconds (default 3600)\n"
		"  --silence S      give up an experiment after S silent seconds (default 300)\n" SAVE_HELP REPORT_HELP
		"  --repeat N       boot N times, and pool the results\n"
		"  --bisect         for 'git bisect run': exit with 125 if the run could not tell\n" SHORTCUT_HELP);
