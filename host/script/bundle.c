#include "host/script/bundle.h"

#include <string.h>
#include <strings.h>
#include <unistd.h>

#include "host/command.h"
#include "host/script/diagnose.h"
#include "host/script/links.h"
#include "host/support/files.h"
#include "host/target/catalog.h"
#include "lib/script/module.h"

#define SUFFIX ".pmu"
#define END_ENTRY "end 0 - 0\n\n"

/* info.pmu is a built-in experiment's kind of name, but its file would be a script, so the file decides. */
bool script_is_path(const char *word)
{
	size_t length = strlen(word), suffix = strlen(SUFFIX);

	if (!strcmp(word, "info" SUFFIX))
		return access(word, F_OK) == 0;
	return strchr(word, '/') || (length >= suffix && !strcasecmp(word + length - suffix, SUFFIX));
}

/* The workloads of the target's kernel, or of every kernel that is there, and the drivers of all. */
static bool load_names(const char *arch, GPtrArray *workloads, GPtrArray *pmus)
{
	bool loaded = true;

	for (const struct arch *each = architectures; loaded && each->name; each++) {
		const char *path = shipped_path_if_any(each->image);
		bool ours = arch ? !strcmp(arch, each->name) : path || each == architectures;
		struct catalog catalog = {0};

		if (ours || path)
			loaded = catalog_load(&catalog, each->image);
		if (ours)
			catalog_names(&catalog, "workload", workloads);
		catalog_names(&catalog, "pmu", pmus);
		catalog_free(&catalog);
	}
	return loaded && workloads->len;
}

static bool check_names(const struct script_bundle *bundle, const struct script_program *program,
			struct script_mistake *mistake)
{
	for (u32 i = 0; i < program->experiment_count; i++) {
		mistake->offset = program->experiments[i].offset;
		if (strings_contain(bundle->experiments, program->experiments[i].name)) {
			snprintf(mistake->message, sizeof(mistake->message),
				 "an earlier script has an experiment of this name");
			return false;
		}
		if (bundle->experiments->len + i == SCRIPT_MAX_EXPERIMENTS) {
			snprintf(mistake->message, sizeof(mistake->message),
				 "the scripts have more than the limit of %u experiments", SCRIPT_MAX_EXPERIMENTS);
			return false;
		}
	}
	return true;
}

static bool add_program(struct script_bundle *bundle, const struct script_program *program, const char *name,
			const struct processor *processor, struct script_mistake *mistake)
{
	g_autofree char *base = g_path_get_basename(name);
	g_autoptr(GString) entries = g_string_new(NULL);

	write_entry(entries, "name", 0, "-", base, strlen(base));
	write_entry(entries, "text", 0, "-", program->source, program->source_size);
	if (!write_links(entries, program, processor, mistake))
		return false;
	if (!bundle->module)
		bundle->module = g_string_new(SCRIPT_MODULE_MARK END_ENTRY);
	g_string_insert_len(bundle->module, (gssize)(bundle->module->len - strlen(END_ENTRY)), entries->str,
			    (gssize)entries->len);
	for (u32 i = 0; i < program->experiment_count; i++)
		strings_add(bundle->experiments, program->experiments[i].name);
	return true;
}

bool script_bundle_add_text(struct script_bundle *bundle, const struct script_target *target, const char *name,
			    const char *text, size_t size)
{
	g_autoptr(GPtrArray) workloads = strings_new(), pmus = strings_new();

	if (!load_names(target->arch, workloads, pmus))
		return false;

	const struct processor processor = processor_of(target);
	const struct script_setting setting = {.arch = target->arch,
					       .pmu = processor.pmu,
					       .workloads = (const char *const *)strings_vector(workloads),
					       .more_pmus = (const char *const *)strings_vector(pmus),
					       .other_arches = target->other_arches,
					       .plain_braces = !strcmp(name, SCRIPT_COMMAND_LINE)};
	g_autofree struct script_program *program = g_malloc0(sizeof(*program));
	struct script_mistake mistake;
	bool added = script_compile(program, text, size, &setting, &mistake) &&
		     check_names(bundle, program, &mistake) && add_program(bundle, program, name, &processor, &mistake);

	if (!added)
		script_diagnose(name, program, &mistake);
	return added;
}

/* A bare name that is not in the current folder may be one of the scripts that ship with barepmu. */
static const char *locate(const char *path)
{
	g_autofree char *name = g_strdup_printf("scripts/%s", path);
	const char *shipped = !strchr(path, '/') && access(path, F_OK) != 0 ? shipped_path_if_any(name) : NULL;

	return shipped ? shipped : path;
}

bool script_bundle_add_file(struct script_bundle *bundle, const struct script_target *target, const char *path)
{
	size_t size;
	const char *found = locate(path);
	g_autofree char *text = read_file(found, SCRIPT_MAX_FILE_BYTES, &size);

	return text && script_bundle_add_text(bundle, target, found, text, size);
}

void script_bundle_free(struct script_bundle *bundle)
{
	g_clear_pointer(&bundle->experiments, g_ptr_array_unref);
	if (bundle->module)
		g_string_free(bundle->module, true);
	*bundle = (struct script_bundle){0};
}
