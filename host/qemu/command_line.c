#include "host/qemu/command_line.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "host/command.h"
#include "host/support/cleanup.h"
#include "host/support/files.h"

#define EVERY_MACHINE "-nodefaults -no-user-config -nic none -display none -no-reboot"

/* Names that QEMU cannot mistake: it splits a multiboot module's path at a space, and most others at a comma. */
struct links {
	const char *kernel, *module, *simulator, *plugin;
};

static const char *plain_link(const char *path, const char *name)
{
	const char *link = temp_plain_path(name);
	char real[PATH_MAX];

	unlink(link);
	if (realpath(path, real) && !symlink(real, link))
		return link;
	complain("cannot use %s: %s", path, strerror(errno));
	return NULL;
}

static const char *link_shipped(const char *name)
{
	const char *path = shipped_path(name);

	return path ? plain_link(path, name) : NULL;
}

static bool make_links(const struct vm_config *config, const struct guest *guest, struct links *links)
{
	const struct simulator *simulator = config->target->platform->simulator;

	if (!(links->kernel = plain_link(guest->kernel, "kernel")))
		return false;
	if (guest->module && !(links->module = plain_link(guest->module, "module")))
		return false;
	return !simulator || ((links->simulator = link_shipped(simulator->image)) &&
			      (links->plugin = link_shipped(simulator->plugin)));
}

static void add_option(GPtrArray *argv, const char *option, const char *value)
{
	strings_add(argv, option);
	strings_add(argv, value);
}

static void add_joined(GPtrArray *argv, const char *option, GPtrArray *words)
{
	strings_add(argv, option);
	g_ptr_array_add(argv, strings_join(words, " "));
}

static void add_model_words(const struct vm_config *config, const char *prefix, GPtrArray *words)
{
	strings_addf(words, "%smodel=%s", prefix, config->target->model);
	if (config->fault)
		strings_addf(words, "%sfault=%s", prefix, config->fault);
	for (unsigned key = 0; key < SIM_KEY_COUNT; key++)
		if (config->settings.given[key])
			strings_addf(words, "%s%s=%llu", prefix, sim_keys[key].name, config->settings.value[key]);
	for (unsigned i = 0; i < config->settings.dump.count; i++) {
		const struct sim_leaf *line = &config->settings.dump.leaves[i];

		strings_addf(words, SIM_LEAF_WORD, line->type, line->leaf, line->subleaf, line->value.eax,
			     line->value.ebx, line->value.ecx, line->value.edx);
	}
}

/* The simulator is the kernel that QEMU boots, and the guest is its first module. */
static void boot_under_simulator(const struct vm_config *config, const struct guest *guest, const struct links *links,
				 GPtrArray *argv)
{
	g_autoptr(GString) options = g_string_new(guest->options);
	g_autoptr(GPtrArray) words = strings_new();

	g_string_replace(options, ",", ",,", 0);
	add_option(argv, "-plugin", links->plugin);
	add_option(argv, "-device", "isa-debugcon,chardev=simulator");
	strings_add(argv, "-chardev");
	strings_addf(argv, "file,id=simulator,append=on,path=%s", temp_plain_path(SIMULATOR_LINES));
	add_option(argv, "-kernel", links->simulator);
	add_model_words(config, "", words);
	add_joined(argv, "-append", words);
	strings_add(argv, "-initrd");
	strings_addf(argv, "%s %s%s%s", links->kernel, options->str, links->module ? "," : "",
		     links->module ? links->module : "");
}

static void boot_directly(const struct vm_config *config, const struct guest *guest, const struct links *links,
			  GPtrArray *argv)
{
	g_autoptr(GPtrArray) words = strings_new();

	add_option(argv, "-kernel", links->kernel);
	if (config->target->model)
		add_model_words(config, "sim.", words);
	strings_add(words, guest->options);
	add_joined(argv, "-append", words);
	if (links->module)
		add_option(argv, "-initrd", links->module);
}

/* QEMU loads the guest as usual, but starts the shim, which takes its settings out of the guest's options. */
static void boot_under_shim(const struct vm_config *config, const struct guest *guest, const struct links *links,
			    GPtrArray *argv)
{
	strings_add(argv, "-plugin");
	strings_addf(argv, "%s,lines=%s", links->plugin, temp_plain_path(SIMULATOR_LINES));
	strings_add(argv, "-device");
	strings_addf(argv, "loader,file=%s,cpu-num=0", links->simulator);
	boot_directly(config, guest, links, argv);
}

void qemu_add_hardware(const struct vm_config *config, const struct guest *guest, GPtrArray *argv)
{
	const struct platform *platform = config->target->platform;

	strings_add_split(argv, EVERY_MACHINE, " ");
	if (guest->side_console) {
		strings_add_split(argv, "-serial chardev:side -chardev", " ");
		strings_addf(argv, "socket,id=side,fd=%d", guest->side_console->theirs);
	}
	if (platform->second_port) {
		strings_add_split(argv, "-chardev stdio,id=log -device", " ");
		strings_addf(argv, "%s,chardev=log", platform->second_port);
	} else {
		add_option(argv, "-serial", "stdio");
	}
	strings_add_split(argv, platform->qemu_options, " ");
	strings_add(argv, "-smp");
	strings_addf(argv, "%llu", config->cpus);
	if (platform->bios && !guest->foreign)
		add_option(argv, "-bios", platform->bios);
	if (platform->add_firmware)
		platform->add_firmware(config, argv);
	if (guest->foreign && platform->exit_device)
		add_option(argv, "-device", platform->exit_device);
	if (config->migrate)
		add_option(argv, "-action", "panic=pause");
	if (config->migrate && platform->panic_device)
		add_option(argv, "-device", platform->panic_device);
}

bool qemu_command_line(const struct vm_config *config, const struct guest *guest, GPtrArray *argv)
{
	struct links links = {0};

	if (!make_links(config, guest, &links))
		return false;
	strings_add(argv, vm_config_qemu(config));
	qemu_add_hardware(config, guest, argv);
	if (config->target->platform->simulator == &simulator_x86)
		boot_under_simulator(config, guest, &links, argv);
	else if (links.simulator)
		boot_under_shim(config, guest, &links, argv);
	else
		boot_directly(config, guest, &links, argv);
	strings_add_all(argv, config->qemu_arguments);
	return true;
}
