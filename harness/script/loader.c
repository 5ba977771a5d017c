/* Makes experiments of the scripts that came as boot modules. Only one script is held compiled at a time. */
#include "harness/experiment.h"
#include "harness/script/machine.h"
#include "harness/workload.h"
#include "kernel/boot_info.h"
#include "kernel/cpu.h"
#include "kernel/machine.h"
#include "kernel/options.h"
#include "lib/format.h"
#include "lib/text.h"

#define WORKLOADS_MAX 64

struct loaded {
	struct experiment experiment;
	char name[sizeof(((struct script_experiment *)NULL)->name)];
	struct script_file file;
	u32 index; /* the experiment's place in its file */
};

/* This memory is taken only if there are scripts, so that other boots do not pay for it. */
static struct {
	struct script_program program;
	struct script_run run;
	const u8 *compiled;
	const char *workloads[WORKLOADS_MAX + 1], *own_pmu[2];
	struct loaded loaded[SCRIPT_MAX_EXPERIMENTS];
	size_t count;
} * scripts;

static void refuse(const struct script_file *file, u32 offset, const char *message)
{
	struct script_place place = script_locate(&scripts->program, offset);

	machine_refuse("%s:%u:%u: %s", file->name, place.line, place.column, message);
}

/* CPUs may have different PMUs, so none is named here. An event is checked when it is counted. */
static bool compile(const struct script_file *file)
{
	/* The host made the module's links, and it knows the drivers of every image. */
	const struct script_setting setting = {.arch = machine.arch,
					       .workloads = scripts->workloads,
					       .more_pmus = scripts->own_pmu,
					       .any_pmu = file->links.data,
					       .plain_braces = text_equal(file->name, SCRIPT_COMMAND_LINE)};
	struct script_mistake mistake;

	if (scripts->compiled && scripts->compiled == file->text)
		return true;
	scripts->compiled = NULL;
	if (!script_compile(&scripts->program, file->text, file->size, &setting, &mistake)) {
		refuse(file, mistake.offset, mistake.message);
		return false;
	}
	scripts->compiled = file->text;
	return true;
}

static void run_script(struct trial *t)
{
	const struct loaded *loaded = t->experiment->context;

	if (compile(&loaded->file))
		script_trial_run(t, &loaded->file, &scripts->program, loaded->index, &scripts->run);
	else
		trial_error(t, "the script has changed in memory");
}

static const char *obstacle_to(const char *name, size_t of_earlier_files)
{
	for (size_t i = 0; i < of_earlier_files; i++)
		if (text_equal(scripts->loaded[i].name, name))
			return "an earlier script has an experiment of this name";
	return scripts->count == ARRAY_SIZE(scripts->loaded) ? "the scripts have more experiments than the limit"
							     : NULL;
}

static void load_file(const struct script_file *file)
{
	for (u32 i = 0; compile(file) && i < scripts->program.experiment_count; i++) {
		const struct script_experiment *experiment = &scripts->program.experiments[i];
		const char *obstacle = obstacle_to(experiment->name, scripts->count - i);

		if (obstacle) {
			refuse(file, experiment->offset, obstacle);
			return;
		}

		struct loaded *loaded = &scripts->loaded[scripts->count++];

		*loaded = (struct loaded){.file = *file, .index = i};
		loaded->experiment = (struct experiment){.name = loaded->name,
							 .run = run_script,
							 .conclude = script_trial_conclude,
							 .faults_are_errors = true,
							 .context = loaded};
		format(loaded->name, sizeof(loaded->name), "%s", experiment->name);
	}
}

/* GRUB passes a module's name only if its configuration repeats it after the path. */
static void name_after_module(struct script_file *file, unsigned index)
{
	const char *name = boot_info.modules[index].name;

	while (name && name[text_until(name, '/')])
		name += text_until(name, '/') + 1;
	if (name && *name)
		format(file->name, sizeof(file->name), "%s", name);
	else
		format(file->name, sizeof(file->name), "module-%u", index + 1);
}

static void load_module(unsigned index)
{
	struct script_module module = {(const u8 *)boot_info.modules[index].start, boot_info.modules[index].size, 0,
				       false};
	struct script_file file;

	while (script_module_next(&module, &file)) {
		if (!*file.name)
			name_after_module(&file, index);
		load_file(&file);
	}
	if (module.damaged)
		machine_refuse("module %u: these scripts are cut short or damaged", index + 1);
}

static bool named_by_option(const struct loaded *loaded)
{
	for (const char *glob = option_text("run"); glob && *glob; glob += *glob == ',') {
		if (glob_match(glob, text_until(glob, ','), loaded->name))
			return true;
		glob += text_until(glob, ',');
	}
	return false;
}

/* Adds all of the scripts' experiments, unless run= chooses among them. */
static void add_chosen(void (*add)(const struct experiment *))
{
	bool chooses = false;

	for (size_t i = 0; i < scripts->count; i++)
		chooses |= named_by_option(&scripts->loaded[i]);
	for (size_t i = 0; i < scripts->count; i++)
		if (!chooses || named_by_option(&scripts->loaded[i]))
			add(&scripts->loaded[i].experiment);
}

static void load(void (*add)(const struct experiment *))
{
	size_t count = 0;

	if (!boot_info.module_count)
		return;
	scripts = memory_take(sizeof(*scripts));
	if (!scripts) {
		machine_refuse("scripts need %zu KiB of memory, which this machine lacks", sizeof(*scripts) / 1024);
		return;
	}
	scripts->own_pmu[0] = pmu_here()->name;
	for_each_registered(workloads, workload)
		if (count < WORKLOADS_MAX)
			scripts->workloads[count++] = workload->name;
	for (unsigned i = 0; i < boot_info.module_count; i++)
		load_module(i);
	add_chosen(add);
}

REGISTER(experiment_sources, (&(const struct experiment_source){load}));
