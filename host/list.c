/* barepmu list: what the images offer. Each line starts with a name, for scripts and completion to use. */
#include <stdio.h>
#include <string.h>

#include "host/command.h"
#include "host/script/bundle.h"
#include "host/support/arguments.h"
#include "host/support/files.h"
#include "host/target/target.h"
#include "lib/registers.h"
#include "lib/sim_settings.h"
#include "lib/text.h"

static int widest_name(const struct catalog *catalog, const char *kind)
{
	size_t width = 0;

	for_each_entry(entry, catalog, kind)
		width = MAX(width, strlen(entry->name));
	return (int)width;
}

/* The kernel of one target or, with none named, every kernel that is here. */
static bool load_kernels(struct catalog *catalog, const struct target *only)
{
	g_autoptr(GPtrArray) seen = strings_new();
	bool loaded = true;

	if (only)
		return catalog_load(catalog, only->image);
	for (const struct target *target = targets(); target->name && loaded; target++) {
		const char *path = shipped_path_if_any(target->image);

		if (!strings_contain(seen, target->image) && (path || !seen->len))
			loaded = catalog_load(catalog, target->image);
		strings_add(seen, target->image);
	}
	return loaded;
}

static void print_entry(const struct catalog_entry *entry, int width)
{
	printf("%-*s  %s", width, entry->name, entry->summary);
	if (!strcmp(entry->kind, "option") || !strcmp(entry->fields[0], "opt-in"))
		printf(" (%s)", entry->fields[0]);
	putchar('\n');
}

static int list_from_kernels(const char *kind, const struct target *only)
{
	struct catalog catalog = {0};
	bool loaded = load_kernels(&catalog, only);
	int width = widest_name(&catalog, kind);

	for_each_entry(entry, &catalog, kind)
		if (loaded && catalog_find(&catalog, kind, entry->name) == entry)
			print_entry(entry, width);
	catalog_free(&catalog);
	return loaded ? EXIT_PASSED : EXIT_ERROR;
}

static int list_events(const struct target *only)
{
	int status = list_from_kernels("event", only);

	if (only && !status) {
		const struct script_target where = script_target_of(only);

		script_list_events(stdout, &where);
	}
	return status;
}

static int list_targets(const struct target *only)
{
	for (const struct target *target = targets(); target->name; target++)
		if (!only || target == only)
			printf("%-16s  %-6s  %s\n", target->name, target->arch->name, target->summary);
	return EXIT_PASSED;
}

static int list_faults(const struct target *only)
{
	const struct catalog *catalog = simulator_catalog();
	int width = widest_name(catalog, "fault");

	for_each_entry(entry, catalog, "fault") {
		if (only && !fault_suits(entry, only))
			continue;
		const struct catalog_entry *explored = catalog_find(catalog, "explored", entry->name);

		printf("%-*s  %s", width, entry->name, entry->summary);
		if (explored)
			printf(" (explore finds it on %s)", explored->summary);
		printf(" [%s %ss on %s]\n", entry->fields[1], entry->fields[2], entry->fields[0]);
	}
	return EXIT_PASSED;
}

static int list_keys(const struct target *only)
{
	const struct simulator *simulator = only ? platform_simulator(only->platform) : &simulator_x86;

	for (unsigned key = 0; key < SIM_KEY_COUNT && (!only || only->model); key++)
		if ((simulator ? simulator->keys : SIM_PORTABLE_KEYS) & BIT(key))
			printf("%-12s  %s (%llu to %llu)\n", sim_keys[key].name, sim_keys[key].summary,
			       sim_keys[key].min, sim_keys[key].max);
	return EXIT_PASSED;
}

static int list_registers(const struct target *only)
{
	struct named_register each;

	for (unsigned i = 0; register_at(i, only ? only->arch->name : NULL, &each); i++)
		if (each.is_on_arch)
			printf("%-30s  %#10x  %10u\n", each.name, each.number, each.number);
	return EXIT_PASSED;
}

static int by_name(const void *a, const void *b)
{
	return strcmp(*(char *const *)a, *(char *const *)b);
}

/* A script's first line says what it is for. */
static int list_scripts(const struct target *only)
{
	const char *folder = shipped_path("scripts");
	g_autoptr(GDir) entries = folder ? g_dir_open(folder, 0, NULL) : NULL;
	g_autoptr(GPtrArray) names = strings_new();
	size_t width = 0;

	(void)only;
	for (const char *name; entries && (name = g_dir_read_name(entries));) {
		if (g_str_has_suffix(name, ".pmu")) {
			strings_add(names, name);
			width = MAX(width, strlen(name));
		}
	}
	g_ptr_array_sort(names, by_name);
	for_each_string(name, names) {
		g_autofree char *path = g_build_filename(folder, name, NULL), *line = read_first_line(path);
		const char *summary = line ? text_after(line, "# ") : NULL;

		printf("%-*s  %s\n", (int)width, name, summary ? summary : "");
	}
	return folder ? EXIT_PASSED : EXIT_ERROR;
}

static const struct {
	const char *name;
	const char *kind; /* of the kernels' entries that are the whole list; otherwise there is a function */
	int (*list)(const struct target *only);
} lists[] = {
	{"experiments", .kind = "experiment"}, {"targets", .list = list_targets}, {"faults", .list = list_faults},
	{"events", .list = list_events},       {"workloads", .kind = "workload"}, {"keys", .list = list_keys},
	{"options", .kind = "option"},	       {"scripts", .list = list_scripts}, {"registers", .list = list_registers},
};

#define LISTS "experiments | targets | faults | events | workloads | keys | options | scripts | registers"

static int show(GPtrArray *words, const char *target_name)
{
	const struct target *only = NULL;

	if (target_name && !(only = target_find(target_name)))
		return EXIT_BAD_INPUT;
	for (size_t i = 0; i < ARRAY_SIZE(lists) && words->len <= 1; i++)
		if (!words->len || !strcmp(words->pdata[0], lists[i].name))
			return lists[i].kind ? list_from_kernels(lists[i].kind, only) : lists[i].list(only);
	complain("list takes one of " LISTS ", not '%s'", (char *)words->pdata[words->len - 1]);
	return EXIT_BAD_INPUT;
}

static int list_command(int argc, char **argv)
{
	const char *target_name = NULL;
	const struct argument table[] = {{"--target", .text = &target_name}, {0}};
	g_autoptr(GPtrArray) words = strings_new();

	return parse_arguments(argc, argv, table, words, NULL) ? show(words, target_name) : EXIT_BAD_INPUT;
}

COMMAND(.name = "list", .arguments = "[--target T] [" LISTS "]",
	.summary = "list experiments, targets, faults, events, workloads, keys of --set, kernel options, scripts or "
		   "registers",
	.run = list_command,
	.help = "  --target T       only what applies to T; with events, also libpfm4's names for its PMU\n");
