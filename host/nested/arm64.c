/* An arm64 host runs on QEMU's own PMU. Its programs are Debian's, so that any machine can make its RAM disk. */
#include <string.h>

#include "host/command.h"
#include "host/nested/job.h"
#include "host/nested/kind.h"
#include "host/support/cleanup.h"
#include "host/support/files.h"

#define QEMU "qemu-system-aarch64"
#define LARGEST_KERNEL ((size_t)1 << 30)

static int add_programs(const struct vm_config *config, struct ram_disk *disk)
{
	if (config->qemu) {
		complain("--qemu: the guest of %s runs on Debian's arm64 QEMU, and its host on the " QEMU " in PATH",
			 config->target->name);
		return EXIT_BAD_INPUT;
	}

	const char *init = shipped_path(NESTED_INIT_ARM64);
	int status = init ? nested_fetch("qemu-system-arm:" QEMU, "programs", "arm64-program") : EXIT_ERROR;

	if (status)
		return status;
	ram_disk_add(disk, "/init", init);
	ram_disk_add_matches(disk, "/bin", temp_plain_path("programs/bin/*"));
	ram_disk_add_matches(disk, "/lib", temp_plain_path("programs/lib/*"));
	return EXIT_PASSED;
}

/* In a parameter's name a hyphen is the same as an underscore. */
static bool image_has_name(const char *image, size_t size, const char *name)
{
	for (const char *at = image; (at = memmem(at, size - (size_t)(at - image), "kvm", 3)) != NULL; at++) {
		g_autofree char *found = g_strndup(at, strlen(name) + 1);

		if (g_str_equal(g_strdelimit(found, "-", '_'), name))
			return true;
	}
	return false;
}

/*
 * Linux says nothing of an unknown parameter for a module that is built in, as KVM is here, and /sys does not list the
 * early ones, such as kvm-arm.mode. But the Image holds the whole name of each.
 */
static int check_options(const struct vm_config *config, const char *kernel)
{
	g_autofree char *line = strings_join(config->host_appends, " ");
	g_autoptr(GPtrArray) words = strings_split(line, " \t\n");
	size_t size = 0;
	g_autofree char *image = read_file(kernel, LARGEST_KERNEL, &size);

	if (!image)
		return EXIT_ERROR;
	for_each_string(word, words) {
		int length = (int)strcspn(word, "=");
		g_autofree char *name = g_strdelimit(g_strndup(word, (size_t)length), "-", '_');

		if (g_str_has_prefix(name, "kvm") && strchr(name, '.') && !image_has_name(image, size, name)) {
			complain("--host-append: unknown parameter '%.*s': the host's kernel has no such name", length,
				 word);
			return EXIT_BAD_INPUT;
		}
	}
	return EXIT_PASSED;
}

/* QEMU's counters of instructions take in all its CPUs, so the guest's CPUs share one. */
static void adapt_machine(struct vm_config *host)
{
	host->cpus = 1;
}

/* A piece of shell that sets `options` to the kernel's, and the positional parameters to QEMU's arguments. */
static bool write_job(const struct vm_config *config, const struct guest *guest, const char *path)
{
	struct vm_config on_kvm = *config;
	struct target target = *config->target;
	g_autoptr(GPtrArray) words = strings_new();
	g_autofree char *options = g_shell_quote(guest->options);
	g_autoptr(GString) job = g_string_new(NULL);

	target.platform = &platform_kvm_arm64;
	on_kvm.target = &target;
	qemu_add_hardware(&on_kvm, guest, words);
	strings_add_split(words, guest->module ? "-kernel " JOB_KERNEL " -initrd " JOB_SCRIPTS : "-kernel " JOB_KERNEL,
			  " ");
	strings_add_all(words, config->qemu_arguments);
	g_string_printf(job, "options=%s\nset --", options);
	for_each_string(word, words) {
		g_autofree char *quoted = g_shell_quote(word);

		g_string_append_printf(job, " %s", quoted);
	}
	return write_file(path, job->str, job->len);
}

const struct host_kind host_arm64 = {
	.options = "console=ttyAMA0 earlycon mitigations=off",
	.add_programs = add_programs,
	.check_options = check_options,
	.adapt_machine = adapt_machine,
	.write_job = write_job,
};
