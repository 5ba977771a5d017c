/* An arm64 host runs on QEMU's own PMU. Its programs are Debian's, so that any machine can make its RAM disk. */
#include "host/command.h"
#include "host/nested/job.h"
#include "host/nested/kind.h"
#include "host/support/cleanup.h"
#include "host/support/files.h"

#define QEMU "qemu-system-aarch64"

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
	.adapt_machine = adapt_machine,
	.write_job = write_job,
};
