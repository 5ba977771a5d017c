/* barepmu sim: boots anyone's kernel on a simulated x86 or Arm PMU. */
#include <errno.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "host/command.h"
#include "host/qemu/boot.h"

static bool show_console(void *context, const char *bytes, size_t size)
{
	(void)context;
	return fwrite(bytes, 1, size, stdout) != size || fflush(stdout);
}

static bool is_readable_file(const char *path)
{
	struct stat file;

	if (access(path, R_OK) || stat(path, &file))
		complain("cannot read %s: %s", path, strerror(errno));
	else if (!S_ISREG(file.st_mode) || !file.st_size)
		complain("%s is %s", path, S_ISREG(file.st_mode) ? "empty" : "not a file");
	else
		return true;
	return false;
}

static bool prepare(struct vm_config *config, struct guest *guest, GPtrArray *images)
{
	if (images->len != 1) {
		complain("sim takes one IMAGE; see 'barepmu sim --help'");
		return false;
	}
	guest->kernel = images->pdata[0];
	if (!config->target_name && !config->cpuid_path)
		config->target_name = "sim:intel";
	if (!vm_config_prepare(config))
		return false;
	if (!config->target->platform->simulator) {
		complain("sim needs a simulated x86 or Arm target, and %s is not one", config->target->name);
		return false;
	}
	config->needs_pmu = true;
	return is_readable_file(guest->kernel) && (!guest->module || is_readable_file(guest->module));
}

static int boot_guest(const struct vm_config *config, struct guest guest)
{
	g_autofree char *options = strings_join(config->appends, " ");

	guest.options = options;

	struct boot_outcome outcome = boot_machine(config, &guest, show_console, NULL);

	if (outcome.end != BOOT_EXITED || outcome.crashed) {
		complain("%s%s", outcome.why, outcome.detail);
		return outcome.end == BOOT_REFUSED ? EXIT_BAD_INPUT : EXIT_ERROR;
	}
	/* A guest that writes V to the exit device makes QEMU's status 2V + 1. */
	if (outcome.qemu_status <= 1 || !(outcome.qemu_status % 2))
		return EXIT_PASSED;
	complain("the guest exited with the code %d", outcome.qemu_status / 2);
	return EXIT_FAILED;
}

static int sim_command(int argc, char **argv)
{
	struct vm_config config = {.timeout = 600};
	struct guest guest = {.foreign = true};
	g_autoptr(GPtrArray) images = strings_new();

	vm_config_init(&config);

	const struct argument table[] = {VM_ARGUMENTS(&config), {"--initrd", .text = &guest.module, .once = true}, {0}};
	int status = EXIT_BAD_INPUT;

	if (parse_arguments(argc, argv, table, images, config.qemu_arguments) && prepare(&config, &guest, images))
		status = vm_config_check_build(&config) ? vm_config_check_host(&config) : EXIT_ERROR;
	if (!status)
		status = boot_guest(&config, guest);
	vm_config_free(&config);
	return status;
}

COMMAND(.name = "sim", .arguments = "[OPTION]... IMAGE [-- QEMU-ARGUMENTS]",
	.summary = "boot any multiboot image, bzImage or arm64 Image on a simulated PMU", .run = sim_command,
	.help = "The guest's first serial port is standard input and output. The status is 0 when it resets, powers "
		"off\n"
		"or writes 0 to port 0xf4, 1 when it writes another code there, and 3 after a triple fault.\n\n"
		"  --target T       a simulated x86 or Arm target (default sim:intel)\n" VM_HELP
		"  --initrd FILE    an initial RAM disk, or a multiboot module\n"
		"  --timeout S      stop the guest after S seconds (default 600)\n");
