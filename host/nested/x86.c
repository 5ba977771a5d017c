/* An x86 host runs on the simulator, with this machine's QEMU. Its first process is in init/. */
#include <elf.h>
#include <stdio.h>
#include <string.h>

#include "host/command.h"
#include "host/nested/job.h"
#include "host/nested/kind.h"
#include "host/support/files.h"
#include "lib/text.h"

/* What QEMU's PC loads to boot a multiboot image. */
static const char *const firmware[] = {"bios-256k.bin", "kvmvapic.bin", "multiboot.bin", "multiboot_dma.bin"};

static bool is_x86_64_program(const char *path)
{
	FILE *file = fopen(path, "rbe");
	Elf64_Ehdr header;
	bool is = file && fread(&header, sizeof(header), 1, file) && !memcmp(header.e_ident, ELFMAG, SELFMAG) &&
		  header.e_machine == EM_X86_64;

	if (file)
		fclose(file);
	return is;
}

static int add_qemu(const struct vm_config *config, struct ram_disk *disk)
{
	g_autofree char *path = g_find_program_in_path(vm_config_qemu(config));
	bool native = path && is_x86_64_program(path), added = native && ram_disk_add_program(disk, JOB_QEMU, path);

	if (!native)
		complain("%s must run inside the simulated host, but is a script or no x86-64 program; name another "
			 "with --qemu",
			 vm_config_qemu(config));
	for (size_t i = 0; added && i < ARRAY_SIZE(firmware); i++) {
		g_autofree char *file = vm_config_firmware(config, firmware[i]);

		if (file)
			ram_disk_add_into(disk, JOB_FIRMWARE, file);
	}
	return added ? EXIT_PASSED : config->qemu ? EXIT_BAD_INPUT : EXIT_ERROR;
}

static int add_programs(const struct vm_config *config, struct ram_disk *disk)
{
	const char *init = shipped_path(NESTED_INIT);

	return init && ram_disk_add_program(disk, "/init", init) ? add_qemu(config, disk) : EXIT_ERROR;
}

static void adapt_machine(struct vm_config *host)
{
	enum sim_key extension = text_equal(host->target->name, "nested:kvm-intel") ? SIM_KEY_VMX : SIM_KEY_SVM;

	if (!host->settings.given[extension]) {
		host->settings.given[extension] = true;
		host->settings.value[extension] = 1;
	}
}

/* A command line like that of `barepmu run`, with a NUL after each word. */
static bool write_job(const struct vm_config *config, const struct guest *guest, const char *path)
{
	g_autoptr(GPtrArray) words = strings_new();
	g_autoptr(GString) job = g_string_new(NULL);

	strings_add(words, "init");
	strings_addf(words, "--cpus=%llu", config->cpus);
	strings_addf(words, "--append=%s", guest->options);
	if (config->migrate)
		strings_add(words, "--migrate");
	if (config->verbose)
		strings_add(words, "--verbose");
	strings_add_split(words, "-- -L " JOB_FIRMWARE, " ");
	strings_add_all(words, config->qemu_arguments);
	for_each_string(word, words)
		g_string_append_len(job, word, (gssize)strlen(word) + 1);
	return write_file(path, job->str, job->len);
}

const struct host_kind host_x86 = {
	/* From "mitigations" on, they only spare the emulator work. */
	.options = "console=ttyS0 earlyprintk=serial LD_LIBRARY_PATH=" JOB_LIBRARIES
		   " mitigations=off no_timer_check hpet=disable",
	.add_programs = add_programs,
	.adapt_machine = adapt_machine,
	.write_job = write_job,
};
