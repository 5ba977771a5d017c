#include "host/run/describe.h"

#include <ctype.h>
#include <string.h>

#include "host/run/private.h"
#include "host/script/event_list.h"
#include "host/target/kvm.h"
#include "lib/format.h"
#include "lib/text.h"

/* Four such values fit on the kernel's command line, and each in a record. */
#define LONGEST_VALUE 600

void add_host_options(GPtrArray *options, GPtrArray *settings)
{
	for_each_string(setting, settings) {
		for (char *c = setting; *c; c++)
			if (!isgraph((unsigned char)*c) || *c == '"')
				*c = '_';
		strings_addf(options, "host.%s", setting);
	}
}

/* For text that must come back exactly. A byte that an option or a record would change is written as in a URL. */
static void add_exact(GPtrArray *options, const char *key, const char *text)
{
	char value[LONGEST_VALUE + 2] = "";

	for (const u8 *c = (const u8 *)text; *c; c++)
		format_append(value, sizeof(value), isgraph(*c) && !strchr("%\"\\|", *c) ? "%c" : "%%%02X", *c);
	if (*value)
		strings_addf(options, "host.%s=%s", key, strlen(value) > LONGEST_VALUE ? WITHHELD : value);
}

/* Without its folder a program's name could mean another in PATH. */
static void describe_own_qemu(const struct vm_config *config, GPtrArray *options)
{
	const char *path = config->qemu ? config->qemu : "", *name = public_name(path);
	g_autofree char *program = g_strdup_printf("%s%s", name == path ? "" : WITHHELD "/", name);
	g_autofree char *arguments = public_qemu_arguments(config->qemu_arguments);

	add_exact(options, "qemu-from", program);
	add_exact(options, "qemu-arguments", arguments);
}

static void gather_nested_settings(const struct vm_config *config, GPtrArray *settings)
{
	g_autofree char *appended = strings_join(config->host_appends, " ");
	g_autoptr(GPtrArray) names = strings_split(config->host_kernel ? config->host_kernel : "", "/");
	g_autoptr(GPtrArray) words = strings_split(appended, " ");
	unsigned count = 0;

	if (names->len)
		strings_addf(settings, "kernel-from=%s", (char *)names->pdata[names->len - 1]);
	for_each_string(word, words) {
		g_autofree char *setting = public_setting(word);

		strings_addf(settings, "append-%u=%s", ++count, setting);
	}
}

void describe_machine(const struct vm_config *config, GPtrArray *options)
{
	g_autoptr(GPtrArray) settings = strings_new();

	strings_addf(settings, "target=%s", config->target->name);
	if (config->obstacle)
		strings_addf(settings, "stand-in=%s", config->obstacle->name);
	if (config->fault)
		strings_addf(settings, "fault=%s", config->fault);
	if (config->cpus > 1)
		strings_addf(settings, "cpus=%llu", config->cpus);
	if (config->pin_list)
		strings_addf(settings, "pin=%s", config->pin_list);
	if (config->migrate)
		strings_add(settings, "migrate=1");
	strings_addf(settings, "qemu=%s", vm_config_qemu_version(config));
	if (config->target->platform->uses_kvm)
		kvm_add_settings(settings);
	gather_nested_settings(config, settings);
	add_host_options(options, settings);
	describe_own_qemu(config, options);
	if (config->cpuid_path)
		add_exact(options, "cpuid", public_name(config->cpuid_path));
}

void describe_model(const struct vm_config *config, GPtrArray *options)
{
	g_autofree char *given = strings_join(config->sets, ",");
	g_autoptr(GPtrArray) items = strings_split(given, ","), current = strings_new();

	for_each_string(item, items)
		if (text_after(item, "noise="))
			strings_addf(current, "noise=%llu", config->settings.value[SIM_KEY_NOISE]);
		else
			strings_add(current, item);

	g_autofree char *list = strings_join(current, ",");

	add_exact(options, "set", list);
}

/* .include and .incbin name the user's files. */
static void describe_code(GPtrArray *options, const char *key, const char *code)
{
	if (code)
		add_exact(options, key, strcasestr(code, ".inc") ? WITHHELD : code);
}

void describe_shortcuts(const struct script_shortcuts *shortcuts, GPtrArray *options)
{
	if (!shortcuts->code)
		return;

	const char *events = shortcuts->count ? shortcuts->count : "", *file = event_list_file(events);
	g_autofree char *count = file ? g_strconcat("@", public_name(file), NULL) : g_strdup(events);
	/* No value has a backslash. */
	g_autofree char *parameters = strings_join(shortcuts->parameters, "\\");

	describe_code(options, "asm", shortcuts->code);
	describe_code(options, "init", shortcuts->init);
	add_exact(options, "count", count);
	add_exact(options, "time", shortcuts->time ? "1" : "");
	add_exact(options, "user", shortcuts->user ? "1" : "");
	add_exact(options, "param", parameters);
	if (shortcuts->unroll)
		strings_addf(options, "host.unroll=%llu", shortcuts->unroll);
}
